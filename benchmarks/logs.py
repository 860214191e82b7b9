"""What Torbel's database says of a session, read with none of Torbel's code."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from tests.support.server import Torbel


@dataclass(frozen=True)
class Answer:
    society: int
    # The participant's token, or the agent's name.
    who: str
    name: str
    round: int
    source: str
    value: Any
    failure: str


@dataclass
class Logs:
    answers: list[Answer] = field(default_factory=list)
    points: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    absences: list[str] = field(default_factory=list)


def read_logs(torbel: Torbel, session: str) -> Logs:
    """An answer in a participant's own log, such as consent, has society 0."""
    people = "SELECT id, log_id, token FROM participants_participant WHERE session_id = ?"
    rows = torbel.sql(people, session)
    tokens, owners = {id: token for id, _, token in rows}, {log: token for _, log, token in rows}
    entries = torbel.sql(
        "SELECT l.id, COALESCE(s.number, 0), e.event FROM live_log l "
        "JOIN live_entry e ON e.log_id = l.id LEFT JOIN live_society s ON s.log_id = l.id "
        "WHERE l.session_id = ? ORDER BY l.id, e.sequence",
        session,
    )
    written = "SELECT l.id, t.key, t.body FROM live_text t JOIN live_log l ON l.id = t.log_id"
    texts = {row[:2]: row[2] for row in torbel.sql(f"{written} WHERE l.session_id = ?", session)}
    logs, seats, asks = Logs(), {}, {}
    for log, society, stored in entries:
        match event := json.loads(stored):
            case {"event": "seated", "seat": seat, "occupant": occupant}:
                person = owners.get(log) or tokens.get(occupant.get("participant"))
                seats[log, seat] = person or occupant["agent"]
            case {"event": "asked", "id": id, "seat": seat, "name": name, "place": place}:
                asks[log, id] = seats.get((log, seat), ""), name, place.get("round", 0)
            case {"event": "answered", "ask": id, "source": source}:
                if isinstance(value := event.get("chosen"), dict) and "$text" in value:
                    value = texts.get((log, value["$text"]))  # Free text is stored apart.
                given = source, value, event.get("failure", "")
                logs.answers.append(Answer(society, *asks[log, id], *given))
            case {"event": "paid", "seat": seat, "points": points}:
                logs.points[seats[log, seat]] += Decimal(points)
            case {"event": "attendance", "seat": seat, "away": True}:
                logs.absences.append(seats[log, seat])
    return logs


def seating(torbel: Torbel, session: str) -> list[list[str]]:
    """The tokens of each society's people."""
    query = "SELECT society_id, token FROM participants_participant WHERE session_id = ?"
    societies = defaultdict(list)
    for society, token in torbel.sql(f"{query} AND society_id IS NOT NULL ORDER BY 1, id", session):
        societies[society].append(token)
    return list(societies.values())
