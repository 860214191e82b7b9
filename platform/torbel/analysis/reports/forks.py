"""What a fork changed: its choices, beside those of the society that it was forked from."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from torbel.analysis.exports.rows import session_rows
from torbel.analysis.reports.blocks import Section, Topic
from torbel.engine.findings import UNCHOSEN, Listing, Row
from torbel.engine.survey import survey
from torbel.engine.values import Seat, Words
from torbel.storage.models import Session

_MOST_ROWS = 30
_PLACE = ("part", "generation", "play", "round")
_HOW_TO_READ = (
    "A fork changes one decision and keeps the seed. Among bots alone, that decision caused every "
    "change below. A model that is called again may choose otherwise by chance, a stand-in is not "
    "the person, and others respond to both. Free text, defaults and a stand-in's own choices are "
    "not compared."
)


def sections(sessions: Sequence[Session]) -> list[Section]:
    topic = Topic(notes=[_HOW_TO_READ])
    forks = [session for session in sessions if session.forked_at]
    for parent in dict.fromkeys(fork.parent for fork in forks if fork.parent):
        before = _choices(parent)
        for fork in (fork for fork in forks if fork.parent == parent):
            title = f"Fork {fork.pk}, at decision {fork.forked_at} of {parent.pk}"
            if listing := _changes(title, before, _choices(fork)):
                topic.listings.append(listing)
            else:
                topic.notes.append(f"{title}: no choice that can be compared has changed.")
    return [Section("What the forks changed", [topic])] if forks else []


def _choices(session: Session) -> dict[tuple[Any, ...], Row]:
    """By where each was made. A seat may be asked the same thing several times in a round."""
    found: dict[tuple[Any, ...], Row] = {}
    asked: Counter[tuple[Any, ...]] = Counter()
    for table, row in session_rows(session, frames=False):
        if table == "decisions" and row["game"] != survey.name:
            ask = row["society"], *(row[key] for key in _PLACE), row["seat"], row["name"]
            asked[ask] += 1
            if row["source"] not in (*UNCHOSEN, "substitute") and _shown(row["chosen"]):
                found[*ask, asked[ask]] = row
    return found


def _changes(
    title: str, before: Mapping[tuple[Any, ...], Row], after: Mapping[tuple[Any, ...], Row]
) -> Listing | None:
    """Only the first round with any, since later ones follow from these changes too."""
    pairs = [(before[key], row) for key, row in after.items() if key in before]
    changed = [(old, new) for old, new in pairs if _shown(old["chosen"]) != _shown(new["chosen"])]
    if not changed:
        return None
    place = {key: changed[0][1][key] for key in _PLACE}
    rows = [
        (
            f"{new['seat']}: {new['agent']}",
            new["name"],
            _shown(old["chosen"]),
            _shown(new["chosen"]),
        )
        for old, new in changed
        if place.items() <= new.items()
    ]
    where = ", ".join(f"{key} {number}" for key, number in place.items() if number)
    total = sum(place.items() <= new.items() for _, new in pairs)
    note = f"The first changes are in {where}: {len(rows):,} of its {total:,} choices."
    note += f" These are the first {_MOST_ROWS}." if len(rows) > _MOST_ROWS else ""
    return Listing(title, ("Seats", "Ask", "In the parent", "In the fork"), rows[:_MOST_ROWS], note)


def _shown(value: object) -> str:
    """Without free text, which may be a person's."""
    if isinstance(value, Mapping):
        return _joined(f"{key}: {shown}" for key, part in value.items() if (shown := _shown(part)))
    if isinstance(value, list | tuple):
        return _joined(map(_shown, value))
    if isinstance(value, Seat):
        return f"seat {int(value)}"
    return "" if value is None or isinstance(value, Words) else str(value)


def _joined(parts: Iterable[str]) -> str:
    return ", ".join(filter(None, parts))
