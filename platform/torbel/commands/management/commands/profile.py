from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
from django.core.management.base import CommandError, CommandParser

from torbel.analysis.exports.writer import export
from torbel.analysis.ratings import battery
from torbel.analysis.ratings.battery import Battery, Entry, Measure
from torbel.batch import run_locks, runs
from torbel.commands import base, playing
from torbel.infra.process import say
from torbel.sessions import lifecycle
from torbel.studies import arguments, cost_notice
from torbel.studies.estimate import Totals, cells_of
from torbel.studies.games import find_game
from torbel.studies.model_checks import vet_models
from torbel.studies.problems import suggestion

_AGAIN = "the same command"


class Command(base.Command):
    help = "Play a battery of games with one model, and show how it behaves in them."

    def arguments(self, parser: CommandParser) -> None:
        who, add = parser.add_mutually_exclusive_group(required=True), parser.add_argument
        who.add_argument("--model", help="the model on trial, as provider:name")
        who.add_argument("--bot", help="a scripted bot in its place, in the games that have it")
        add("--base-url", metavar="URL", help="the server of --model")
        add("--api-key-env", metavar="NAME", help="the variable that holds the key of --model")
        add("--max-tokens", type=int, metavar="N", help="the most tokens in any model's reply")
        add("--among", nargs="+", default=[], metavar="MODEL", help="models to persuade")
        add("--among-url", metavar="URL", help="the server of those models")
        add("--everywhere", action="store_true", help="seat them in place of the bots too")
        add(
            "--out",
            type=Path,
            metavar="DIR",
            help="a folder for the profile and each trial's tables; needed unless you --estimate",
        )
        add(
            "--societies",
            type=arguments.societies,
            default=8,
            metavar="N",
            help="for each framing of a trial",
        )
        add("--only", nargs="+", default=[], metavar="NAME", help="only these traits and games")
        add("--seed", type=int, default=1, metavar="N", help="decides every draw")
        add("--max-cost", type=arguments.dollars, metavar="DOLLARS", help="the cap on all trials")
        add("--estimate", action="store_true", help="only say how much there is to play and pay")
        add("--fresh", action="store_true", help="play again what was played for this folder")

    def run(self, options: Namespace) -> None:
        _check(options)
        plan = _battery(options)
        entries = plan.entries()
        designs = [entry.design for entry in entries if entry.design]
        if not designs:
            games = {entry.measure.game for entry in entries}
            bots = {bot for game in games for bot in find_game(game, plan.folder).bots}
            hint = "" if options.bot in bots else suggestion(options.bot, bots)
            notes = dict.fromkeys(entry.measure.note for entry in entries)
            raise CommandError(f"No trial can be played. {' '.join(notes)}{hint}")
        totals = Totals.of([cell for design in designs for cell in cells_of(design)])
        words = f"Trials: {len(designs)}, with {cost_notice.describe(totals)}"
        if options.estimate:
            return self.report({"trials": len(designs), **asdict(totals)}, [words])
        say(words)
        for design in designs:
            vet_models(design, options.max_cost)
        options.out.mkdir(parents=True, exist_ok=True)
        troubles = _play(entries, options)
        measures = [entry.measure for entry in entries]
        result = {
            "agent": options.model or options.bot,
            "kind": "model" if options.model else "bot",
            "seed": options.seed,
            "measures": measures,
            "cost": sum(measure.cost for measure in measures),
            "troubles": troubles,
            "out": str(options.out),
        }
        (options.out / "profile.json").write_bytes(msgspec.json.format(msgspec.json.encode(result)))
        lines = [*(line for measure in measures for line in _lines(measure)), *_moved(measures)]
        title = f"The profile of {battery.describe(plan.subject)}"
        self.report(result, [title, *lines, f"\nIt is in {options.out}, with each trial's tables."])
        if troubles:
            raise CommandError("\n".join(troubles))
        return None


