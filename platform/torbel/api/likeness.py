"""`torbel.likeness` and `torbel.scorecard`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from torbel.api import host
from torbel.api.errors import TorbelError
from torbel.api.page import Page
from torbel.api.results import Results, stored
from torbel.api.running import cap_of, run_each

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = ["game", "measure", "against", "agent", "n", "distance", "floor", "verdict"]


@dataclass(frozen=True, repr=False)
class Scorecard:
    sessions: list[str]
    # The rows of `torbel likeness --json`.
    table: "pd.DataFrame"
    page: Page

    def __repr__(self) -> str:
        warnings = (f"Warning: {warning}" for warning in self.page.warnings)
        return "\n".join([self.table[_SHOWN].round(2).to_string(index=False), *warnings])

    def _repr_html_(self) -> str:
        return self.page._repr_html_()


def likeness(*sessions: str | Results | list[Any], margin: float | None = None) -> Scorecard:
    """How like people each agent in these sessions plays: people in them, or published ones.

    margin: the distance that still counts as like, in people's standard deviations.
    """

    def work() -> Scorecard:
        import pandas as pd

        from torbel.analysis.likeness import Likeness

        named = (s for each in sessions for s in (each if isinstance(each, list) else [each]))
        rows = list(dict.fromkeys(map(stored, named)))
        found = Likeness(rows, margin)
        table = pd.DataFrame([each.as_row() for each in found.found]).convert_dtypes()
        html, tex = found.page()
        page = Page(html, "Likeness", found.cautions, latex=tex)
        return Scorecard([row.pk for row in rows], table, page)

    if not sessions:
        raise TorbelError("Give at least one session, or the results of torbel.run.")
    return host.call(work)


def scorecard(
    agents: Mapping[str, Mapping[str, Any]],
    *,
    games: Sequence[str] = (),
    societies: int = 100,
    seed: int = 1,
    max_cost: float | Decimal | str | None = None,
    margin: float | None = None,
    progress: bool = True,
) -> Scorecard:
    """Plays the games for which people's answers are known, as they played them, and judges each
    agent. The same call again buys only what is missing.

    agents: by name, each one's keys as in a study.
    games: only these.
    societies: for each agent, in each treatment.
    max_cost: the most dollars for all the games together.
    """

    def studies() -> list[dict[str, Any]]:
        from torbel.analysis.likeness import check_margin
        from torbel.analysis.replications import replications

        check_margin(margin)
        shared = {"societies": societies, "seed": seed}
        return [
            study | shared
            for study in replications(agents, [games] if isinstance(games, str) else games)
        ]

    return likeness(*run_each(host.call(studies), cap_of(max_cost), progress), margin=margin)
