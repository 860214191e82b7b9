"""An `[agents.x]` table of the study file that names a model."""

import json
import re
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import msgspec
from pydantic import BaseModel, Field, JsonValue, field_validator, model_validator

from torbel.engine.docstrings import EXPLAINED
from torbel.engine.memory import SUMMARY_LENGTH, Summaries
from torbel.engine.shown import Shown

_SUMMARY_EVERY = 20
# In `extra`, these would change what is asked or billed behind the log's back.
_OURS = {
    *("model", "models", "messages", "input", "system", "instructions", "tools", "tool_choice"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "n", "stream", "store"),
    *("temperature", "thinking", "response_format", "logprobs", "top_logprobs"),
}
# Each provider's usual key variables, the preferred one first.
KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "openai-chat": ("OPENAI_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "google-gla": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "openrouter": ("OPENROUTER_API_KEY",),
}
_SOME_MODELS = {
    "anthropic:claude-sonnet-4-6": "Claude Sonnet 4.6",
    "anthropic:claude-haiku-4-5": "Claude Haiku 4.5",
    "openai:gpt-4.1": "GPT-4.1",
    "openai:gpt-4o-mini": "GPT-4o mini",
}


class ModelSpec(BaseModel):
    model_config = EXPLAINED

    model: Annotated[str, Shown(words=_SOME_MODELS)]
    """The provider and its name for the model, such as "anthropic:claude-sonnet-4-6"."""
    base_url: Annotated[str | None, Shown("Server's address")] = None
    """Another server that speaks the provider's protocol. It gets no key unless one is named."""
    api_key_env: Annotated[str | None, Shown("Key's variable")] = None
    """The name of the environment variable that holds the key."""
    max_tokens: Annotated[int, Shown("Longest reply, in tokens")] = Field(default=4096, ge=16)
    """The most tokens in one reply, thinking included."""
    temperature: Annotated[float | None, Shown(first=True)] = Field(default=None, ge=0, le=2)
    """The sampling temperature. By default, the provider's."""
    thinking: bool | Literal["minimal", "low", "medium", "high", "xhigh"] | None = None
    """The model's built-in thinking: on, off or an effort. By default, the provider's."""
    memory: Literal["none", "full", "window", "summary", "conversation"] | None = None
    """How the prompt holds what the player has been told. By default, the game says."""
    window_rounds: int | None = Field(default=None, ge=1)
    """With memory = "window", how many rounds before the present one are kept."""
    window_messages: int | None = Field(default=None, ge=1)
    """With memory = "window", how many of the latest messages are kept."""
    summary_every: int = Field(default=_SUMMARY_EVERY, ge=1)
    """With memory = "summary", how many new messages call for a new summary."""
    summary_length: int = Field(default=SUMMARY_LENGTH, ge=20, le=100_000)
    """With memory = "summary", the most characters in one."""
    context_tokens: int | None = Field(default=None, ge=1)
    """The most tokens in a prompt and its reply. By default, the model's published limit."""
    persona: Annotated[
        str,
        Shown(
            first=True,
            holds="prose",
            help="Who it plays. With a table of personas, {{ age }} shows that column.",
        ),
    ] = ""
    """Text added to the system prompt. With `personas`, a template over the table's columns."""
    personas: Annotated[str | None, Shown("Table of personas", first=True, holds="csv")] = Field(
        default=None, exclude_if=lambda file: file is None
    )
    """A CSV file of people, by its column `id`. Each player gets a row."""
    prompt: Annotated[str | None, Shown(holds="trusted")] = None
    """Your own function from a seat's view to messages, as "prompts.py:build"."""
    vision: bool | None = None
    """Whether it gets pictures, or their alt text. By default, pictures, except behind `base_url`
    or OpenRouter."""
    extra: Annotated[dict[str, JsonValue], Shown(holds="trusted")] = {}
    """More settings for the provider, such as `{ top_p = 0.9 }`."""
    logprobs: int | None = Field(default=None, ge=0, le=20)
    """Log each token's log-probability, with this many alternatives."""
    output: Literal["native", "tool", "prompted"] | None = None
    """How the answer's schema reaches the model. By default, native wherever it is supported."""
    reasoning: bool = True
    """Whether the model writes its reasons before its answer."""
    reasoning_length: int | None = Field(default=None, ge=20, le=100_000)
    """The most characters in those reasons. By default, only `max_tokens` limits them."""
    attempts: int = Field(default=3, ge=1, le=10)
    """How many unusable replies make a failure."""
    concurrency: int | None = Field(default=None, ge=1)
    """The most calls in flight to this provider and endpoint: 32, or 4 behind `base_url`."""
    seconds: float = Field(default=300, gt=0, allow_inf_nan=False)
    """The time allowed for an ask that has no deadline."""
    input_price: Decimal | None = Field(default=None, ge=0)
    """US dollars per million input tokens, in place of the published price."""
    output_price: Decimal | None = Field(default=None, ge=0)
    """US dollars per million output tokens, in place of the published price."""

    @property
    def provider(self) -> str:
        return self.model.partition(":")[0].removesuffix("-gla")

    @property
    def vendor(self) -> str:
        """The provider, with OpenAI's two protocols as one."""
        return self.provider.removesuffix("-chat")

    @property
    def name(self) -> str:
        return self.model.partition(":")[2]

    @property
    def calls_in_flight(self) -> int:
        return self.concurrency or (4 if self.base_url else 32)

    @property
    def sees(self) -> bool:
        usual = self.base_url is None and self.provider != "openrouter"
        return usual if self.vision is None else self.vision

    def __hash__(self) -> int:
        return hash((self.model, self.base_url))

    @property
    def summaries(self) -> Summaries | None:
        wanted = self.memory == "summary"
        return Summaries(self.summary_every, self.summary_length) if wanted else None

    @field_validator("model")
    @classmethod
    def _names_a_provider(cls, model: str) -> str:
        provider, _, name = model.partition(":")
        known = ", ".join(known for known in KEY_VARIABLES if known != "google-gla")
        if not name.strip():
            raise ValueError(f'Write "provider:model", where the provider is one of {known}.')
        if provider not in KEY_VARIABLES:
            close = get_close_matches(provider.lower(), KEY_VARIABLES, n=1)
            hint = f'Did you mean "{close[0]}"?' if close else f"Use one of {known}."
            raise ValueError(f'There is no provider "{provider}". {hint}')
        return model

    @field_validator("extra", mode="before")
    @classmethod
    def _is_only_extra(cls, extra: object) -> object:
        """A study file's decimals are exact, and a provider takes plain numbers."""
        if isinstance(extra, dict) and (taken := sorted(extra.keys() & _OURS)):
            raise ValueError(f"Torbel sets {taken[0]} itself, or has a key of its own for it.")
        return json.loads(msgspec.json.Encoder(decimal_format="number").encode(extra))

    @field_validator("base_url")
    @classmethod
    def _is_a_web_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError('Give a full address, such as "http://127.0.0.1:8089/v1".')
        if "@" in parts.netloc:
            raise ValueError("Leave the password out of the address, and use api_key_env.")
        return url

    @field_validator("api_key_env")
    @classmethod
    def _is_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError("Give the name of an environment variable, not the key itself.")
        return name

    @model_validator(mode="after")
    def _has_a_workable_memory(self) -> Self:
        if (self.memory == "window") != bool(self.window_rounds or self.window_messages):
            raise ValueError(
                'Give memory = "window" together with window_rounds or window_messages.'
            )
        usual = (self.summary_every, self.summary_length) == (_SUMMARY_EVERY, SUMMARY_LENGTH)
        if self.memory != "summary" and not usual:
            raise ValueError('summary_every and summary_length need memory = "summary".')
        if self.context_tokens and self.context_tokens <= self.max_tokens:
            raise ValueError(
                f"context_tokens includes the reply, so it must be above max_tokens "
                f"({self.max_tokens}). Raise the one, or lower the other."
            )
        return self

    @model_validator(mode="after")
    def _has_reasons_to_limit(self) -> Self:
        if self.reasoning_length and not self.reasoning:
            raise ValueError("reasoning_length needs reasoning = true.")
        return self

    @model_validator(mode="after")
    def _has_both_prices(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("Give both input_price and output_price, or neither.")
        return self
