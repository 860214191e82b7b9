"""What the tables of a study file have in common."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, ValidationInfo

from torbel.engine.docstrings import EXPLAINED
from torbel.studies.money import unambiguous

MOST_MONEY = Decimal(10**9)


def _as_meant(amount: Decimal, info: ValidationInfo) -> Decimal:
    # A stored design is JSON, and keeps the amounts that its session ran with.
    return amount if info.mode == "json" else unambiguous(amount, info.data.get("currency", "USD"))


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Money = Annotated[Decimal, Field(ge=0, lt=MOST_MONEY), AfterValidator(_as_meant)]
Points = Annotated[Decimal, Field(gt=0, lt=10**30), AfterValidator(_as_meant)]
Seconds = Annotated[float, Field(gt=0, le=7 * 24 * 3600)]
Outcome = Literal[
    "completed",
    "declined",
    "failed_quiz",
    "unmatched",
    "dropped",
    "withdrew",
    "full",
    "screened_out",
]
OUTCOME_WORDS = {
    "declined": "Declined consent",
    "failed_quiz": "Failed the quiz",
    "unmatched": "Found no society",
    "dropped": "Dropped out",
    "full": "Came when it was full",
}


class Section(BaseModel):
    model_config = EXPLAINED
