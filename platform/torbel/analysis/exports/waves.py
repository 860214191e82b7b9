"""The table that joins a wave to the one before, by participants' numbers alone."""

from collections.abc import Iterable, Iterator

from torbel.analysis.exports.people import placed
from torbel.history.society import Row
from torbel.sessions.earlier import invited
from torbel.sessions.models import Participant
from torbel.storage.models import Session
from torbel.studies.codebook import Codebook, TableNotes
from torbel.studies.design import Design

TABLE = "waves"
_COLUMNS = {
    "participant": "integer: Their number in this wave; empty if they did not come back",
    "outcome": "text: How their visit to this wave ended",
    "returned": "boolean: They opened their link to this wave",
    "earlier_session": "text: Their session of the wave before",
    "earlier_treatment": "text: Their treatment there",
    "earlier_participant": "integer: Their number there",
    "first_participant": "integer: Their number in the first wave, which joins them all",
}


def wave_rows(session: Session, design: Design) -> Iterator[tuple[str, Row]]:
    if not design.earlier_wave:
        return
    back = {person.earlier_id: person for person in session.participants.select_related("society")}
    for before in invited(design, session).select_related("society", "earlier"):
        now = back.get(before.pk)
        yield (
            TABLE,
            placed(session.pk, now.society if now else None)
            | {
                "participant": now.pk if now else None,
                "outcome": now.outcome if now else None,
                "returned": now is not None,
                "earlier_session": before.session_id,
                "earlier_treatment": before.society.treatment if before.society else None,
                "earlier_participant": before.pk,
                "first_participant": _first(before).pk,
            },
        )


def _first(person: Participant) -> Participant:
    return _first(person.earlier) if person.earlier else person


def wave_notes(designs: Iterable[Design]) -> Codebook:
    notes = TableNotes(row="person who was invited back", columns=_COLUMNS)
    return {TABLE: notes} if any(design.study.wave for design in designs) else {}
