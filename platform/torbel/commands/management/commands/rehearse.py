from argparse import Namespace
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base, frozen, spending
from torbel.infra.process import say
from torbel.rehearsal.protocol import Habits, Order
from torbel.rehearsal.rehearsing import SECONDS, SPEED, rehearsed
from torbel.rehearsal.scaling import for_rehearsal
from torbel.rehearsal.summary import lines
from torbel.site.setup import prepare_data
from torbel.studies.arguments import number, share, societies
from torbel.studies.estimate import Totals, cells_of
from torbel.studies.freezing.freezer import read_frozen

if TYPE_CHECKING:
    from torbel.rehearsal.power import Need

_HABITS = {
    "arrivals": (number(0.1, 10_000), "N", "people a minute, at random moments"),
    "answer_seconds": (number(0.01, 3600), "SECONDS", "the median time for an answer or a field"),
    "fail_quiz": (share, "SHARE", "the share who get every quiz question wrong"),
    "slow": (share, "SHARE", "the share who take four times as long, and so miss some asks"),
    "refresh": (share, "CHANCE", "the chance of reloading the page after an ask"),
    "vanish": (share, "SHARE", "the share who close the page for good, some time after consent"),
}


class Command(base.Command):
    help = "Play a study with simulated people, on a server of its own. Nobody is paid."

    def arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study", type=Path, help=frozen.STUDY_HELP)
        add("--societies", type=societies, metavar="N", help="play this many for each treatment")
        add("--seed", type=int, default=1, metavar="N", help="decides each person's habits")
        add(
            "--speed",
            type=number(1, 1000),
            metavar="TIMES",
            help=f"how much faster time goes: {SPEED} unless given, or 1 with --models",
        )
        add(
            "--timeout",
            type=number(1, 10**6),
            default=SECONDS,
            metavar="SECONDS",
            help="the real time that play may take",
        )
        add(
            "--fee",
            type=number(0, 10),
            metavar="SHARE",
            help="the recruiter's fee, as a share of pay",
        )
        add("--models", action="store_true", help="call the real models, which costs money")
        spending.add_options(parser)
        add = parser.add_argument_group("the simulated people").add_argument
        for name, (kind, value, words) in _HABITS.items():
            usual = getattr(Habits(), name)
            add(f"--{name.replace('_', '-')}", type=kind, default=usual, metavar=value, help=words)
        add = parser.add_argument_group("how many societies are needed").add_argument
        add("--pilot", metavar="SESSION", help="find the societies needed from this session")
        add("--outcome", metavar="WORDS", help="only the pilot's outcomes that are named so")
        add("--effect", type=number(-1e12, 1e12), help="the difference between two treatments")
        add("--sd", type=number(1e-12, 1e12), help="the standard deviation of societies' means")

    def run(self, options: Namespace) -> None:
        if options.max_cost is not None and not options.models:
            raise CommandError("--max-cost goes with --models.")
        design = read_frozen(options.study)
        needs = _needs(options)
        real = options.models and bool(design.models)
        if real and design.study.continues:
            raise CommandError("A rehearsal has no stored societies of models. Leave out --models.")
        speed = options.speed or (1 if real else SPEED)
        copy = for_rehearsal(
            design,
            speed=speed,
            societies=options.societies or design.study.societies,
            models=real,
            seed=options.seed,
            max_cost=options.max_cost,
        )
        if real:
            spending.agree(copy, Totals.of(cells_of(copy)), copy.study.max_cost, options.yes)
        habits = Habits(**{name: getattr(options, name) for name in _HABITS})
        say(f"Societies to play: {len(copy.assignment()):,}. Ctrl-C stops the rehearsal.")
        order = Order(copy.model_dump_json(), habits, options.seed, speed, options.timeout)
        fee = None if options.fee is None else Decimal(str(options.fee))
        facts = rehearsed(design, order, real, fee) | {"power": needs}
        self.report(facts, lines(design, facts))
        stranded = [f"People stranded: {facts['stranded']}."] if facts["stranded"] else []
        if stranded or facts["troubles"]:
            raise CommandError("\n".join([*stranded, *facts["troubles"]]))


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
    prepare_data()
    needs = list(from_pilot(base.find_session(pilot), effect))
    if not needs:
        treatments = "a treatment" if effect else "each of two treatments"
        raise CommandError(f"The pilot needs results from two or more societies in {treatments}.")
    if chosen := [need for need in needs if (words or "").lower() in need.outcome.lower()]:
        return chosen
    names = "; ".join(dict.fromkeys(need.outcome for need in needs))
    raise CommandError(f"The pilot has no outcome with {words!r} in its name. It has: {names}.")
