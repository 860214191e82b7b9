"""Plays a society's game from stored moves: for one player alone, or for the whole group."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from torbel.engine import answers, events
from torbel.engine.answers import Submission
from torbel.engine.driver import Driver, NextAnswer
from torbel.engine.events import Answered, Event, Output
from torbel.engine.fields import Hold
from torbel.engine.lens import Lens
from torbel.engine.sight import Sight, situations
from torbel.engine.simulation import Simulation
from torbel.engine.society import Plan
from torbel.engine.state import Ask
from torbel.engine.values import Texts, texts_by_ask
from torbel.studies.design import Design
from torbel.studies.players import scripted

# The failures of a default in a group: no stored answer fits, or its player had seen otherwise.
NOBODY, UNFORESEEN = "nobody", "unforeseen"
_TEXT = re.compile(r'\{"\$text":"[^"]*"\}')


@dataclass(frozen=True)
class Move:
    answer: Answered
    texts: dict[str, str]
    seat: int
    # What its player had seen, whichever seat they had and whatever words others wrote.
    situation: bytes

    def lent(self, ask: Ask, lender: int | None) -> Submission:
        """Free text stays with its writer, where it can be erased."""
        wordless = cast(Answered, events.load(_TEXT.sub('""', events.dump(self.answer))))
        return Submission(Answered(ask.event.id, "borrowed", wordless.applied, lender=lender))

    def fits(self, seat: int) -> bool:
        """Whether it is a choice that means the same from that seat."""
        return not self.answer.defaulted and (seat == self.seat or not self._names_seats)

    @cached_property
    def _names_seats(self) -> bool:
        return '"$seat' in events.dump(self.answer)


# By ask.
Moves = Mapping[str, Move]
# Another's answer to an ask in that situation, if there is one.
Borrow = Callable[[Ask, bytes], Submission | None]


def moves_in(log: Iterable[Event], texts: Texts, seat: int) -> dict[str, Move]:
    log, by_ask = list(log), texts_by_ask(texts)
    seen = {ask.id: digest for ask, digest in situations(log, _nameless(seat))}
    given = (event for event in log if isinstance(event, Answered))
    return {each.ask: Move(each, by_ask[each.ask], seat, seen[each.ask]) for each in given}


def _nameless(seat: int) -> Lens:
    return Lens(seat, {}, {}, {})


def lacks_a_move(log: Iterable[object]) -> bool:
    """Whether a group's points rest on a default."""
    return any(isinstance(each, Answered) and each.failure in (NOBODY, UNFORESEEN) for each in log)


def plays_alone(plan: Plan) -> list[int]:
    """The seats of people and models. Bots and recordings answer whenever they are needed."""
    return [seat for seat, each in enumerate(plan.lineup, 1) if each.kind in ("person", "model")]


class StoredPlay(Simulation):
    def __init__(self, design: Design, plan: Plan, society: int, moves: Moves) -> None:
        super().__init__(plan, ends_holds=False)
        self._design, self._society, self._moves = design, society, moves

    def known(self, ask: Ask) -> Submission | None:
        if ask.seated.occupant.kind in ("bot", "recording"):
            seat = self.state.seats[ask.event.seat]
            return scripted(self._design, self.plan, self._society, seat, ask, self.driver)
        move = self._moves.get(ask.event.id)
        return Submission(move.answer, move.texts) if move else None

    def made_up(self, ask: Ask, seed: str = "") -> Submission:
        """In place of a move that is still to come. No trace of it is shown or stored."""
        if isinstance(ask.event.field, Hold):
            return answers.defaulted(ask, "platform")
        return self.at_random(ask, seed)

    def known_or_made_up(self, ask: Ask, seed: str = "") -> Submission:
        return self.known(ask) or self.made_up(ask, seed)

    def whose_turn(self) -> list[int]:
        """The seats that the game waits for, or all once it needs no more decisions."""
        self.finish(lambda ask: self.known(ask) or (self.made_up(ask) if ask.event.aside else None))
        return sorted({ask.event.seat for ask in self.state.open.values()}) or plays_alone(
            self.plan
        )

    async def alone(self, seat: int, driver: Driver) -> str:
        """The script of one player's own log, which gets only what that seat is shown."""
        sight, read, own = Sight(seat), 0, self.state.seats[seat]
        driver.aids = self.driver.aids

        def by_others(ask: Ask) -> Submission | None:
            return None if ask.event.seat == seat else self.known_or_made_up(ask)

        while True:
            self.finish(by_others)
            for event in sight.of(self.log[read:]):
                if isinstance(event, Output):
                    driver.emit(event)
            read = len(self.log)
            if not own.open:
                return "completed"
            answer = await NextAnswer(list(own.open))
            missed = answer.defaulted and not own.open[answer.ask].event.aside
            if missed and own.seated.occupant.kind == "person":
                return "dropout"
            self.submit(Submission(answer, dict(driver.texts)))

    def together(self, played: Iterable[int], borrow: Borrow) -> None:
        """To the end. `played` are the seats whose moves it has, and the others' are borrowed."""
        present = set(played)

        def answer(ask: Ask) -> Submission:
            seat, move = ask.event.seat, self._moves.get(ask.event.id)
            if seat not in plays_alone(self.plan):
                return cast(Submission, self.known(ask))
            situation = self._situation(ask)
            if move and move.situation == situation:
                return Submission(move.answer, move.texts)
            if isinstance(ask.event.field, Hold):
                return self.made_up(ask)
            if seat in present:
                return answers.defaulted(ask, "timeout", failure=UNFORESEEN * (not ask.event.aside))
            lent = None if ask.event.aside else borrow(ask, situation)
            return lent or answers.defaulted(ask, "timeout", failure=NOBODY * (not ask.event.aside))

        self.finish(answer)

    def _situation(self, ask: Ask) -> bytes:
        seen = situations(self.log, _nameless(ask.event.seat))
        return next(digest for asked, digest in seen if asked.id == ask.event.id)
