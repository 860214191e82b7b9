from typing import Annotated, Any

import msgspec
from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from torbel.history.step_view import Wanted, step_view
from torbel.web.console import access
from torbel.web.console.api.schemas import gives

router = Router()


class MomentOut(Schema):
    step: int
    steps: int = Field(description="One for each decision, and a last for the end or the present.")
    previous: int | None
    next: int | None
    ended: bool
    title: str
    place: dict[str, int]
    seat: int | None
    seats: list[dict[str, Any]]
    happenings: list[dict[str, Any]] = Field(description="Since the decision before this one.")
    decision: dict[str, Any] | None = Field(description="With its model's `calls`.")
    view: dict[str, Any] | None = Field(description="From a seat: what it saw before the answer.")
    earlier: int = Field(description="Entries left out of the view's history.")


@router.get("/sessions/{slug:id}/societies/{int:number}/replay", response=gives(MomentOut))
def replay(request: HttpRequest, id: str, number: int, wanted: Annotated[Wanted, Query()]) -> Any:
    """One step of a society's play, from a seat or from above."""
    moment = step_view(access.find_society(access.find_session(request, id), number), wanted)
    return msgspec.to_builtins(moment, enc_hook=_plain)


def _plain(value: object) -> int | str:
    """A seat or a player's words."""
    return int(value) if isinstance(value, int) else str.__str__(value)
