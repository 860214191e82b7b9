"""The script of a society's log: seat everyone, then play the parts in order."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from torbel.engine import variables
from torbel.engine.acquaintances import Acquaintances
from torbel.engine.assistance import Assistance
from torbel.engine.branch import Stage
from torbel.engine.conditions import Condition
from torbel.engine.disclosure import Disclosure
from torbel.engine.driver import AllOf, Driver
from torbel.engine.events import TAGS, Began, Dismissed, Occupant, Place
from torbel.engine.fields import Continue, Hold
from torbel.engine.game import Game
from torbel.engine.generations.inheritance import Inheritance, Start, take_seats
from torbel.engine.generations.population import Population
from torbel.engine.generations.selection import subsocieties
from torbel.engine.language import Language
from torbel.engine.memory import Summaries
from torbel.engine.messages import Note, Page
from torbel.engine.question import Question
from torbel.engine.quiz import take_quiz
from torbel.engine.settings import GameSettings
from torbel.engine.state import Ask
from torbel.engine.table import Table
from torbel.engine.values import Seat, Unquoted, Words


@dataclass(frozen=True)
class Part:
    game: Game[Any]
    settings: GameSettings
    seconds: float = 60
    # Whether people read this part's instructions before they were seated.
    briefed: bool = True
    # As the session froze them. Without these, the game's own are written out.
    instructions: str = ""
    # The same from each later generation in which the settings change.
    later_instructions: Mapping[int, str] = field(default_factory=dict)
    # The same by the number of players, where some skip it.
    fewer_instructions: Mapping[int, str] = field(default_factory=dict)
    # What the study file calls it, and its number there if its place is drawn.
    name: str = ""
    listed: int = 0
    show_if: Condition | None = None
    # The files and widgets that it may show. None for any.
    showable: Container[str] | None = None


@dataclass(frozen=True)
class Briefing:
    """Instructions and quizzes that follow seating. They exclude no one."""

    seconds: float = 300
    attempts: int = 2
    quiz_people: bool = False
    quiz_agents: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    """All that decides a society's play, apart from its answers."""

    seed: str
    lineup: Sequence[Occupant]
    parts: Sequence[Part]
    agents: Mapping[str, Occupant] = field(default_factory=dict)
    disclosure: Disclosure = field(default_factory=Disclosure)
    briefing: Briefing = field(default_factory=Briefing)
    language: Language = field(default_factory=Language)
    summaries: Mapping[str, Summaries | None] = field(default_factory=dict)
    paces: Mapping[str, float] = field(default_factory=dict)
    assistance: Sequence[Assistance] = ()
    # If people bring values of their own: usual ones, for play in which nobody does.
    typical_vars: Mapping[str, Any] | None = None
    # Those of the values that come from a person's link.
    parameters: Container[str] = ()
    # The researcher's files of code, by name.
    code: Mapping[str, bytes] = field(default_factory=dict)
    # All the files that the study names.
    files: Mapping[str, bytes] = field(default_factory=dict)
    # By agent, the ids of the personas for its players, from the first.
    personas: Mapping[str, Callable[[], Iterator[str]]] = field(default_factory=dict)
    # It is played in memory, so even its people wait for nothing.
    dry: bool = False
    # Its players are matched afterwards, so they are never there together.
    apart: bool = False
    # The participants who read an earlier version of the instructions before they were seated.
    rereading: Container[int | None] = ()
    # The generations of its game that it plays, if not all, and what those before them left.
    span: range | None = None
    inheritance: Inheritance | None = None

    @property
    def has_people(self) -> bool:
        return any(occupant.kind == "person" for occupant in self.lineup)

    @property
    def paced(self) -> bool:
        return self.has_people and self.disclosure.hidden and not self.apart

    @property
    def _seats(self) -> list[Seat]:
        return [Seat(number) for number in range(1, len(self.lineup) + 1)]

    def game_of(self, ask: Ask) -> Game[Any]:
        return self.parts[ask.event.place.part - 1].game

    async def script(self, driver: Driver) -> None:
        labelled = self.has_people and not self.disclosure.hidden
        stage = Stage(driver, self.seed, self.agents, TAGS if labelled else {}, self.summaries)
        stage.acquaintances = Acquaintances(stage.seated) if self.paced else None
        stage.simulated = self.dry or self.apart or not self.has_people
        stage.paces, stage.assistance = self.paces, self.assistance
        stage.personas = {agent: ids() for agent, ids in self.personas.items()}
        seats = self._seats
        # By seat, the group in which it last played a game.
        groups: dict[Seat, Sequence[Seat]] = {}
        for number, part in enumerate(self.parts, 1):
            # Deadlines spare people from waiting. Without people, agents keep their own limits.
            seconds = part.seconds if self.has_people else None
            table = Table(stage, str(number), seats, Place(number), seconds)
            if number == 1:
                start = self._seat(table)
                await self._take_vars(table)
            last = number == len(self.parts)
            # Nobody waits for anyone in a closing survey.
            stage.paced = self.paced and (part.game.scored or not last)
            stage.showable = part.showable
            stage.parts |= {part.name or part.game.name: number, part.listed or number: number}
            idle = Table(stage, f"{number}.0.0", self._begin(table, part), table.place, seconds)
            playing = [self._play_part(table, part, groups, last, start)] if table.seats else []
            if last and idle.seats:
                playing.append(self._see_off(idle, groups))
            if playing:
                await AllOf(playing)
        for seat in seats:
            stage.memories.forget(seat)

    def _seat(self, table: Table) -> Start | None:
        if self.inheritance:
            [settings] = (part.settings for part in self.parts if part.game.scored)
            return take_seats(table, self.inheritance, self.lineup, settings)
        for seat, occupant in zip(table.seats, self.lineup, strict=True):
            table.replace(seat, occupant)
        return None

    async def _take_vars(self, table: Table) -> None:
        if self.typical_vars is None:
            return
        people = [seat for seat in table.seats if table.occupant(seat).kind == "person"]
        brought = await table.ask_all(variables.ASK, Question(Hold(""), aside=True), people)
        for seat, values in brought.items():
            for name, value in (self.typical_vars if values is None else values).items():
                own = isinstance(value, Words) and name not in self.parameters
                table.vars(seat)[name] = Unquoted(value, value.id) if own else value

    def _begin(self, table: Table, part: Part) -> list[Seat]:
        """Leaves at the table those who play the part, and returns the others."""
        everyone, condition = table.seats, part.show_if
        wanted = [s for s in everyone if not condition or condition.holds(table.vars(s))]
        playing = table.random.sample(wanted, len(wanted)) if condition else wanted
        while condition and playing and part.game.problem(part.settings, len(playing)):
            playing.pop()
        self._publish(table, part, without=[seat for seat in everyone if seat not in playing])
        _export_vars(table)
        if part.listed:
            table.record("part_order", position=table.place.part)
        for seat in sorted({*wanted} - {*playing}):
            table.tell(seat, Note("Too few others are in this part, so you skip it."))
            table.excuse(seat)
        table.seats = sorted(playing)
        return [seat for seat in everyone if seat not in playing]

    async def _play_part(
        self,
        table: Table,
        part: Part,
        groups: dict[Seat, Sequence[Seat]],
        last: bool,
        start: Start | None,
    ) -> None:
        game, planned = part.game, part.settings
        rules = self._instructions(part, len(table.seats))
        await self._brief_all(table, part, rules)
        if self.rereading and part.briefed:
            await self._have_reread(table, rules)
        # With no selection to come, a group that has finished need not wait for the others.
        early = last and planned.generations == 1

        async def play_group(settings: GameSettings, group: Table) -> None:
            groups.update(dict.fromkeys(group.seats if game.scored else (), group.seats))
            await game.play(group, settings)
            if early:
                await self._see_off(group, groups)

        async def play(settings: GameSettings, society: Table) -> None:
            await society.in_groups(_groups(society, game, settings), partial(play_group, settings))

        population = Population(table, planned, start if game.scored else None)
        span = self.span if self.span and game.scored else range(1, planned.generations + 1)
        for generation in span:
            settings = population.begin(generation)
            before = planned.at(generation - 1 if generation > span.start else 1)
            if generation == span.start:
                population.pin_again()
            if settings is not before:
                since = max(first for first, _ in planned.eras() if first <= generation)
                own = part.later_instructions.get(since, "")
                changed = replace(part, settings=settings, briefed=False, instructions=own)
                if self._instructions(changed, len(table.seats)) != rules:
                    without = [seat for seat in self._seats if seat not in table.seats]
                    rules = self._publish(table, changed, without)
                    population.pin_again()
                    news = Note("The rules have changed. Read them again.")
                    table.tell(population.who_played_before(), news)
                    await self._brief_all(table, changed, rules)
            self._introduce(table)
            await population.welcome()
            await table.parallel(partial(play, settings))
            table.restore_labels()
            _export_vars(table)
            population.end(handing_on=generation == span[-1])
        if last and not early:
            await self._see_off(table, groups)

    def _instructions(self, part: Part, players: int) -> str:
        code = self.language.code
        frozen = part.fewer_instructions.get(players, part.instructions)
        return frozen or part.game.instructions(part.settings, players, code)

    def _publish(self, table: Table, part: Part, without: Sequence[Seat]) -> str:
        game, rules = part.game, self._instructions(part, len(self.lineup) - len(without))
        began = Began(table.place.part, game.name, game.title, rules, game.scored, part.listed)
        began.without = list(map(int, without))
        table.stage.driver.emit(began)
        return rules

    def _introduce(self, table: Table) -> None:
        if self.has_people:
            self.disclosure.introduce(table)

    async def _brief_all(self, table: Table, part: Part, rules: str) -> None:
        if rules and (self.briefing.quiz_agents or (self.has_people and not part.briefed)):
            self._introduce(table)
            await table.in_groups(table.groups(1), partial(self._brief, part, len(table.seats)))

    async def _have_reread(self, table: Table, rules: str) -> None:
        note = Note(
            "Your game's instructions are not worded as those that you read. Please read these."
        )
        show = [note, Page(rules)]
        reading = Question(Continue("Continue"), show, None, self.briefing.seconds, aside=True)
        readers = [s for s in table.seats if table.occupant(s).participant in self.rereading]
        # On a path of its own, so that the game's asks keep their ids.
        own = Table(table.stage, f"{table.place.part}.0.1", readers, table.place, None)
        await own.ask_all("instructions", reading)

    async def _brief(self, part: Part, players: int, table: Table) -> None:
        [seat] = table.seats
        occupant = table.occupant(seat)
        quizzed = occupant.agent in self.briefing.quiz_agents
        if occupant.kind == "person" and not part.briefed:
            page = Page(self._instructions(part, players))
            reading = Question(
                Continue("Continue"), [page], None, self.briefing.seconds, aside=True
            )
            quizzed = await table.ask(seat, "instructions", reading) and self.briefing.quiz_people
        items = part.game.quiz(part.settings, players)
        if not part.briefed:
            await table.idle(seat, "instructions", self.briefing.seconds)
            for _ in items if self.briefing.quiz_people else ():
                await table.idle(seat, "quiz", None)
        if quizzed:
            await take_quiz(table, seat, items, self.briefing.attempts)

    async def _see_off(self, table: Table, groups: Mapping[Seat, Sequence[Seat]]) -> None:
        async def see_off(alone: Table) -> None:
            [seat] = alone.seats
            alone.restore_labels()
            await self.disclosure.ask_guess(alone, seat, groups.get(seat, ()))
            table.stage.driver.emit(Dismissed(int(seat)))

        people = [[seat] for seat in table.seats if table.occupant(seat).kind == "person"]
        await table.in_groups(people, see_off)


def _export_vars(table: Table) -> None:
    for seat in table.seats:
        holder = table.occupant(seat)
        whose = {"player": table.player(seat), "agent": holder.agent}
        for name, value in table.stage.variables(seat).changes():
            row = {"participant": holder.participant, "name": name, "value": value}
            table.record(variables.TABLE, seat=seat, **whose, **row)


def _groups(table: Table, game: Game[Any], settings: GameSettings) -> list[list[Seat]]:
    groups = []
    for seats in subsocieties(table, settings):
        size = game.group or len(seats)
        if game.group and settings.generations > 1:
            # Roles go by the order in a group. Left fixed, they would decide who survives.
            table.random.shuffle(seats)
        groups += [seats[start : start + size] for start in range(0, len(seats), size)]
    return groups
