"""A row for each part of an answer that has parts, so that nobody must unpick a JSON cell."""

from collections.abc import Iterator
from decimal import Decimal

from torbel.engine.values import Seat
from torbel.history.society import Row

TABLE = "decision_items"
_SHARED = (
    *("session", "treatment", "society", "decision", "part", "generation", "play", "round"),
    *("seat", "player", "agent", "participant", "name", "source"),
)


def item_rows(decision: Row) -> Iterator[tuple[str, Row]]:
    shared = {column: decision[column] for column in _SHARED}
    chosen = dict(_leaves(decision["chosen"] or {}))
    for path, applied in _leaves(decision["applied"]):
        own = chosen.get(path)
        yield (
            TABLE,
            shared
            | {
                "item": ".".join(str(step) for step in path if type(step) is not Seat),
                "about_seat": next((step for step in path if type(step) is Seat), None),
                "chosen": own,
                "applied": applied,
                "number": int(own)
                if type(own) is bool
                else own
                if type(own) in (int, Decimal)
                else None,
            },
        )


def _leaves(
    value: object, path: tuple[object, ...] = ()
) -> Iterator[tuple[tuple[object, ...], object]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _leaves(part, (*path, key))
    else:
        yield path, value
