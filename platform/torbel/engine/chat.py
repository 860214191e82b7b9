"""Talk without turns, within one shared deadline."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from torbel.engine.fields import Text
from torbel.engine.messages import Message, Note, Said
from torbel.engine.question import Asking, Question, as_question
from torbel.engine.table import Table
from torbel.engine.values import Seat

SECONDS_BETWEEN_LINES = 1
_TO_PEOPLE = "Write to your group."
_TO_AGENTS = "Write to your group, or send nothing to leave the chat."


async def open_floor(
    table: Table,
    name: str,
    question: Callable[[Seat], Asking[Any]],
    hear: Callable[[Seat, Any], bool],
    limit: int,
    until: Callable[[], bool] = lambda: False,
) -> None:
    """Keep an ask open for every seat, and pass each answer to `hear` as it comes.

    A seat leaves the floor when `hear` returns False, when its time runs out, or after `limit`
    answers. The floor closes when all have left, or as soon as `until()` holds.
    """
    race = table.new_race()
    spoken: Counter[Seat] = Counter()

    def invite(seats: list[Seat]) -> dict[Seat, str]:
        # In a drawn order: agents answer as they are asked, and seat order would undo a shuffle.
        asks = {}
        for seat in table.random.sample(seats, len(seats)):
            asking = as_question(question(seat))
            pause = max(asking.min_seconds, SECONDS_BETWEEN_LINES if spoken[seat] else 0)
            asks[seat] = table.open(seat, name, replace(asking, min_seconds=pause), race)
        return asks

    waiting = invite(table.seats)
    listening: list[Seat] = []
    while waiting:
        seat, value = await table.next_answer(list(waiting.values()))
        del waiting[seat]
        spoke = not table.decision(seat, name).defaulted and hear(seat, value)
        if until():
            return table.withdraw(waiting.values())
        if not spoke:
            continue
        spoken[seat] += 1
        again, listening = listening, []
        if spoken[seat] < limit:
            # An agent is asked again only after someone else speaks, so it never answers itself.
            person = table.occupant(seat).kind == "person" and seat not in table.stage.driver.away
            (again if person else listening).append(seat)
        waiting |= invite(again)
    return None


async def chat(
    table: Table,
    messages: int = 5,
    max_length: int = 300,
    seconds: float | None = None,
    name: str = "chat",
    show: Callable[[Seat], Sequence[Message]] = lambda seat: (),
) -> list[tuple[Seat, str]]:
    """A chat among the table's seats, each with up to `messages` lines. Returns what was said."""
    lines: list[tuple[Seat, str]] = []

    def question(seat: Seat) -> Question[str]:
        # A page has a button for leaving.
        prompt = _TO_PEOPLE if table.occupant(seat).kind == "person" else _TO_AGENTS
        left = messages - sum(speaker == seat for speaker, _ in lines)
        count = Note("Messages that you have left: {left}.", left=left)
        return Question(Text(prompt, max_length, True), [*show(seat), count], seconds=seconds)

    def hear(seat: Seat, words: str) -> bool:
        if words:
            lines.append((seat, words))
            table.tell(table.seats, Said(seat, words))
            table.record("chat", seat=seat, text=words, source=table.decision(seat, name))
        return bool(words)

    await open_floor(table, name, question, hear, messages)
    return lines
