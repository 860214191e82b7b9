import hashlib
import json
import shutil
import sys
from pathlib import Path

import pytest

import torbel_agents
from tests.reports.reading import Report
from tests.support.providers import StandIn
from tests.support.server import Torbel
from torbel.engine.text_files import UnreadableFile
from torbel.studies.design import Design
from torbel.studies.freezing.bundle import Bundle
from torbel.studies.freezing.freezer import freeze, read_frozen
from torbel.studies.reader import read_study

STUDY = """
name = "registered"
[payment]
currency = "GBP"
base = "1.00"
[participants]
consent = "../consent.md"
quiz = true
[agents]
ai = { model = "openai-chat:m", base_url = "URL", persona = "You are a careful farmer." }
[[treatments]]
name = "Mixed / hidden"
players = { human = 1, ai = 1 }
disclosure = "count"
reword = { pot = "barn" }
[[parts]]
game = "public_goods"
rounds = 2
group_size = 2
return_per_token = "0.6"
"""
OWN = """
name = "own"
seed = 1
max_cost = 1
agents.dice.bot = "random"
treatments = [{ name = "dice", players = { dice = 2 } }]
parts = [{ game = "rules/game.py:pick" }]
"""
GAME = '''
from prizes import PRIZE
from torbel.engine import Integer, game

@game()
async def pick(table, settings):
    """Pick a number."""
    await table.ask_all("number", Integer("Which?", 0, 9, default=0))
    for seat in table.seats:
        table.pay(seat, PRIZE)
'''
# The file, the one word, and what must then be listed.
WORDS = [
    ("mine/study.toml", "careful", "greedy", "The setting persona changed"),
    ("mine/study.toml", "careful", "greedy", "A model's prompt changed"),
    ("mine/study.toml", "barn", "silo", "The instructions changed"),
    ("consent.md", "leave", "stop", "The consent form changed"),
]


def write(folder, provider):
    (folder / "mine" / "rules").mkdir(parents=True)
    for name, text in {
        "consent.md": "You may leave at any time.",
        "mine/study.toml": STUDY.replace("URL", provider.url()),
        "mine/own.toml": OWN,
        "mine/rules/game.py": GAME,
        "mine/rules/prizes.py": "PRIZE = 3\n",
    }.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder / "mine" / "study.toml"


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")


def found(*study):
    return {each.what: each for each in read_frozen(*study).registration.deviations}


def shows(rows, what, old, new):
    """Whether the report has that deviation, with the old word going and the new one coming."""
    changes = [row["Change"].splitlines() for row in rows if row["Deviation"] == what]
    return any(
        any(line[0] == "-" and old in line for line in lines)
        and any(line[0] == "+" and new in line for line in lines)
        for lines in changes
    )


@pytest.fixture
def provider():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def study(tmp_path, provider):
    """In the same folder as `torbel`."""
    return write(tmp_path, provider)


def test_the_hash_is_the_same_anywhere_though_the_study_has_no_seed(study, tmp_path, provider):
    first = freeze(study, tmp_path / "first")
    moved = write(tmp_path / "elsewhere", provider).parent.rename(
        tmp_path / "elsewhere" / "renamed"
    )
    assert freeze(moved / "study.toml", tmp_path / "second") == first
    assert hashlib.sha256((tmp_path / "first/SHA256SUMS").read_bytes()).hexdigest() == first.sha256
    assert not any(str(tmp_path).encode() in content for content in first.files.values())
    opened = [read_frozen(tmp_path / "first") for _ in range(2)]
    assert provider.requests == []
    assert opened[0].seed != opened[1].seed
    assert opened[0].registration.model_dump() == {"sha256": first.sha256, "deviations": []}


