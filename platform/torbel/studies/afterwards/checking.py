"""Finds out whether a game can be matched afterwards.

It is played again and again with random answers. Then it is played once more for each seat, with
other answers from those who would not have moved yet. The seat must be shown the same.
"""

from collections.abc import Container, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import cycle, islice, zip_longest

from torbel.engine import GameError, answers
from torbel.engine.answers import Submission
from torbel.engine.events import Answered, Asked
from torbel.engine.fields import Hold
from torbel.engine.lens import Lens
from torbel.engine.sight import situations
from torbel.engine.state import Ask
from torbel.studies.afterwards.moves import StoredPlay, plays_alone
from torbel.studies.design import Design

_TRIALS = 30


def sealed_treatments(design: Design) -> list[str]:
    """Those in which nobody sees another's move, so that all may play at any time. Raises
    `GameError` for one whose players could not even take turns."""
    sealed = []
    for treatment in filter(design.is_apart, design.cells):
        if not any(_dependent_asks(design, treatment, in_turn=False)):
            sealed.append(treatment)
        elif ask := next(_dependent_asks(design, treatment, in_turn=True), None):
            raise _obstacle(
                design,
                treatment,
                ask,
                "What a player sees by then depends on someone who would not have moved yet. Each "
                "player must be able to give all their answers in one go, after those before them",
            )
    return sealed


def _dependent_asks(design: Design, treatment: str, in_turn: bool) -> Iterator[Asked]:
    numbers = [n for n, name in enumerate(design.assignment(), 1) if name == treatment]
    for trial, number in enumerate(islice(cycle(numbers), _TRIALS)):
        first = _play(design, treatment, number, trial, range(1000))
        _check_is_untimed(design, treatment, first)
        for seat in plays_alone(first.plan):
            same = {seat, *(_moved_before(first, seat) if in_turn else ())}
            second = _play(design, treatment, number, trial, same)
            for one, other in zip_longest(_seen(first, seat), _seen(second, seat)):
                if not (one and other) or one[1] != other[1]:
                    yield (one or other)[0]


def _play(
    design: Design, treatment: str, number: int, trial: int, same: Container[int]
) -> StoredPlay:
    """The seats in `same` answer alike whenever this trial is played."""

    def play(values: dict[str, object]) -> StoredPlay:
        game = StoredPlay(design, design.dry_plan(treatment, number), number, {})

        def answer(ask: Ask) -> Submission:
            if ask.event.seat in same:
                return game.known_or_made_up(ask, f"same {trial}")
            if isinstance(ask.event.field, Hold):
                return answers.brought(ask, values, list(map(str, values.values())))
            return game.known_or_made_up(ask, f"other {trial}")

        game.finish(answer)
        return game

    typical = design.typical_vars or {}
    with suppress(GameError):  # The game may know only some of a variable's values.
        return play({name: _another(value) for name, value in typical.items()})
    return play(typical)


def _another(value: object) -> object:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | Decimal):
        return value + 1
    return f"{value}?" if isinstance(value, str) else value


def _seen(game: StoredPlay, seat: int) -> Iterator[tuple[Asked, bytes]]:
    labels = {number: str(number) for number in game.state.seats}
    return situations(game.log, Lens(seat, labels, {}, game.state.texts))


def _moved_before(game: StoredPlay, seat: int) -> Iterator[int]:
    decisions: dict[str, int] = {}
    for event in game.log:
        if isinstance(event, Asked) and not event.aside:
            if event.seat == seat:
                return
            decisions[event.id] = event.seat
        elif isinstance(event, Answered) and event.ask in decisions:
            yield decisions[event.ask]


def _check_is_untimed(design: Design, treatment: str, game: StoredPlay) -> None:
    for ask in (event for event in game.log if isinstance(event, Asked)):
        if game.state.seats[ask.seat].seated.role:
            raise _obstacle(design, treatment, ask, "It is put to an assistant or another guest")
        if ask.race:
            raise _obstacle(design, treatment, ask, "It is a chat, a race or a task in real time")


def _obstacle(design: Design, treatment: str, ask: Asked, why: str) -> GameError:
    where = f" in round {ask.place.round}" if ask.place.round > 1 else ""
    where += f" of the treatment {treatment!r}" if len(design.cells) > 1 else ""
    return GameError(
        f"This study cannot be matched afterwards, because of the ask {ask.name!r}{where}. {why}."
    )
