"""What players say: in a chat before a trial, and with their answers during it. All hear it."""

from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torbel.engine import Message, Note, Phrase, Said, Seat, Table, Text, chat
from torbel.engine.fields import AnyField
from torbel.engine.values import Words
from torbel_experiments.commons.settings import LINES_KEPT, Settings
from torbel_experiments.commons.worlds.codes import letter

CHAT, SAY = "trial_chat", "say"


class Talk:
    """`seats` is in the order of the world's players. Only `speakers` are asked to speak."""

    def __init__(
        self, table: Table, settings: Settings, seats: Sequence[Seat], speakers: Sequence[Seat]
    ) -> None:
        self._table, self._settings = table, settings
        self._letters = {seat: letter(player) for player, seat in enumerate(seats)}
        self._speakers = speakers
        self._chat: list[Message] = []
        self._lines: deque[Message] = deque(maxlen=LINES_KEPT)
        self._before: Counter[Seat] | None = None
        self._during: Counter[Seat] = Counter()
        # By seat, the step and the words of its last line in this trial.
        self.latest: dict[Seat, tuple[int, Words]] = {}

    async def begin_trial(self, trial: int, show: Callable[[Seat], Sequence[Message]]) -> None:
        """With the chat, if there is one."""
        self._during, self.latest, settings = Counter(), {}, self._settings
        if trial == 1 or not settings.talk_between:
            return
        limits = settings.talk_between, settings.talk_length, settings.talk_seconds
        [lines] = await self._table.in_groups(
            [self._speakers], lambda table: chat(table, *limits, CHAT, show)
        )
        said = [Said(seat, words, self._letters[seat]) for seat, words in lines]
        self._chat = [Note("Said in the chat before trial {n}:", n=trial), *said] if said else []
        self._lines.clear()
        self._before = Counter(seat for seat, _ in lines)

    def fields(self, seat: Seat) -> dict[str, AnyField]:
        """For the form of an action or a goal, so that speaking takes no ask of its own."""
        if not (self._settings.talk_during and seat in self._speakers):
            return {}
        return {SAY: Text("A message to all players", self._settings.talk_length, optional=True)}

    def hear(self, seat: Seat, ask: str, answer: Mapping[str, Any], trial: int, step: int) -> None:
        """A draft that a time-out left behind was never sent."""
        words, decision = answer.get(SAY), self._table.decision(seat, ask)
        if decision.defaulted or not isinstance(words, Words):
            return
        where: dict[str, Any] = {"trial": trial, "step": step}
        aside = Phrase(
            "{letter}, trial {trial}, after step {step}", letter=self._letters[seat], **where
        )
        self._lines.append(Said(seat, words, aside))
        self._during[seat] += 1
        self.latest[seat] = step, words
        self._table.record(
            "commons_talk",
            **where,
            seat=seat,
            player=self._table.player(seat),
            letter=self._letters[seat],
            text=words,
            source=decision,
        )

    def messages(self) -> list[Message]:
        """The last chat, and the last lines of play since."""
        return [*self._chat, *([Note("Said during play:"), *self._lines] if self._lines else [])]

    def counts(self, seat: Seat) -> dict[str, int]:
        """For the seat's row of the trial. Whoever could not speak has no count."""
        kinds = {
            "said_before": self._before,
            "said_during": self._during if self._settings.talk_during else None,
        }
        speaks = seat in self._speakers
        return {key: said[seat] for key, said in kinds.items() if speaks and said is not None}
