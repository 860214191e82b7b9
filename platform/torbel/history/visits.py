"""A participant's own log: the steps before and after their society."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from torbel.engine import events
from torbel.engine.messages import as_text
from torbel.engine.state import Ask, State
from torbel.engine.values import Texts, decode
from torbel.engine.view import ask_view
from torbel.history.society import Row, decision_id
from torbel.history.wording import timestamp
from torbel.sessions.models import Participant
from torbel.sessions.steps import ME, SCREENED
from torbel.storage.logs import Stored
from torbel.studies.design import Design
from torbel.studies.schema import Study


def visit_rows(
    person: Participant, log: Iterable[Stored], design: Design, texts: Texts | None = None
) -> Iterator[tuple[str, Row]]:
    """Their screening, quiz attempts and flags, and last their row of `participants`."""
    state = State(design.language)
    row: Row = {"arrived": timestamp(person.arrived), "outcome": person.outcome}
    last_tries: dict[tuple[int, int], bool] = {}
    for stored in log:
        match event := stored.event:
            case events.Answered():
                row |= _step(state.open[event.ask], event, stored.at, design.study)
                source = event.source
            case events.Recorded() if event.table != "quiz":
                if event.table != SCREENED:
                    answers = decode(event.row, texts or {}) | {"seat": None, "player": None}
                    yield event.table, {"part": None, **answers, "source": source}
            case events.Recorded():
                tried = {**decode(event.row, {}), "seat": None, "source": source}
                last_tries[event.place.part, tried["question"]] = tried.get("correct", False)
                yield event.table, {"part": event.place.part, **tried}
            case events.Flagged() if person.society:
                decision = decision_id(person.society.number, event.ask)
                yield "flags", {"decision": decision, "signal": event.signal}
        state.apply(event, stored.clock)
    reached_lobby = any(
        ask.event.name == "lobby" for seat in state.seats.values() for ask in seat.asks
    )
    finished = last_tries and (reached_lobby or person.outcome == "failed_quiz")
    yield "participants", {**row, "quiz_passed": all(last_tries.values()) if finished else None}


def _step(ask: Ask, answer: events.Answered, at: float, study: Study) -> Row:
    if ask.event.name == "lobby":
        return {"lobby_seconds": answer.seconds}
    if ask.event.name != "consent":
        return {}
    shown = "\n\n".join(map(as_text, ask_view(ask).show))
    return {
        "consented": answer.applied,
        "consent_at": timestamp(datetime.fromtimestamp(at, UTC)),
        "consent_version": study.participants.consent_version,
        "consent_sha256": hashlib.sha256(shown.encode()).hexdigest(),
    }


def step_of(visit: State, name: str) -> Ask | None:
    """The latest ask of that name, open or not."""
    asks = visit.seats[ME].asks if visit.seats else []
    return next((ask for ask in reversed(asks) if ask.event.name == name), None)


def result_at(visit: State, name: str) -> Any:
    ask = step_of(visit, name)
    return decode(ask.answer.applied, visit.texts) if ask and ask.answer else None
