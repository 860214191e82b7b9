"""Whom each person has seen, and under which label. A guess about anyone else would be noise."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import msgspec

from torbel.engine import events
from torbel.engine.values import Json, Seat

Letters = Mapping[int, str]


class _Sighting(NamedTuple):
    player: int
    # Empty under the players' own numbers.
    letters: Letters


class Acquaintances:
    def __init__(self, seated: Mapping[Seat, events.Seated]) -> None:
        self._seated = seated
        self._letters: dict[int, Letters] = {}
        # By viewer and then by seat, with the latest sighting last.
        self._seen: dict[int, dict[int, _Sighting]] = defaultdict(dict)

    def follow(self, event: events.Output) -> None:
        match event:
            case events.Relabelled():
                self._letters |= event.labels
            case events.Seated():
                self._letters.pop(event.seat, None)
            case events.Told():
                self._show(event.audience, event.message)
            case events.Asked():
                self._show([event.seat], [event.show, msgspec.to_builtins(event.field)])

    def of(self, viewer: int) -> tuple[list[Seat], Letters]:
        """The present players whom they can tell apart, and the letters that they know them by."""
        seen = self._seen[viewer]
        letters = next(reversed(seen.values())).letters if seen else {}
        now = {Seat(seat): _Sighting(self._seated[Seat(seat)].player, letters) for seat in seen}
        return sorted(seat for seat in now if seen[seat] == now[seat]), letters

    def _show(self, viewers: Iterable[int], logged: Json) -> None:
        for viewer in viewers:
            if self._seated[Seat(viewer)].occupant.kind != "person":
                continue
            for seat in _seats_in(logged):
                other = self._seated.get(Seat(seat))
                if other and seat != viewer and not other.role:
                    self._seen[viewer].pop(seat, None)
                    self._seen[viewer][seat] = _Sighting(
                        other.player, self._letters.get(viewer, {})
                    )


def _seats_in(logged: Json) -> Iterator[int]:
    match logged:
        case {"$seat": seat}:
            yield seat
        case {"$seats": pairs}:
            yield from (seat for seat, _ in pairs)
        case {"kind": "seat" | "per_seat", "seats": seats}:
            yield from seats
    if isinstance(logged, dict | list | tuple):
        for item in logged.values() if isinstance(logged, dict) else logged:
            yield from _seats_in(item)
