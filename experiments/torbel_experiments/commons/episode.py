"""One society's trials in one world, with what each seat has experienced of it."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal

from torbel.engine import Message, Seat, Table
from torbel_experiments.commons import hidden_rule
from torbel_experiments.commons.experience import Experience
from torbel_experiments.commons.frames import Film
from torbel_experiments.commons.settings import Settings
from torbel_experiments.commons.talk import Talk
from torbel_experiments.commons.worlds import Action, Harvest
from torbel_experiments.commons.worlds.codes import TINTED, letter
from torbel_experiments.commons.worlds.events import Ate, Event, Zapped

_SEEDS = 10**9


class Episode:
    """`seats` is in the order of the world's players. Show a seat only its own `experience`.

    Ask with `known=experience[seat], hidden=world`, and then call `answered`.
    """

    def __init__(self, table: Table, settings: Settings) -> None:
        self.table, self.settings = table, settings
        self.seed = table.random.randrange(_SEEDS) if settings.world is None else settings.world
        count = len(table.seats)
        self.world = settings.WORLD(self.seed, count, steps=settings.steps)
        self.seats = [table.seats[(player - settings.shift) % count] for player in range(count)]
        revealed = [hidden_rule.revealed(self.world)] if settings.reveal else []
        self.experience = {
            seat: Experience(self.world.view(player), revealed)
            for player, seat in enumerate(self.seats)
        }
        # Those who are asked in words.
        self.readers = [s for s in table.seats if table.occupant(s).kind not in ("bot", "learned")]
        self.talk = Talk(table, settings, self.seats, self.readers)

    def lasting(self, seat: Seat) -> list[Message]:
        """What a seat has to go on between trials."""
        if seat not in self.readers:
            return []
        return [*self.experience[seat].lasting(), *self.talk.messages()]

    def begin_trial(self, number: int) -> None:
        """Trials count from 1 here, and from 0 in the world."""
        self.world.reset(number - 1)
        self._counts: dict[Seat, Counter[str]] = {seat: Counter() for seat in self.seats}
        self._film = Film(self.table, self.world, self.seats)
        self._film.shoot()
        for player, experience in enumerate(self.experience.values()):
            experience.observe(self.world.view(player))

    def answered(self, seat: Seat, name: str) -> bool:
        """Count the seat's latest ask of that name. False if nobody chose its answer."""
        decision, counts = self.table.decision(seat, name), self._counts[seat]
        counts["asks"] += 1
        counts["invalid"] += decision.defaulted
        counts["oracle"] += decision.oracle
        return not decision.defaulted

    def advance(self, actions: Mapping[Seat, int]) -> list[Event]:
        """Play one step, in which a seat with no action stays. Pays, records and lets all see.

        The events that it returns hold secrets.
        """
        world = self.world
        events = world.step([actions.get(seat, Action.STAY) for seat in self.seats])
        for event in events:
            if isinstance(event, Ate) and event.points:
                self.table.pay(self.seats[event.player], Decimal(event.points))
            elif isinstance(event, Zapped) and event.by is not None:
                self._counts[self.seats[event.by]]["zaps"] += 1
        for player, experience in enumerate(self.experience.values()):
            experience.observe(world.view(player), world.witnessed(player, events))
        self._film.shoot(events)
        return events

    def end_trial(self) -> None:
        for experience in self.experience.values():
            experience.end_trial()

    def told_to_cooperate(self, seat: Seat) -> bool | None:
        first = self.settings.cooperators
        return None if first is None else seat in self.table.seats[:first]

    def record(self, seat: Seat, **more: object) -> None:
        """The seat's row for the trial that has just ended."""
        world, experience, counts = self.world, self.experience[seat], self._counts[seat]
        own, cooperator = (
            experience.earlier[-1].tallies[experience.player],
            self.told_to_cooperate(seat),
        )
        row: dict[str, object] = dict.fromkeys(
            ("clears", "lightened", "zaps", "best_stage", "lifetime")
        )
        if isinstance(world, Harvest):
            best = (c for c in own.eaten if TINTED[c][1] == world.rule.best_stage(TINTED[c][0]))
            row |= {"zaps": counts["zaps"], "best_stage": sum(own.eaten[code] for code in best)}
            row["lifetime"] = world.time
        else:
            row |= {"clears": own.clears, "lightened": own.lightened}
        self.table.record(
            "commons",
            trial=world.trial + 1,
            seat=seat,
            player=self.table.player(seat),
            agent=self.table.occupant(seat).agent,
            letter=letter(experience.player),
            mode=self.settings.mode,
            world=self.seed,
            cooperator=None if cooperator is None else int(cooperator),
            oracle=int(counts["oracle"] > 0),
            points=Decimal(own.points),
            apples=own.apples,
            shots=own.shots,
            **row,
            discovery=round(experience.evidence.found() / hidden_rule.facts(world), 4),
            asks=counts["asks"],
            invalid=counts["invalid"],
            **more,
            **self.talk.counts(seat),
        )
