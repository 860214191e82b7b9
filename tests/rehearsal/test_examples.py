from pathlib import Path

import pytest

from torbel.rehearsal.scaling import for_rehearsal
from torbel.studies.dry_run import dry_run
from torbel.studies.estimate import estimate
from torbel.studies.reader import read_study

STUDIES = sorted((Path(__file__).parents[2] / "examples").rglob("*.toml"))


@pytest.mark.parametrize("path", STUDIES, ids=lambda path: path.stem)
def test_every_example_is_valid_and_so_is_its_rehearsed_copy(path):
    design = read_study(path)
    dry_run(design)
    copy = for_rehearsal(design, speed=20, societies=1, models=False, seed=1)
    assert not copy.models
    assert len(copy.assignment()) == len(design.cells)
    cell = estimate(copy, copy.study.treatments[-1])
    # A questionnaire's pages are no decisions.
    assert bool(cell.decisions) == any(part.game != "survey" for part in copy.study.parts)
    assert cell.decisions or cell.longest_seconds