def test_a_bundle_has_every_text_and_default(study, tmp_path):
    files = {path: data.decode() for path, data in freeze(study, tmp_path / "out").files.items()}

    def one(ending):
        [text] = [text for path, text in files.items() if path.endswith(ending)]
        return text

    design = json.loads(files["design.json"])
    assert (design["seed"], design["participants"]["lobby_seconds"]) == (None, 600)
    assert design["cells"]["Mixed / hidden"][0]["settings"]["generations"] == 1
    assert files["texts/consent.md"].startswith("You may leave")
    assert "barn" in one("part-1-instructions.md")
    assert "- [x] " in one("part-1-quiz.md")
    assert "AI language models is 1" in one("disclosure.md")
    [prompt] = [text for path, text in files.items() if path.startswith("prompts/")]
    for words in ("careful farmer", "barn", "What you have seen so far", "one JSON object"):
        assert words in prompt
    assert "You are a player" in files["templates/prompts.py"]


def test_later_generations_are_sampled_until_nothing_new_can_come(study, tmp_path):
    """Playing all these generations would never end."""
    edit(study, "rounds = 2", "rounds = 2\ngenerations = 100000")
    edit(study, "human = 1, ai = 1", "ai = 2")
    change = "schedule = [{ generation = 4, set = { endowment = 77 } }]"
    edit(study, "group_size = 2", f"group_size = 2\n{change}")
    files = freeze(study, tmp_path / "out").files
    prompts = {Path(path).stem: text.decode() for path, text in files.items() if "/ai/" in path}
    assert "survived" in prompts["part-1-strategy-from-generation-2"]
    assert "survived" not in prompts["part-1-strategy"]
    assert "77" in prompts["part-1-contribution-from-generation-4"]


@pytest.mark.parametrize(("file", "old", "new", "what"), WORDS[1:])
def test_one_word_changes_the_hash(study, tmp_path, file, old, new, what):
    before = freeze(study, tmp_path / "before")
    edit(tmp_path / file, old, new)
    assert freeze(study, tmp_path / "after").sha256 != before.sha256
    assert new in found(study, tmp_path / "before")[what].diff[1]


def test_one_word_of_any_prompt_shows_in_the_report(torbel, study):
    folder = torbel.folder
    usual = freeze(study, folder / "usual")
    # Another Torbel, whose template differs in one word.
    agents = shutil.copytree(Path(torbel_agents.__file__).parent, folder / "lib/torbel_agents")
    edit(agents / "prompts.py", "Decide and speak", "Choose and speak")
    other = Torbel(folder, [sys.executable, "-um", "torbel"], PYTHONPATH=str(folder / "lib"))
    frozen = other.json("freeze", study, "--out", "frozen")["sha256"]
    assert frozen != usual.sha256
    for file, old, new, _ in WORDS[1:]:
        edit(folder / file, old, new)
    opened = torbel.command("open", study, "--frozen", "frozen", "--json")
    assert "DEVIATIONS" in opened.stderr
    assert "+ You may stop at any time." in opened.stderr
    session = json.loads(opened.stdout)["session"]
    report = Report(torbel, session)
    assert frozen in report.text
    assert any("did not run just as frozen" in warning for warning in report.warnings)
    rows = report.table(f"Deviations in {session}")
    template = ("prompts.py", "Choose", "Decide", "Torbel's prompt template changed")
    # With all four words changed, a sample prompt's short diff shows only its first changes.
    for _, old, new, what in [WORDS[0], *WORDS[2:], template]:
        assert shows(rows, what, old, new), what
    assert shows(rows, "A model's prompt changed", "Choose", "Decide")
    assert "Torbel's code for models changed" in report.text


def test_a_run_has_no_deviations_until_something_happens(torbel, study):
    sha256 = freeze(study.with_name("own.toml"), torbel.folder / "frozen").sha256
    shutil.rmtree(torbel.folder / "mine")
    session = torbel.json("run", "frozen", "--out", "out")["session"]
    assert "There were no deviations." in Report(torbel, session).text
    assert torbel.json("freeze", "--check", "frozen")["intact"]

    for action, text in (("start", ""), ("pause", ""), ("edit", "pick has changed.")):
        torbel.sql(
            "INSERT INTO live_intervention (session_id, action, text, author, at, done) "
            "VALUES (?, ?, ?, 'someone', '2026-01-02 03:04:05', 1)",
            *(session, action, text),
        )
    torbel.sql("UPDATE live_session SET max_cost = 20")
    torbel.json("export", session, "--out", "later")
    [listed] = json.loads((torbel.folder / "later/manifest.json").read_text())["sessions"]
    assert listed["preregistration"]["sha256"] == sha256
    when = ["the session at 2026-01-02 03:04 UTC"]
    assert listed["preregistration"]["deviations"] == [
        {"what": "The spending cap was changed", "where": ["max_cost"], "diff": ["- $1", "+ $20"]},
        {"what": "An intervention: pause", "where": when, "diff": []},
        {"what": "A game was edited: pick has changed.", "where": when, "diff": []},
    ]


