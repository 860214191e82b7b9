import pytest

from torbel.studies.dry_run import dry_run
from torbel.studies.problems import StudyError
from torbel.studies.reader import design_from
from torbel.web.console.uploads import UploadReader

STUDY = {
    "name": "own",
    "agents": {"a": {"bot": "bots.py:greedy"}},
    "treatments": [{"name": "t", "players": {"a": 2}}],
    "parts": [{"game": "dictator"}],
}
CODE = b"def greedy(ask, random):\n    return 1\n"


def test_a_study_keeps_the_file_of_its_own_bot(tmp_path):
    with pytest.raises(StudyError, match=r"agents\.a\.bot"):
        design_from(STUDY, tmp_path, "study")
    (tmp_path / "bots.py").write_bytes(CODE)
    design = design_from(STUDY, tmp_path, "study")
    (tmp_path / "bots.py").unlink()
    dry_run(design)
    assert (design.code, design.files) == (["bots.py"], {"bots.py": CODE})


def test_an_uploaded_study_cannot_bring_a_bot():
    reader = UploadReader(STUDY, {"bots.py": CODE})
    assert reader.read() is None
    assert "cannot run its own code" in dict(reader.problems.found)["agents.a.bot"]
