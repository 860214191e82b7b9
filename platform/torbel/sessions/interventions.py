"""What a researcher can do to a session. The console and the API both come through here."""

from decimal import Decimal

from django.db import transaction

from torbel.engine import GameError, Rejected, Text
from torbel.engine.fields import Reading
from torbel.sessions import changes, lifecycle
from torbel.sessions.earlier import NotReady
from torbel.sessions.intervention_kinds import KINDS
from torbel.sessions.models import Participant
from torbel.storage.models import Intervention, Session, Society, unguessable
from torbel.studies.money import unambiguous
from torbel_agents.costs import is_priced

Action = Intervention.Action


class Refused(Exception):
    """Says why an intervention cannot be made. Nothing was changed."""


def intervene(
    session: Session,
    action: str,
    author: str,
    *,
    society: Society | None = None,
    participant: Participant | None = None,
    amount: Decimal | None = None,
    text: str = "",
) -> Intervention:
    """Act on a participant, a society, or with neither on the whole session.

    What changes only rows is done at once. A server carries the rest into the logs within a moment.
    """
    with transaction.atomic():
        lifecycle.lock(session.pk)
        session.refresh_from_db(fields=["state", "spent", "max_cost", "alarm", "seating"])
        _check(session, action, society, participant, amount, text)
        return Intervention.objects.create(
            session=session,
            action=action,
            society=society,
            participant=participant.pk if participant else None,
            amount=amount,
            text=text,
            author=author,
            done=_change_rows(session, action, society, participant, amount),
        )


def _change_rows(
    session: Session,
    action: str,
    society: Society | None,
    participant: Participant | None,
    amount: Decimal | None,
) -> bool:
    """Returns whether that was all there is to do."""
    if action == Action.START:
        Session.objects.filter(pk=session.pk).update(seating=True)
    elif action == Action.PAUSE:
        lifecycle.pause(session.pk)
    elif action == Action.RESUME:
        lifecycle.resume(session.pk, amount)
    elif action == Action.END and society is None:
        lifecycle.end(session.pk)
    elif action == Action.SETTLE:
        lifecycle.close_entry(session.pk)
    elif action in (Action.ADD_SOCIETIES, Action.ADD_PLACES):
        _add(session, action, int(amount or 0))
    elif action == Action.MOVE and participant:
        participant.token = unguessable()
        participant.save(update_fields=["token"])
        return False
    else:
        return action not in KINDS
    return True


def _add(session: Session, action: str, count: int) -> None:
    try:
        blocks = changes.blocks_for(session, count) if action == Action.ADD_PLACES else count
        changes.add_blocks(session, blocks)
    except (NotReady, GameError) as error:
        raise Refused(str(error)) from None


def _check(
    session: Session,
    action: str,
    society: Society | None,
    participant: Participant | None,
    amount: Decimal | None,
    text: str,
) -> None:
    if action not in Action.values:
        raise Refused(f"There is no action {action!r}.")
    if any(target and target.session_id != session.pk for target in (society, participant)):
        raise Refused("That society or participant is in another session.")
    if action not in KINDS:
        return
    aimed_at = KINDS[action].aimed_at
    if session.batch and action not in (Action.PAUSE, Action.END):
        raise Refused(f"This session belongs to its run. Use `torbel run --resume {session.pk}`.")
    if session.state == Session.State.ENDED and action != Action.MOVE:
        raise Refused("The session has ended.")
    if (society and participant) or (aimed_at == "session" and (society or participant)):
        aims = "the whole session" if aimed_at == "session" else "a society or a participant"
        raise Refused(f"Aim {action} at {aims}, and nothing else.")
    if aimed_at == "participant" and participant is None:
        raise Refused("Say which participant.")
    if action == Action.END and participant:
        raise Refused("To take one person out, use remove.")
    if society and (society.seated is None or society.log.outcome):
        raise Refused("That society is not in play.")
    if participant and participant.outcome and action not in (Action.MOVE, Action.MESSAGE):
        raise Refused("That participant has finished.")
    if participant and action == Action.MESSAGE and participant.log.outcome:
        raise Refused("That participant has left, and would not see a message.")
    if participant and action == Action.ADVANCE and participant.society_id is None:
        raise Refused("That participant is not seated, so nobody is waiting for them.")
    if action == Action.PAUSE and session.state != Session.State.OPEN:
        raise Refused("The session is paused already.")
    if action == Action.SETTLE and not lifecycle.design_of(session.pk).afterwards:
        raise Refused("Nobody in this session is matched afterwards.")
    if action == Action.RESUME:
        _check_resume(session, session.max_cost if amount is None else as_meant(amount))
    else:
        _check_values(action, amount, text)


def as_meant(amount: Decimal, currency: str = "USD") -> Decimal:
    """Raises `Refused` for an amount with two readings."""
    try:
        return unambiguous(amount, currency)
    except ValueError as error:
        raise Refused(str(error)) from None


def _check_values(action: str, amount: Decimal | None, text: str) -> None:
    kind = KINDS[action]
    if not kind.quantity and amount is not None:
        raise Refused(f"{action} takes no amount.")
    if kind.quantity:
        low, high, unit = kind.quantity.low, kind.quantity.high, kind.quantity.unit
        if amount is None or not amount.is_finite() or not low <= amount <= high:
            raise Refused(f"Give a number from {low} to {high} {unit}.")
        if kind.quantity.whole and amount % 1:
            raise Refused("Give a whole number.")
    if kind.has_text:
        try:
            Text("", max_length=1000).parse(text, Reading())
        except Rejected as rejection:
            raise Refused(str(rejection)) from None


def _check_resume(session: Session, cap: Decimal | None) -> None:
    if session.state != Session.State.PAUSED:
        raise Refused("The session is not paused.")
    least = session.cap_to_exceed
    if cap is not None and (
        not cap.is_finite() or not 0 <= cap < 10**9 or (least and cap <= least)
    ):
        raise Refused(f"Give a spending cap above ${least:.2f}, or it would pause again at once.")
    models = lifecycle.design_of(session.pk).models.values()
    if cap is not None and (unpriced := [each.model for each in models if not is_priced(each)]):
        raise Refused(f"The price of {unpriced[0]} is unknown, so no cap could hold.")
