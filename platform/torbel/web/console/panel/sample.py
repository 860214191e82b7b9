"""Plays the start of one part in memory, and keeps what people are shown and models are sent."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from torbel.engine import Field, answers
from torbel.engine.answers import Submission
from torbel.engine.assistance import TALK
from torbel.engine.driver import Driver
from torbel.engine.events import Asked, Place
from torbel.engine.fields import Hold
from torbel.engine.simulation import Simulation
from torbel.engine.society import Plan
from torbel.engine.state import Ask, State
from torbel.engine.view import ask_view, view_of
from torbel.history.wording import plain
from torbel.play.drawing import Drawing, Frame, stage_of
from torbel.play.page_assets import in_own_words
from torbel.sessions.steps import steps
from torbel.studies.design import Design
from torbel.studies.freezing.samples import shortened
from torbel.studies.schema import ModelAgent
from torbel.web.console.preview.prompts import ANY_MODEL, suits_a_model
from torbel_agents.prompts import Prompt, prompt_for

# More than one, since a person or a model may not get every role in the first.
_SOCIETIES = 3
# Asks, in one society.
_ENOUGH = 300


@dataclass(frozen=True)
class Unsent:
    agent: ModelAgent
    prompt: Prompt
    field: Field[Any]


@dataclass(frozen=True)
class _Visit(Plan):
    """In place of a society's script, the steps that a person takes before they are seated."""

    design: Design = field(kw_only=True)

    async def script(self, driver: Driver) -> None:
        await steps(self.design, 0, driver)


class Sample:
    """`screens` and `prompts` are by their names for a researcher, in the order of play."""

    def __init__(
        self, design: Design, treatment: str, part: int, link: Callable[[str], str]
    ) -> None:
        """`link` gives a file's address. Raises `GameError`."""
        self.screens: dict[str, Frame] = {}
        self.prompts: dict[str, Unsent] = {}
        # The first screen of the part itself.
        self.first = ""
        # A sample gives no real draw away, and does not change from one save to the next.
        self._design = design = design.model_copy(update={"seed": 0})
        self._drawing, self._part = Drawing(design, link), part
        chosen = design.study.treatment(treatment)
        named = {*chosen.cast, *design.cells[treatment][part - 1].agents}
        self.has_models = bool(named & design.models.keys())
        if chosen.people:
            self._arrive(design.dry_plan(treatment))
        for number in range(1, (_SOCIETIES if len(chosen.cast) > 1 else 1) + 1):
            self._play(design.dry_plan(treatment, number))

    def _arrive(self, plan: Plan) -> None:
        """This person passes the screening and the quiz, whatever they answer."""
        study = self._design.study
        lenient = {
            "participants": study.participants.model_copy(update={"quiz_failure": "continue"}),
            "screening": study.screening and study.screening.model_copy(update={"require": "true"}),
        }
        design = self._design.model_copy(update={"study": study.model_copy(update=lenient)})
        visit = Simulation(
            _Visit(plan.seed, [], plan.parts, language=design.language, design=design)
        )
        pages: Counter[int] = Counter()

        def answer(ask: Ask) -> Submission | None:
            event = ask.event
            if event.name == "debrief":
                return None
            if event.place.part in (0, self._part):
                name = _name(event, pages)
                name = f"Screening: {name.lower()}" if event.name == "survey" else name
                self._keep_screen(name, visit.state, ask, event.name)
            if event.name == "consent":
                return answers.chosen(ask, True, "bot")
            return visit.at_random(ask)

        visit.finish(answer)

    def _play(self, plan: Plan) -> None:
        place = next(n for n, part in enumerate(plan.parts, 1) if (part.listed or n) == self._part)
        parts = [shortened(part) if n < place else part for n, part in enumerate(plan.parts, 1)]
        # In a dry run, people are asked as agents are: in turns, and with no clock on the page.
        society = Simulation(replace(plan, parts=parts, dry=False), keeps_past=False)
        pages: Counter[int] = Counter()
        seen: set[str] = set()

        def is_wanted(at: Place) -> bool:
            first = plan.span.start if plan.span else 1
            return at.part == place and at.generation <= first and max(at.play, at.round) <= 1

        def answer(ask: Ask) -> Submission | None:
            # One answer may close other asks.
            for id, each in society.state.open.items():
                if id not in seen and is_wanted(each.event.place):
                    seen.add(id)
                    self._keep(society, each, _name(each.event, pages))
            event = ask.event
            if event.place.part >= place and (len(seen) > _ENOUGH or not is_wanted(event.place)):
                return None
            if not event.timer:
                return society.at_random(ask)
            # Continuous play stays open until its agents have been asked.
            closes = event.race and not event.continuous and event.place.part == place
            return None if closes else answers.rung(ask, None)

        society.finish(answer)

    def _keep(self, society: Simulation, ask: Ask, name: str) -> None:
        if isinstance(ask.event.field, Hold):
            return
        occupant = ask.seated.occupant
        agent = self._design.models.get(occupant.agent)
        # A talk with an assistant is on the screen of its decision.
        if occupant.kind == "person" and ask.event.name != TALK:
            self._keep_screen(name, society.state, ask, "play")
            if name not in ("Instructions", "Quiz", "Explanation"):
                self.first = self.first or name
        if agent:
            name = f"{name}, for {occupant.agent}"
        elif not self.has_models and suits_a_model(ask):
            agent = ANY_MODEL
        if agent and name not in self.prompts:
            prompt = prompt_for(society.plan, society.state, ask, agent)
            self.prompts[name] = Unsent(agent, prompt, ask_view(ask).field)

    def _keep_screen(self, name: str, state: State, ask: Ask, step: str) -> None:
        if name in self.screens:
            return
        drawing, study, seated = self._drawing, self._design.study, step == "play"
        view = view_of(state, ask.event.seat, to_person=True)
        asks = [state.open[each.id] for each in view.asks]
        for entry in view.history:
            entry.message = drawing.shown(entry.message)
        words = {old: new for old, new in view.reword.items() if old.isalpha()}
        self.screens[name] = {
            **drawing.brand(),
            "stage": stage_of(step, asks),
            "you": view.you if seated else "",
            "instructions": drawing.html(view.instructions),
            "place": view.place if seated else Place(),
            "parts": len(study.parts),
            "pins": drawing.shown(view.pins),
            "history": {"from": 0, "entries": view.history},
            "wording": in_own_words(study.language, words),
            "asks": [
                drawing.ask(shown, each) | _timer(each.event.seconds if seated else None)
                for shown, each in zip(view.asks, asks, strict=True)
            ],
        }


def _name(event: Asked, pages: Counter[int]) -> str:
    """`pages` counts, by seat, the questionnaire pages that it has had."""
    if event.name != "survey":
        return plain(event.name)
    pages[event.seat] += 1
    return f"Page {pages[event.seat]}"


def _timer(seconds: float | None) -> Frame:
    return {"seconds": seconds, "seconds_left": seconds, "locked_for": 0}
