"""Measure Torbel, uproot and oTree on public goods in groups of 4, on loopback."""

import argparse
import asyncio
import gc
import json
import resource
import shutil
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import uvloop
from rich.console import Console
from rich.table import Table

from benchmarks import batch, episode, install, live, market, servers, settling, ticks, worlds
from benchmarks.bench import Bench, Figure
from benchmarks.fault_studies import ASK_SECONDS, PEOPLE
from benchmarks.faults import play_through_faults
from benchmarks.load import GROUP
from benchmarks.outages import plan_outages
from benchmarks.processes import PY_SPY
from tests.support.people import within
from tests.support.services import PostgreSQL

MEASURES = {
    "peak": live.peak,
    "latency": live.paced,
    "memory": live.paced,
    "joining": live.joining,
    "servers": servers.servers,
    "bots": batch.bots,
    "models": batch.models,
    "personas": batch.personas,
    "export": batch.export,
    "length": live.length,
    "size": live.size,
    "release": live.release,
    "market": market.market,
    "settle": settling.settle,
    "ticks": ticks.ticks,
    "world": worlds.world,
    "episode": episode.episode,
    "start": install.start,
    "install": install.install,
}
_LIMIT_SECONDS = 1800


def main() -> None:
    options = _options()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # A sweep in this process would be counted as the server's delay.
    gc.freeze()
    gc.set_threshold(200_000, 50, 50)
    if options.names == ["faults"]:
        sys.exit(_survive(options))
    _measure(options)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"{', '.join(MEASURES)}; by default, all of those. Or faults, alone",
    )
    add("--database", choices=["sqlite", "postgresql"], help="sqlite; for faults, postgresql")
    add("--people", type=int, help="people or bots, in place of each measure's own number")
    add("--json", action="store_true")
    add("--no-otree", action="store_true", help="leave oTree out")
    add("--no-uproot", action="store_true", help="leave uproot out")
    add("--profile", type=Path, metavar="FILE", help="write py-spy's raw stacks of Torbel here")
    add("--faults", type=int, default=50, help="for faults")
    add("--seed", type=int, default=1, help="for faults")
    options = parser.parse_args()
    options.database = options.database or ("postgresql" if "faults" in options.names else "sqlite")
    if options.names != ["faults"] and set(options.names) - set(MEASURES):
        parser.error(f"give any of {', '.join(MEASURES)}, or faults alone")
    if not 1 <= options.faults <= 1000:
        parser.error("--faults must be from 1 to 1000")
    if options.people is not None and (options.people < GROUP or options.people % GROUP):
        parser.error(f"--people must be a positive multiple of {GROUP}")
    if options.profile and not PY_SPY.exists():
        parser.error("--profile needs py-spy in this virtualenv")
    return options


def _survive(options: argparse.Namespace) -> int:
    folder, say = Path(tempfile.mkdtemp(prefix="torbel-faults-")), partial(print, file=sys.stderr)
    outages = plan_outages(options.faults, options.seed, ASK_SECONDS, options.database)
    societies = max((options.people or 0) // PEOPLE, 1)
    report, _ = asyncio.run(play_through_faults(folder, outages, options.database, societies, say))
    if options.json:
        print(json.dumps(vars(report), indent=2))
    else:
        print(*report.problems, report, sep="\n")
    if report.problems:
        say(f"The logs are in {folder}")
        return 1
    shutil.rmtree(folder)
    return 0


def _measure(options: argparse.Namespace) -> None:
    names = options.names or list(MEASURES)
    bench = Bench(dict, ["torbel"], options.people, options.profile)
    if not options.no_uproot:
        bench.systems.append("uproot")
    if not options.no_otree:
        bench.systems.append("otree")
    if options.profile:
        options.profile.write_text("")
    with ExitStack() as stack:
        if options.database == "postgresql":
            bench.database = stack.enter_context(PostgreSQL(durable=True)).environment
        try:
            for name in names:
                if not any(figure.measure == name for figure in bench.figures.values()):
                    print(f"Measuring {name}…", file=sys.stderr)
                    uvloop.run(within(MEASURES[name](bench), _LIMIT_SECONDS))
        finally:
            _print(
                [f for name in names for f in bench.figures.values() if f.measure == name], options
            )


def _print(figures: list[Figure], options: argparse.Namespace) -> None:
    if options.json:
        listed = [figure.as_dict() for figure in figures]
        return print(json.dumps({"database": options.database, "figures": listed}, indent=2))
    measure = f"Measure, on {options.database}"
    table = Table("Name", measure, "Aim", "Torbel", "uproot", "oTree", "Met")
    for figure in figures:
        bounds = {"≥": figure.at_least, "≤": figure.at_most}
        reach = "".join(f"{sign} {bound:,}" for sign, bound in bounds.items() if bound)
        met = {True: "yes", False: "NO", None: ""}[figure.met]
        values = map(_number, (figure.torbel, figure.uproot, figure.otree))
        table.add_row(figure.measure, figure.label, reach, *values, met)
    return Console(width=None if sys.stdout.isatty() else 130).print(table)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    main()