def test_an_edited_bundle_is_never_silent(torbel, study):
    freeze(study.with_name("own.toml"), frozen := torbel.folder / "frozen")
    edit(frozen / "study/rules/prizes.py", "3", "4")
    (frozen / "README.md").unlink()
    (frozen / "notes.txt").touch()
    (frozen / ".DS_Store").touch()
    checked = torbel.command("freeze", "--check", frozen)
    assert checked.returncode == 1
    assert checked.stderr.splitlines() == [
        "A file was edited in the bundle after freezing: study/rules/prizes.py",
        "A file was removed from the bundle after freezing: README.md",
        "A file was added to the bundle after freezing: notes.txt",
    ]
    ran = torbel.json("run", frozen, "--out", "out", "--max-cost", "5")["preregistration"]
    assert [each["what"] for each in ran["deviations"][3:]] == [
        "A game's source hash changed",
        "The spending cap was changed",
    ]
    (frozen / "SHA256SUMS").write_bytes(Bundle.of(Bundle.read(frozen).files).checksums)
    assert "The bundle's checksums do not match its hash" in found(frozen)


def test_changed_settings_and_source_are_named(study, tmp_path):
    freeze(own := study.with_name("own.toml"), tmp_path / "frozen")
    edit(own, "seed = 1", "seed = 2")
    edit(own.with_name("rules") / "prizes.py", "3", "4")
    deviations = found(own, tmp_path / "frozen")
    assert deviations["The setting seed changed"].diff == ["- 1", "+ 2"]
    assert deviations["A game's source changed"].diff == ["- PRIZE = 3", "+ PRIZE = 4"]


def test_nothing_is_overwritten_and_a_foreign_folder_is_refused(study, tmp_path):
    own, out = study.with_name("own.toml"), tmp_path / "out"
    bundle = freeze(own, out)
    assert freeze(own, out) == bundle
    with pytest.raises(UnreadableFile, match="never overwritten"):
        freeze(study, out)
    assert Bundle.read(out) == bundle
    with pytest.raises(UnreadableFile, match="is in use"):
        freeze(own, study.parent)
    with pytest.raises(UnreadableFile, match="not a frozen study"):
        read_frozen(study.parent)
    with pytest.raises(UnreadableFile, match="not a folder"):
        read_frozen(own, own)
    (out / "SHA256SUMS").write_bytes(b"\xff")
    with pytest.raises(UnreadableFile, match="SHA256SUMS is missing or damaged"):
        read_frozen(out)


def test_a_study_whose_copy_would_not_play_is_not_frozen(study, tmp_path):
    edit(study, "../consent.md", (tmp_path / "consent.md").as_posix())
    with pytest.raises(UnreadableFile, match="must work on any machine"):
        freeze(study, tmp_path / "out")
    (study.parent / "rules/prize.txt").write_text("3")
    (study.parent / "rules/prizes.py").write_text(
        "from pathlib import Path\nPRIZE = int(Path(__file__).with_name('prize.txt').read_text())"
    )
    with pytest.raises(UnreadableFile, match="does not play the same"):
        freeze(study.with_name("own.toml"), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_bundle_leaves_the_designs_fingerprint_alone(study, tmp_path):
    freeze(study, tmp_path / "out")
    stored = Design.model_validate_json(read_frozen(tmp_path / "out").model_dump_json())
    assert stored.registration.deviations == []
    assert stored.fingerprint == read_study(study).fingerprint
