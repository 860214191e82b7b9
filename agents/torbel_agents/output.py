"""The object that a model must reply with: its schema, its description, and how it is read."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import from_json

from torbel.engine import Amount, Continue, Field, Form, Integer, Rejected, Text
from torbel.engine.fields import Reading, object_schema
from torbel.engine.language import ENGLISH
from torbel.engine.numbers import exact
from torbel.engine.values import Json
from torbel_agents.option_codes import restated
from torbel_agents.patterns import amount_pattern
from torbel_agents.prompts import Prompt
from torbel_agents.spec import ModelSpec
from torbel_agents.wording import say

# Where `max_tokens` leaves less room than this, unlimited reasons would crowd out the answer.
_ROOM_TO_REASON = 400
_CHARACTERS_PER_TOKEN = 3
_TOKENS_PER_VALUE = 15
_SHORTEST_TEXT = 20
_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL | re.IGNORECASE)
# A chat template often writes the opening tag itself, so only the closing one is certain to come.
_THINKING = "think|thinking|thought|thoughts|reasoning|reflection|seed:think"
_THOUGHT_OPENS = re.compile(rf"[<\[◁](?:{_THINKING})[>\]▷]|<\|begin_of_thought\|>", re.IGNORECASE)
_THOUGHT_CLOSES = re.compile(
    rf"[<\[◁]/(?:{_THINKING})[>\]▷]|<\|end_of_thought\|>|<\|channel\|>final.*?<\|message\|>",
    re.IGNORECASE,
)
_ANY_AMOUNT = r"^-?[0-9]+(\.[0-9]{1,2})?$"


@dataclass(frozen=True)
class Output:
    """The lengths are in characters, and chosen so that a whole reply fits in `max_tokens`."""

    field: Field[Any]
    # The same with its options' codes, which is what the game takes.
    coded: Field[Any]
    # 0 for no reasoning, and None for no limit.
    reasoning_length: int | None
    text_length: int
    constants: bool = True
    language: str = ENGLISH
    # Whether the schema has the numbers' bounds. The prompt always has them.
    bounded: bool = True
    may_pass: bool = False

    @classmethod
    def fitted(cls, field: Field[Any], spec: ModelSpec, prompt: Prompt) -> "Output":
        leaves = _leaves(field)
        texts = sum(isinstance(leaf, Text) for leaf in leaves)
        room = (spec.max_tokens - _TOKENS_PER_VALUE * (len(leaves) + 1)) * _CHARACTERS_PER_TOKEN
        reasons = spec.reasoning and not prompt.speaks
        reasoning = min(spec.reasoning_length or room, room // 3) if reasons else 0
        reasoning = 0 if reasoning < _SHORTEST_TEXT else reasoning
        text = max(_SHORTEST_TEXT, (room - reasoning) // max(texts, 1))
        # A schema that changes from call to call empties the provider's cache. An amount's bounds
        # mostly follow what the player holds.
        varies = prompt.varies or any(isinstance(leaf, Amount) for leaf in leaves)
        return cls(
            prompt.field or field,
            field,
            reasoning if reasoning < _ROOM_TO_REASON else spec.reasoning_length,
            text,
            # Gemini takes a constant only if it is a string or a number.
            constants=spec.provider != "google",
            language=prompt.language,
            bounded=not varies or spec.attempts == 1,
            may_pass=prompt.may_pass,
        )

    def shortened(self) -> "Output":
        """What to ask for after a reply that ran out of tokens."""
        text = max(_SHORTEST_TEXT, self.text_length // 2)
        return replace(self, reasoning_length=0, text_length=text)

    def schema(self) -> dict[str, Json]:
        limit = {"maxLength": self.reasoning_length} if self.reasoning_length else {}
        reasoning = {"reasoning": {"type": "string", **limit}}
        given = self._schema_of(self.field)
        answer = {"answer": {"anyOf": [given, {"type": "null"}]} if self.may_pass else given}
        return object_schema(answer if self.reasoning_length == 0 else reasoning | answer)

    def instruction(self, with_schema: bool) -> str:
        holds = 'It holds "answer", your answer.'
        if self.reasoning_length is None:
            holds = 'It holds "reasoning", why, in a few sentences; then "answer", your answer.'
        elif self.reasoning_length:
            holds = (
                'It holds "reasoning", why, in at most {n} characters; then "answer", your answer.'
            )
        sentences = [
            say(self.language, "Reply with one JSON object and nothing else."),
            say(self.language, holds, n=self.reasoning_length),
        ]
        texts = [leaf for leaf in _leaves(self.field) if isinstance(leaf, Text)]
        if any(leaf.max_length > self.text_length for leaf in texts):
            brief = "Keep any text in your answer to {n} characters."
            sentences.append(say(self.language, brief, n=self.text_length))
        if with_schema:
            schema = json.dumps(self.schema(), ensure_ascii=self.language == ENGLISH)
            sentences.append(f"{say(self.language, 'Its schema is:')}\n{schema}")
        return " ".join(sentences)

    def checked(self, value: Json) -> Json:
        """The answer for the game. Raises `Rejected`, exactly as for a person's answer."""
        if value is None and self.may_pass:
            return None
        coded = restated(value, self.field, self.coded)
        try:
            self.coded.parse(coded, Reading(language=self.language))
        except Rejected:
            self.field.parse(value, Reading(language=self.language))  # Its words name no code.
            raise
        return coded

    def _schema_of(self, field: Field[Any]) -> dict[str, Json]:
        match field:
            case Amount() if not self.bounded:
                return {"type": "string", "pattern": _ANY_AMOUNT}
            case Integer() if not self.bounded:
                return {"type": "integer"}
            case Amount():
                bounds = {"low": exact(field.low), "high": exact(field.high)}
                return {
                    "type": "string",
                    "description": say(self.language, "A number from {low} to {high}", **bounds),
                    "pattern": amount_pattern(field.low, field.high),
                }
            case Integer():
                whole = "A whole number from {low} to {high}"
                description = say(self.language, whole, low=field.low, high=field.high)
                return field.schema() | {"description": description}
            case Text():
                return field.schema() | {"maxLength": min(field.max_length, self.text_length)}
            case Form():
                return object_schema(
                    {key: self._schema_of(part) for key, part in field.fields.items()}
                )
            case Continue() if not self.constants:
                return {"type": "boolean", "description": say(self.language, "Always true")}
        return field.schema()


