"""A society's players through the generations of one part."""

from collections.abc import Sequence

from torbel.engine.events import Place
from torbel.engine.generations import selection
from torbel.engine.generations.inheritance import Life, Start
from torbel.engine.generations.selection import Arrival
from torbel.engine.generations.strategies import Elder, as_elders, heirs, write_strategies
from torbel.engine.messages import Message, Note, Said
from torbel.engine.numbers import rounded
from torbel.engine.personality import give_personality
from torbel.engine.settings import GameSettings
from torbel.engine.table import Table
from torbel.engine.values import Seat

_BY_POINTS = {
    "survives": "You scored {points} points: in the better half, so you go on as you are.",
    "leave": "You scored {points} points: not in the better half, so your game ends here.",
    "stay": "You scored {points} points: not in the better half, so you start afresh.",
}
_PLAINLY = {
    "survives": "You scored {points} points. You go on as you are.",
    "leave": "You scored {points} points. Your game ends here.",
    "stay": "You scored {points} points. You start afresh.",
}


class Population:
    def __init__(self, table: Table, settings: GameSettings, start: Start | None = None) -> None:
        self._table = table
        self._planned = self._settings = settings
        founding = {seat: Life(Arrival(table.occupant(seat))) for seat in table.seats}
        self._lives, self._elders, self._founders = start or Start(
            founding, [], selection.founders_of(table)
        )

    def begin(self, generation: int) -> GameSettings:
        """Returns the settings in force."""
        table = self._table
        table.place = Place(table.place.part, generation, self._planned.generations)
        table.elapsed = 0.0
        table.stage.points.clear()
        table.stage.reputations.clear()
        self._settings = self._planned.at(generation)
        return self._settings

    def who_played_before(self) -> list[Seat]:
        """Survivors and people. A new agent must not learn that the rules were once different."""
        table = self._table
        return [
            seat
            for seat, life in self._lives.items()
            if life.born < table.place.generation or table.occupant(seat).kind == "person"
        ]

    def pin_again(self) -> None:
        for seat, life in self._lives.items():
            for pin, message in life.pins.items():
                self._table.tell(seat, message, pin=pin)

    async def welcome(self) -> None:
        """Give the new players their personalities and strategies."""
        table, settings = self._table, self._settings
        new = [seat for seat in table.seats if self._lives[seat].born == table.place.generation]
        for seat in new:
            traits = settings.personalities.get(table.occupant(seat).agent, settings.personality)
            if told := give_personality(table, seat, traits):
                self._pin(seat, "personality", told)
        if settings.ancestors and table.place.generation == 1:
            ancestors = table.random.choice(settings.ancestors.societies)
            self._elders = as_elders(ancestors)
            for seat, ancestor in heirs(table, ancestors).items():
                self._adopt(seat, ancestor.strategy, source="ancestor", ancestor=ancestor.line)
                new.remove(seat)
        if settings.writes_strategies:
            for seat, words in (await write_strategies(table, settings, new, self._elders)).items():
                self._adopt(seat, words, source=table.decision(seat, "strategy"))

    def end(self, handing_on: bool) -> None:
        """Select even after the last generation, so that a later study can start from it.
        With `handing_on`, another society plays the next."""
        table, settings = self._table, self._settings
        if settings.generations == 1:
            return
        last = table.place.generation == settings.generations
        selected = selection.select(table, settings)
        survivors = selected if last else selection.make_room(table, settings, selected)
        self._record(selected, survivors)
        for seat in table.seats:
            ranked = settings.goal and settings.selection == "top" and survivors == selected
            fate = "survives" if seat in survivors else settings.unselected
            news = (_BY_POINTS if ranked else _PLAINLY)[fate]
            if handing_on and table.occupant(seat).kind == "person":
                news = _PLAINLY["leave"]
            news = "You scored {points} points in the last generation." if last else news
            table.tell(seat, Note(news, points=table.points(seat)))
        if not (last or handing_on):
            self._renew(survivors)

    def _renew(self, survivors: Sequence[Seat]) -> None:
        table = self._table
        self._elders = [Elder(s, self._lives[s].strategy, table.points(s)) for s in survivors]
        born, parents = table.place.generation + 1, list(map(table.player, survivors))
        coming = selection.arrivals(table, self._settings, survivors, self._founders)
        for seat, arrival in coming.items():
            table.replace(seat, arrival.occupant)
            self._lives[seat] = Life(arrival, born, parents)

    def _adopt(self, seat: Seat, strategy: str, **origin: object) -> None:
        life = self._lives[seat]
        life.strategy = strategy
        if strategy:
            self._pin(seat, "strategy", Said("Your strategy", strategy))
        self._table.record(
            "strategies",
            seat=seat,
            player=self._table.player(seat),
            strategy=strategy,
            parents=life.parents,
            **origin,
        )

    def _pin(self, seat: Seat, pin: str, message: Message) -> None:
        self._lives[seat].pins[pin] = message
        self._table.tell(seat, message, pin=pin)

    def _record(self, selected: Sequence[Seat], survivors: Sequence[Seat]) -> None:
        table = self._table
        for number, seats in enumerate(selection.subsocieties(table, self._settings), 1):
            for seat in seats:
                life = self._lives[seat]
                table.record(
                    "lineage",
                    seat=seat,
                    player=table.player(seat),
                    agent=table.occupant(seat).agent,
                    participant=table.occupant(seat).participant,
                    subsociety=number,
                    born=life.born,
                    parents=life.parents,
                    copied=life.arrival.copied,
                    invader=life.arrival.invader,
                    points=rounded(table.points(seat), 2),
                    reputation=table.stage.reputations.get(seat),
                    selected=seat in selected,
                    survived=seat in survivors,
                    strategy=life.strategy,
                )
