from argparse import ArgumentTypeError, Namespace
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base, baselines
from torbel.engine.findings import Row
from torbel.engine.text_files import UnreadableFile
from torbel.storage.models import Session

if TYPE_CHECKING:
    from torbel.analysis.reports.baselines import Result


class Command(base.Command):
    help = "Write sessions' figures and contrasts as one HTML file. This is safe during play."

    def arguments(self, parser: CommandParser) -> None:
        base.add_sessions(parser)
        parser.add_argument(
            "--out", type=Path, metavar="FILE", required=True, help="the HTML file to write"
        )
        parser.add_argument(
            "--latex", type=Path, metavar="FILE", help="also write the methods and tables as LaTeX"
        )
        parser.add_argument(
            "--baseline",
            type=_named_file,
            action="append",
            default=[],
            metavar="NAME=FILE",
            help="a label for a CSV file or a session to show beside the results, or the published "
            f"data of {' or '.join(baselines.NAMES)}",
        )

    def run(self, options: Namespace) -> None:
        # Its libraries are slow to import, and `--help` needs none of them.
        from torbel.analysis.reports.page import report_with_latex

        sessions = base.chosen_sessions(options)
        if options.out.is_dir():
            raise CommandError(f"{options.out} is a folder. Name a file, such as report.html.")
        if options.latex and (options.latex.is_dir() or options.latex == options.out):
            raise CommandError("Give --latex a file of its own, such as report.tex.")
        measured = _measured([each for each in options.baseline if each[0] in baselines.NAMES])
        own = _own([each for each in options.baseline if each[0] not in baselines.NAMES])
        options.out.parent.mkdir(parents=True, exist_ok=True)
        try:
            page, tex, warnings = report_with_latex(sessions, measured, own)
        except UnreadableFile as error:
            raise CommandError(str(error)) from None
        options.out.write_text(page, encoding="utf-8")
        if options.latex:
            options.latex.parent.mkdir(parents=True, exist_ok=True)
            options.latex.write_text(tex, encoding="utf-8")
        wrote = f"Wrote {options.out}" + (f" and {options.latex}" if options.latex else "")
        self.report(
            {"sessions": [s.pk for s in sessions], "out": str(options.out), "warnings": warnings},
            [*(f"Warning: {warning}" for warning in warnings), wrote],
        )


def _named_file(text: str) -> tuple[str, Path]:
    name, _, file = text.partition("=")
    if not (name and file):
        raise ArgumentTypeError(f"{text!r} is not NAME=FILE or NAME=SESSION")
    return name, Path(file)


def _measured(files: list[tuple[str, Path]]) -> dict[str, list[Row]]:
    measures: dict[str, list[Row]] = defaultdict(list)
    for name, file in dict.fromkeys(files):
        measures[name].append(baselines.measure(name, file))
    return dict(measures)


def _own(sources: list[tuple[str, Path]]) -> "list[Result]":
    from torbel.analysis.reports.baselines import from_csv
    from torbel.analysis.reports.earlier_results import from_session

    results: list[Result] = []
    for label, source in dict.fromkeys(sources):
        if session := Session.objects.filter(pk=str(source)).first():
            results += from_session(label, session)
        elif not source.is_file():
            raise CommandError(f"{source} is neither a file nor a session.")
        else:
            try:
                results.append(from_csv(label, source.read_bytes()))
            except UnreadableFile as error:
                published = f"Published data goes by the name {' or '.join(baselines.NAMES)}."
                raise CommandError(f"{source}: {error} {published}") from None
    return results
