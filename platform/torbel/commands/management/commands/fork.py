import json
from argparse import Namespace
from decimal import Decimal
from pathlib import Path

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base, playing
from torbel.exports.writer import export
from torbel.live import batch, sessions
from torbel.live.forking import open_fork


class Command(base.Command):
    help = "Replay a society up to a decision, change it, and let agents play on."

    def arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("session", metavar="SESSION")
        add("--decision", metavar="ID", required=True, help="as in decisions.csv")
        add("--answer", metavar="JSON", required=True, help="the new answer, with true seats")
        add("--out", type=Path, required=True, help="a folder for the tables")
        add("--stand-in", metavar="AGENT", default="", help="who plays on for people")
        add("--max-cost", type=base.dollars, help="the spending cap, in US dollars")
        add("--fresh", action="store_true", help="start anew, though this fork is unfinished")

    def run(self, options: Namespace) -> None:
        parent, answer = base.find_session(options.session), _read(options.answer)
        options.out.mkdir(parents=True, exist_ok=True)  # Fail before anything is spent.
        session = open_fork(parent, options.decision, answer, options.stand_in, options.fresh)
        changed, again = not session.ended, playing.to_resume(session, options.out)
        if changed:
            with playing.alone_with(session):
                playing.say(f"Session {session.pk}. If it stops: {again}")
                cap = session.max_cost if options.max_cost is None else options.max_cost
                playing.state_cap(sessions.design_of(session.pk), cap)
                batch.ready(session, options.max_cost, check=False)
                playing.play(session, again)
        standing = batch.standing(session.pk)
        export([session], options.out)
        result = playing.result(session, standing, options.out) | {"changed": changed}
        reused = f", {result['reused_calls']:,} calls reused" if result["reused_calls"] else ""
        self.report(
            result,
            [
                f"Session {session.pk} is a fork of {parent.pk} at {options.decision}: "
                f"{playing.describe(standing)}{reused}.",
                *([] if changed else ["That answer is the one it had, so nothing changed."]),
                f"The tables are in {options.out}",
            ],
        )
        playing.judge(session, standing, again)


def _read(answer: str) -> object:
    try:
        return json.loads(answer, parse_float=Decimal)
    except (ValueError, RecursionError):
        raise CommandError(
            """--answer takes JSON, such as 5, true, '"some text"' or '{"2": 0, "3": 10}'."""
        ) from None
