"""A rehearsal's server ends with its command, and needs no pipe to learn of that."""

from pathlib import Path

import pytest

from tests.support.people import study
from tests.support.server import eventually


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="It looks at processes in /proc")
def test_the_server_reads_no_pipe_and_leaves_when_its_command_is_killed(torbel):
    scratch = torbel.folder / "scratch"
    scratch.mkdir()
    torbel.environment["TMPDIR"] = str(scratch)
    path = torbel.study(study("human = 1, cooperator = 11", 'game = "donor"\nseconds = 100000'))
    command = torbel.launch(["rehearse", path, "--speed", 1, "--answer-seconds", 3000], "it")
    try:
        eventually(lambda: list(scratch.glob("*/home/torbel.sqlite3")), 120)
        [server] = Path(f"/proc/{command.pid}/task/{command.pid}/children").read_text().split()
        # On Windows, reading a pipe there would block the import of NumPy.
        assert Path(f"/proc/{server}/fd/0").readlink() == Path("/dev/null")
    finally:
        command.kill()
    eventually(lambda: not Path(f"/proc/{server}/fd/0").exists())
