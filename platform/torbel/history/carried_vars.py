"""The variables that a person ended a session with, which start them off in its next wave."""

from typing import Any

import msgspec

from torbel.engine import variables
from torbel.engine.events import Recorded
from torbel.engine.values import Json, Words, decode, encode
from torbel.history import stored
from torbel.sessions.models import Participant
from torbel.studies.design import EARLIER_TREATMENT

# By table, the columns of a variable's name and its value.
_COLUMNS = {variables.TABLE: ("name", "value"), "surveys": ("question", "answer")}


def vars_of(person: Participant) -> dict[str, Json]:
    """As a log has values. Free text inside a list or a dict is left out, since only a whole
    value can be erased."""
    assert person.society
    found: dict[str, Any] = {}
    texts = stored.texts(person.society.log_id)
    for event in stored.slim_events(person.society.log_id):
        is_theirs = isinstance(event, Recorded) and event.row.get("participant") == person.pk
        if isinstance(event, Recorded) and is_theirs and event.table in _COLUMNS:
            name, logged = (event.row[column] for column in _COLUMNS[event.table])
            if isinstance(value := decode(logged, texts), Words):
                found[name] = str(value)
            elif b'"$text"' not in msgspec.json.encode(logged):
                found[name] = encode(value)
    return found | {EARLIER_TREATMENT: person.society.treatment}
