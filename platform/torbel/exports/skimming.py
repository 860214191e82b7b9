"""Reads a log's entries without what no table needs, which is most of their bulk."""

import msgspec

from torbel.engine import events
from torbel.engine.findings import FRAMES

RECORDED = '{"event":"recorded","table":"'


class _Skimmed(msgspec.Struct, tag_field="event", gc=False):
    pass


class Asked(_Skimmed, tag="asked"):
    id: str
    seat: int
    name: str
    place: events.Place
    race: str = ""
    aside: bool = False


class _Told(_Skimmed, tag="told"):
    pin: str = ""


class _Relabelled(_Skimmed, tag="relabelled"):
    pass


_KEPT = (
    events.Input
    | events.Seated
    | events.Began
    | events.Withdrawn
    | events.Paid
    | events.Recorded
    | events.Dismissed
    | events.Ended
)
_decode = msgspec.json.Decoder(Asked | _Told | _Relabelled | _KEPT).decode


def skim(stored: str) -> object:
    event = _decode(stored)
    return events.load(stored) if type(event) is _Told and is_disclosure(event.pin) else event


def is_frame(stored: str) -> bool:
    """Without decoding it: a record's table is the first thing stored of it."""
    return stored.startswith(RECORDED) and stored.split('"', 8)[7].endswith(FRAMES)


def is_disclosure(pin: str) -> bool:
    return pin.startswith("disclosure")
