"""Times `torbel run` from a cold start."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from benchmarks.bench import Bench
from benchmarks.logs import read_logs
from benchmarks.studies import public_goods
from benchmarks.torbel_system import command
from tests.support.server import Torbel


@dataclass
class Timed:
    # Seconds of the whole command, and from the first stored entry to the last.
    whole: float
    play: float
    # By the ask's name and the answer's source.
    answers: Counter[tuple[str, str]]

    def expect(self, decisions: int, name: str, source: str) -> None:
        found = {key[1]: count for key, count in self.answers.items() if key[0] == name}
        assert found == {source: decisions}, f"Expected {decisions} decisions, and found {found}"


def timed_run(bench: Bench, study: str, span: str, files: Mapping[str, str] = {}) -> Timed:
    with bench.folder() as folder:
        for name, text in files.items():
            (folder / name).write_text(text)
        torbel = Torbel(folder, **bench.database())
        # The first command on a database makes its tables.
        command(torbel, "run", torbel.study(public_goods(1, 1, bot=2)), "--out", "first")
        arguments = ("run", torbel.study(study), "--out", "out")
        began = time.perf_counter()
        session = command(torbel, *arguments, profile=bench.profile, span=span)["session"]
        whole = time.perf_counter() - began
        [(play,)] = torbel.sql(
            "SELECT MAX(at) - MIN(at) FROM live_entry JOIN live_log l ON l.id = log_id "
            "WHERE l.session_id = ?",
            session,
        )
        answers = read_logs(torbel, session).answers
    return Timed(whole, play, Counter((answer.name, answer.source) for answer in answers))
