import pytest

from torbel.studies.problems import StudyError
from torbel.studies.reader import read_study


@pytest.fixture
def read(tmp_path):
    def read(toml):
        (tmp_path / "consent.md").write_text("You may leave at any time.")
        path = tmp_path / "study.toml"
        path.write_bytes(toml if isinstance(toml, bytes) else toml.encode())
        return read_study(path)

    return read


@pytest.fixture
def problems(read):
    def problems(toml):
        with pytest.raises(StudyError) as raised:
            read(toml)
        return dict(raised.value.problems)

    return problems
