import tomllib

import pytest

from tests.support.people import study
from torbel.studies.problems import StudyError
from torbel.studies.reader import design_from
from torbel.studies.warnings import warnings


@pytest.mark.parametrize(("disclosure", "warned"), [("count", True), ("labelled", False)])
def test_leavers_give_hidden_newcomers_away(tmp_path, disclosure, warned):
    (tmp_path / "consent.md").write_text("Consent")
    part = 'game = "donor"\nrounds = 2\nunselected = "leave"\nreplacement = "random"'
    raw = tomllib.loads(study("human = 2, random = 4", part))
    raw["treatments"][0]["disclosure"] = disclosure
    found = " ".join(warnings(design_from(raw, tmp_path, "study.toml")))
    assert ("every newcomer is a program" in found) == warned


@pytest.mark.parametrize(("rounds", "warned"), [(2, True), (4, False)])
def test_treatments_that_differ_in_nothing_are_named(tmp_path, rounds, warned):
    (tmp_path / "consent.md").write_text("Consent")
    raw = tomllib.loads(study("human = 2, random = 4"))
    other = {"name": "other", "parts": {"donor": {"rounds": rounds}}}
    raw["treatments"].append(raw["treatments"][0] | other)
    found = " ".join(warnings(design_from(raw, tmp_path, "study.toml")))
    assert ("'only' and 'other' differ in nothing" in found) == warned


def test_a_picture_that_would_show_as_text_is_refused(tmp_path):
    (tmp_path / "consent.md").write_text("![Our lab](My Picture.png)")
    raw = tomllib.loads(study("human = 2, random = 4"))
    with pytest.raises(StudyError, match=r"\(<My Picture.png>\)"):
        design_from(raw, tmp_path, "study.toml")
