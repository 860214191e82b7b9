from argparse import Namespace
from importlib.resources import files
from pathlib import Path

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base


class Command(base.Command):
    help = "Write a starter game, with a study and a test, into a folder."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR", help="where to write them")

    def run(self, options: Namespace) -> None:
        folder: Path = options.folder
        starters = {
            source.name.removesuffix(".txt"): source.read_bytes()
            for source in (files("torbel") / "starter").iterdir()
        }
        if taken := sorted(name for name in starters if (folder / name).exists()):
            raise CommandError(f"{folder} already has {', '.join(taken)}. Choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in starters.items():
            (folder / name).write_bytes(content)
        self.report(
            {"folder": str(folder), "files": sorted(starters)},
            [
                f"Wrote {', '.join(sorted(starters))} to {folder}. In that folder:",
                "  torbel demo --game game.py:guess   plays it",
                "  python test_game.py                tests it",
                "  torbel validate study.toml         checks the study",
            ],
        )
