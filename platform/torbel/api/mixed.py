"""`torbel.mixed`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from torbel.api import host
from torbel.api.results import Results, stored

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class MixedResults:
    # Each treatment's mean, and then its effect, which has the other treatment in `against`.
    estimates: "pd.DataFrame"
    # A row for each treatment. Empty without a budget.
    plan: "pd.DataFrame"
    warnings: list[str]

    def __repr__(self) -> str:
        tables = [t.to_string(index=False) for t in (self.estimates.round(3), self.plan) if len(t)]
        return "\n".join([*tables, *(f"Warning: {warning}" for warning in self.warnings)])


def mixed(
    session: str | Results,
    ask: str,
    *,
    name: str | None = None,
    option: str | None = None,
    budget: float | None = None,
    person_cost: float | None = None,
    run_cost: float | None = None,
) -> MixedResults:
    """People's mean answer to a first decision, and each treatment's effect on it, made more
    precise by what `torbel.twins` asked with `personas`. It buys nothing.

    name: the twin's, if the session has several.
    option: for a choice, the option whose share is wanted.
    budget, person_cost: to plan the numbers of people and of model-only runs for a new study.
    run_cost: by default what the twin's answers have cost, in dollars.
    """

    def work() -> MixedResults:
        import pandas as pd

        from torbel.analysis.mixed import MixedSubjects

        found = MixedSubjects(stored(session), ask, name, None if option is None else str(option))
        plans = found.plans(budget, person_cost, run_cost)
        return MixedResults(pd.DataFrame(found.estimates()), pd.DataFrame(plans), found.warnings)

    return host.call(work)
