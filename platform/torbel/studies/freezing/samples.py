"""A treatment's prompts and its disclosure, as they come up in play with random answers."""

import json
from contextlib import suppress
from dataclasses import replace

from torbel.engine import GameSettings
from torbel.engine.answers import Submission
from torbel.engine.events import Place
from torbel.engine.messages import as_text
from torbel.engine.simulation import Simulation
from torbel.engine.society import Part
from torbel.engine.state import Ask
from torbel.engine.view import ask_view, view_for
from torbel.studies.design import Design
from torbel.studies.schema import Treatment
from torbel_agents.output import Output
from torbel_agents.prompts import prompt_for

# More than one, since a model may not get every role in the first.
_SOCIETIES = 3
_ENOUGH_ASKS = 300
_SHORTENED = "This sample is from a shortened game, so its counts are lower than in play."


# An agent, a part, an ask's name, and the generation from which it is worded so.
Kind = tuple[str, int, str, int]


class _NothingNewToCome(Exception):
    pass


class Samples:
    def __init__(self, design: Design, treatment: Treatment, as_sent: bool = False) -> None:
        """`as_sent` has each go through its provider's SDK, whose version a bundle does not fix."""
        self._as_sent = as_sent
        self.prompts: dict[Kind, str] = {}
        self.disclosure = ""
        # Samples give no real draw away, and are the same for a study that has no seed.
        self._design = design.model_copy(update={"seed": 0})
        self._treatment, self._asks = treatment, 0
        self._with_history: set[Kind] = set()
        models = design.models.keys()
        parts = design.cells[treatment.name]
        guests = [agent for part in parts for agent in part.agents]
        if models & {*treatment.cast, *guests, design.study.substitute(treatment)}:
            for number in range(1, _SOCIETIES + 1):
                if self._asks < _ENOUGH_ASKS:
                    self._play(number)
        elif treatment.people:
            self._play(1)

    def _play(self, number: int) -> None:
        plan = self._design.dry_plan(self._treatment.name, number)
        parts = list(map(shortened, plan.parts))
        society = Simulation(replace(plan, parts=parts, personas={}))

        def answer(ask: Ask) -> Submission:
            self._asks += 1
            place, index = ask.event.place, ask.event.place.part - 1
            if place.part == len(parts) and place.generation > _last_change(parts[-1].settings):
                raise _NothingNewToCome
            self._note(society, ask, parts[index] is not plan.parts[index])
            return society.at_random(ask)

        with suppress(_NothingNewToCome):
            society.finish(answer)

    def _note(self, society: Simulation, ask: Ask, is_short: bool) -> None:
        if ask.seated.occupant.kind == "person" and not self.disclosure:
            pins = view_for(society.state, ask).pins
            told = [as_text(pin) for pin in pins if pin["pin"].startswith("disclosure")]
            self.disclosure = "\n\n".join(told)
        place = ask.event.place
        since = _worded_since(place, society.plan.parts[place.part - 1].settings)
        for agent in self._might_answer(ask):
            key = (
                agent,
                society.plan.parts[place.part - 1].listed or place.part,
                ask.event.name,
                since,
            )
            # One from the second round also shows how the history is worded.
            better = place.round == 2 and key not in self._with_history
            if better or key not in self.prompts:
                notice = f"{_SHORTENED}\n\n" if is_short else ""
                self.prompts[key] = notice + self._prompt(society, ask, agent)
            if better:
                self._with_history.add(key)

    def _might_answer(self, ask: Ask) -> list[str]:
        """Also the models that could have held this seat: from its pool, or as a substitute."""
        occupant, pool = ask.seated.occupant, self._treatment.pool
        agents = [occupant.agent]
        if occupant.kind == "person" and not ask.event.aside:
            agents = [self._design.study.substitute(self._treatment) or ""]
        elif occupant.agent in pool and not ask.event.aside:
            agents = pool
        return [agent for agent in agents if agent in self._design.models]

    def _prompt(self, society: Simulation, ask: Ask, agent: str) -> str:
        spec, asked = self._design.models[agent], ask_view(ask)
        prompt = prompt_for(society.plan, society.state, ask, spec)
        if self._as_sent:
            from torbel_agents.unsent import first_call  # Slow to import.

            call = first_call(spec, prompt, asked.field, self._design.media)
            messages, data = call.prompt, {"schema of the reply": call.schema}
            data["settings"] = call.settings
        else:
            output, messages = Output.fitted(asked.field, spec, prompt), prompt.messages()
            messages[-1]["content"] += f"\n\n{output.instruction(with_schema=False)}"
            data = {"schema of the reply": output.schema()}
        data |= {"pictures": prompt.pictures} if prompt.pictures else {}
        sections = [(message["role"], message["content"]) for message in messages]
        sections += [(name, json.dumps(each, ensure_ascii=False)) for name, each in data.items()]
        return "\n\n".join(f"=== {name} ===\n{text}" for name, text in sections)


def _worded_since(place: Place, settings: GameSettings) -> int:
    """What is asked between generations shows, from the second, what the survivors hand down."""
    starts = [start for start, _ in settings.eras()] + ([] if place.round else [2])
    return max((start for start in starts if start <= place.generation), default=1)


def _last_change(settings: GameSettings) -> int:
    """The last generation that can bring a new kind of prompt."""
    invasions = (change.generation for change in settings.schedule)
    return max(2, *invasions, *(start for start, _ in settings.eras()))


def shortened(part: Part) -> Part:
    """A long game is cut short as for `validate`, but keeps its true instructions."""
    changes = part.settings.rehearsal().settings if len([*part.settings.eras()]) == 1 else {}
    settings = part.settings.model_copy(update=changes)
    same = all(getattr(part.settings, name) == value for name, value in changes.items())
    return part if same else replace(part, settings=settings)
