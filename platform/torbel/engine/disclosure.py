"""What people in a society are told about who holds its seats, and what they guess afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from torbel.engine.fields import Boolean, PerSeat
from torbel.engine.messages import Message, Note, Rows
from torbel.engine.question import Question
from torbel.engine.table import Table
from torbel.engine.values import Seat

_ROSTER = {
    "person": "People",
    "model": "AI language models",
    "bot": "Bots that follow a fixed rule",
    "learned": "Programs that were trained to play this game",
    "recording": "Recordings of earlier play",
}
# By whether every agent that may be meant is a model: a bot is never called one.
_WORDING = {
    ("count", True): "Of the {players} players here, counting you, the number that are AI "
    "language models is {agents}. The rest are people. You are not told which is which.",
    ("count", False): "Of the {players} players here, counting you, the number that are computer "
    "programs is {agents}. The rest are people. You are not told which is which.",
    ("maybe", True): "The other players may include AI language models. You are not told which, "
    "or how many.",
    ("maybe", False): "The other players may include computer programs. You are not told which, "
    "or how many.",
}
_GUESS = "Which of the other players do you think were computer programs?"
_GUESS_BY_LETTER = (
    "Which of these players do you think were computer programs? They have the letters that you "
    "saw last."
)
_WHO = "Who is playing, counting you"
STATEMENTS = (_WHO, *_ROSTER.values(), *_WORDING.values())


@dataclass(frozen=True)
class Disclosure:
    mode: Literal["labelled", "count", "maybe"] = "labelled"
    models_only: bool = False
    claimed_agents: int | None = None
    earnings: str = "Points that are earned by a computer program are paid to nobody."
    remarks: Sequence[str] = ()

    @property
    def hidden(self) -> bool:
        return self.mode != "labelled"

    def introduce(self, table: Table) -> None:
        """Pin the wording for everyone, which also stores it in the log."""
        kinds = [table.occupant(seat).kind for seat in table.seats]
        agents = len(kinds) - kinds.count("person")
        agents = agents if self.claimed_agents is None else self.claimed_agents
        roster: Message
        if self.hidden:
            roster = Note(_WORDING[self.mode, self.models_only], players=len(kinds), agents=agents)
        else:
            counts = {words: kinds.count(kind) for kind, words in _ROSTER.items() if kind in kinds}
            roster = Rows(_WHO, counts)
        table.tell(table.seats, roster, pin="disclosure")
        earnings = [self.earnings] if agents or self.mode == "maybe" else []
        for number, remark in enumerate([*earnings, *self.remarks], 1):
            table.tell(table.seats, remark, pin=f"disclosure {number}")

    async def ask_guess(self, table: Table, seat: Seat, group: Sequence[Seat]) -> None:
        """About those whom the person can tell apart. `group` is the last that they played in."""
        if table.stage.acquaintances is None:
            return
        others, letters = table.stage.acquaintances.of(seat)
        if not others and len(group) == 2:
            others, letters = [other for other in group if other != seat], {}
        if not others:
            return
        if letters:
            table.restore_labels(letters)
        field = PerSeat(
            _GUESS_BY_LETTER if letters else _GUESS,
            others,
            Boolean("", False, "A program", "A person"),
        )
        seconds = table.seconds and max(table.seconds, 10 * len(others))
        guesses = await table.ask(seat, "guess", Question(field, seconds=seconds, aside=True))
        decision = table.decision(seat, "guess")
        for other, guess in guesses.items():
            table.record(
                "guesses",
                seat=seat,
                participant=table.occupant(seat).participant,
                about=table.player(other),
                guessed_agent=None if decision.defaulted else guess,
                was_agent=table.occupant(other).kind != "person",
                source=decision,
            )
