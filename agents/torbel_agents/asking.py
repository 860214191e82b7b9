"""One ask put to a model: attempts, corrections and back-off, until an answer or a failure."""

import asyncio
import dataclasses
import math
import random
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import count
from typing import TYPE_CHECKING, Any

from torbel.engine import Field, Rejected
from torbel.engine.language import translate
from torbel.engine.values import Json
from torbel_agents import costs
from torbel_agents.calls import Call, Reply, Transient
from torbel_agents.context import Context
from torbel_agents.history import Messages
from torbel_agents.output import Output, message_so_far, read_object, split_thinking
from torbel_agents.prompts import Prompt
from torbel_agents.spec import ModelSpec
from torbel_agents.wording import say

if TYPE_CHECKING:
    from torbel_agents.connection import Connection

Log = Callable[[Call], Awaitable[None]]
Permit = Callable[[Call], Awaitable[None]]

UNUSABLE = ("parse", "invalid", "length")
FIRST_WAIT = 0.5
LONGEST_WAIT = 30


@dataclass
class Asking:
    """Times are on the loop's clock. No back-off ends after `deadline` or `last_retry`."""

    spec: ModelSpec
    connection: "Connection"
    log: Log
    permit: Permit
    deadline: float
    last_retry: float = math.inf
    most_setbacks: float = math.inf
    # The study's pictures, by name.
    files: Mapping[str, bytes] = dataclasses.field(default_factory=dict)
    # Is given a message to a person as far as it is written, again and again.
    writing: Callable[[str], None] | None = None

    async def ask(self, prompt: Prompt, field: Field[Any]) -> Reply:
        now = asyncio.get_running_loop().time
        output = Output.fitted(field, self.spec, prompt)
        earlier, request = Messages(), prompt.user
        context = Context(self.spec, prompt)
        mistakes = setbacks = 0
        for attempt in count(1):
            if now() >= self.deadline:
                break
            messages, schema = [*earlier, self._say(request, output)], output.schema()
            fits = context.fit(messages, schema)
            call = Call(
                attempt=attempt,
                model=self.spec.model,
                prompt=context.shortened(messages),
                schema=schema,
                dropped=context.dropped,
                pictures=prompt.pictures,
            )
            if not fits:
                return await self._too_long(call, context)
            await self._wait_for_permit(call)
            value, transient = await self._attempt(call, output, context.stable_until)
            if not call.failure:
                return Reply(value)
            failed = Reply(None, call.failure, call.error)
            if call.failure == "context" and context.halve():
                continue
            if transient:
                setbacks += 1
                wait = max(transient.retry_after, _back_off(setbacks))
                too_late = now() + wait >= min(self.deadline, self.last_retry)
                if too_late or setbacks >= self.most_setbacks:
                    return failed
                await asyncio.sleep(wait)
                continue
            mistakes += 1
            if call.failure not in UNUSABLE or mistakes >= self.spec.attempts:
                return failed
            correction = say(
                prompt.language,
                "Your last reply could not be used. {why} Try again.",
                why=translate(call.error, prompt.language, __file__),
            )
            # A server that enforces the schema can then give no number out of range.
            output = replace(
                output.shortened() if call.failure == "length" else output, bounded=True
            )
            if call.failure == "length" or not call.reply.strip():
                # With no reply worth showing, the turn is redone: some servers insist that
                # the user and the model take turns.
                request = f"{request}\n\n{correction}"
            else:
                earlier = [*messages, {"role": "assistant", "content": call.reply}]
                request = correction
        return Reply(None, "deadline", "The time ran out before the call could be made.")

    async def _wait_for_permit(self, call: Call) -> None:
        """A wait for room under the spending cap is no time of the model's."""
        now = asyncio.get_running_loop().time
        started, call.worst_cost = now(), costs.worst_of(self.spec, call)
        await self.permit(call)
        self.deadline += now() - started

    async def _too_long(self, call: Call, context: Context) -> Reply:
        call.failure, call.cost = "context", Decimal(0)
        call.error = (
            f"Not sent: even with no history, the prompt needs more than the {context.room:,} "
            "tokens that the context leaves beside max_tokens."
        )
        await self.log(call)
        return Reply(None, call.failure, call.error)

    def _say(self, text: str, output: Output) -> dict[str, str]:
        instruction = output.instruction(self.connection.needs_schema_in_prompt)
        return {"role": "user", "content": f"{text}\n\n{instruction}"}

    async def _attempt(
        self, call: Call, output: Output, stable_until: Sequence[int]
    ) -> tuple[Json, Transient | None]:
        now = asyncio.get_running_loop().time
        started = now()
        # A server that cannot stream then fails only the first attempt.
        show = self._show_so_far if self.writing and call.attempt == 1 else None
        try:
            async with asyncio.timeout_at(self.deadline):
                transient = await self.connection.send(call, stable_until, self.files, show)
            if show and call.failure == "request":
                transient = transient or Transient(0)
            return self._judge(call, output), transient
        except TimeoutError:
            call.failure, call.error = "deadline", "The time ran out before the model replied."
            return None, None
        except asyncio.CancelledError:
            call.failure, call.error = "deadline", "The call was cancelled before the reply came."
            raise
        finally:
            call.seconds = round(now() - started, 3)
            await self.log(call)

    def _show_so_far(self, reply: str) -> None:
        if self.writing and (message := message_so_far(reply)):
            self.writing(self.connection.storable(message))

    def _judge(self, call: Call, output: Output) -> Json:
        """The reply's answer, if valid. One that ends on its very last token is still whole."""
        if call.failure not in ("", "length"):
            return None
        thought, reply = split_thinking(call.reply)
        call.reasoning = f"{call.reasoning}\n\n{thought}".strip()
        try:
            read = read_object(reply)
            if isinstance(reason := read.get("reasoning"), str):
                both = f"{call.reasoning}\n\n{self.connection.storable(reason)}"
                call.reasoning = both.strip()
            value = output.checked(read["answer"])
        except Rejected as rejection:
            if not call.failure:
                call.failure = "parse" if rejection.code == "parse" else "invalid"
                call.error = rejection.worded(output.language)
            return None
        call.failure, call.error = "", ""
        return value


async def always(call: Call) -> None:
    """The permit where there is no cap."""


def _back_off(setbacks: int) -> float:
    """Jittered, so that a society's calls do not all come back at once."""
    return min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** min(setbacks - 1, 16)) * random.uniform(0.75, 1.25)
