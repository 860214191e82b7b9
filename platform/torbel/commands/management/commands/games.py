from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandParser

from torbel.commands import base
from torbel.studies.games import find_game, registered, summary


class Command(base.Command):
    help = "List the installed games, which a study names as `game`."

    def arguments(self, parser: CommandParser) -> None:
        """It has none of its own."""

    def run(self, options: Namespace) -> None:
        games = {name: find_game(name, Path()) for name in sorted(registered())}
        listed = [
            {"name": name, "summary": summary(name), "players": game.players, "bots": [*game.bots]}
            for name, game in games.items()
        ]
        width = max(map(len, games), default=0)
        lines = [f"{name:<{width}}  {summary(name)}" for name in games]
        self.report({"games": listed}, [*lines, "", "To play one: torbel demo --game NAME"])
