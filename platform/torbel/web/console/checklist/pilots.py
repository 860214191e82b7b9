"""A pilot is a real session of one society for each treatment. Its name keeps its data apart."""

from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.web.console.models.studies import StoredStudy

_MARK = " (pilot)"


def is_pilot(session: Session, study: StoredStudy) -> bool:
    return session.name.endswith(_MARK) and session.name != study.name


def can_be_piloted(design: Design) -> bool:
    """The others take their size from earlier sessions, or from their timetable."""
    study = design.study
    return not (study.wave or study.appointments or study.continues)


def pilot_of(design: Design) -> Design:
    study = design.study
    listing = study.listing.model_copy(update={"places": None, "max_places": None})
    changes = {"name": study.name[:90] + _MARK, "societies": 1, "listing": listing}
    return design.model_copy(update={"study": study.model_copy(update=changes)})
