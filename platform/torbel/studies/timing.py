"""The tables that tie a study to other times: `[wave]`, `[appointments]` and `[continues]`."""

from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from torbel.engine.shown import Shown
from torbel.engine.values import encode
from torbel.studies.sections import Name, Section


def _with_zone(given: object) -> object:
    moment = datetime.fromisoformat(given) if isinstance(given, str) else given
    if not isinstance(moment, datetime) or moment.tzinfo is None:
        raise ValueError("Write a date, a time and its zone, such as 2031-03-14T15:00:00+01:00")
    return moment


Moment = Annotated[datetime, BeforeValidator(_with_zone)]
Minutes = Annotated[float, Field(gt=0, le=120)]


def in_utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


class Wave(Section):
    after: Annotated[Name, Shown("Earlier study")]
    """The `name` of the study whose finishers are invited back."""
    opens: Moment | None = None
    """Nobody is let in before this."""
    closes: Moment | None = None
    """Nobody is let in after this."""
    vars: Annotated[dict[str, Any], AfterValidator(encode), Shown("Earlier variables")] = {}
    """An example of each earlier variable that this study reads, for trying it out."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.opens and self.closes and self.closes <= self.opens:
            raise ValueError("closes must be later than opens")
        return self


class Appointments(Section):
    times: Annotated[list[Moment], Field(min_length=1, max_length=200), AfterValidator(sorted)]
    """When play starts. The societies are shared evenly among these."""
    spare: Annotated[float, Field(ge=0, le=3)] = 0.25
    """How many more may book than there are seats, as a share of the seats."""
    early_minutes: Minutes = 10
    """How long before their time people are let in, to consent and to read."""
    late_minutes: Minutes = 5
    """How long after it they are still let in, and wait for a seat."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.times)) < len(self.times):
            raise ValueError("A time is listed twice")
        return self


class Continues(Section):
    session: Name
    """The id of a stored session. Each of its societies goes on once in every treatment."""
    generation: Annotated[PositiveInt, Field(ge=2, strict=True)]
    """The first generation that is played anew, and in which people come in."""
    treatment: Name | None = None
    """Which of that session's treatments, if it has several."""


TIMING: dict[str, type[Section]] = {
    "wave": Wave,
    "appointments": Appointments,
    "continues": Continues,
}
