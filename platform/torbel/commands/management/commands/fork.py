import json
from argparse import Namespace
from collections import Counter
from decimal import Decimal
from pathlib import Path

from django.core.management.base import CommandError, CommandParser

from torbel.analysis.exports.writer import export
from torbel.batch import run_locks, runs
from torbel.batch.forking import open_fork
from torbel.batch.progress import describe
from torbel.commands import base, playing, spending
from torbel.infra.process import say
from torbel.sessions import lifecycle
from torbel.storage.models import Session
from torbel.studies.estimate import Totals, cells_of
from torbel.studies.schema import HUMAN


class Command(base.Command):
    help = "Replay a society up to a decision, change it, and let agents play on."

    def arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        base.add_session(parser)
        add("--decision", metavar="ID", required=True, help="as in decisions.csv")
        add("--answer", metavar="JSON", required=True, help="the new answer, with true seats")
        add("--out", type=Path, metavar="DIR", required=True, help="a folder for the tables")
        add("--stand-in", metavar="AGENT", default="", help="who plays on for people")
        add("--fresh", action="store_true", help="start anew, though this fork is unfinished")
        spending.add_options(parser)

    def run(self, options: Namespace) -> None:
        with run_locks.alone_with_folder(options.out):
            self._fork(options)

    def _fork(self, options: Namespace) -> None:
        parent, answer = base.find_session(options.session), _read(options.answer)
        options.out.mkdir(parents=True, exist_ok=True)  # Fail before anything is spent.
        session = open_fork(
            parent, options.decision, answer, options.stand_in, options.fresh, options.max_cost
        )
        changed, again = not session.ended, playing.to_resume(session, options.out)
        if changed:
            with run_locks.alone_with(session):
                _agree_to_cost(session, options)
                say(f"Session {session.pk}. If it stops: {again}")
                runs.ready(session, options.max_cost, check=False)
                playing.play(session, again)
        standing = runs.standing(session.pk)
        export([session], options.out)
        result = playing.result(session, standing, options.out) | {"changed": changed}
        reused = f", {result['reused_calls']:,} calls reused" if result["reused_calls"] else ""
        self.report(
            result,
            [
                f"Session {session.pk} is a fork of {parent.pk} at {options.decision}: "
                f"{describe(standing)}{reused}.",
                *([] if changed else ["That answer is the one it had, so nothing changed."]),
                f"The tables are in {options.out}",
            ],
        )
        playing.judge(session, standing, again)


def _agree_to_cost(fork: Session, options: Namespace) -> None:
    """By the cost of its whole society, with the stand-in in every person's seat."""
    design = lifecycle.design_of(fork.pk)
    if not design.models:
        return
    treatment = design.study.treatment(fork.societies.get().treatment)
    players = Counter(treatment.players)
    if design.stand_in:
        players[design.stand_in] += players.pop(HUMAN, 0)
    treatments = [treatment.model_copy(update={"players": dict(players)})]
    study = design.study.model_copy(update={"treatments": treatments, "societies": 1})
    totals = Totals.of(cells_of(design.model_copy(update={"study": study})))
    say("A fork buys only the calls that its change alters. If that were all of them:")
    cap = fork.max_cost if options.max_cost is None else options.max_cost
    spending.agree(design, totals, cap, options.yes)


def _read(answer: str) -> object:
    try:
        return json.loads(answer, parse_float=Decimal)
    except (ValueError, RecursionError):
        raise CommandError(
            """--answer takes JSON, such as 5, true, '"some text"' or '{"2": 0, "3": 10}'."""
        ) from None
