"""`torbel.run`."""

import asyncio
import threading
from argparse import ArgumentTypeError
from collections.abc import Sequence
from contextlib import nullcontext
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

from django.db import OperationalError

from torbel.api import host
from torbel.api.errors import RunError, TorbelError
from torbel.api.results import AGAIN, Results, stored
from torbel.api.study import Study, design_of, with_lines
from torbel.infra.process import say
from torbel.studies import arguments, cost_notice
from torbel.studies.design import Design
from torbel.studies.estimate import Totals, cells_of
from torbel.studies.model_checks import vet_models
from torbel.studies.warnings import analysis_warnings

if TYPE_CHECKING:
    from torbel.storage.models import Session

_FRESH = "fresh=True"
_under_way: "set[_Run]" = set()


def run(
    study: Study,
    *,
    max_cost: float | Decimal | str | None = None,
    fresh: bool = False,
    progress: bool = True,
) -> Results:
    """Play a study that has no people, and store it. If it stops, the same call goes on with it.

    study: a study file, or a dict of the same keys, which may hold data frames, games and bots.
    max_cost: the most dollars that the whole run may spend on models.
    fresh: start anew, though a run of this study is unfinished.
    progress: show a progress bar.

    Raises `RunError` if the run is unfinished, or if a model mostly failed.
    """
    playing = _Run(cap_of(max_cost), fresh, progress)
    results = host.call(lambda: playing.play(study), playing.stop)
    if results.problem:
        raise RunError(with_lines(results.problem), results.session)
    return results


def run_each(studies: Sequence[Study], max_cost: Decimal | None, progress: bool) -> list[Results]:
    """All are checked before any is played, under one cap, and none is played a second time."""

    def plan() -> list[Results | None]:
        from torbel.batch import runs

        designs = list(map(design_of, studies))
        for design in designs:
            vet_models(design, max_cost)
        sessions = map(runs.latest, designs)
        return [Results.of(session) if session else None for session in sessions]

    found = host.call(plan)
    for place, study in enumerate(studies):
        others = sum(each.cost for n, each in enumerate(found) if each and n != place)
        if not (earlier := found[place]) or not host.call(partial(_has_ended, earlier)):
            left = max_cost and max(max_cost - others, Decimal(0))
            found[place] = run(study, max_cost=left, progress=progress)
        elif earlier.problem:
            raise RunError(f"{earlier.problem} Another seed plays it anew.", earlier.session)
    return list(filter(None, found))


def _has_ended(results: Results) -> bool:
    return stored(results).ended is not None


def cap_of(max_cost: object) -> Decimal | None:
    try:
        # A number's decimals are beyond doubt, where a typed 1.500 might mean 1500.
        text = f"{max_cost:.6f}" if isinstance(max_cost, float | Decimal) else str(max_cost)
        return None if max_cost is None else arguments.dollars(text)
    except ArgumentTypeError as error:
        raise TorbelError(f"max_cost: {error}") from None


class _Run:
    def __init__(self, max_cost: Decimal | None, fresh: bool, progress: bool) -> None:
        self._max_cost, self._fresh, self._progress = max_cost, fresh, progress
        self._stopping, self._ended = threading.Event(), threading.Event()

    def stop(self) -> None:
        self._stopping.set()
        say(f"Stopping once the calls in flight are in. To go on, {AGAIN}.")

    def play(self, study: Study) -> Results:
        # After a second interrupt, a run is still storing the calls that it had in flight.
        for earlier in [*_under_way]:
            if earlier._stopping.is_set():
                earlier._ended.wait()
        _under_way.add(self)
        try:
            return self._begin(design_of(study))
        finally:
            _under_way.remove(self)
            self._ended.set()

    def _begin(self, design: Design) -> Results:
        from torbel.batch import run_locks, runs

        if design.study.has_people:
            raise TorbelError(
                "The study has seats for people. Use `torbel serve` and `torbel open`, and then "
                "torbel.load(session)."
            )
        with nullcontext() if self._fresh else run_locks.alone_with_study(design, _FRESH):
            if earlier := None if self._fresh else runs.unfinished(design):
                say(f"Going on with the unfinished run {earlier.pk}. {_FRESH} starts anew.")
            session = earlier or self._open(design)
            with run_locks.alone_with(session, _FRESH):
                runs.ready(session, self._max_cost, check=bool(earlier))
                self._play(session)
        session.refresh_from_db()
        return Results.of(session)

    def _open(self, design: Design) -> "Session":
        from torbel.batch import runs
        from torbel.sessions import lifecycle

        if design.models:
            if other := runs.unfinished_runs(design.study.name).first():
                say(f"This starts anew, and does not go on with the unfinished run {other.pk}.")
            cap = design.study.max_cost if self._max_cost is None else self._max_cost
            cost_notice.announce(design, Totals.of(cells_of(design)), cap)
        for warning in analysis_warnings(design):
            say(f"Warning: {warning}")
        if design.study.analysis:
            from torbel.analysis.reports.declared.checks import check_outcomes

            for warning in check_outcomes(design, "The study"):
                say(f"Warning: {warning}")
        self._unless_stopped()
        return lifecycle.open_session(design, batch=True, max_cost=self._max_cost)

    def _play(self, session: "Session") -> None:
        from torbel.api.progress import showing
        from torbel.batch import health, runs

        self._unless_stopped()
        with showing(self._progress) as show:
            try:
                asyncio.run(runs.play(session.pk, show, self._stopping, all_cores=True))
            except OperationalError as error:
                raise RunError(health.database_problem(error, AGAIN), session.pk) from None
        health.sound_alarms(session)

    def _unless_stopped(self) -> None:
        if self._stopping.is_set():
            raise KeyboardInterrupt
