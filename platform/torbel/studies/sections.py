"""What the tables of a study file have in common."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

MOST_MONEY = Decimal(10**9)

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Money = Annotated[Decimal, Field(ge=0, lt=MOST_MONEY)]
Seconds = Annotated[float, Field(gt=0, le=7 * 24 * 3600)]
Outcome = Literal[
    "completed", "declined", "failed_quiz", "unmatched", "dropped", "withdrew", "full"
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
