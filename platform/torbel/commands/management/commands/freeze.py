from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base, frozen
from torbel.infra.process import say
from torbel.studies.freezing.bundle import Bundle
from torbel.studies.freezing.freezer import freeze, lacks_data
from torbel.studies.reader import read_study


class Command(base.Command):
    help = "Write a pre-registration bundle: the design, every text and prompt, and one hash."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", type=Path, nargs="?", help="a study file")
        parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder for the bundle")
        parser.add_argument(
            "--check", type=Path, metavar="DIR", help="verify that a bundle is as it was frozen"
        )

    def run(self, options: Namespace) -> None:
        if options.check and not (options.study or options.out):
            return self._check(options.check)
        if options.study and options.out and not options.check:
            return self._freeze(options.study, options.out)
        raise CommandError("Give either a study file and --out DIR, or only --check DIR.")

    def _freeze(self, study: Path, out: Path) -> None:
        for warning in frozen.check_analysis(read_study(study), study):
            say(f"Warning: {warning}")
        bundle = freeze(study, out)
        then = "give the folder to `torbel open` or `torbel run`"
        if lacks_data(bundle):
            then = f"run `torbel open {study} --frozen {out}`"
        self.report(
            {"sha256": bundle.sha256, "files": len(bundle.files), "out": str(out)},
            [
                f"Frozen in {out}. Its hash is",
                bundle.sha256,
                f"Register the folder and the hash. Then {then}.",
            ],
        )

    def _check(self, folder: Path) -> None:
        bundle = Bundle.read(folder)
        damage = list(bundle.damage())
        verdict = "NOT as it was frozen" if damage else "as it was frozen"
        self.report(
            {
                "sha256": bundle.sha256,
                "intact": not damage,
                "damage": [d.model_dump() for d in damage],
            },
            [f"{folder} is {verdict}, with the hash", bundle.sha256],
        )
        if damage:
            raise CommandError("\n".join(f"{d.what}: {', '.join(d.where)}" for d in damage))
