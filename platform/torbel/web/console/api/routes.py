from typing import Annotated, Any

import msgspec
from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from torbel.erasure.participants import erase
from torbel.erasure.sessions import delete
from torbel.history.seats import seat_now
from torbel.sessions.interventions import Refused, intervene
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Intervention, Session
from torbel.studies.design import Design
from torbel.web.console import access, opening
from torbel.web.console.api import schemas
from torbel.web.console.api.schemas import gives
from torbel.web.console.overview import Overview
from torbel.web.console.progress import Standing

router = Router()
_SESSION = "/sessions/{slug:id}"


class Window(Schema):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)

    def of(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows[self.offset : self.offset + self.limit]


Paged = Annotated[Window, Query()]


@router.get("/sessions", response=gives(list[schemas.SessionOut]))
def list_sessions(request: HttpRequest, window: Paged) -> QuerySet[Session]:
    """Your own sessions and those shared with you, the newest first."""
    visible = access.visible_sessions(request.user)
    return window.of(visible.defer("design").order_by("-created", "pk"))


@router.post("/sessions", response=gives(schemas.SessionOut, 201))
def open_session(request: HttpRequest, body: schemas.Opening) -> Status[Session]:
    """Open a session from a study in the studies folder."""
    return Status(201, opening.open_from_folder(access.researcher(request), body.study, body.test))


@router.post("/uploads", response=gives(schemas.SessionOut, 201))
def upload_study(
    request: HttpRequest, files: File[list[UploadedFile]], test: Form[bool] = False
) -> Status[Session]:
    """Open a session from one .toml file and the files that it names."""
    return Status(201, opening.open_from_upload(access.researcher(request), files, test))


@router.get(_SESSION, response=gives(schemas.SessionOut))
def get_session(request: HttpRequest, id: str) -> Session:
    return access.find_session(request, id)


@router.delete(_SESSION, response=gives(None, 204))
def delete_session(request: HttpRequest, id: str) -> Status[None]:
    """Delete a test session or a preview, with all that it stored. This cannot be undone."""
    delete(access.find_session_to_pay(request, id))
    return Status(204, None)


@router.get(f"{_SESSION}/standing", response=gives(schemas.StandingOut))
def get_standing(request: HttpRequest, id: str) -> dict[str, Any]:
    """Arrivals, balance and attrition by treatment, model calls and their failures."""
    overview = Overview(access.find_session(request, id))
    return {
        "arrived": overview.people["total"],
        "active": overview.people["active"],
        "answers": dict(overview.answers["sources"]),
        "arms": overview.balances,
        "calls": overview.calls,
        "failures": overview.failures,
    }


@router.get(f"{_SESSION}/societies", response=gives(list[schemas.SocietyOut]))
def list_societies(request: HttpRequest, id: str, window: Paged) -> list[dict[str, Any]]:
    session = access.find_session(request, id)
    design, societies = design_of(id), session.societies.select_related("log")
    return [schemas.society_row(Standing(society, design)) for society in window.of(societies)]


@router.get(_SESSION + "/societies/{int:number}/seats/{int:seat}", response=gives(schemas.SeatOut))
def view_seat(request: HttpRequest, id: str, number: int, seat: int) -> Any:
    """What that seat sees now. Looking changes nothing."""
    seen = seat_now(access.find_society(access.find_session(request, id), number), seat)
    return {**vars(seen), "view": msgspec.to_builtins(seen.view)}


@router.get(f"{_SESSION}/participants", response=gives(list[schemas.ParticipantOut]))
def list_participants(request: HttpRequest, id: str, window: Paged) -> list[dict[str, Any]]:
    people = access.find_session(request, id).participants.select_related("log", "society__log")
    return [schemas.participant_row(person) for person in window.of(people.order_by("pk"))]


@router.post(_SESSION + "/participants/{int:person}/erase", response=gives(None, 204))
def erase_participant(request: HttpRequest, id: str, person: int) -> Status[None]:
    """Delete their outside id and the text that they typed. This cannot be undone."""
    participant = access.find_participant(access.find_session_to_pay(request, id), person)
    erase(participant, request.user.get_username())
    return Status(204, None)


@router.get(f"{_SESSION}/interventions", response=gives(list[schemas.InterventionOut]))
def list_interventions(request: HttpRequest, id: str, window: Paged) -> QuerySet[Intervention]:
    """The oldest first."""
    return window.of(access.find_session(request, id).interventions.select_related("society"))


@router.post(f"{_SESSION}/interventions", response=gives(schemas.InterventionOut, 201))
def make_intervention(
    request: HttpRequest, id: str, body: schemas.InterventionIn
) -> Status[Intervention]:
    """Act on a participant, a society, or with neither on the whole session."""
    session = access.find_session(request, id)
    if body.text and body.action != "message":
        raise Refused(f"{body.action} takes no text.")
    access.check_may_order(access.researcher(request), session, body.action, body.amount)
    number, person = body.society, body.participant
    wanted = intervene(
        session,
        body.action,
        request.user.get_username(),
        society=None if number is None else access.find_society(session, number),
        participant=None if person is None else access.find_participant(session, person),
        amount=body.amount,
        text=body.text,
    )
    return Status(201, wanted)


@router.post(f"{_SESSION}/amendments", response=gives(schemas.AmendmentOut))
def amend_session(request: HttpRequest, id: str, body: schemas.AmendmentIn) -> dict[str, Any]:
    """Give new societies the wording that a study in the studies folder has now."""
    session = access.find_session(request, id)
    return _amended(request, session, opening.read_from_folder(body.study))


@router.post(f"{_SESSION}/amendments/uploads", response=gives(schemas.AmendmentOut))
def upload_amendment(
    request: HttpRequest, id: str, files: File[list[UploadedFile]]
) -> dict[str, Any]:
    """The same from one .toml file and the files that it names."""
    session = access.find_session(request, id)
    return _amended(request, session, opening.read_uploaded_files(files))


def _amended(request: HttpRequest, session: Session, design: Design) -> dict[str, Any]:
    changes = opening.amend(session, design, request.user.get_username())
    return {"version": session.version, "changes": changes}
