"""A solo's log in play: one seat's part in a game that is matched afterwards."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any

from torbel.engine import events
from torbel.engine.driver import Driver
from torbel.engine.society import Plan
from torbel.engine.state import SeatState
from torbel.payments.result import result_alone
from torbel.play.live_session import LiveSession
from torbel.play.log import outcome_in
from torbel.play.matching import groups
from torbel.play.matching.stored_moves import plan_with
from torbel.play.society_log import Release, SocietyLog
from torbel.sessions import solos
from torbel.sessions.models import Solo
from torbel.storage.database import in_database
from torbel.studies.afterwards.moves import Moves, StoredPlay
from torbel.studies.design import Design


class SoloLog(SocietyLog):
    _result_of = staticmethod(result_alone)

    def __init__(
        self, session: LiveSession, design: Design, solo: Solo, release: Release, moves: Moves
    ) -> None:
        self._solo, self._moves = solo, moves
        # Never saved: to the rest of a society's log, this is a society of one.
        alone = copy(solo.society)
        alone.log, alone.seated = solo.log, list(filter(None, [solo.participant_id]))
        super().__init__(session, design, alone, release)

    def _planned(self, design: Design) -> Plan:
        return plan_with(design, self._society, self._solo.seat, self._solo.participant_id)

    def _begin(self) -> None:
        super()._begin()
        for move in self._moves.values():
            self.state.texts.update(move.texts)

    def _script(self, plan: Plan) -> Callable[[Driver], Any]:
        return partial(
            StoredPlay(self.design, plan, self.number, self._moves).alone, self._solo.seat
        )

    def _absentees(self) -> Iterator[SeatState]:
        """The script itself ends at the first decision that is missed."""
        return iter(())

    def _has_dropped(self, participant: int) -> bool:
        return self.state.outcome == "dropout"

    @property
    def shows_points(self) -> bool:
        return False

    def effects(self, coming: Sequence[events.Event]) -> list[Callable[[], object]]:
        """A person's solo ends with their visit's play, since they may leave at any moment."""
        effects = super().effects(coming)
        if not self._solo.participant_id and (outcome := outcome_in(coming)):
            own = Solo.objects.filter(pk=self._solo.pk)
            effects.append(partial(solos.end, self.session.id, own, outcome == "completed"))
        return effects

    async def at_rest(self) -> None:
        was_waiting = bool(self._unreleased)
        await super().at_rest()
        if was_waiting and not self._unreleased:
            # The sweeper would too, but not before their last page.
            await in_database(groups.attend, self._solo.society.log_id)
