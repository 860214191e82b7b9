"""What one seat is shown of a game whose players are matched afterwards."""

import hashlib
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from torbel.engine.events import Answered, Asked, Began, Event, Relabelled, Seated, Told, Withdrawn
from torbel.engine.lens import Lens


class Sight:
    """A seat gets a message only with its next decision in that part. The rest are results, which
    may rest on answers that nobody has given yet."""

    def __init__(self, seat: int) -> None:
        self._seat = seat
        self._asks: set[str] = set()
        self._held: list[Told | Relabelled] = []

    def of(self, log: Iterable[Event]) -> Iterator[Event]:
        """Call it again with the events that follow."""
        seat = self._seat
        for event in log:
            match event:
                case Told() if seat in event.audience and event.pin.startswith("disclosure"):
                    yield replace(event, audience=[seat])
                case Told() if seat in event.audience:
                    self._held.append(replace(event, audience=[seat]))
                case Relabelled() if seat in event.labels:
                    self._held.append(Relabelled({seat: event.labels[seat]}))
                case Asked() if event.seat == seat:
                    self._asks.add(event.id)
                    while self._held and not event.aside:
                        yield self._held.pop(0)
                    yield event
                case Began():
                    yield from (held for held in self._held if isinstance(held, Relabelled))
                    self._held.clear()
                    yield event
                case Answered() | Withdrawn() if event.ask in self._asks:
                    yield event
                case Seated():
                    yield event


def situations(log: Iterable[Event], lens: Lens) -> Iterator[tuple[Asked, bytes]]:
    """Each ask to the lens's viewer, with a digest of it and, for a decision, of all that they had
    seen and decided before it."""
    so_far, decisions = hashlib.sha256(), set()
    for event in Sight(lens.viewer).of(log):
        if isinstance(event, Told) and not event.pin.startswith("disclosure"):
            so_far.update(msgspec.json.encode(lens.show(event.message)))
        elif isinstance(event, Answered) and event.ask in decisions:
            so_far.update(msgspec.json.encode(lens.fact(event.applied)))
        elif isinstance(event, Asked):
            digest = hashlib.sha256() if event.aside else so_far
            shown = event.field.shown(lens), lens.show(event.show), lens.fact(event.facts)
            digest.update(msgspec.json.encode((event.name, *shown)))
            decisions |= set() if event.aside else {event.id}
            yield event, digest.digest()
