"""`torbel.twins`."""

import threading
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from torbel.api import host
from torbel.api.errors import RunError
from torbel.api.results import AGAIN, Results, stored
from torbel.api.running import cap_of


def twins(
    session: str | Results,
    agent: Mapping[str, Any] = {},
    *,
    name: str = "twin",
    max_cost: float | Decimal | str | None = None,
    asks: Sequence[str] = (),
    first: bool = False,
    progress: bool = True,
) -> Results:
    """Ask a model each decision that a session's people made, in their place. The answers are in
    the results' `table("twins")`. If it stops, the same call goes on with it.

    agent: a model agent's keys, whose `persona` is a template over each person's answers. With no
        `model`, they are added to those of the session's twin or agent of that `name`.
    max_cost: the most dollars that this twin may spend, in all its runs.
    asks: only decisions of these names.
    first: only decisions that no choice came before.

    Raises `RunError` if some are left unasked, or if the model mostly failed.
    """
    cap, stopping = cap_of(max_cost), threading.Event()

    def work() -> tuple[Results, str]:
        from torbel.batch.progress import progress_bar
        from torbel.batch.twin_calls import make_twins
        from torbel.batch.twinning import Twinning

        names = [asks] if isinstance(asks, str) else asks
        twinning = Twinning(stored(session), name, agent, cap, names, first)
        twinning.announce()
        with progress_bar() as bars:
            bar = bars.add_task("", total=1, visible=progress)
            tally = make_twins(twinning, lambda done: bars.update(bar, completed=done), stopping)
        again = f" To go on, {AGAIN}." * bool(tally.remaining)
        return Results.of(twinning.session), tally.problem + again

    results, problem = host.call(work, stopping.set)
    if problem:
        raise RunError(problem, results.session)
    return results
