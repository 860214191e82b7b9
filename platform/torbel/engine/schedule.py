"""What changes from one generation to another: who invades, and which settings hold."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, model_validator

from torbel.engine.docstrings import EXPLAINED
from torbel.engine.shown import Shown


class Change(BaseModel):
    model_config = EXPLAINED

    generation: int = Field(ge=2)
    """The first generation that it holds for."""
    until: int | None = None
    """The last. After it, settings go back and agents of the invaders' kinds are replaced."""
    invaders: Annotated[dict[str, Annotated[int, Field(ge=1, le=1000)]], Shown(holds="agent")] = {}
    """How many of each agent come in."""
    set: Annotated[dict[str, Any], Shown("Settings")] = {}
    """The settings that differ."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.invaders or self.set):
            raise ValueError("Give invaders, or settings to set")
        if self.until is not None and self.until < self.generation:
            raise ValueError("until is the change's last generation, so it cannot be earlier")
        return self


def in_force(settings: Mapping[str, Any], generation: int) -> dict[str, Any]:
    """Dumped settings as they are in that generation. The change that began last prevails."""
    result = dict(settings)
    for change in sorted(settings.get("schedule", ()), key=lambda change: change["generation"]):
        if change["generation"] <= generation <= (change["until"] or generation):
            result |= change["set"]
    return result
