import asyncio
from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandError, CommandParser
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from torbel.commands import base
from torbel.exports.writer import export
from torbel.live import batch, sessions
from torbel.live.batch import Standing
from torbel.live.models import Session
from torbel.studies.design import Design
from torbel.studies.reader import read_study


class Command(base.Command):
    help = "Play a study that has no people, with no server. Store it and export it."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", type=Path, nargs="?", help="a study file")
        parser.add_argument("--out", type=Path, required=True, help="a folder for the tables")
        parser.add_argument("--resume", metavar="SESSION", help="go on with a run that stopped")
        parser.add_argument("--max-cost", type=base.dollars, help="the spending cap, in US dollars")

    def run(self, options: Namespace) -> None:
        if bool(options.study) == bool(options.resume):
            raise CommandError("Give either a study file or --resume SESSION.")
        session = (
            _resumed(options.resume) if options.resume else _opened(options.study, options.out)
        )
        sessions.resume(session.pk, options.max_cost)
        again = f"torbel run --resume {session.pk} --out {options.out}"
        try:
            standing = _play(session)
        except KeyboardInterrupt:
            raise CommandError(f"Stopped. To go on: {again}") from None
        export([session], options.out)
        failures = standing.sources["model_failure"]
        self.report(
            {
                "session": session.pk,
                "societies": standing.finished,
                "decisions": standing.sources.total(),
                "model_failures": failures,
                "cost": standing.spent,
                "out": str(options.out),
            },
            [f"Session {session.pk}: {_describe(standing)}.", f"The tables are in {options.out}"],
        )
        if standing.troubles:
            trouble = "\n".join(standing.troubles)
            raise CommandError(
                f"The run is unfinished.\n{trouble}\nOnce that is put right: {again}"
            )
        _judge_models(session)


def _opened(study: Path, out: Path) -> Session:
    design = read_study(study)
    if design.study.has_people:
        raise CommandError(f"{study} has seats for people. Use `torbel serve` and `torbel open`.")
    out.mkdir(parents=True, exist_ok=True)  # Fail before anything is spent.
    return sessions.open_session(design, batch=True)


def _resumed(id: str) -> Session:
    session = base.find_session(id)
    if not session.batch:
        raise CommandError(f"Session {id} belongs to a server. Resume it in the console.")
    if session.state != Session.State.ENDED:
        for agent, call in sessions.check_models(Design.model_validate_json(session.design)):
            sessions.record_calls(id, agent, [call])
    return session


def _play(session: Session) -> Standing:
    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        bar = progress.add_task("", total=1)

        def show(standing: Standing) -> None:
            progress.update(bar, completed=standing.progress, description=_describe(standing))

        return asyncio.run(batch.play(session.pk, show))


def _describe(standing: Standing) -> str:
    words = f"{standing.finished} of {standing.societies} societies, "
    words += f"{standing.sources.total():,} decisions"
    if failures := standing.sources["model_failure"]:
        words += f", {failures:,} MODEL FAILURES"
    return f"{words}, ${standing.spent:,.2f}" if standing.spent else words


def _judge_models(session: Session) -> None:
    """A run in which a model mostly failed must not look healthy to a script."""
    if failing := batch.failing_agents(session):
        raise CommandError(
            f"Most asks to {', '.join(failing)} failed, and got the game's default. "
            "model_calls.jsonl says why."
        )
