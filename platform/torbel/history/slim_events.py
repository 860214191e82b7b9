"""Reads a log's entries without what no table needs, which is most of their bulk."""

import msgspec

from torbel.engine import events
from torbel.storage.logs import Page


class _Slim(msgspec.Struct, tag_field="event", gc=False):
    pass


class SlimAsked(_Slim, tag="asked"):
    id: str
    seat: int
    name: str
    place: events.Place
    race: str = ""
    aside: bool = False


class _Told(_Slim, tag="told"):
    pin: str = ""


class _Relabelled(_Slim, tag="relabelled"):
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
_decode = msgspec.json.Decoder(SlimAsked | _Told | _Relabelled | _KEPT).decode


def slimmed(page: Page) -> list[object]:
    """An event for each entry. Of the messages, only disclosures are read."""
    slim = [_decode(stored) for _, _, _, stored in page]
    for index, event in enumerate(slim):
        if type(event) is _Told and event.pin and is_disclosure(event.pin):
            slim[index] = events.load(page[index][-1])
    return slim


def is_disclosure(pin: str) -> bool:
    return pin.startswith("disclosure")
