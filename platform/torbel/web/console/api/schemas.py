"""What the API takes and gives. Money is a decimal string."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

import msgspec
from ninja import Field, Schema
from pydantic import BaseModel, ConfigDict, StrictInt

from torbel.sessions.balance import Balance
from torbel.sessions.models import Participant
from torbel.storage.models import Intervention, Session
from torbel.studies.registration import Deviation
from torbel.web.console.people import Person
from torbel.web.console.progress import Standing


class Input(BaseModel):
    # A misspelt `participant` must not turn an action on one person into one on everyone.
    model_config = ConfigDict(extra="forbid")


class Opening(Input):
    study: str = Field(description="In the studies folder, as `GET /studies` names it.")
    test: bool = False


class AmendmentIn(Input):
    study: str = Field(description="In the studies folder, as `GET /studies` names it.")


class AmendmentOut(Schema):
    version: int
    changes: list[Deviation] = Field(description="Empty if the session had that wording already.")


class InterventionIn(Input):
    action: Literal[
        "start",
        "pause",
        "resume",
        "extend",
        "advance",
        "extra_time",
        "remove",
        "message",
        "end",
        "add_places",
        "add_societies",
        "settle",
    ]
    society: StrictInt | None = Field(None, description="A society's number.")
    participant: StrictInt | None = Field(None, description="A participant's id.")
    amount: Decimal | None = Field(
        None,
        description="Seconds for extend, a factor for extra_time, a US$ cap for resume, or "
        "how many to add.",
    )
    text: str = Field("", description="For message only.")


class Problem(Schema):
    key: str
    problem: str


class Failure(Schema):
    error: str
    problems: list[Problem]


def gives(schema: object, status: int = 200) -> dict[Any, object]:
    return {status: schema, frozenset({400, 401, 404, 409, 422}): Failure}


class SessionOut(Schema):
    id: str
    name: str
    state: Session.State
    test: bool
    seating: bool = Field(description="False in a lab until `start`.")
    full: bool
    version: int = Field(description="Of its wording. Each amendment makes the next.")
    alarm: str
    created: datetime
    join_url: str
    spent: Decimal
    max_cost: Decimal | None


class CallsOut(Schema):
    agent: str
    model: str
    count: int
    failed: int
    unpriced: int
    spent: Decimal | None


class ModelFailureOut(Schema):
    agent: str
    failure: str
    count: int
    at: datetime
    error: str


class StandingOut(Schema):
    arrived: int
    active: int
    answers: dict[str, int] = Field(description="Decisions by source.")
    arms: list[Balance]
    calls: list[CallsOut]
    failures: list[ModelFailureOut]


class OccupantOut(Schema):
    agent: str
    kind: str
    participant: int | None


class Awaited(OccupantOut):
    seat: int


class SocietyOut(Schema):
    number: int
    treatment: str
    started: bool
    outcome: str
    fault: str
    percent: int
    place: dict[str, int | str]
    waiting_for: list[Awaited]


class ParticipantOut(Schema):
    id: int
    arrived: datetime
    step: str
    outcome: str
    present: bool
    away: bool
    society: int | None
    treatment: str | None
    seat: int | None


class SeatOut(Schema):
    seat: int
    occupant: OccupantOut
    away: bool
    view: dict[str, Any] = Field(description="Its instructions, pins, history and open asks.")


class InterventionOut(Schema):
    id: int
    action: Intervention.Action
    society: int | None
    participant: int | None
    amount: float | None
    text: str
    author: str
    at: datetime
    done: bool = Field(description="False until a server has carried it into the logs.")

    @staticmethod
    def resolve_society(intervention: Intervention) -> int | None:
        return intervention.society.number if intervention.society else None


def society_row(standing: Standing) -> dict[str, Any]:
    society = standing.society
    return {
        "number": society.number,
        "treatment": society.treatment,
        "started": bool(society.log.length),
        "outcome": society.log.outcome,
        "fault": society.log.fault,
        "percent": standing.percent,
        "place": msgspec.structs.asdict(standing.place),
        "waiting_for": [
            {"seat": seat, **msgspec.structs.asdict(occupant)}
            for seat, occupant in sorted(standing.waiting.items())
        ],
    }


def participant_row(participant: Participant) -> dict[str, Any]:
    person, society = Person(participant), participant.society
    return {
        "id": participant.pk,
        "arrived": participant.arrived,
        "step": person.step,
        "outcome": participant.outcome,
        "present": participant.present,
        "away": person.away,
        "society": society.number if society else None,
        "treatment": society.treatment if society else None,
        "seat": person.seat,
    }
