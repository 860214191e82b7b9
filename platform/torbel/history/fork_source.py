"""A finished society, read as the source of a fork or a reproduction."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import msgspec

from torbel.engine.answers import Submission
from torbel.engine.events import Answered
from torbel.engine.state import Ask, State
from torbel.engine.values import texts_by_ask
from torbel.engine.view import ask_view, view_of
from torbel.storage.logs import tail
from torbel.storage.models import ModelCall, Society
from torbel_agents.calls import Call
from torbel_agents.prompts import Prompt


class ForkSource:
    def __init__(self, society: Society) -> None:
        self.society = society
        self.entries, self.texts = tail(society.log_id, 0)
        self.calls: dict[str, list[LoggedCall]] = defaultdict(list)
        rows = ModelCall.objects.filter(log_id=society.log_id).order_by("pk")
        for ask, agent, call in rows.values_list("ask", "agent", "call"):
            self.calls[ask].append(LoggedCall(agent, msgspec.json.decode(call, type=Call)))

    @cached_property
    def _texts_by_ask(self) -> dict[str, dict[str, str]]:
        return texts_by_ask(self.texts)

    def as_given(self, answer: Answered) -> Submission:
        return Submission(answer, self._texts_by_ask[answer.ask])

    def was_sent(self, ask: str, agent: str, prompt: Prompt) -> bool:
        """Whether the ask was put to this agent in these very words."""
        return any(logged.agent == agent and logged.began(prompt) for logged in self.calls[ask])

    def reused_calls(self, ask: str, session: str, log: int) -> list[ModelCall]:
        """The ask's calls as rows of another log. They were paid for once, so they cost nothing."""
        return [
            ModelCall(
                session_id=session,
                log_id=log,
                ask=ask,
                agent=logged.agent,
                failure=logged.call.failure,
                served_by=logged.call.served_by[:255],
                cost=0,
                reused=True,
                call=msgspec.json.encode(
                    msgspec.structs.replace(logged.call, cost=Decimal(0))
                ).decode(),
            )
            for logged in self.calls[ask]
        ]


@dataclass
class LoggedCall:
    agent: str
    call: Call

    def began(self, prompt: Prompt) -> bool:
        """An erased call has no prompt. A whole one goes on with how to word the reply."""
        *earlier, last = prompt.messages(self.call.dropped)
        sent = self.call.prompt[: len(earlier) + 1]
        if not sent or sent[:-1] != earlier:
            return False
        return str(sent[-1]["content"]).startswith(f"{last['content']}\n\n")


def sight(state: State, ask: Ask) -> bytes:
    """A digest of all that is on a person's page when they answer."""
    view = view_of(state, ask.event.seat, since=0)
    seen = view.you, view.instructions, view.pins, view.history, ask_view(ask)
    return hashlib.sha256(repr(seen).encode()).digest()
