"""Lists of examples, and where each is from."""

from collections.abc import Sequence
from typing import Any

from torbel.engine.findings import Finding, Listing, Row

_MOST_ROWS = 20


def listed(
    title: str, columns: Sequence[str], rows: Sequence[Any], note: str, most: int = _MOST_ROWS
) -> Finding:
    if not rows:
        return f"{title.partition(':')[0]}. {note}"
    more = f" These are the first {most} of {len(rows):,} rows." if len(rows) > most else ""
    return Listing(title, columns, rows[:most], note + more)


def where(row: Row) -> str:
    generation = f", generation {row['generation']}" if row["generation"] > 1 else ""
    return f"Society {row['society']} ({row['treatment']}){generation}"


def who(row: Row) -> str:
    kind = f", {row['source']}" if row["source"] != row["agent"] else ""
    return f"Player {row['player']} ({row['agent']}{kind})"


def origin(row: Row) -> str:
    return f"{where(row)}, round {row['round']}: {who(row)}, {row['kind']}"
