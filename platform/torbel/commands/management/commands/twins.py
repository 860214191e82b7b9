from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from torbel.analysis.exports.writer import export
from torbel.batch.progress import progress_bar
from torbel.batch.twin_calls import make_twins
from torbel.batch.twinning import Twinning
from torbel.commands import base, playing, spending
from torbel.engine.text_files import decode_text, parse_toml
from torbel.sessions.lookup import find_session
from torbel.studies import size

_AGAIN = "run the same command again"


class Command(base.Command):
    help = "Ask a model each decision that a session's people made, in their place."

    def arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        base.add_session(parser)
        add("--agent", metavar="NAME", default="twin", help="the twin's name, or a study's agent")
        add("--study", type=Path, metavar="FILE", help="another file that has [agents.NAME]")
        add("--model", metavar="PROVIDER:NAME", help="the model, if no study names it")
        add("--base-url", metavar="URL", help="another server that speaks its protocol")
        add("--input-price", type=float, metavar="DOLLARS", help="of a million tokens sent")
        add("--output-price", type=float, metavar="DOLLARS", help="of a million tokens received")
        add("--persona", metavar="TEMPLATE", help="over survey answers and starting variables")
        add("--personas", type=Path, metavar="FILE", help="also ask its rows each first decision")
        add("--asks", nargs="+", metavar="NAME", default=[], help="only decisions of these names")
        add("--first", action="store_true", help="only decisions that no choice came before")
        add("--out", type=Path, metavar="DIR", help="a folder for the tables")
        spending.add_options(parser)

    def run(self, options: Namespace) -> None:
        session, keys = find_session(options.session), _keys(options)
        if options.out:
            options.out.mkdir(parents=True, exist_ok=True)  # Fail before anything is spent.
        table = options.personas and size.read_file(options.personas, size.TABLE_MB)
        twinning = Twinning(
            session, options.agent, keys, options.max_cost, options.asks, options.first, table
        )
        twinning.announce()
        spending.confirm(twinning.outlook.worst_cost, twinning.max_cost, options.yes)
        with playing.interruptible(_AGAIN) as stopping, progress_bar() as progress:
            bar = progress.add_task("", total=1)
            tally = make_twins(
                twinning, lambda done: progress.update(bar, completed=done), stopping
            )
        if options.out:
            export([session], options.out)
        about = {"session": session.pk, "agent": options.agent}
        where = f"in {options.out / 'twins.csv'}" if options.out else "in the export's twins.csv"
        self.report(
            about | asdict(tally) | {"warnings": twinning.outlook.warnings},
            [f"{tally.describe()} They are {where}" if tally.predicted else tally.describe()],
        )
        if tally.problem:
            raise CommandError(tally.problem + f" To go on, {_AGAIN}." * bool(tally.remaining))


def _keys(options: Namespace) -> dict[str, Any]:
    flags = "model", "base_url", "persona", "input_price", "output_price"
    given = {key: getattr(options, key) for key in flags}
    keys = {key: value for key, value in given.items() if value is not None}
    if not options.study:
        return keys
    agents = parse_toml(decode_text(size.read_file(options.study, size.TEXT_MB))).get("agents")
    table = agents.get(options.agent) if isinstance(agents, dict) else None
    if not isinstance(table, dict) or "model" not in table:
        raise CommandError(f"{options.study} has no [agents.{options.agent}] with a model.")
    return table | keys
