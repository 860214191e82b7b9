import re
import tomllib
from pathlib import Path

import pytest

from torbel.studies import recruitment, schema
from torbel.studies.reader import design_from

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SECTIONS = [
    schema.Heading,
    schema.Payment,
    schema.Participants,
    schema.Ethics,
    *recruitment.RECRUITMENT.values(),
    schema.Treatment,
    schema.Part,
]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_the_study_files_page_has_every_key_and_its_samples_are_valid():
    pages = [
        (ROOT / "docs" / name).read_text(encoding="utf-8")
        for name in ("study-file.md", "running-a-study.md")
    ]
    for section in SECTIONS:
        assert [key for key in section.model_fields if f"| `{key}` |" not in pages[0]] == []
    toml = "\n".join(re.findall(r"```toml\n(.*?)```", "".join(pages), re.S))
    design = design_from(tomllib.loads(toml), ROOT / "examples", "the samples")
    assert [part.game for part in design.cells["no-trace"]] == ["donor", "survey"]
