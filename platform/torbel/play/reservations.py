"""A session's spending cap, held over all the processes that call its models."""

import time
from collections.abc import Iterable
from decimal import ROUND_UP, Decimal

from django.db import transaction

from torbel.sessions import lifecycle
from torbel.storage.database import in_turn
from torbel.storage.models import Reservation, Session
from torbel_agents.budget import NOTHING, has_room
from torbel_agents.calls import Call

_LAST_PLACE = Decimal("1e-8")


class Reservations:
    """Those of one job's calls."""

    def __init__(self, session: str, lease: float) -> None:
        self._session, self._lease = session, lease
        self._rows: list[tuple[Call, int]] = []

    def take(self, call: Call) -> bool:
        """False if it must wait for calls in flight. Raises `OverBudget`."""
        with in_turn(), transaction.atomic():
            lifecycle.lock(self._session)
            session = Session.objects.only("spent", "max_cost").get(pk=self._session)
            if session.max_cost is None:
                return True
            now, unsure, in_flight = time.time(), NOTHING, NOTHING
            for dollars, until in session.reservations.values_list("dollars", "leased_until"):
                in_flight += dollars * (until > now)
                unsure += dollars * (until <= now)
            if not has_room(session.max_cost, session.spent, unsure, in_flight, call.worst_cost):
                return False
            if call.worst_cost:
                dollars = call.worst_cost.quantize(_LAST_PLACE, ROUND_UP)
                row = session.reservations.create(dollars=dollars, leased_until=now + self._lease)
                self._rows.append((call, row.pk))
        return True

    def land(self, call: Call) -> None:
        """For a call that is over, and whose record has to wait."""
        known = {} if call.cost is None else {"dollars": call.cost}
        if ids := self._ids(call):
            Reservation.objects.filter(pk__in=ids).update(leased_until=0, **known)

    def release(self, calls: Iterable[Call]) -> None:
        """In the transaction that adds these calls' cost to what the session has spent."""
        for call in calls:
            if call.cost is None:
                self.land(call)
            elif ids := self._ids(call):
                Reservation.objects.filter(pk__in=ids).delete()

    def _ids(self, call: Call) -> list[int]:
        return [id for reserved, id in self._rows if reserved is call]

    @staticmethod
    def renew(held: "Iterable[Reservations]", until: float) -> None:
        if ids := [id for each in held for _, id in each._rows]:
            Reservation.objects.filter(pk__in=ids, leased_until__gt=0).update(leased_until=until)
