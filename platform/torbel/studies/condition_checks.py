"""Finds the mistakes in a `show_if` that would silently have everyone skip a part."""

from collections.abc import Iterator
from decimal import Decimal
from fnmatch import fnmatchcase

from torbel.engine.conditions import Condition, Values
from torbel.engine.values import decode
from torbel.studies.participant_data import ParticipantData
from torbel.studies.problems import suggestion


def condition_problems(
    condition: Condition, earlier: set[str], brought: Values, data: ParticipantData | None
) -> Iterator[str]:
    """`earlier` are the names that parts before it may set, with `*` for any letters. `brought`
    has a usual value of each name that people come with."""
    known = earlier | brought.keys()
    unchanged = {n for n in condition.names if not any(fnmatchcase(n, each) for each in earlier)}
    for name in sorted(unchanged - brought.keys()):
        problem = f"No part or question that is sure to come before this one sets {name!r}."
        yield problem + (suggestion(name, known) if known else " A game sets it in table.vars.")
    for name, value in condition.compared:
        if name in unchanged and None not in (usual := brought.get(name), value):
            if isinstance(usual, str) and not isinstance(value, str):
                yield f"{name} is text, so put {value} in quotes"
            elif isinstance(usual, int | Decimal) and isinstance(value, str):
                yield f"{name} is not text, so write {value} without quotes"
    if data and condition.names and condition.names <= unchanged & data.typical.keys():
        rows: list[Values] = [{}, *decode(data.rows, {}).values()]  # An agent brings nothing.
        if not any(map(condition.holds, rows)):
            yield "It holds for nobody in the participants' data. Capital letters count"