def split_thinking(reply: str) -> tuple[str, str]:
    """What a model thought aloud, and the rest. A tag within the object is only text."""
    for at, tag in [(0, 0), *(found.span() for found in _THOUGHT_CLOSES.finditer(reply))]:
        with suppress(Rejected):
            _object(reply[tag:])
            return _THOUGHT_OPENS.sub("", reply[:at]).strip(), reply[tag:]
    return "", _THOUGHT_CLOSES.split(reply)[-1]


def message_so_far(reply: str) -> str:
    """Of an assistant's reply that is still being written, the words for its player."""
    with suppress(ValueError):
        match from_json(reply[reply.index("{") :], allow_partial="trailing-strings"):
            case {"answer": str(message)} | {"answer": {"message": str(message)}}:
                return message
    return ""


def read_object(reply: str) -> dict[str, Json]:
    """The reply as an object with an answer, or `Rejected`. Nothing is fished out of prose."""
    return _object(split_thinking(reply)[1])


def _object(reply: str) -> dict[str, Json]:
    fenced = _FENCED.fullmatch(reply.strip())
    try:
        read = json.loads(fenced[1] if fenced else reply, object_pairs_hook=_once_each)
    except (ValueError, RecursionError):
        raise Rejected("The reply was not one JSON object.", "parse") from None
    if not isinstance(read, dict) or "answer" not in read:
        raise Rejected('The reply was not a JSON object with the key "answer".', "parse")
    return read


def _once_each(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    if len(read := dict(pairs)) < len(pairs):
        raise Rejected("The reply gave the same key twice.", "parse")
    return read


def _leaves(field: Field[Any]) -> list[Field[Any]]:
    if isinstance(field, Form):
        return [leaf for part in field.fields.values() for leaf in _leaves(part)]
    return [field]
