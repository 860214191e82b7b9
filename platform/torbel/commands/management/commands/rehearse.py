from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base
from torbel.commands.playing import say, state_cap
from torbel.rehearsal.apart import rehearse
from torbel.rehearsal.figures import figures
from torbel.rehearsal.scaling import for_rehearsal
from torbel.rehearsal.summary import lines
from torbel.rehearsal.terms import Habits, Order
from torbel.site import home
from torbel.studies.reader import read_study
from torbel.studies.warnings import warnings

if TYPE_CHECKING:
    from torbel.rehearsal.power import Need

_SPEED = 20


def _number(low: float, high: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        with suppress(ValueError):
            if low <= float(text) <= high:
                return float(text)
        raise ArgumentTypeError(f"{text!r} is not a number from {low:g} to {high:g}")

    return read


def _count(text: str) -> int:
    if text.isdecimal() and 1 <= int(text) <= 100_000:
        return int(text)
    raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to 100,000")


_SHARE = _number(0, 1)
_HABITS = {
    "arrivals": (_number(0.1, 10_000), "people a minute, on average"),
    "answer_seconds": (_number(0.01, 3600), "the median time for an answer"),
    "fail_quiz": (_SHARE, "the share of people who fail the quiz"),
    "slow": (_SHARE, "the share of people who take four times as long"),
    "refresh": (_SHARE, "the chance of reloading the page after an ask"),
    "vanish": (_SHARE, "the share of people who close the page for good"),
}


class Command(base.Command):
    help = "Play a study with simulated people, on a server of its own. Nobody is paid."

    def arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study", type=Path, help="a study file")
        add("--societies", type=_count, help="play this many for each treatment")
        add("--models", action="store_true", help="call the real models, which costs money")
        add("--seed", type=int, default=1, help="decides what the people do (1)")
        add(
            "--speed",
            type=_number(1, 1000),
            help=f"divide the time limits by this ({_SPEED}, or 1 with --models)",
        )
        add("--timeout", type=_number(1, 10**6), default=3600, help="real seconds for play (3600)")
        add("--fee", type=_number(0, 10), help="the recruiter's fee, as a share of pay")
        for name, (kind, words) in _HABITS.items():
            usual = getattr(Habits(), name)
            add(f"--{name.replace('_', '-')}", type=kind, default=usual, help=f"{words} ({usual})")
        add("--pilot", metavar="SESSION", help="find the societies needed from this session")
        add("--outcome", help="only the pilot's outcomes that have these words in their name")
        add("--effect", type=_number(-1e12, 1e12), help="the difference between two treatments")
        add("--sd", type=_number(1e-12, 1e12), help="the standard deviation of societies' means")

    def run(self, options: Namespace) -> None:
        design = read_study(options.study)
        needs = _needs(options)
        real = options.models and bool(design.models)
        speed = options.speed or (1 if real else _SPEED)
        societies = options.societies or design.study.societies
        copy = for_rehearsal(
            design, speed=speed, societies=societies, models=real, seed=options.seed
        )
        habits = Habits(**{name: getattr(options, name) for name in _HABITS})
        say(f"Societies to play: {len(copy.assignment()):,}. Ctrl-C stops the rehearsal.")
        state_cap(copy, copy.study.max_cost)
        order = Order(copy.model_dump_json(), habits, options.seed, speed, options.timeout)
        result = rehearse(order, real)
        fee = None if options.fee is None else Decimal(str(options.fee))
        facts = {
            "name": design.study.name,
            **figures(design, result, fee),
            "power": needs,
            "replaced_by_bots": [] if real else list(design.models),
            "speed": speed,
            "seed": options.seed,
            "assumed": habits,
            "warnings": [*result.warnings, *warnings(design)],
        }
        if unfilled := result.societies.get("unfilled"):
            facts["warnings"].append(f"Societies that never filled: {unfilled}.")
        self.report(facts, lines(design, facts))
        stranded = [f"People stranded: {facts['stranded']}."] if facts["stranded"] else []
        if stranded or result.troubles:
            raise CommandError("\n".join([*stranded, *result.troubles]))


def _needs(options: Namespace) -> "list[Need]":
    effect, sd, pilot, words = options.effect, options.sd, options.pilot, options.outcome
    if (effect, sd, pilot, words) == (None,) * 4:
        return []
    # Their libraries are slow to import.
    from torbel.rehearsal.pilot import from_pilot
    from torbel.rehearsal.power import assumed

    if effect == 0:
        raise CommandError("No study can find an --effect of 0.")
    if effect and sd and not (pilot or words):
        return [assumed(effect, sd)]
    if not pilot or sd or (effect and not words):
        raise CommandError("Give --effect and --sd, or --pilot, or --pilot --outcome --effect.")
    home.prepare()
    needs = list(from_pilot(base.find_session(pilot), effect))
    if not needs:
        arms = "a treatment" if effect else "each of two treatments"
        raise CommandError(f"The pilot needs results from two or more societies in {arms}.")
    if chosen := [need for need in needs if (words or "").lower() in need.outcome.lower()]:
        return chosen
    names = "; ".join(dict.fromkeys(need.outcome for need in needs))
    raise CommandError(f"The pilot has no outcome with {words!r} in its name. It has: {names}.")
