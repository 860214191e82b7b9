import tomllib

import pytest

from tests.support.people import study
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
