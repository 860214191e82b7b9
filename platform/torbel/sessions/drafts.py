"""A survey's answers so far, so that a time-out loses none of them."""

from decimal import Decimal

import msgspec

from torbel.engine import Form
from torbel.engine.state import Ask
from torbel.sessions.models import Draft, Participant

_encoder = msgspec.json.Encoder(decimal_format="number")
_decoder = msgspec.json.Decoder(float_hook=Decimal)


def has_draft(ask: Ask) -> bool:
    """Never a decision in a game, where an answer that was not confirmed is no choice."""
    return ask.event.aside and isinstance(ask.event.field, Form)


def keep(participant: int, ask: Ask, value: object) -> None:
    if Participant.objects.filter(pk=participant, outcome="").exists():
        draft = {"ask": ask.event.id, "value": _encoder.encode(value).decode()}
        Draft.objects.update_or_create(participant_id=participant, defaults=draft)


def read(asks: list[Ask]) -> dict[str, object]:
    """By ask, with None where there is no draft."""
    people = [ask.seated.occupant.participant for ask in asks]
    kept = dict(Draft.objects.filter(pk__in=people).values_list("ask", "value"))
    return {ask.event.id: _decoder.decode(kept.get(ask.event.id, "null")) for ask in asks}
