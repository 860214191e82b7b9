import json
import re
import shutil
import tomllib

import pytest

from tests.support.manual import PAGES, ROOT, commands, samples
from tests.support.people import take_part
from tests.support.server import Torbel, read_tables
from torbel.analysis.reports.baselines import Result
from torbel.studies import schema
from torbel.studies.games import find_game
from torbel.studies.reader import read_study

WITH_TOML = [page for page in PAGES if any(each.language == "toml" for each in samples(page))]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    torbel = Torbel(tmp_path_factory.mktemp("manual"))
    yield torbel
    torbel.kill()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub(r"`!?\[[^`\n]*\)`", "", page.read_text(encoding="utf-8"))  # Samples of Markdown.
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_the_readme_leads_to_every_page():
    linked = {ROOT / path for path, _ in links(ROOT / "README.md")}
    assert set((ROOT / "docs").rglob("*.md")) - linked == set()


def with_django(torbel, module, expression):
    """Evaluated in the program, so that Django is never set up in the tests' own process."""
    script = f"import json, sys; sys.path.insert(0, {str(ROOT)!r}); import {module} as it; "
    done = torbel.command("shell", "-v", "0", "-c", f"{script}print(json.dumps({expression}))")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_reference_is_what_the_code_says(program):
    stale = with_django(program, "docs.generate", "[page.name for page, _ in it.stale_pages()]")
    assert not stale, f"Run `python -m docs.generate` to bring {', '.join(stale)} up to date"


def test_the_reference_has_no_blank_cell():
    for page in PAGES:
        for block in re.findall(r"<!-- generated.*?<!-- end", page.read_text("utf-8"), re.S):
            assert not re.findall(r".*\| +\|.*", block), page.name


def test_every_command_is_one_that_the_program_accepts(program):
    assert with_django(program, "tests.support.manual", "list(it.refused_commands())") == []


async def test_the_first_study_file_goes_as_written(program):
    session, printed = None, {}
    for _, code, file in samples(ROOT / "docs" / "first-study-file.md"):
        if file:
            (program.folder / file).write_text(code, encoding="utf-8")
        for name, *words in commands(code):
            if name == "serve":
                program.start(name, *words)
                continue
            done = program.command(name, *(session if w == "SESSION" else w for w in words))
            assert done.returncode == 0, done.stdout + done.stderr
            printed[name] = done.stdout
            if name == "open":
                session, link = re.search(r"Session (\S+).*?(http\S+)", done.stdout, re.S).groups()
                for person in ("first", "second"):
                    assert (await take_part(link, person)).outcome == "completed"

    assert list(printed) == ["validate", "rehearse", "freeze", "open", "pay", "export", "report"]
    assert re.search(r"People: 2 paid.\nPaid in all: (\$\d\.\d\d) of \1\.", printed["pay"])
    decisions = read_tables(program.folder / "results")["decisions"]
    played = {row["treatment"] for row in decisions if row["source"] == "human"}
    assert played == {"no-punishment", "punishment"}
    assert "no-punishment" in (program.folder / "report.html").read_text(encoding="utf-8")


def check_excerpt(raw):
    """An excerpt may name agents that it does not define, so each table is checked alone."""
    for agent in raw.pop("agents", {}).values():
        [kind] = agent.keys() & schema.AGENT_KEYS.keys()
        schema.AGENT_KEYS[kind].model_validate(agent)
    for levels in raw.pop("factors", {}).values():
        for level in levels.values():
            schema.Treatment.model_validate({"name": "level", "players": {}} | level)
    study = schema.Study.model_validate({"name": "excerpt", "treatments": [], "parts": []} | raw)
    for part in study.parts:
        assert part.model_extra.keys() <= find_game(part.game, ROOT).settings.model_fields.keys()


@pytest.mark.parametrize("page", WITH_TOML, ids=lambda page: page.name)
def test_toml_samples_are_valid(page, tmp_path):
    shutil.copy(ROOT / "examples" / "consent.md", tmp_path)
    for language, code, file in samples(page):
        if file:
            (tmp_path / file).write_text(code, encoding="utf-8")
        if language != "toml":
            continue
        raw = tomllib.loads(code)
        if "name" in raw:
            (tmp_path / "sample.toml").write_text(code, encoding="utf-8")
            assert read_study(tmp_path / "sample.toml").cells
        elif "personality" in raw:
            find_game("donor", ROOT).settings.model_validate(raw)
        elif page.name == "baselines.md":
            assert Result.model_validate(raw["my_game"][0]).beside("Sent").curves
        elif "project" not in raw:
            check_excerpt(raw)
