"""A player's talk with their assistants, and the decisions that they help with."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from torbel.engine.assistance import DECISIONS, GO_ON, MESSAGES, REPLY, TALK
from torbel.engine.branch import Branch
from torbel.engine.errors import GameError
from torbel.engine.fields import AnyField, Boolean, Continue, Field, Form, Text
from torbel.engine.messages import Message, Note, Said
from torbel.engine.question import Question
from torbel.engine.values import Phrase, Seat

_LONGEST_MESSAGE = 1000
_TO_PEOPLE = Text("Write to your assistant.", _LONGEST_MESSAGE, optional=True)
_TO_AGENTS = Text("Write to your assistant, or send nothing to go on.", _LONGEST_MESSAGE, True)
_REPLY = Text("Your message to the player, in a few plain sentences.", _LONGEST_MESSAGE)
_HAND_OVER = "Let the assistant decide"
_TO_DECIDE = "Decide this in the player's place. Follow any instructions that they gave you."


def with_treatments_assistants(
    table: Branch, seat: Seat, name: str, question: Question[Any]
) -> Question[Any]:
    """A player keeps each of them through all parts."""
    stage = table.stage
    if question.aside or isinstance(question.field, Continue) or not table.player(seat):
        return question
    for index, given in enumerate(stage.assistance):
        if not given.covers(table.occupant(seat), name):
            continue
        if (key := (table.player(seat), index)) not in stage.assistants:
            told = {"purpose": given.purpose, "sees_history": given.sees_history}
            stage.assistants[key] = table.seat_guest(
                given.name, given.agent, serves=[int(seat)], **told
            )
        assistant, question = stage.assistants[key], replace(question, turns=given.turns)
        if given.role == "adviser":
            question = replace(question, adviser=[*advisers_of(question), assistant])
        else:
            question = replace(question, delegate=assistant, may_decide=given.may_decide)
    return question


def advisers_of(question: Question[Any]) -> Sequence[Seat]:
    return [question.adviser] if isinstance(question.adviser, Seat) else question.adviser


async def consult(
    table: Branch, seat: Seat, assistant: Seat, turns: int, seconds: float | None
) -> list[tuple[Seat, str]]:
    talk = _Talk(table, seat, assistant, turns, seconds)
    done = Question(Continue("Continue"), seconds=seconds, aside=True, widget="after_talk")
    await _beside(table, seat, GO_ON, done, [talk])
    return talk.lines


async def decide(table: Branch, seat: Seat, name: str, question: Question[Any]) -> Any:
    """The answer to a question that has an adviser, a delegate, both or neither."""
    turns, seconds = question.turns, question.seconds
    advice = [
        _Talk(table, seat, adviser, turns, seconds, name, question, advises=True)
        for adviser in advisers_of(question)
    ]
    delegate = question.delegate
    if delegate is None:
        value = await _beside(table, seat, name, question, advice)
    else:
        talk = _Talk(table, seat, delegate, turns, seconds, name, question)
        agreed = await _beside(table, seat, GO_ON, _hand_over(question), [*advice, talk])
        if delegated := agreed or not question.may_decide:
            value = await _decide_for(table, seat, delegate, name, question)
        else:
            _, value = await table.first_of([table.open(seat, name, question)])
        # Whoever let the time run out neither chose to delegate nor refused to.
        unchosen = question.may_decide and table.decision(seat, GO_ON).defaulted
        talk.record_decision(value, delegated=None if unchosen else delegated)
    for talk in advice:
        talk.record_decision(value, delegated=None)
    return value


def _hand_over(question: Question[Any]) -> Question[Any]:
    field: Field[bool] = Continue(_HAND_OVER)
    if question.may_decide:
        field = Boolean("Who decides?", False, _HAND_OVER, "Decide myself")
    show = [*question.show, _to_come(question)]
    return Question(field, show, seconds=question.seconds, aside=True, widget="after_talk")


def _to_come(question: Question[Any]) -> Message:
    return Note("The decision to be made: {question}", question=question.field.prompt)


async def _decide_for(
    table: Branch, seat: Seat, delegate: Seat, name: str, question: Question[Any]
) -> Any:
    asked = replace(question, show=[*question.show, Note(_TO_DECIDE)], min_seconds=0, widget="")
    _, value = await table.first_of([table.open(delegate, name, asked)])
    decision = table.stage.decisions[seat, name] = table.decision(delegate, name)
    news = "Your assistant decided for you: {question} {answer}"
    if decision.defaulted:
        news = "Your assistant could not decide, so this was applied: {question} {answer}"
    field = question.field
    table.tell(seat, Note(news, question=field.prompt, answer=field.labelled(value)))
    return value


async def _beside(
    table: Branch, seat: Seat, name: str, question: Question[Any], talks: list["_Talk"]
) -> Any:
    """A person talks while the question is open, so no assistant can keep them past its deadline.
    An agent would answer at once, so it talks first."""
    if not table.stage.is_live(seat):
        for talk in talks:
            await talk.in_turns()
        if name == GO_ON and isinstance(question.field, Continue):
            if table.occupant(seat).kind != "person":
                return await table.idle(seat, name, question.seconds)
        elif advice := [talk.advice[-1][1] for talk in talks if talk.advice]:
            question = replace(question, facts={**(question.facts or {}), "advice": advice[-1]})
        return (await table.first_of([table.open(seat, name, question)]))[1]
    main = table.open(seat, name, question)
    for talk in talks:
        talk.begin()
    while True:
        waiting = {id: talk for talk in talks for id in talk.open.values()}
        ask, value = await table.first_of([main, *waiting])
        if ask.id == main:
            table.withdraw(waiting)
            return value
        waiting[ask.id].follow(ask.name, value)


class _Talk:
    """Between one player and one assistant, within one deadline."""

    def __init__(
        self,
        table: Branch,
        seat: Seat,
        assistant: Seat,
        turns: int,
        seconds: float | None,
        name: str = "",
        question: Question[Any] | None = None,
        advises: bool = False,
    ) -> None:
        seated = table.stage.seated.get(assistant)
        if not seated or seat not in seated.serves:
            raise GameError(f"That is no assistant of seat {seat}. Get one from table.assistant.")
        self._table, self._seat, self._assistant, self._seated = table, seat, assistant, seated
        self._left, self._seconds = turns, seconds
        self._name, self._question, self._advises = name, question, advises
        self._race = table.new_race()
        self.lines: list[tuple[Seat, str]] = []
        # Each with the seconds into the round at which it came.
        self.advice: list[tuple[float, Any]] = []
        # By name, the asks of a person's talk.
        self.open: dict[str, str] = {}

    async def in_turns(self) -> None:
        table = self._table
        if self._advises:
            self._take_reply((await table.first_of([self._ask_assistant()]))[1])
        while self._left and self._take_words((await table.first_of([self._ask_player()]))[1]):
            self._take_reply((await table.first_of([self._ask_assistant()]))[1])

    def begin(self) -> None:
        if self._advises:
            self.open[REPLY] = self._ask_assistant()
        if self._advises or self._left:
            self.open[TALK] = self._ask_player()

    def follow(self, name: str, value: Any) -> None:
        """The player's ask outlasts their last message, since their page shows the talk in it."""
        del self.open[name]
        if name == REPLY:
            self._take_reply(value)
        elif self._left and self._take_words(value):
            # One reply then answers both messages.
            self._table.withdraw(filter(None, [self.open.get(REPLY)]))
            self.open = {REPLY: self._ask_assistant(), TALK: self._ask_player()}

    def record_decision(self, value: Any, delegated: bool | None) -> None:
        table, decision = self._table, self._table.decision(self._seat, self._name)
        chose, decided = not decision.defaulted, decision.elapsed
        seen = [advice for at, advice in self.advice if decided is None or at <= decided]
        table.record(
            DECISIONS,
            **self._whose(),
            role="adviser" if self._advises else "delegate",
            messages=sum(speaker == self._seat for speaker, _ in self.lines),
            advice=seen[-1] if seen else None,
            chosen=value if chose else None,
            followed=value == seen[-1] if chose and seen else None,
            delegated=delegated,
            source=decision,
        )

    def _ask_player(self) -> str:
        table = self._table
        field = _TO_PEOPLE if table.stage.is_live(self._seat) else _TO_AGENTS
        show = [Note("Messages that you have left: {left}.", left=self._left)]
        if self._question and field is _TO_AGENTS:
            show = [*self._question.show, _to_come(self._question), *show]  # type: ignore[list-item]
        facts = {"assistant": self._seated.role, "left": self._left}
        asked = Question(field, show, facts, self._seconds, aside=True, widget="assistant")
        return table.open(self._seat, TALK, asked, self._race)

    def _ask_assistant(self) -> str:
        about = self._question or Question(_REPLY)
        show, facts = [*about.show], {**(about.facts or {}), "for": self._seat}
        if len(self._seated.serves) > 1:
            show.insert(0, Note("You are talking with {player}.", player=self._seat))
        asked: Question[Any] = Question(_REPLY, show, facts, self._seconds, aside=True)
        if self._advises:
            fields = {"message": _REPLY, "advice": cast(AnyField, about.field)}
            asked = replace(
                asked,
                field=Form("Advise the player on this decision. They make it themselves.", fields),
                facts=facts | {"advice_on": self._name},
                known=about.known,
                check=about.check and (lambda reply: about.check and about.check(reply["advice"])),
            )
        elif self._question:
            show += [_to_come(about), Note("You will make it in their place after this talk.")]
        return self._table.open(self._assistant, REPLY, asked, self._race)

    def _take_words(self, words: str) -> bool:
        if words:
            self._left -= 1
            shared = len(self._seated.serves) > 1
            self._say(self._seat, self._seat if shared else "The player", words)
            self._record(self._seat, TALK, words)
        return bool(words)

    def _take_reply(self, reply: Any) -> None:
        table = self._table
        if table.decision(self._assistant, REPLY).defaulted:
            failed = Said(self._assistant, "", "could not reply", assistant=self._seated.role)
            table.tell(self._seat, failed)
            return self._record(self._assistant, REPLY, None)
        words, advice, aside = reply, None, cast(Phrase | str, "")
        if self._advises and self._question:
            words, advice = reply["message"], reply["advice"]
            self.advice.append((table.decision(self._assistant, REPLY).elapsed or 0, advice))
            aside = Phrase("advice: {advice}", advice=self._question.field.labelled(advice))
        self._say(self._assistant, "Your own reply", words, aside)
        return self._record(self._assistant, REPLY, words, advice)

    def _say(self, speaker: Seat, to_it: Seat | str, words: str, aside: Phrase | str = "") -> None:
        """An assistant reads "you" as its player, so it gets the speakers by other names."""
        self.lines.append((speaker, words))
        self._table.tell(self._seat, Said(speaker, words, aside, assistant=self._seated.role))
        self._table.tell(self._assistant, Said(to_it, words, aside))

    def _record(self, speaker: Seat, ask: str, text: str | None, advice: Any = None) -> None:
        self._table.record(
            MESSAGES,
            **self._whose(),
            speaker="player" if speaker == self._seat else "assistant",
            text=text,
            advice=advice,
            elapsed=self._table.elapsed,
            source=self._table.decision(speaker, ask),
        )

    def _whose(self) -> dict[str, object]:
        player = self._table.occupant(self._seat)
        return {
            "on_behalf_of": self._seat,
            "agent": player.agent,
            "participant": player.participant,
            "assistant": self._seated.role,
            "assistant_agent": self._seated.occupant.agent,
            "name": self._name or None,
        }
