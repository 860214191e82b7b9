from argparse import Namespace
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base
from torbel.infra.process import say


class Command(base.Command):
    help = "Say how like people each agent plays: like, unlike or undecided."

    def arguments(self, parser: CommandParser) -> None:
        base.add_sessions(parser)
        parser.add_argument(
            "--margin",
            type=float,
            metavar="SD",
            help="the distance that still counts as like, in people's standard deviations; "
            "0.4 unless you say",
        )
        parser.add_argument("--out", type=Path, metavar="FILE", help="an HTML file for the figures")

    def run(self, options: Namespace) -> None:
        # Its libraries are slow to import, and `--help` needs none of them.
        from torbel.analysis.likeness import Likeness

        if options.out and options.out.is_dir():
            raise CommandError(f"{options.out} is a folder. Name a file, such as likeness.html.")
        likeness = Likeness(base.chosen_sessions(options), options.margin)
        for caution in likeness.cautions:
            say(f"Warning: {caution}")
        if options.out:
            options.out.parent.mkdir(parents=True, exist_ok=True)
            options.out.write_text(likeness.page()[0], encoding="utf-8")
        rows = [each.as_row() for each in likeness.found]
        last = f"Wrote {options.out}" if options.out else "--out FILE draws them."
        self.report(rows, [*_lines(rows), f"Distances are in people's standard deviations. {last}"])


def _lines(rows: list[dict[str, Any]]) -> Iterator[str]:
    heading = itemgetter("game", "agent", "kind", "treatment", "against")
    for (game, agent, kind, treatment, people), own in groupby(rows, heading):
        yield f"{game}: {agent} ({kind}) in {treatment}, against {people}"
        for row in own:
            words = [f"n {row['n']:,}"]
            if row["distance"] is not None:
                within = " ({low:.2f} to {high:.2f})".format(**row) if row["high"] else ""
                words.append(f"distance {row['distance']:.2f}{within}")
            words += [] if row["floor"] is None else [f"floor {row['floor']:.2f}"]
            line = f"  {row['verdict']:<9}  {row['measure']}: {', '.join(words)}."
            yield f"{line} {row['reason']}".rstrip()
