"""A treatment's assistants, as the study file gives them."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from torbel.engine.docstrings import EXPLAINED
from torbel.engine.events import Asked, Occupant
from torbel.engine.shown import Shown

# The names of the asks of a talk with an assistant.
TALK, REPLY, GO_ON = "assistant_talk", "assistant_reply", "assistant_done"
MESSAGES, DECISIONS = "assistant_messages", "assistant_decisions"


class Assistance(BaseModel):
    model_config = EXPLAINED

    agent: Annotated[str, Shown(holds="agent")]
    """The model or bot. Each player gets an assistant of their own."""
    role: Annotated[Literal["adviser", "delegate"], Shown(first=True)] = "adviser"
    """Whether it advises the player, or decides for them."""
    asks: list[str] = []
    """The decisions, by their `name` in decisions.csv. By default, all."""
    players: Annotated[
        list[str], Shown("Who gets one", holds="player", help="By default, all but recordings.")
    ] = []
    """Who gets one: `human`, and agents by name. By default, all but recordings."""
    turns: int = Field(3, ge=0, le=20)
    """The most messages that the player can send it at each decision."""
    may_decide: bool = False
    """Whether the player may decide in the delegate's place."""
    purpose: Annotated[str, Shown(first=True, holds="prose")] = Field("", max_length=2000)
    """What it is told that it is for. By default, to help the player do what they want."""
    sees_history: bool = True
    """Whether it knows all that the player was told, or only the questions that it helps with."""
    name: str = Field("assistant", min_length=1, max_length=40)
    """What the player's page calls it."""

    @model_validator(mode="after")
    def _is_a_delegate(self) -> Self:
        if self.may_decide and self.role != "delegate":
            raise ValueError('may_decide needs role = "delegate"')
        return self

    def covers(self, occupant: Occupant, ask: str) -> bool:
        wanted = occupant.kind != "recording" and occupant.agent in (
            self.players or [occupant.agent]
        )
        return wanted and ask in (self.asks or [ask])


def is_in_play(ask: Asked) -> bool:
    """A decision, or what a player is asked in place of one that is left to a delegate."""
    return not ask.aside or ask.name == GO_ON
