"""Before a command calls models: what that can cost, and whether to go on."""

import sys
from decimal import Decimal

from django.core.management.base import CommandError, CommandParser

from torbel.commands.base import counted
from torbel.infra.process import say
from torbel.studies import arguments
from torbel.studies.design import Design
from torbel.studies.estimate import Totals
from torbel.studies.model_checks import vet_models
from torbel_agents.budget import dollars

# In a terminal, a command asks first if nothing keeps it from costing more dollars than this.
_WORTH_ASKING = 1


def add_options(parser: CommandParser) -> None:
    add = parser.add_argument
    add("--max-cost", type=arguments.dollars, metavar="DOLLARS", help="the cap on model calls")
    add("--yes", action="store_true", help="do not ask before spending on models")


def at_most(cost: Decimal | None) -> str:
    return "an unknown amount" if cost is None else f"at most ${cost:,.2f}"


def describe(totals: Totals) -> str:
    societies = counted(totals.societies, "society", "societies")
    calls = f"About {totals.model_asks:,} asks to models cost {at_most(totals.worst_model_cost)}."
    calls = calls if totals.model_asks else "No model is called."
    return f"{societies}, about {totals.decisions:,} decisions. {calls}"


def agree(design: Design, totals: Totals, cap: Decimal | None, yes: bool) -> None:
    """Raises `CommandError` if the person at the terminal declines."""
    vet_models(design, cap)
    say(describe(totals))
    say("There is no cap." if cap is None else f"The cap is {dollars(cap)}.")
    worst = totals.worst_model_cost
    dear = worst is None or (cap is None and worst > _WORTH_ASKING)
    if dear and not yes and sys.stdin.isatty() and sys.stderr.isatty():
        print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise CommandError("Nothing was played. --max-cost sets a cap.")
