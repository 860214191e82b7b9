"""Fits a conversation into a model's context, by leaving out the oldest history."""

import json
from bisect import bisect_left
from functools import cache
from typing import Any

from torbel_agents.history import Messages
from torbel_agents.prompts import Prompt
from torbel_agents.spec import ModelSpec

# A guess that holds for Chinese too. Where it is too hopeful, the provider's refusal is handled.
_BYTES_PER_TOKEN = 3


class Context:
    """`dropped` counts the history's messages that are left out. It only grows."""

    def __init__(self, spec: ModelSpec, prompt: Prompt) -> None:
        self.dropped = 0
        self._prompt = prompt
        limit = spec.context_tokens or (None if spec.base_url else _known(spec.vendor, spec.name))
        self.room = limit - spec.max_tokens if limit and limit > spec.max_tokens else None

    @property
    def stable_until(self) -> tuple[int, ...]:
        """A history that is cut begins differently each time."""
        return () if self.dropped else self._prompt.stable_until

    def fit(self, messages: Messages, schema: dict[str, Any]) -> bool:
        """Drop as little as is needed. False if all of the history would not be enough."""
        if self.room is None:
            return True
        most, whole = self.room * _BYTES_PER_TOKEN, self._prompt.droppable
        rest = _size(json.dumps(schema), *(each["content"] for each in messages))
        rest -= _size(self._prompt.user)

        def fits(dropped: int) -> bool:
            kept = (each["content"] for each in self._prompt.messages(dropped))
            return rest + _size(*kept) <= most

        if not fits(self.dropped):
            self.dropped = min(whole, bisect_left(range(whole + 1), True, self.dropped, key=fits))
        return fits(self.dropped)

    def halve(self) -> bool:
        """After a provider's refusal. False if there is nothing left to drop."""
        left = self._prompt.droppable - self.dropped
        self.dropped += left - left // 2
        return left > 0

    def shortened(self, messages: Messages) -> Messages:
        """`messages` start with the prompt's last, and the prompt's others are put before them."""
        first, *later = messages
        *earlier, last = self._prompt.messages(self.dropped)
        ending = first["content"].removeprefix(self._prompt.user)
        return [*earlier, last | {"content": last["content"] + ending}, *later]


def _size(*texts: str) -> int:
    return sum(len(text.encode(errors="replace")) for text in texts)


@cache
def _known(vendor: str, name: str) -> int | None:
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(input_tokens=1), name, provider_id=vendor).model.context_window
    except LookupError:
        return None
