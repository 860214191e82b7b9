"""What a person is owed if they leave now. Paying, and every amount that is shown before a way
out is confirmed, come from here."""

import time
from decimal import Decimal
from typing import Any

from django.db.models import Avg

from torbel.engine.state import Ask, State
from torbel.history.visits import result_at, step_of
from torbel.payments.earnings import Claim
from torbel.payments.models import LedgerEntry
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Entry, Session
from torbel.studies.payment import LONGEST_PAUSE_SECONDS, NOTHING


def claim_of(
    session: Session, log: int, visit: State, outcome: str, play: dict[str, Any] | None
) -> Claim | None:
    """None if they are owed nothing. `play` is what their society passes on."""
    lobby, terms = step_of(visit, "lobby"), play["paid_as"] if play else outcome
    # To leave a wait that is not their fault pays as if it had run out.
    if outcome == "withdrew" and not play and (lobby or session.state != Session.State.OPEN):
        terms = "unmatched" if lobby else "full"
    if not result_at(visit, "consent") or (terms in ("dropped", "withdrew") and not lobby):
        return None
    seconds = _in_lobby(session, lobby) if lobby else 0
    if lobby and terms != "dropped":
        held_up = _stood_still(session, log, lobby) + (play or {}).get("seconds_broken", 0)
        seconds += min(float(held_up), LONGEST_PAUSE_SECONDS)
    return Claim(
        terms, seconds, play, usual_bonus(session) if play and play["unplayed"] else NOTHING
    )


def _in_lobby(session: Session, lobby: Ask) -> float:
    waited = lobby.answer.seconds if lobby.answer else session.clock() - lobby.opened
    study = design_of(session.pk).study
    # There the lobby's time runs only from the start.
    if lobby.due is None or study.appointments or study.participants.recruiter == "lab":
        return waited
    return min(waited, lobby.due - lobby.opened)


def _stood_still(session: Session, log: int, lobby: Ask) -> float:
    """For how long the session's clock has not run since they entered the lobby."""
    asked = Entry.objects.filter(log=log, clock=lobby.opened, event__contains='"name":"lobby"')
    entered = asked.values_list("at", flat=True).first() or time.time()
    return max(0, int(time.time() - entered - (session.clock() - lobby.opened)))


def usual_bonus(session: Session) -> Decimal:
    whole = LedgerEntry.objects.filter(
        kind=LedgerEntry.Kind.BONUS,
        participant__session=session.pk,
        participant__outcome="completed",
    ).exclude(participant__log__summary__has_key="cut_short")
    mean: Decimal = whole.aggregate(mean=Avg("amount", default=NOTHING))["mean"]
    return round(mean, 4)
