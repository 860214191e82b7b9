"""How long a study takes, and the most that its models can cost, from a random dry run."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from statistics import fmean, mean

from torbel.engine import Rehearsal, Text, answers
from torbel.engine.answers import Submission
from torbel.engine.assistance import REPLY, TALK
from torbel.engine.events import Place
from torbel.engine.simulation import Simulation
from torbel.engine.state import Ask
from torbel.studies.design import Design
from torbel.studies.players import draws
from torbel.studies.schema import HUMAN, POOL, Treatment
from torbel_agents import costs
from torbel_agents.prompts import prompt_for

# Guesses, for a study that does not give its own length: for the consent form and for each part's
# instructions, and for all that has a time limit.
_READING_MINUTES = 2
_SHARE_OF_LIMITS_USED = 0.25
_CHARACTERS_TO_AN_ASSISTANT = 500


@dataclass
class Cell:
    """The figures for an average society of a treatment."""

    treatment: str
    players: dict[str, int]
    societies: int
    decisions: int = 0
    model_asks: int = 0
    # The longest chain of asks if every one runs to its deadline. None with no people.
    longest_seconds: float | None = None
    # In US dollars. None if a model has no known price.
    worst_cost: Decimal | None = Decimal(0)


@dataclass(frozen=True)
class Length:
    """A person's time from the link to the last page."""

    minutes: int
    # If the lobby and every ask take their full time, and they read slowly.
    most_minutes: int


def length(design: Design) -> Length:
    study = design.study
    cells = [_each_society(design, treatment) for treatment in study.treatments if treatment.people]
    longest = max((cell.longest_seconds or 0 for cell in cells), default=0)
    longest += study.participants.lobby_seconds
    reading = _READING_MINUTES * (1 + len(design.briefing) + bool(study.screening))
    guess = math.ceil(reading + longest / 60 * _SHARE_OF_LIMITS_USED)
    most = math.ceil(4 * reading + longest / 60)
    return Length(study.listing.minutes or guess, max(most, 2 * (study.listing.minutes or 0)))


def estimate(design: Design, treatment: Treatment) -> Cell:
    """Raises `GameError` if the game fails in the dry run.

    Each agent of a pool is tried in all of the pool's seats, and counts by the most it can get.
    """
    cell = _each_society(design, treatment)
    if not treatment.pool:
        return cell
    cells = [_filled_by(agent, design, treatment) for agent in treatment.pool]
    each, spare = divmod(cell.societies * treatment.players[POOL], len(cells))

    def most(figures: list[Decimal]) -> Decimal:
        total = each * sum(figures) + sum(sorted(figures, reverse=True)[:spare])
        return total / Decimal(each * len(figures) + spare)

    known = [one.worst_cost for one in cells if one.worst_cost is not None]
    return replace(
        cell,
        model_asks=math.ceil(most([Decimal(one.model_asks) for one in cells])),
        worst_cost=most(known) if len(known) == len(cells) else None,
    )


def _filled_by(agent: str, design: Design, treatment: Treatment) -> Cell:
    players = Counter(treatment.players)
    players[agent] += players.pop(POOL)
    fixed = treatment.model_copy(update={"players": dict(players), "pool": []})
    treatments = [fixed if t is treatment else t for t in design.study.treatments]
    study = design.study.model_copy(update={"treatments": treatments})
    return _each_society(design.model_copy(update={"study": study}), fixed)


def _each_society(design: Design, treatment: Treatment) -> Cell:
    """One society stands for all, unless a length is kept from players, and so may be drawn."""
    cell, may_vary = _one_society(design, treatment, 1)
    if not may_vary:
        return cell
    numbers = (n for n, name in enumerate(design.assignment(), 1) if name == treatment.name)
    cells = [_one_society(design, treatment, number)[0] for number in numbers]
    known = [one.worst_cost for one in cells if one.worst_cost is not None]
    return replace(
        cell,
        decisions=round(fmean(one.decisions for one in cells)),
        model_asks=math.ceil(fmean(one.model_asks for one in cells)),
        longest_seconds=cell.longest_seconds and max(one.longest_seconds or 0 for one in cells),
        worst_cost=mean(known) if len(known) == len(cells) else None,
    )


