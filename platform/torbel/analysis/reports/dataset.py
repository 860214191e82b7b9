"""What the report reads of its sessions, in one pass."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, NamedTuple

from torbel.engine.findings import UNCHOSEN, Observation, Outcome, Row, society_of
from torbel.engine.schedule import in_force
from torbel.studies.afterwards.moves import NOBODY, UNFORESEEN
from torbel.studies.design import Design, FrozenPart
from torbel.studies.games import library
from torbel.studies.schema import BORROWED, HUMAN


class Actor(NamedTuple):
    kind: str
    agent: str

    def __str__(self) -> str:
        return "people" if self == PEOPLE else f"{self.agent} ({self.kind})"


PEOPLE = Actor("person", HUMAN)
PLURALS = {
    "person": "people",
    "model": "models",
    "bot": "bots",
    "learned": "learned policies",
    "recording": "recordings",
}


def in_kind_order(actors: Iterable[Actor]) -> list[Actor]:
    return sorted(actors, key=lambda actor: (list(PLURALS).index(actor.kind), actor))


class Part(NamedTuple):
    number: int
    game: str

    @property
    def title(self) -> str:
        return self.game.rpartition(":")[2].replace("_", " ").capitalize()


@dataclass
class Spending:
    calls: int = 0
    tokens: int = 0
    cost: Decimal = Decimal(0)
    unpriced: int = 0


@cache
def registered() -> dict[str, EntryPoint]:
    """A library game's findings are in its module. Any that are installed come before them."""
    own = {n: EntryPoint(n, f"{e.module}:findings", e.group) for n, e in library().items()}
    return own | {entry.name: entry for entry in entry_points(group="torbel.findings")}


