"""Says what a study can cost, before any model is called."""

from decimal import Decimal

from torbel.infra.process import say
from torbel.studies.design import Design
from torbel.studies.estimate import Totals
from torbel.studies.model_checks import vet_models
from torbel_agents.budget import dollars


def at_most(cost: Decimal | None) -> str:
    return "an unknown amount" if cost is None else f"at most ${cost:,.2f}"


def describe(totals: Totals) -> str:
    societies = f"{totals.societies:,} {'society' if totals.societies == 1 else 'societies'}"
    calls = f"About {totals.model_asks:,} asks to models cost {at_most(totals.worst_model_cost)}."
    calls = calls if totals.model_asks else "No model is called."
    decisions = f"{totals.decisions:,} decision{'s' * (totals.decisions != 1)}"
    return f"{societies}, about {decisions}. {calls}"


def announce(design: Design, totals: Totals, cap: Decimal | None) -> None:
    """Raises `ModelUnavailable` for a model that could not play under that cap."""
    vet_models(design, cap)
    say(describe(totals))
    say("There is no cap." if cap is None else f"The cap is {dollars(cap)}.")
