"""An allowance cannot be passed: whatever spends it first sets its worst case aside."""

import time
from decimal import ROUND_UP, Decimal

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F

from torbel.funding.models import Allowance, Hold
from torbel.storage.database import in_turn
from torbel_agents.budget import NOTHING, dollars
from torbel_agents.keys import UnusableKey

_LAST_PLACE = Decimal("1e-8")
# A call that takes longer may have died with its process, so nobody waits for its room.
_PATIENCE_SECONDS = 60


def of(user: User) -> Allowance:
    """An administrator has every right, whatever their row says. It is not for saving."""
    if user.is_superuser:
        return Allowance(user=user, dollars=None, recruits=True)
    return Allowance.objects.filter(user=user).first() or Allowance(user=user, dollars=NOTHING)


def used(user: User) -> Decimal:
    """With what is set aside."""
    held = Hold.objects.filter(allowance=user.pk).values_list("dollars", flat=True)
    return sum(held, Decimal(of(user).spent))


def left(user: User) -> Decimal | None:
    """None is no limit."""
    limit = of(user).dollars
    return None if limit is None else max(limit - used(user), NOTHING)


def hold(user: User, worst: Decimal) -> Hold | None:
    """None while calls in flight may yet leave room. Raises `UnusableKey` if there is none."""
    with in_turn(), transaction.atomic():
        allowance = Allowance.objects.select_for_update().get(user=user)
        holds, now = list(allowance.holds.all()), time.time()
        taken = sum((each.dollars for each in holds), allowance.spent)
        if allowance.dollars is None or taken + worst <= allowance.dollars:
            return allowance.holds.create(dollars=_rounded(worst), until=now + _PATIENCE_SECONDS)
    if any(each.until > now for each in holds):
        return None
    raise UnusableKey(
        f"The allowance of {user} has run out: {dollars(taken)} of {dollars(allowance.dollars)} "
        f"is used, and the next step could cost {dollars(worst)}. An administrator can raise it, "
        f"or {user} can enter a key of their own under Account."
    )


def settle(held: Hold, cost: Decimal | None) -> None:
    """A cost that is unknown is taken to be the worst. Safe to repeat."""
    charge = held.dollars if cost is None else _rounded(cost)
    with in_turn(), transaction.atomic():
        # The lock comes first, or `hold` could see the cost in neither place.
        allowance = Allowance.objects.filter(pk=held.allowance_id)
        list(allowance.select_for_update())
        if Hold.objects.filter(pk=held.pk).delete()[0]:
            allowance.update(spent=F("spent") + charge)


def _rounded(amount: Decimal) -> Decimal:
    return amount.quantize(_LAST_PLACE, ROUND_UP)
