import sys
from argparse import SUPPRESS, Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.core.management.base import CommandParser
from filelock import FileLock, Timeout

from torbel.batch.progress import Pace, progress_bar
from torbel.commands import base
from torbel.engine.findings import Row
from torbel.engine.learning import LearningError, Training
from torbel.infra.process import INTERRUPTED, say
from torbel.site.setup import prepare_data
from torbel.storage.models import Session
from torbel.studies.learners import check_installed, find_learner, registered


class Command(base.Command):
    help = "Train a policy, which a study then seats with `learned`. Run it again to resume."

    def arguments(self, parser: CommandParser) -> None:
        learners = parser.add_subparsers(
            dest="learner",
            metavar="LEARNER",
            required=True,
            help="followed by its own arguments, `--out DIR` and perhaps `--seed`",
        )
        for name in sorted(registered()):
            try:
                learner = find_learner(name)
            except LearningError as error:
                # One that is broken must not keep the others from training.
                own = learners.add_parser(name, help=str(error).replace("%", "%%"))
                own.add_argument("ignored", nargs="*", help=SUPPRESS)
            else:
                summary = learner.summary
                own = learners.add_parser(
                    name, help=summary.replace("%", "%%"), description=summary
                )
                learner.arguments(own)
            own.add_argument(
                "--out", type=Path, required=True, metavar="DIR", help="the folder to write to"
            )
            own.add_argument("--seed", type=int, default=0, help="decides every draw (default: 0)")
            shared = {"--json": "print only JSON on standard output", "--traceback": SUPPRESS}
            for flag, help in shared.items():
                own.add_argument(flag, action="store_true", default=SUPPRESS, help=help)

    def run(self, options: Namespace) -> None:
        learner = find_learner(options.learner)
        check_installed(learner)
        if not 0 <= options.seed < 2**32:
            raise LearningError(f"--seed must be from 0 to {2**32 - 1}.")
        try:
            with _alone_in(options.out), _progress() as show:
                figures = learner.train(Training(options.out, options.seed, options, show, _tables))
        except KeyboardInterrupt:
            say("\nStopped. To resume from what was last saved, run the same command again.")
            sys.exit(INTERRUPTED)
        self.report(figures, [*base.figure_lines(figures), "", f"It is in {options.out}."])


@contextmanager
def _alone_in(out: Path) -> Iterator[None]:
    """The lock is in the folder, so it holds whichever database each run uses."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / ".lock").acquire(0.2)
    except Timeout:
        raise LearningError(f"Another run is training into {out}. Name another folder.") from None
    with held:
        yield


@contextmanager
def _progress() -> Iterator[Callable[[float, str], None]]:
    pace, begun = Pace(), False
    with progress_bar() as progress:
        bar = progress.add_task("", total=1)

        def show(share: float, words: str) -> None:
            nonlocal begun
            progress.update(bar, completed=share, description=words.replace("[", r"\["))
            if progress.disable and (pace.line_is_due() or not begun):
                say(f"{share:.0%}: {words}")
            begun = True

        yield show


def _tables(id: str) -> Mapping[str, Sequence[Row]] | None:
    """Training on files needs no database, and makes none."""
    from torbel.analysis.exports.writer import read_tables
    from torbel.analysis.publishing.eligible import publishable

    if Path(id).exists():
        return None
    prepare_data()
    session = Session.objects.filter(pk=id).first()
    if session is None:
        return None
    # As in a publication, a society goes whole if one of its people withdrew or was erased.
    kept = {society.number for society in publishable([session])[0]}
    tables = read_tables([session])[1]
    return {
        name: [row for row in rows if row.get("society") in kept] for name, rows in tables.items()
    }
