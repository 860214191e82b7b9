"""What a game asks a seat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from torbel.engine.fields import Field
from torbel.engine.messages import Message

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
    # A browser that has a widget of this name draws it in place of the plain form.
    widget: str = ""
    # Objects for bots, which must not change them, and never logged or shown: what the seat
    # knows, if that is too much for `facts`, and, for `oracles` alone, what it does not know.
    known: object = None
    hidden: object = None


Asking = Field[T] | Question[T]
