"""Before a command calls models: what that can cost, and whether to go on."""

import sys
from decimal import Decimal

from django.core.management.base import CommandError, CommandParser

from torbel.studies import arguments, cost_notice
from torbel.studies.design import Design
from torbel.studies.estimate import Totals

# In a terminal, a command asks first if nothing keeps it from costing more dollars than this.
_WORTH_ASKING = 1


def add_options(parser: CommandParser) -> None:
    add = parser.add_argument
    add("--max-cost", type=arguments.dollars, metavar="DOLLARS", help="the cap on model calls")
    add("--yes", action="store_true", help="do not ask before spending on models")


def agree(design: Design, totals: Totals, cap: Decimal | None, yes: bool) -> None:
    """Raises `CommandError` if the person at the terminal declines."""
    cost_notice.announce(design, totals, cap)
    confirm(totals.worst_model_cost, cap, yes)


def confirm(worst: Decimal | None, cap: Decimal | None, yes: bool) -> None:
    dear = worst is None or (cap is None and worst > _WORTH_ASKING)
    if dear and not yes and sys.stdin.isatty() and sys.stderr.isatty():
        print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise CommandError("Nothing was played. --max-cost sets a cap.")
