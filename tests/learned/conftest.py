import os
from pathlib import Path

import pytest

from torbel.studies import learners

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module", autouse=True)
def _installed(tmp_path_factory):
    """The fake learners, as a package would register them, for this process and its commands."""
    site = tmp_path_factory.mktemp("site")
    (info := site / "fake_learners-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: fake-learners\nVersion: 1\n")
    lines = [f"{name} = tests.learned.fake:{name}" for name in ("fake", "simple", "needy")]
    (info / "entry_points.txt").write_text("\n".join(["[torbel.learners]", *lines]))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", os.pathsep.join([str(site), str(ROOT)]))
        learners.registered.cache_clear()
        yield
    learners.registered.cache_clear()
