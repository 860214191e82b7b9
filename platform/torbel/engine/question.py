"""What a game asks a seat."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from torbel.engine.errors import GameError
from torbel.engine.fields import Field
from torbel.engine.messages import Message, Wording
from torbel.engine.values import Seat

T = TypeVar("T")


@dataclass(frozen=True)
class Question(Generic[T]):
    """A field, with what is shown beside it.

    `facts` repeats for bots and outside programs what `show` says in words. The seat gets both.
    """

    field: Field[T]
    show: Sequence[Message] = ()
    facts: Mapping[str, object] | None = None
    seconds: float | None = None
    min_seconds: float = 0
    aside: bool = False
    # Draws it in place of the plain form: a module beside the game, or an installed widget's name.
    widget: str = ""
    # Objects for bots, which must not change them, and never logged or shown: what the seat
    # knows, if that is too much for `facts`, and, for `oracles` alone, what it does not know.
    known: object = None
    hidden: object = None
    # Given a valid answer, says why it is refused, or returns None. It must change nothing.
    check: Callable[[Any], Wording | None] | None = None
    # Assistants that the player can talk with meanwhile, each in up to `turns` messages.
    adviser: Seat | Sequence[Seat] = ()
    # An assistant that decides in their place. With `may_decide`, only if they let it.
    delegate: Seat | None = None
    may_decide: bool = False
    turns: int = 3


Asking = Field[T] | Question[T]


def as_question(asking: Asking[T]) -> Question[T]:
    if isinstance(asking, Field):
        return Question(asking)
    if not isinstance(asking, Question):
        raise GameError("Ask with a field, such as Integer(...), or a Question(...).")
    return asking
