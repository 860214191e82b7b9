"""The record of a model call, and the names of the ways in which one fails."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from torbel_agents.names import is_same_model

Failure = Literal[
    "parse",
    "invalid",
    "refusal",
    "length",
    "quota",
    "auth",
    "server",
    "request",
    "context",
    "deadline",
    "policy",
]


class Call(Struct, kw_only=True):
    """One HTTP attempt. `cost` is in US dollars, and None when it is unknown."""

    attempt: int
    model: str
    model_version: str = ""
    prompt: list[dict[str, Any]]
    schema: dict[str, Any] = {}
    # The rest of the request, as it went over the wire.
    settings: dict[str, Any] = {}
    reply: str = ""
    reasoning: str = ""
    input_tokens: int = 0
    # Of the input, what was read from the provider's cache, and what was written to it.
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None
    # The most that it could have cost, which a spending cap sets aside beforehand.
    worst_cost: Decimal | None = None
    seconds: float = 0.0
    failure: Failure | Literal[""] = ""
    error: str = ""
    # How many of the history's oldest messages were left out, to fit the model's context.
    dropped: int = 0
    # Each file in the prompt, and whether it went as the picture or as its alt text.
    pictures: Mapping[str, str] = {}
    # As the provider gives them, if the agent asks for them.
    logprobs: Any = None

    @property
    def served_by(self) -> str:
        """The model that replied, if it is not the one that was named."""
        return "" if is_same_model(self.model, self.model_version) else self.model_version


class Reply(Struct):
    """How an ask ended: with the raw value that passed the validator, or with a failure."""

    value: Any = None
    failure: Failure | Literal[""] = ""
    error: str = ""


class Transient(Struct, frozen=True):
    """A failure that may pass if the call is repeated, no sooner than `retry_after` seconds."""

    retry_after: float
