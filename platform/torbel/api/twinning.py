"""`torbel.twins`."""

import os
import threading
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torbel.api import host
from torbel.api.errors import RunError, TorbelError
from torbel.api.results import AGAIN, Results, stored
from torbel.api.running import cap_of

if TYPE_CHECKING:
    import pandas as pd


def twins(
    session: str | Results,
    agent: Mapping[str, Any] = {},
    *,
    name: str = "twin",
    max_cost: float | Decimal | str | None = None,
    asks: Sequence[str] = (),
    first: bool = False,
    personas: "pd.DataFrame | str | os.PathLike[str] | None" = None,
    progress: bool = True,
) -> Results:
    """Ask a model each decision that a session's people made, in their place. The answers are in
    the results' `table("twins")`. If it stops, the same call goes on with it.

    agent: a model agent's keys, whose `persona` is a template over each person's answers. With no
        `model`, they are added to those of the session's twin or agent of that `name`.
    max_cost: the most dollars that this twin may spend, in all its runs.
    asks: only decisions of these names.
    first: only decisions that no choice came before.
    personas: a table, whose rows are also asked each first decision, for `torbel.mixed`.

    Raises `RunError` if some are left unasked, or if the model mostly failed.
    """
    cap, stopping = cap_of(max_cost), threading.Event()

    def work() -> tuple[Results, str]:
        from torbel.api.progress import showing_share
        from torbel.batch.twin_calls import make_twins
        from torbel.batch.twinning import Twinning

        names = [asks] if isinstance(asks, str) else asks
        twinning = Twinning(stored(session), name, agent, cap, names, first, _table(personas))
        twinning.announce()
        with showing_share(progress) as show:
            tally = make_twins(twinning, show, stopping)
        again = f" To go on, {AGAIN}." * bool(tally.remaining)
        return Results.of(twinning.session), tally.problem + again

    results, problem = host.call(work, stopping.set)
    if problem:
        raise RunError(problem, results.session)
    return results


def _table(personas: object) -> bytes | None:
    from torbel.api.study import as_csv
    from torbel.studies import size

    if personas is None:
        return None
    if isinstance(personas, str | os.PathLike):
        return size.read_file(Path(personas).expanduser(), size.TABLE_MB)
    import pandas as pd

    if not isinstance(personas, pd.DataFrame):
        raise TorbelError("personas is a data frame, or the name of a CSV file.")
    return as_csv(personas, as_text=True)
