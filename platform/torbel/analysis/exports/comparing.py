"""Whether two sessions' societies give the same tables."""

from collections import defaultdict
from itertools import zip_longest

from torbel.analysis.exports.cells import as_json
from torbel.analysis.exports.rows import societies
from torbel.history.society import Row, SocietyRows
from torbel.storage.models import Session


def first_difference(before: Session, after: Session) -> str | None:
    """`after` may lack the societies that never started."""
    played = ((s, rows) for s, rows in societies(before, None) if s.log.length)
    for (society, old), (_, new) in zip(played, societies(after, None), strict=True):
        then, now = _tables(old), _tables(new)
        for table in then | now:
            for number, rows in enumerate(zip_longest(then[table], now[table]), 1):
                if rows[0] != rows[1]:
                    return f"{table}.csv, society {society.number}, row {number}: {_how(*rows)}"
    return None


def _tables(society: SocietyRows) -> dict[str, list[Row]]:
    tables = defaultdict(list)
    for table, row in society.by_table():
        tables[table].append(row)
    return tables


def _how(then: Row | None, now: Row | None) -> str:
    if then is None or now is None:
        return "it is new." if now else "it is missing now."
    column = next(key for key in then | now if then.get(key, ...) != now.get(key, ...))
    old, new = (as_json(row.get(column)).decode() for row in (then, now))
    return f"{column} was {old}, and is now {new}."