def _one_society(design: Design, treatment: Treatment, number: int) -> tuple[Cell, bool]:
    """With whether it has an unannounced length."""
    cell = Cell(
        treatment.name, treatment.players, design.study.societies * design.links(treatment.name)
    )
    plan = design.dry_plan(treatment.name, number)
    # A schedule's settings were worked out from the whole game's, so that is played whole.
    rehearsals = [
        part.settings.rehearsal() if len([*part.settings.eras()]) == 1 else Rehearsal()
        for part in plan.parts
    ]
    shortened = [
        replace(part, settings=part.settings.model_copy(update=rehearsal.settings))
        for part, rehearsal in zip(plan.parts, rehearsals, strict=True)
    ]
    # With no persona dealt, each player has the longest.
    society = Simulation(replace(plan, parts=shortened, personas={}), keeps_past=False)
    longest_prompt: dict[str, int] = defaultdict(int)
    asks: dict[str, float] = defaultdict(float)
    decisions = seconds = 0.0
    unannounced = False
    # By round, the time that passed in waits and continuous play.
    timed: dict[Place, float] = defaultdict(float)
    models = dict(design.models)
    # At worst every person goes away, and the substitute answers all their asks.
    if (substitute := design.study.substitute(treatment) or "") in models:
        models[HUMAN] = models[substitute]

    def answer(ask: Ask) -> Submission:
        nonlocal decisions, seconds, unannounced
        place = ask.event.place
        unannounced |= place.round > place.rounds or place.play > place.plays
        agent, rehearsal = ask.seated.occupant.agent, rehearsals[place.part - 1]
        times = rehearsal.times.get(ask.event.name, 1)
        decisions += times * (not ask.event.aside)
        if spec := models.get(agent):
            asks[agent] += times * draws(design, society.plan, spec, ask)
            prompt = prompt_for(society.plan, society.state, ask, spec)
            characters = sum(len(each["content"]) for each in prompt.messages()) + rehearsal.growth
            characters += costs.picture_tokens(spec, prompt.pictures) * costs.CHARACTERS_PER_TOKEN
            longest_prompt[agent] = max(longest_prompt[agent], characters)
        timed[place] = max(timed[place], ask.event.elapsed)
        if not (ask.event.continuous or ask.event.name in (TALK, REPLY)):
            seconds += times * max(0, (ask.due or 0) - society.clock)
            society.clock = max(society.clock, ask.due or 0)
        if ask.event.remembers and isinstance(ask.event.field, Text):
            return answers.chosen(ask, "x" * ask.event.field.max_length, "bot")
        if ask.event.name == TALK:
            return answers.chosen(ask, "x" * _CHARACTERS_TO_AN_ASSISTANT, "bot")
        return society.at_random(ask)

    society.finish(answer)
    cell.decisions = round(decisions)
    cell.model_asks = round(sum(count for agent, count in asks.items() if agent != HUMAN))
    cell.longest_seconds = round(seconds + sum(timed.values()), 6) if treatment.people else None
    for agent, count in asks.items():
        each = costs.worst_case(models[agent], longest_prompt[agent])
        known = each is not None and cell.worst_cost is not None
        more = (each or Decimal(0)) * round(count)
        cell.worst_cost = (cell.worst_cost or 0) + more if known else None
    return cell, unannounced


@dataclass(frozen=True)
class Totals:
    societies: int
    decisions: int
    model_asks: int
    # In US dollars. None if a model has no known price.
    worst_model_cost: Decimal | None

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "Totals":
        costs = [cell.societies * cell.worst_cost for cell in cells if cell.worst_cost is not None]
        return cls(
            sum(cell.societies for cell in cells),
            sum(cell.societies * cell.decisions for cell in cells),
            sum(cell.societies * cell.model_asks for cell in cells),
            sum(costs, Decimal(0)) if len(costs) == len(cells) else None,
        )


def cells_of(design: Design) -> list[Cell]:
    return [estimate(design, treatment) for treatment in design.study.treatments]
