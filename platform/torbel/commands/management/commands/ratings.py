from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from django.core.management.base import CommandError, CommandParser

from torbel.analysis.ratings import page
from torbel.analysis.ratings.board import BadChoice, Board
from torbel.commands import base
from torbel.infra.process import say
from torbel.studies import arguments


class Command(base.Command):
    help = "Rank the agents of sessions by their scores, with OpenSkill. This is safe during play."

    def arguments(self, parser: CommandParser) -> None:
        base.add_sessions(parser)
        add = parser.add_argument
        add("--game", help="rate only this game")
        add(
            "--without",
            action="append",
            default=[],
            metavar="AGENT",
            help="hide a retired agent; its games still count for the others",
        )
        add(
            "--tolerate",
            type=arguments.share,
            default=0,
            metavar="SHARE",
            help="rate a game though up to this share of a player's decisions failed",
        )
        add("--out", type=Path, metavar="FILE", help="also write the leaderboard as one HTML file")

    def run(self, options: Namespace) -> None:
        if options.out and options.out.is_dir():
            raise CommandError(f"{options.out} is a folder. Name a file, such as ratings.html.")
        sessions = base.chosen_sessions(options)
        try:
            board = Board(sessions, options.game, options.without, options.tolerate)
        except BadChoice as error:
            raise CommandError(str(error)) from None
        if not board.sessions:
            raise CommandError(" ".join([*board.warnings, "Name the original session."]))
        for warning in board.warnings:
            say(f"Warning: {warning}")
        if options.out:
            options.out.parent.mkdir(parents=True, exist_ok=True)
            options.out.write_text(page.static_page(board), encoding="utf-8")
        self.report(board.ratings, [*_lines(board), *[f"Wrote {options.out}"] * bool(options.out)])


def _lines(board: Board) -> Iterator[str]:
    names = [f"{rating.agent} ({rating.kind})" for rating in board.ratings]
    width = max(map(len, ["agent", *names]))
    yield f"{'agent':{width}}      mu  sigma  games   wins  spoiled"
    for name, r in zip(names, board.ratings, strict=True):
        skill = f"{r.mu:7.2f} {r.sigma:6.2f}" if r.games else f"{'not rated':>14}"
        own = f" (its own: {page.causes(r)})" if r.caused else ""
        yield f"{name:{width}} {skill} {r.games:6} {r.wins:6} {r.spoiled:8}{own}"
    yield (
        f"Games: {board.rated:,} rated, {board.spoiled:,} spoiled, {board.unfinished:,} "
        f"unfinished, {board.unopposed:,} with only one agent."
    )
