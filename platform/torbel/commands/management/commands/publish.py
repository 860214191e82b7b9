from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandError, CommandParser

from torbel.analysis.publishing import folder, pages
from torbel.analysis.publishing.eligible import publishable
from torbel.commands import base
from torbel.storage.database import snapshot

_LEFT_OUT = {
    "unfinished": "Societies left out because they are still playing: {}.",
    "withdrawn": "Societies left out because someone withdrew or was erased: {}.",
}
_WITHHELD = (
    "Societies whose free text is withheld, since it could name a person: {}. "
    "Once you have read it all, add --i-have-read-the-text."
)


class Command(base.Command):
    help = "Write finished games as static, de-identified pages. Nothing is uploaded."

    def arguments(self, parser: CommandParser) -> None:
        base.add_sessions(parser)
        parser.add_argument(
            "--out", type=Path, metavar="DIR", required=True, help="a new or empty folder"
        )
        parser.add_argument(
            "--i-have-read-the-text",
            dest="free_text",
            action="store_true",
            help="show free text and models' reasoning in societies with people too",
        )

    def run(self, options: Namespace) -> None:
        sessions = base.chosen_sessions(options)
        with snapshot():
            societies, left_out = publishable(sessions)
            notes = [_LEFT_OUT[why].format(count) for why, count in left_out.items() if count]
            if not societies:
                if (options.out / folder.MANIFEST).exists():
                    notes.append(f"The earlier pages in {options.out} are unchanged: remove them.")
                raise CommandError(" ".join(["There is no finished society to publish.", *notes]))
            folder.write(pages.files(societies, left_out, options.free_text), options.out)
            withheld = sum(pages.is_withheld(society, options.free_text) for society in societies)
        self.report(
            {
                "out": str(options.out),
                "societies": len(societies),
                "text_withheld": withheld,
                "left_out": dict(left_out),
            },
            [
                *notes,
                *([_WITHHELD.format(withheld)] if withheld else []),
                f"Societies written: {len(societies)}. Open {options.out / 'index.html'}",
            ],
        )