class Dataset:
    def __init__(self) -> None:
        self.designs: dict[str, Design] = {}
        self.parts: dict[Part, dict[str, list[Row]]] = {}
        self.guesses: list[Row] = []
        # By treatment: asks by (kind of player, source), and models' failures by name.
        self.asks: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self.failures: dict[str, Counter[str]] = defaultdict(Counter)
        # By treatment: the asks that lost history to a model's context, and summaries by source.
        self.shortened: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self.summaries: dict[str, Counter[str]] = defaultdict(Counter)
        # The checks before a session opens have no treatment.
        self.spending: dict[str | None, Spending] = defaultdict(Spending)
        self.unseated: Counter[str] = Counter()
        self.abandoned: set[tuple[str, int]] = set()
        self.invited: list[Row] = []
        self._borrowed: set[tuple[Any, ...]] = set()
        self._incomplete: set[tuple[str, int]] = set()
        self._oracles: set[str] = set()
        self._players: dict[tuple[Any, ...], Actor] = {}
        self._substituted: set[tuple[Any, ...]] = set()
        self._shared_seats: set[tuple[Any, ...]] = set()
        self._unanswered: Counter[tuple[Any, ...]] = Counter()
        self._lapsed: set[tuple[str, int]] = set()
        self._unfinished: set[tuple[Any, ...]] = set()

    def add(
        self, session: str, design: Design, rows: Iterable[tuple[str, Row]], calls: Iterable[Row]
    ) -> None:
        self.designs[session] = design
        for cell in design.cells.values():
            for number, part in enumerate(cell, 1):
                self.parts.setdefault(Part(number, part.game), defaultdict(list))
        reasoning = {}
        for call in calls:
            spending = self.spending[call["treatment"]]
            spending.calls += 1
            spending.tokens += call["input_tokens"] + call["output_tokens"]
            spending.cost += call["cost"] or 0
            spending.unpriced += call["cost"] is None
            if call.get("dropped"):
                self.shortened[call["treatment"]].add((session, call["decision"]))
            if call["reasoning"] and not call["failure"]:
                reasoning[call["decision"]] = call["reasoning"]
        chains = set(filter(design.is_chain, design.cells))
        for table, row in rows:
            if row["treatment"] in chains and "chain" in row:
                if row["abandoned"]:
                    self.abandoned.add(society_of(row))
                    continue
                row = {**row, "society": row["chain"]}
            self._read(table, row)
            if table == "decisions" and reasoning and (text := reasoning.pop(row["decision"], "")):
                self._read("model_reasoning", {**row, "text": text})

    def _read(self, table: str, row: Row) -> None:
        if table == "participants" and row["society"] is None:
            self.unseated[row["outcome"]] += 1
        elif table == "waves" and "earlier_session" in row:
            self.invited.append(row)
        elif table == "guesses":
            self.guesses.append(row)
        elif table == "memories":
            self.summaries[row["treatment"]][row["source"]] += 1
        elif table != "quiz" and row.get("part") and row["society"]:
            part = Part(row["part"], self._frozen(row).game)
            if table == "decisions" and row["failure"] in (NOBODY, UNFORESEEN):
                self._incomplete.add(society_of(row))
            if row.get("agent") == BORROWED and self.designs[row["session"]].afterwards:
                self._borrowed.add((*society_of(row), row.get("player")))
            elif table == "decisions":
                self._count(row)
            elif table == "scores":
                self._players[*society_of(row), row["player"]] = self.actor_named(row)
                self._excuse_silence(row)
                if row["defaults"] and row["agent"] == HUMAN:
                    self._lapsed.add(society_of(row))
                if not row["finished"]:
                    self._unfinished.add(_generation(row))
            elif row.get("oracle") and "agent" in row:
                self._oracles.add(row["agent"])
            # A game with findings has its own tables, and decisions would double the memory.
            if table != "decisions" or part.game not in registered():
                self.parts[part][table].append(row)

    def _count(self, decision: Row) -> None:
        treatment, source = decision["treatment"], decision["source"]
        self.asks[treatment][self.actor_named(decision).kind, source] += 1
        if source in ("timeout", "model_failure"):
            seat = decision["seat"] or decision.get("on_behalf_of")
            self._unanswered[*_generation(decision), str(seat)] += 1
        if source == "model_failure":
            self.failures[treatment][decision["failure"]] += 1
        # A substitute that failed has the source of its failure.
        if source == "substitute" or (decision.get("participant") and decision["agent"] != HUMAN):
            for round in (_round(decision), None):
                self._substituted.add((*_generation(decision), round, decision["player"]))
            self._shared_seats.add((*society_of(decision), decision["player"]))

    def _excuse_silence(self, score: Row) -> None:
        """Keeping quiet in a chat is logged as a time-out, but is not among a score's defaults."""
        if (
            quiet := self._unanswered.pop((*_generation(score), str(score["seat"])), 0)
            - score["defaults"]
        ):
            asks, kind = self.asks[score["treatment"]], self.actor_named(score).kind
            asks[kind, "timeout"] -= quiet
            asks[kind, "silence"] += quiet

    @property
    def treatments(self) -> list[str]:
        return list(dict.fromkeys(name for d in self.designs.values() for name in d.cells))

    def lineup(self, treatment: str) -> dict[Actor, int]:
        """Each one's own seats, which are 0 for an agent that is only drawn from a pool."""
        design = self.design_with(treatment)
        chosen = design.study.treatment(treatment)
        return {_actor(design, agent): chosen.players.get(agent, 0) for agent in chosen.cast}

    def founders(self) -> dict[tuple[str, int], Counter[Actor]]:
        """Who held each society's seats in its first generation."""
        first: dict[tuple[str, int], tuple[int, int]] = {}
        found: dict[tuple[str, int], Counter[Actor]] = defaultdict(Counter)
        scores = (row for tables in self.parts.values() for row in tables.get("scores", ()))
        for row in sorted(scores, key=_stage):
            if first.setdefault(society_of(row), _stage(row)) == _stage(row):
                found[society_of(row)][self.actor_named(row)] += 1
        return dict(found)

    def conditions(self, treatment: str, *apart_from: str) -> str:
        """The same for treatments that differ only in those keys, or those settings of parts."""
        design = self.design_with(treatment)
        own = design.study.treatment(treatment).model_dump(exclude={"name", "parts", *apart_from})
        settings = [
            {key: value for key, value in part.settings.items() if key not in apart_from}
            for part in design.cells[treatment]
        ]
        return json.dumps([own, settings], sort_keys=True, default=str)

    def design_with(self, treatment: str) -> Design:
        """That of the first session that has the treatment."""
        return next(d for d in self.designs.values() if treatment in d.cells)

    def settings(self, row: Row) -> Mapping[str, Any]:
        return in_force(self._frozen(row).settings, row.get("generation") or 1)

    def language(self, row: Row) -> str:
        return self.designs[row["session"]].study.language

    def _frozen(self, row: Row) -> FrozenPart:
        return self.designs[row["session"]].cells[row["treatment"]][int(row["part"]) - 1]

    def actor_named(self, row: Row) -> Actor:
        return _actor(self.designs[row["session"]], row["agent"])

    def label(self, actor: Actor) -> str:
        oracle = actor.kind == "bot" and actor.agent in self._oracles
        return f"{actor.agent} (oracle bot)" if oracle else str(actor)

    def player(self, row: Row, player: int | None) -> Actor | None:
        return self._players.get((*society_of(row), player))

    def actor(self, seen: Observation) -> Actor | None:
        """Nobody, where a substitute acted for the player in that round or generation."""
        if (*_generation(seen.row), _round(seen.row), seen.player) in self._substituted:
            return None
        return self.player(seen.row, seen.player)

    def as_designed(self, outcome: Outcome) -> Outcome:
        """Without the seats that nobody took, or what a group made of a missing move. Each
        observation has its independent unit."""
        if not any(d.afterwards or d.study.continues for d in self.designs.values()):
            return outcome
        taken = (
            s
            for s in outcome.observations
            if (*society_of(s.row), s.player) not in self._borrowed
            and (outcome.own_choice or society_of(s.row) not in self._incomplete)
        )
        return replace(
            outcome, observations=[replace(s, unit=self._unit(outcome, s)) for s in taken]
        )

    def _unit(self, outcome: Outcome, seen: Observation) -> tuple[str, int] | None:
        row, design = seen.row, self.designs[seen.row["session"]]
        if design.study.continues and "continues" in row:
            return design.study.continues.session, row["continues"]
        if outcome.own_choice and seen.player and row["treatment"] in design.sealed:
            return f"{row['session']}/{row['society']}", seen.player
        return None

    def had_substitute(self, row: Row, player: int) -> bool:
        return (*society_of(row), player) in self._shared_seats

    def had_default(self, row: Row) -> bool:
        """Whether one was applied for a person in that society."""
        return society_of(row) in self._lapsed

    def finished(self, row: Row) -> bool:
        return _generation(row) not in self._unfinished


def _actor(design: Design, agent: str) -> Actor:
    return PEOPLE if agent == HUMAN else Actor(design.occupant(agent).kind, agent)


def _generation(row: Row) -> tuple[Any, ...]:
    return *society_of(row), row["part"], row["generation"]


def _stage(row: Row) -> tuple[int, int]:
    return row["part"], row["generation"]


def _round(row: Row) -> tuple[int, int] | None:
    return (row.get("play", 1), row["round"]) if row.get("round") else None


def counts(seen: Observation) -> bool:
    return bool(seen.weight) and seen.row.get("source") not in UNCHOSEN


def unit_of(seen: Observation) -> tuple[str, int]:
    return seen.unit or society_of(seen.row)
