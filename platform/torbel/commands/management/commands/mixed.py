from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from torbel.commands import base
from torbel.infra.process import say


class Command(base.Command):
    help = "Estimate people's mean and each treatment's effect from people, twins and personas."

    def arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        base.add_session(parser)
        add("--ask", metavar="NAME", required=True, help="a first decision")
        add("--agent", metavar="NAME", help="the twin's name, if the session has several")
        add("--option", metavar="VALUE", help="for a choice, the option whose share is wanted")
        add("--budget", type=float, metavar="DOLLARS", help="plan a new study that costs this much")
        add("--person-cost", type=float, metavar="DOLLARS", help="of one person's decision")
        add("--run-cost", type=float, metavar="DOLLARS", help="of a model's, if not as it has been")

    def run(self, options: Namespace) -> None:
        # Its libraries are slow to import, and `--help` needs none of them.
        from torbel.analysis.mixed import MixedSubjects

        session = base.find_session(options.session)
        found = MixedSubjects(session, options.ask, options.agent, options.option)
        rows = list(found.estimates())
        plans = found.plans(options.budget, options.person_cost, options.run_cost)
        for warning in found.warnings:
            say(f"Warning: {warning}")
        self.report(
            {"estimates": rows, "plan": plans, "warnings": found.warnings},
            [*map(_estimate, rows), "Intervals are 95%.", *map(_PLAN.format_map, plans)],
        )


_PLAN = (
    "Plan for {treatment}: {people:,} people and {runs:,} model-only runs, for ${cost:,.2f}. That "
    "is as precise as {as_precise_as:,.0f} people alone, where the money buys {people_only:,}."
)


def _estimate(row: dict[str, Any]) -> str:
    what = "Effect of {treatment} against {against}" if row["against"] else "Mean in {treatment}"
    fit = "" if row["against"] else " Twins and people correlate {correlation:.2f}."
    return (
        what + ": {estimate:.4g} ({low:.4g} to {high:.4g})\n"
        "  From the {people:,} people alone: {people_only:.4g} "
        "({people_only_low:.4g} to {people_only_high:.4g})\n"
        "  {runs:,} model-only runs were worth {worth:,.0f} more people." + fit
    ).format_map(row)
