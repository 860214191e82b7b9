"""A study with every default and every file filled in: what a session freezes and runs."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property, partial
from operator import not_
from pathlib import Path
from random import Random
from typing import Any

from msgspec.structs import replace
from pydantic import BaseModel, ConfigDict, Field

from torbel.engine.conditions import Condition
from torbel.engine.events import Kind, Occupant, Place
from torbel.engine.language import Language
from torbel.engine.learning import CARD, WEIGHTS
from torbel.engine.own_code import Files
from torbel.engine.society import Briefing, Part, Plan
from torbel.engine.values import decode
from torbel.studies.codebook import Codebook
from torbel.studies.disclosure import NEVER_REWORDED, disclosure_for
from torbel.studies.games import NO_FILE, find_game, source_hash
from torbel.studies.lineups import rota
from torbel.studies.names_in_code import installed_widgets
from torbel.studies.participant_data import ParticipantData
from torbel.studies.persona_deal import Deal, Lane, most_newcomers
from torbel.studies.policies import FrozenPolicy
from torbel.studies.recordings import Recording
from torbel.studies.registration import Registration
from torbel.studies.schema import (
    BORROWED,
    HUMAN,
    Agent,
    BotAgent,
    LearnedAgent,
    ModelAgent,
    RecordedAgent,
    Study,
)
from torbel_agents.personas import Personas, personas_of

# In a later wave, the variable that names a person's treatment in the one before.
EARLIER_TREATMENT = "earlier_treatment"
_KINDS: dict[type, Kind] = {
    ModelAgent: "model",
    BotAgent: "bot",
    LearnedAgent: "learned",
    RecordedAgent: "recording",
}


class FrozenPart(BaseModel):
    """One part as one treatment plays it."""

    game: str
    source_hash: str
    seconds: float
    settings: dict[str, Any]
    instructions: str
    quiz: list[dict[str, Any]] = []
    agents: list[str] = []
    # Whether the instructions are the treatment's own, and not what the game would say.
    worded: bool = False
    # From each generation in which a schedule changes the settings.
    later_instructions: dict[int, str] = {}
    # For each number that may be left when some skip it, if they then differ.
    fewer_instructions: dict[int, str] = {}


class Design(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    study: Study
    seed: int
    folder: str
    consent: str
    debrief: str
    cells: dict[str, list[FrozenPart]]
    files: dict[str, bytes] = {}
    # Those of the files that settings name as code. No other is ever run.
    code: list[str] = []
    # By the name under which it is shown, the name in `files` of each picture, sound and widget.
    # None if it has none, and no game of the researcher's own that could name one.
    shown_files: dict[str, str] | None = None
    participant_data: ParticipantData | None = None
    # The texts in its games' code and its conditions, if people bring values that may equal them.
    named_values: list[str] = []
    earlier_sessions: int = 0
    # The catalogues as they were, so that an export says what people really read.
    wording: dict[str, str] = {}
    codebook: Codebook = {}
    # In a fork, the agent that plays on for people.
    stand_in: str = ""
    # By treatment, its level of each factor.
    levels: dict[str, dict[str, str]] = {}
    # The bundle that it was opened from.
    registration: Registration | None = None
    # By path, the researcher's own games as they were read. With none, their files are run.
    sources: dict[Path, bytes] = {}
    # Whether people are matched afterwards, and the treatments in which nobody then sees a move.
    afterwards: bool = False
    sealed: list[str] = []
    # The sessions whose finishers are invited back.
    earlier_wave: list[str] = []
    # By folder, as the study names it.
    policies: dict[str, FrozenPolicy] = Field({}, exclude_if=not_)
    # Their cards and weights, by hash. These are large, and so are stored apart.
    policy_files: dict[str, bytes] = Field({}, exclude_if=not_, repr=False)

    def as_stored(self) -> str:
        return self.model_dump_json(exclude={"policy_files"})

    def files_of(self, folder: str) -> tuple[bytes, bytes]:
        """A policy's card and its weights."""
        hashes = self.policies[folder].sha256
        return self.policy_files[hashes[CARD]], self.policy_files[hashes[WEIGHTS]]

    @property
    def fingerprint(self) -> str:
        """The same for every session that is opened from the same files, anywhere."""
        circumstances = {"seed", "folder", "earlier_sessions", "codebook", "registration"}
        circumstances |= {"sources", "sealed", "earlier_wave", "policy_files"}
        frozen = self.model_dump_json(exclude=circumstances, exclude_defaults=True)
        return hashlib.sha256(frozen.encode()).hexdigest()

    @cached_property
    def language(self) -> Language:
        return Language(self.study.language, self.wording) if self.wording else Language()

    @cached_property
    def media(self) -> dict[str, bytes]:
        return {name: self.files[stored] for name, stored in (self.shown_files or {}).items()}

    @cached_property
    def typical_vars(self) -> dict[str, Any] | None:
        """None if people bring no values of their own."""
        data, parameters = self.participant_data, self.study.participants.parameters
        values = dict.fromkeys(parameters, "") | (decode(data.typical, {}) if data else {})
        if wave := self.study.wave:
            values |= {EARLIER_TREATMENT: self.study.treatments[0].name, **decode(wave.vars, {})}
        values |= screening.example() if (screening := self.study.screening) else {}
        return values if data or parameters or wave or screening else None

    @property
    def as_in_folder(self) -> "Design":
        kept = {file: text for file, text in self.sources.items() if file.name.endswith(NO_FILE)}
        return self.model_copy(update={"sources": kept})

    def is_apart(self, treatment: str) -> bool:
        return self.afterwards and bool(self.study.treatment(treatment).people)

    def is_chain(self, treatment: str) -> bool:
        return self.links(treatment) > 1

    def links(self, treatment: str) -> int:
        """How many societies make up each of its chains, or else 1."""
        chains = (p.settings for p in self.cells[treatment] if p.settings.get("chain"))
        settings = next(chains, None) if self.study.treatment(treatment).people else None
        return settings["generations"] if settings else 1

    @property
    def seats(self) -> int:
        """For people, in one society or chain of every treatment."""
        return sum(each.people * self.links(each.name) for each in self.study.treatments)

    def _span(self, treatment: str, generation: int) -> range | None:
        if self.is_chain(treatment):
            return range(generation, generation + 1)
        if self.study.continues:
            last = max(part.settings["generations"] for part in self.cells[treatment])
            return range(self.study.continues.generation, last + 1)
        return None

    @cached_property
    def _drawn_parts(self) -> list[int]:
        names, parts = {*self.study.shuffle_parts}, enumerate(self.study.parts, 1)
        return [number for number, part in parts if {str(number), part.label} & names]

    def language_of(self, treatment: str) -> Language:
        """For all that happens in a society. Consent, pay and the debrief are never reworded."""
        own, shared = self.study.treatment(treatment), self.language
        return Language(
            shared.code,
            shared.entries,
            own.reword,
            NEVER_REWORDED,
            own.opening,
            own.reverse_options,
        )

    @cached_property
    def factors(self) -> dict[str, list[str]]:
        cells = self.levels.values()
        names = next(iter(cells), {})
        return {name: list(dict.fromkeys(cell[name] for cell in cells)) for name in names}

    @cached_property
    def briefing(self) -> dict[int, FrozenPart]:
        """The parts whose instructions and quiz all treatments share: these precede the lobby."""
        # Only those who are seated are debriefed, so nobody else may read a story.
        if any(t.people and (t.reword or t.cover_story) for t in self.study.treatments):
            return {}
        cells = [self.cells[t.name] for t in self.study.treatments if t.people]
        return {
            number: first
            for number, (first, *others) in enumerate(zip(*cells, strict=True), 1)
            if first.instructions
            and not (self.study.parts[number - 1].show_if or number in self._drawn_parts)
            and all((p.instructions, p.quiz) == (first.instructions, first.quiz) for p in others)
        }

    @cached_property
    def agents_in_use(self) -> dict[str, Agent]:
        treatments = self.study.treatments
        used = [name for t in treatments for name in t.cast]
        used += [self.study.substitute(t) or "" for t in treatments if t.people]
        used += [name for cell in self.cells.values() for part in cell for name in part.agents]
        return {name: agent for name, agent in self.study.agents.items() if name in used}

    @cached_property
    def models(self) -> dict[str, ModelAgent]:
        used = {*self.agents_in_use, self.stand_in}
        agents = [(name, agent) for name, agent in self.study.agents.items() if name in used]
        return {name: agent for name, agent in agents if isinstance(agent, ModelAgent)}

    @cached_property
    def recordings(self) -> dict[str, Recording]:
        return {
            name: Recording(agent.recorded, self.files[agent.recorded])
            for name, agent in self.study.agents.items()
            if isinstance(agent, RecordedAgent)
        }

    @cached_property
    def personas(self) -> dict[str, Personas]:
        """By agent, its table of people."""
        agents = self.models.items()
        return {n: personas_of(self.files[m.personas], m.persona) for n, m in agents if m.personas}

    @cached_property
    def _deals(self) -> dict[str, Deal]:
        """By agent. Those with the same file share one."""
        deals: dict[str, Deal] = {}
        for name, table in self.personas.items():
            if name not in deals:
                same = [
                    n for n, m in self.models.items() if m.personas == self.models[name].personas
                ]
                lanes = [(t.name, agent) for t in self.study.treatments for agent in same]
                seed = self.seed_of(f"personas/{min(same)}")
                deal = Deal(table.ids, seed, lanes, self.study.societies, self._most_players)
                deals |= dict.fromkeys(same, deal)
        return deals

    def _most_players(self, lane: Lane, turn: int) -> int:
        treatment, agent = self.study.treatment(lane[0]), lane[1]
        size, people = treatment.size, treatment.people
        if self.is_chain(treatment.name):
            return size - people
        founders = self._names(treatment.name, turn).count(agent)
        parts = (part.settings for part in self.cells[treatment.name])
        return founders + sum(most_newcomers(agent, founders, size, people, p) for p in parts)

    def _personas(self, treatment: str, society: int) -> dict[str, Callable[[], Iterator[str]]]:
        # The societies of chains are not numbered in blocks.
        turn = society - 1 if self.is_chain(treatment) else self._turn(society)
        return {n: partial(deal.ids, (treatment, n), turn) for n, deal in self._deals.items()}

    def assignment(self, blocks: int | None = None) -> list[str]:
        """Each society's treatment, in seeded blocks that hold every treatment once."""
        random = Random(self.seed_of("assignment"))
        names = [treatment.name for treatment in self.study.treatments]
        blocks = self.study.societies if blocks is None else blocks
        return [name for _ in range(blocks) for name in random.sample(names, len(names))]

    def seed_of(self, of: int | str) -> str:
        """The seed of a society, or of another draw. Each session of a study has its own."""
        session = f".{self.earlier_sessions}" if self.earlier_sessions else ""
        return f"{self.seed}{session}/{of}"

    def lineup(
        self, treatment: str, society: int, participants: Sequence[int | None]
    ) -> list[Occupant]:
        """None stands for a person's seat that nobody took."""
        chosen, people = self.study.treatment(treatment), iter(participants)
        names = self._names(treatment, self._turn(society))
        lineup = [_person(next(people)) if name == HUMAN else self.occupant(name) for name in names]
        if self.study.shuffle_seats and not chosen.pool:
            Random(f"{self.seed_of(society)}/seats").shuffle(lineup)
        return lineup

    def _turn(self, society: int) -> int:
        """Among its treatment's, from 0. Each block of the assignment holds the treatment once."""
        return (society - 1) // len(self.study.treatments)

    def _names(self, treatment: str, turn: int) -> tuple[str, ...]:
        chosen, seed = self.study.treatment(treatment), self.seed_of(f"{treatment}/pool")
        names = tuple(Counter(chosen.players).elements())
        if not chosen.pool:
            return names
        return rota(names, tuple(chosen.pool), seed, self.study.shuffle_seats).turn(turn)

    def plan(
        self, treatment: str, society: int, lineup: Sequence[Occupant], generation: int = 1
    ) -> Plan:
        """Loads the games' code, so this alone can fail for a design that once was valid.
        `generation` is the one that a society in a chain plays."""
        parts = []
        code = {name: self.files[name] for name in self.code}
        files = Files(self.files.__getitem__, code.__getitem__)
        for number in self._order(society):
            frozen, listed = self.cells[treatment][number - 1], self.study.parts[number - 1]
            game = find_game(frozen.game, Path(self.folder), self.sources)
            # Looking through every message would slow the installed games.
            watched = ":" in frozen.game and self.shown_files is not None
            part = Part(
                game,
                game.settings.model_validate(frozen.settings, context=files),
                frozen.seconds,
                briefed=number in self.briefing,
                instructions=frozen.instructions,
                later_instructions=frozen.later_instructions,
                fewer_instructions=frozen.fewer_instructions,
                name=listed.label,
                listed=number if number in self._drawn_parts else 0,
                show_if=Condition(listed.show_if) if listed.show_if else None,
                showable={*self.media, *installed_widgets()} if watched else None,
            )
            parts.append(part)
        people = self.study.participants
        agents = self.study.agents.items()
        unused = {n for n, agent in agents if isinstance(agent, ModelAgent)} - self.models.keys()
        quizzed = [name for name, agent in self.models.items() if agent.quiz]
        return Plan(
            self.seed_of(society),
            lineup,
            parts,
            # No model is called that was not checked, and named in the consent form.
            {name: self.occupant(name) for name in self.study.agents if name not in unused},
            disclosure_for(self.study, self.study.treatment(treatment), self.agents_in_use),
            Briefing(people.reading_seconds, people.quiz_attempts, people.quiz, quizzed),
            self.language_of(treatment),
            {n: m.summaries for n, m in self.models.items() if m.memory in ("none", "summary")},
            paces={name: pace for name, agent in agents if (pace := getattr(agent, "pace", None))},
            assistance=self.study.treatment(treatment).assistants,
            typical_vars=self.typical_vars,
            parameters=people.parameters,
            code=code,
            files=self.files,
            personas=self._personas(treatment, society),
            apart=self.is_apart(treatment),
            span=self._span(treatment, generation),
        )

    def _order(self, society: int) -> list[int]:
        """Over a treatment's societies, each drawn part takes each place equally often."""
        drawn, numbers = self._drawn_parts, range(1, len(self.study.parts) + 1)
        block, turn = divmod(self._turn(society), len(drawn) or 1)
        order = Random(self.seed_of(f"order/{block}")).sample(drawn, len(drawn))
        placed = dict(zip(drawn, order[turn:] + order[:turn], strict=True))
        return [placed.get(number, number) for number in numbers]

    def dry_plan(self, treatment: str, society: int = 1) -> Plan:
        """For play in memory, before anyone has come."""
        people = range(self.study.treatment(treatment).people)
        plan = self.plan(treatment, society, self.lineup(treatment, society, people))
        return dataclasses.replace(plan, dry=True)

    def edits(self, treatment: str, plan: Plan) -> list[str]:
        cell = self.cells[treatment]
        played = ((cell[(p.listed or n) - 1], p) for n, p in enumerate(plan.parts, 1))
        return [
            f"{frozen.game} has changed since the session opened. Its hash is now {now}."
            for frozen, part in played
            if part.game.scored and not (":" in frozen.game and part.game.source in self.sources)
            if (now := source_hash(part.game)) != frozen.source_hash
        ]

    def unplayed(self, treatment: str, last_paid: Place | None) -> Decimal:
        """The share of the games, surveys aside, that lies after a person's last points."""
        if last_paid is None:
            return Decimal(1)
        return round(1 - self._progress(treatment, last_paid, done=True), 4)

    def share(self, treatment: str, place: Place) -> Decimal:
        """The share of the games that this round is."""
        return self._progress(treatment, place, True) - self._progress(treatment, place, False)

    def _progress(self, treatment: str, place: Place, done: bool) -> Decimal:
        games = [bool(part.instructions) for part in self.cells[treatment]]
        if span := self._span(treatment, place.generation):
            generation = place.generation and place.generation - span.start + 1
            place = replace(place, generation=generation, generations=len(span))
        among_games = replace(place, part=sum(games[: place.part]))
        return round(Decimal(among_games.progress(sum(games), done)), 4)

    def occupant(self, agent: str) -> Occupant:
        if agent == BORROWED and self.afterwards:
            return _person(None)
        return Occupant(agent, _KINDS[type(self.study.agents[agent])])


def _person(participant: int | None) -> Occupant:
    return Occupant(BORROWED if participant is None else HUMAN, "person", participant)
