"""What all of our commands share: `--json`, and plain messages in place of tracebacks."""

import argparse
import getpass
import io
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import redirect_stdout
from typing import Any

import msgspec
from django.core.management.base import BaseCommand, CommandError, CommandParser

from torbel.infra.diagnostics import outage
from torbel.sessions.lifecycle import of_study
from torbel.sessions.lookup import find_session as find_session
from torbel.site import plain_errors
from torbel.storage.models import Session

_DJANGO_OPTIONS = {
    "--version", "--verbosity", "--settings", "--pythonpath", "--no-color", "--force-color",
}  # fmt: skip


class Command(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = _DJANGO_OPTIONS

    def arguments(self, parser: CommandParser) -> None:
        raise NotImplementedError

    def run(self, options: argparse.Namespace) -> None:
        raise NotImplementedError

    def add_arguments(self, parser: CommandParser) -> None:
        self.arguments(parser)
        for action in parser._actions:
            if has_default(action) and action.help != argparse.SUPPRESS:
                action.help = f"{action.help} (default: %(default)s)"
        parser.add_argument(
            "--json", action="store_true", help="print only JSON on standard output"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        self._json, self._reported, self._out = options["json"], False, sys.stdout
        if isinstance(self._out, io.TextIOWrapper):
            # A study's name must not crash a terminal or a pipe that has a narrow encoding.
            self._out.reconfigure(encoding="utf-8" if self._json else None, errors="replace")
        try:
            # A print() in a researcher's game must not spoil the JSON.
            with redirect_stdout(sys.stderr if self._json else sys.stdout):
                self.run(argparse.Namespace(**options))
        except Exception as error:
            plain = isinstance(error, (CommandError, *plain_errors.PLAIN))
            if options["traceback"] or not (plain or outage(error)):
                raise
            message = plain_errors.describe(error) if plain else f"{outage(error)} Try again."
            if self._json and not self._reported:
                problems = [{"key": k, "problem": p} for k, p in getattr(error, "problems", ())]
                self.report({"error": message, "problems": problems}, [])
            sys.exit(message)

    def report(self, data: object, lines: Iterable[str]) -> None:
        """The result: `data` with --json, or else `lines`."""
        self._reported = True
        text = msgspec.json.encode(data).decode() if self._json else "\n".join(lines)
        print(text, file=self._out, flush=True)


def has_default(action: argparse.Action) -> bool:
    return action.nargs != 0 and action.default not in (None, "", [])


def add_session(parser: CommandParser) -> None:
    parser.add_argument("session", help="its id, as `open` or `run` printed it")


def add_sessions(parser: CommandParser) -> None:
    parser.add_argument(
        "sessions", nargs="+", metavar="SESSION", help="their ids, as `open` or `run` printed them"
    )
    parser.add_argument("--study", action="store_true", help="add the study's other sessions")


def chosen_sessions(options: argparse.Namespace) -> list[Session]:
    """The oldest first."""
    found = [find_session(id) for id in options.sessions]
    if options.study:
        found += [other for session in found for other in of_study(session, Session.objects.all())]
    return sorted(set(found), key=lambda session: (session.created, session.pk))


def author() -> str:
    """Who goes on record for what a command does."""
    try:
        return f"{getpass.getuser()} (command line)"
    except (OSError, KeyError):
        return "command line"


def figure_lines(figures: Mapping[str, Any]) -> Iterator[str]:
    for name, value in figures.items():
        if isinstance(value, list) and all(isinstance(group, Mapping) for group in value):
            yield f"{name}:"
            yield from (f"  {', '.join(figure_lines(group))}" for group in value)
        elif isinstance(value, Mapping):
            yield f"{name}:"
            yield from (f"  {line}" for line in figure_lines(value))
        else:
            values = value if isinstance(value, list | tuple) else [value]
            shown = (f"{each:.3f}" if isinstance(each, float) else str(each) for each in values)
            yield f"{name}: {', '.join(shown)}"


def counted(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"
