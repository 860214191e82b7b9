"""A society played in memory, with no database and no waiting: for tests and for planning."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from torbel.engine import answers, media
from torbel.engine.answers import Submission
from torbel.engine.driver import Driver
from torbel.engine.errors import GameError
from torbel.engine.events import Answered, Event, Occupant, Paid, Recorded
from torbel.engine.fields import Hold
from torbel.engine.game import Game, random_bot
from torbel.engine.own_code import Files
from torbel.engine.society import Part, Plan
from torbel.engine.state import Ask, State
from torbel.engine.values import Json, Texts, decode

LONGEST_LOG = 1_000_000


class Simulation:
    def __init__(
        self,
        plan: Plan,
        log: Iterable[Event] = (),
        texts: Texts | None = None,
        keeps_past: bool = True,
        ends_holds: bool = True,
    ) -> None:
        """Start a society, or resume it from its log. Raises `GameError` where the game fails.

        Without `keeps_past`, `log` stays empty, and a long game needs little memory.
        """
        self.plan = plan
        self.log: list[Event] = []
        self._keeps_past, self._ends_holds, self._length = keeps_past, ends_holds, 0
        self.state = State(plan.language, keeps_past)
        self.clock = 0.0
        self.state.texts.update(texts or {})
        self.driver = Driver(plan.script, self.state.texts)
        self._append(log)
        self._settle()

    def submit(self, submission: Submission) -> None:
        self.state.texts.update(submission.texts)
        self._append([submission.event])
        self._settle()

    def finish(
        self, answer: Callable[[Ask], Submission | None], longest: int = LONGEST_LOG
    ) -> "Simulation":
        """Answer the oldest open ask that has an answer, until none has or the society ends."""
        while self.state.outcome is None:
            if self._length > longest:
                raise GameError(f"The game has not ended after {longest:,} events.")
            if not (given := next(filter(None, map(answer, self.state.open.values())), None)):
                break
            self.submit(given)
        return self

    def by_bot(self, ask: Ask) -> Submission:
        """The answer of the game's bot that has the name of the seat's agent."""
        game, name = self.plan.game_of(ask), ask.seated.occupant.agent
        aids = game.aids_for(name, ask, self.driver)
        return answers.by_bot(ask, game.bot(name), self.plan.seed, aids)

    def at_random(self, ask: Ask, seed: str = "") -> Submission:
        aids = self.plan.game_of(ask).aids_for("random", ask, self.driver)
        return answers.by_bot(ask, random_bot, seed or self.plan.seed, aids)

    def points(self) -> dict[int, Decimal]:
        """Each seat's points over the whole log."""
        totals = {n: Decimal(0) for n, seat in self.state.seats.items() if not seat.seated.role}
        for event in self.log:
            if isinstance(event, Paid):
                totals[event.seat] += event.points
        return totals

    def rows(self, table: str) -> list[dict[str, Any]]:
        """What the game recorded in that table, with where it did so."""
        sources = {event.ask: event.source for event in self.log if isinstance(event, Answered)}

        def value(logged: Json) -> Any:
            is_source = isinstance(logged, dict) and "$source" in logged
            return sources[logged["$source"]] if is_source else decode(logged, self.state.texts)

        return [
            {
                "generation": event.place.generation,
                "play": event.place.play,
                "round": event.place.round,
                **{column: value(logged) for column, logged in event.row.items()},
            }
            for event in self.log
            if isinstance(event, Recorded) and event.table == table
        ]

    def _settle(self) -> None:
        self._append(self.driver.unlogged)
        if self.driver.error:
            raise self.driver.error
        holds = (ask for ask in self.state.open.values() if isinstance(ask.event.field, Hold))
        if self._ends_holds and (idle := [ask for ask in holds if not ask.event.timer]):
            self.submit(answers.defaulted(idle[0], "platform"))

    def _append(self, events: Iterable[Event]) -> None:
        for event in events:
            self._length += 1
            if self._keeps_past:
                self.log.append(event)
            self.state.apply(event, self.clock)
            self.driver.follow(event)


def plan_for(
    game: Game[Any],
    bots: Sequence[str],
    settings: Mapping[str, Any],
    seed: object = 1,
    files: Mapping[str, bytes] | None = None,
) -> Plan:
    read = (files or {}).__getitem__
    checked = game.settings.model_validate(settings, context=Files(read, read))
    if problem := game.problem(checked, len(bots)) or checked.invasion_problem(len(bots)):
        raise ValueError(problem)
    # With no study, an agent that the game names is its bot of that name, or else the random one.
    guests = defaultdict(
        lambda: Occupant("random", "bot"), {b: Occupant(b, "bot") for b in game.bots}
    )
    part = Part(game, checked, showable=_Beside(game.source.parent))
    return Plan(str(seed), [Occupant(bot, "bot") for bot in bots], [part], guests)


@dataclass(frozen=True)
class _Beside:
    """The files in a game's folder, and any widget that an installed package may have."""

    folder: Path

    def __contains__(self, name: object) -> bool:
        return not media.type_of(str(name)) or (self.folder / str(name)).is_file()


def simulate(game: Game[Any], bots: Sequence[str], seed: object = 1, **settings: Any) -> Simulation:
    """Play a whole game among the named bots, seated in the order given."""
    society = Simulation(plan_for(game, bots, settings, seed))
    return society.finish(society.by_bot)