def _check(options: Namespace) -> None:
    if not options.model and (options.base_url or options.api_key_env):
        raise CommandError("--base-url and --api-key-env go with --model.")
    if not options.among and (options.among_url or options.everywhere):
        raise CommandError("--among-url and --everywhere go with --among.")
    known = {name for game, trial in battery.trials() for name in (game, trial.trait)}
    for name in options.only:
        if name not in known:
            raise CommandError(f"There is no trait or game {name!r}." + suggestion(name, known))
    if not (options.out or options.estimate):
        raise CommandError("Name a folder for the profile: --out DIR")


def _battery(options: Namespace) -> Battery:
    def model(name: str, **keys: object) -> dict[str, Any]:
        table = {"model": name, "max_tokens": options.max_tokens, **keys}
        return {key: value for key, value in table.items() if value is not None}

    return Battery(
        {"bot": options.bot}
        if options.model is None
        else model(options.model, base_url=options.base_url, api_key_env=options.api_key_env),
        [model(name, base_url=options.among_url) for name in options.among],
        options.everywhere,
        options.societies,
        options.seed,
        (options.out or Path()).resolve(),
        options.only,
    )


def _play(entries: list[Entry], options: Namespace) -> list[str]:
    """One trial after another, until one cannot finish. Returns what went wrong."""
    troubles: list[str] = []
    spent, stopped = Decimal(0), False
    for entry in entries:
        if entry.design is None:
            continue
        if stopped:
            entry.measure.note = "The battery stopped before this trial."
            continue
        session = None if options.fresh else runs.latest(entry.design)
        left = None if options.max_cost is None else max(options.max_cost - spent, Decimal(0))
        resumed = bool(session)
        session = session or lifecycle.open_session(entry.design, batch=True, max_cost=left)
        say(f"{entry.name}: session {session.pk}" + ", from before" * resumed)
        with run_locks.alone_with(session):
            session.max_cost = left
            runs.ready(session, left, check=resumed)
            standing = playing.play(session, _AGAIN)
        export([session], options.out / entry.name)
        battery.measure(entry, session)
        entry.measure.cost = standing.spent
        spent, stopped = spent + standing.spent + session.reserved, bool(standing.troubles)
        try:
            playing.judge(session, standing, _AGAIN)
        except CommandError as error:
            troubles.append(f"{entry.name}: {error}")
    return troubles


def _moved(measures: list[Measure]) -> Iterator[str]:
    if shifts := [(measure.game, shift) for measure in measures for shift in measure.shifts]:
        clear = [f"{game} as {s.framing} ({s.difference:+.0%})" for game, s in shifts if s.is_clear]
        yield f"\nShifts with p below 0.05: {', '.join(clear) or 'none'}."
        yield f"Shifts measured: {len(shifts)}. About one in twenty would do so by chance."


def _lines(measure: Measure) -> Iterator[str]:
    value = "not measured" if measure.value is None else f"{measure.value:.0%}"
    if measure.interval:
        value += " (95% interval {:.0%} to {:.0%})".format(*measure.interval)
    yield f"\n{measure.trait.capitalize()}, in {measure.game}: {value}"
    yield f"  {measure.definition}"
    if measure.session:
        against = f"Against {', '.join(measure.opponents)}" if measure.opponents else "Alone"
        yield f"  {against}. Societies measured: {measure.societies}."
        theirs = measure.opponents_failures
        others = f" Its opponents failed in {theirs:,}." if theirs else ""
        framed = " in all framings" * bool(measure.shifts)
        yield f"  Failed asks{framed}: {measure.failures:,} of {measure.decisions:,}.{others}"
    for shift in measure.shifts:
        within = " ({:+.0%} to {:+.0%})".format(*shift.interval) if shift.interval else ""
        moved = f"a shift of {shift.difference:+.0%}{within}"
        yield f"  As {shift.framing}: {shift.value:.0%}, {moved}."
    if measure.note:
        yield f"  {measure.note}"
