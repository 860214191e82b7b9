"""Decides which of a session's decisions get a twin, and checks all before a call is bought."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from torbel.batch.model_only import ModelOnly
from torbel.engine import Field
from torbel.engine.state import Ask
from torbel.engine.view import ask_view
from torbel.history import twins
from torbel.infra.process import say
from torbel.sessions import entry, lifecycle
from torbel.sessions.interventions import Refused
from torbel.sessions.models import Prediction, Twin
from torbel.storage.models import Session, Society
from torbel.studies.cost_notice import at_most
from torbel.studies.disclosure import twin_vendors, vendor_of
from torbel.studies.problems import Problems, StudyError, suggestion
from torbel.studies.schema import ModelAgent
from torbel_agents import costs
from torbel_agents.budget import dollars
from torbel_agents.personas import BadPersona, Template
from torbel_agents.prompts import Prompt, prompt_for

# These are no fault of the model's, so the next run asks again.
PASSING_FAILURES = ("auth", "quota", "server", "request", "deadline")
# These change no answer, so they may differ from one run to the next.
_PLUMBING = {"base_url", "api_key_env", "concurrency", "seconds", "input_price", "output_price"}
_LONGEST_NAME = 100


@dataclass
class TwinAsk:
    society: Society
    ask: Ask
    first: bool
    prompt: Prompt
    field: Field[Any]
    files: Mapping[str, bytes]
    # For a model-only case, the id of the row that takes the person's place.
    persona: str = ""


@dataclass
class Outlook:
    asks: int = 0
    # In US dollars. None if the model has no known price.
    worst_cost: Decimal | None = Decimal(0)
    warnings: list[str] = field(default_factory=list)


class Twinning:
    def __init__(
        self,
        session: Session,
        agent: str,
        keys: Mapping[str, Any] = {},
        max_cost: Decimal | None = None,
        asks: Collection[str] = (),
        first: bool = False,
        personas: bytes | None = None,
    ) -> None:
        """Raises `Refused` or `StudyError`. Nothing is stored or sent yet.

        keys: a model agent's. With no `model`, they are added to those of the session's twin of
            that name, or else of its study's agent.
        max_cost: for all of this twin's runs together. By default the last, or else the study's.
        asks: only decisions of these names. first: only those that no choice came before.
        personas: a table, whose rows are also asked each first decision, in each treatment.
        """
        self.session, self.agent, self._names, self._first = session, agent, asks, first
        self.design = design = lifecycle.design_of(session.pk)
        if session.parent_id:
            raise Refused(f"Nobody played in this copy. Make twins of session {session.parent_id}.")
        if not design.study.has_people:
            raise Refused(f"Session {session.pk} has no people, so there is nobody to twin.")
        if not (agent.isprintable() and 0 < len(agent) <= _LONGEST_NAME):
            raise Refused(f"Give the twin a name of at most {_LONGEST_NAME} characters.")
        earlier = session.twins.filter(agent=agent).first()
        self.spec = self._spec(keys, earlier)
        self.model_only: ModelOnly | None = None
        self.check_unchanged()
        usual = earlier.max_cost if earlier else design.study.max_cost
        self.max_cost = usual if max_cost is None else max_cost
        self._check_consent()
        # Counted first, so that any erasure from here on is noticed.
        self._erasures = entry.erasures(session.pk).count()
        self._without = twins.without_twins(session)
        self._societies = twins.ended_societies(session)
        self._left_out = 0
        self._seen: set[str] = set()
        try:
            self._template = Template(self.spec.persona)
            self._known = self._read_people()
        except BadPersona as error:
            raise Refused(str(error)) from None
        if personas is not None:
            self.model_only = ModelOnly(
                session, personas, self.spec.persona, asks, design.seed_of("model-only")
            )
            self.check_unchanged()
        self.outlook = self._look_ahead()

    def _spec(self, keys: Mapping[str, Any], earlier: Twin | None) -> ModelAgent:
        agents, problems = self.design.study.agents, Problems()
        if "model" not in keys:
            named = twins.spec_of(earlier) if earlier else agents.get(self.agent)
            if not isinstance(named, ModelAgent):
                known = [name for name, each in agents.items() if isinstance(each, ModelAgent)]
                known += [each.agent for each in self.session.twins.all()]
                hint = suggestion(self.agent, known)
                raise Refused(f"Give a model, since the session has no {self.agent!r}.{hint}")
            keys = {**named.model_dump(), **keys}
        # The people take the place of its table.
        self._has_own_table = keys.get("personas") is not None
        if not (spec := problems.check(ModelAgent, {**keys, "personas": None}, "")):
            raise StudyError("The twin", problems.found)
        if spec.prompt or spec.rollouts or spec.memory == "summary":
            raise Refused('A twin can have no prompt of your own, rollouts or memory = "summary".')
        return spec

    def check_unchanged(self) -> None:
        """One name stands for one model and template."""
        earlier = self.session.twins.filter(agent=self.agent).first()
        if earlier and earlier.predictions.exclude(failure__in=PASSING_FAILURES).exists():
            was, now = (each.model_dump() for each in (twins.spec_of(earlier), self.spec))
            if changed := [key for key in now if now[key] != was[key] and key not in _PLUMBING]:
                raise Refused(
                    f"The twin {self.agent!r} has answered with another {changed[0]}. "
                    "Give this one a name of its own."
                )
        if earlier and self.model_only:
            self.model_only.check_unchanged(earlier)

    def _check_consent(self) -> None:
        """No amendment can change this key, so every version of the form has its sentence."""
        vendor = vendor_of(self.spec)
        if vendor and vendor not in twin_vendors(self.design.study):
            raise Refused(
                f"The consent form of session {self.session.pk} did not say that people's data "
                f"may go to {vendor} for twins. Use a model on this computer, or name the "
                "provider under [ethics] twins before you open the next session."
            )

    def _read_people(self) -> dict[int, twins.Known]:
        known: dict[int, twins.Known] = {}
        for society in self._societies:
            found = twins.known_in(society)
            known |= {n: found[n] for n in society.seated or () if n and n not in self._without}
        if not known:
            raise Refused(f"Nobody in session {self.session.pk} has finished and can be twinned.")
        names = dict.fromkeys(name for each in known.values() for name in each.values)
        self._template.check_names(list(names), "survey answer or starting variable")
        return known

    def _look_ahead(self) -> Outlook:
        outlook = Outlook()
        for each in self.remaining():
            characters = sum(len(message["content"]) for message in each.prompt.messages())
            pictures = costs.picture_tokens(self.spec, each.prompt.pictures)
            cost = costs.worst_case(self.spec, characters + pictures * costs.CHARACTERS_PER_TOKEN)
            total = outlook.worst_cost
            outlook.worst_cost = None if cost is None or total is None else total + cost
            outlook.asks += 1
        for name in (name for name in self._names if name not in self._seen):
            hint = suggestion(name, self._seen)
            raise Refused(f"No person made a decision named {name!r}.{hint}")
        if self._has_own_table and not self.model_only:
            outlook.warnings.append(
                "The agent's own `personas` is not used, since twins play the session's people. "
                "For model-only cases, give the table with --personas (personas)."
            )
        names = self._template.names
        if used := dict.fromkeys(n for each in self._known.values() for n in each.late_in(names)):
            outlook.warnings.append(
                f"The template uses answers that were given after play began: {', '.join(used)}. "
                "Make sure that they do not give the decisions away."
            )
        if self._left_out:
            outlook.warnings.append(
                "Decisions that get no twin, since they hold the data of someone who withdrew, "
                f"was erased or has yet to finish: {self._left_out:,}."
            )
        return outlook

    def remaining(self) -> Iterator[TwinAsk]:
        """Lazily, since a session's prompts together can fill the memory."""
        answered = Prediction.objects.filter(twin__session=self.session, twin__agent=self.agent)
        answered = answered.exclude(failure__in=PASSING_FAILURES)
        done = set(answered.filter(persona="").values_list("society", "ask"))
        lent = self.model_only.situations if self.model_only else set()
        unfilled: dict[tuple[int, str], TwinAsk] = {}
        for society in self._societies:
            design = lifecycle.design_of(self.session.pk, society.version)
            plan = lifecycle.plan_of(design, society)
            withheld = twins.withheld_in(society, self._without)
            for each in twins.situations_in(society):
                id, name = each.ask.event.id, each.ask.event.name
                self._seen.add(name)
                shown = ask_view(each.ask).field
                if (society.pk, id) in lent:
                    nobody = self.spec.model_copy(update={"persona": ""})
                    prompt = prompt_for(plan, each.state, each.ask, nobody)
                    ask = TwinAsk(society, each.ask, True, prompt, shown, design.media)
                    unfilled[society.pk, id] = ask
                wanted = name in (self._names or [name]) and (each.first or not self._first)
                if not wanted or (society.pk, id) in done:
                    continue
                if withheld is None or id in withheld or each.participant not in self._known:
                    self._left_out += 1
                    continue
                prompt = prompt_for(plan, each.state, each.ask, self._as(each.participant))
                yield TwinAsk(society, each.ask, each.first, prompt, shown, design.media)
        if self.model_only:
            # Not by situation, since an erasure or a later society changes the draws.
            had = set(answered.values_list("persona", "society__treatment", "name"))
            for row, case in self.model_only.draws():
                if (row, case.society.treatment, case.ask.event.name) not in had:
                    ask = unfilled[case.society.pk, case.ask.event.id]
                    prompt = ask.prompt.with_persona(self.model_only.personas.text(row))
                    yield replace(ask, prompt=prompt, persona=row)

    def _as(self, person: int) -> ModelAgent:
        try:
            persona = self._template.render(self._known[person].values)
        except BadPersona as error:
            raise Refused(f"For participant {person}: {error}") from None
        return self.spec.model_copy(update={"persona": persona})

    def announce(self) -> None:
        for warning in self.outlook.warnings:
            say(f"Warning: {warning}")
        asks, cap = self.outlook.asks, self.max_cost
        say(f"Asks to {self.spec.model}: {asks:,}. They cost {at_most(self.outlook.worst_cost)}.")
        say("There is no cap." if cap is None else f"The cap is {dollars(cap)}.")

    def someone_was_erased(self) -> bool:
        return entry.erasures(self.session.pk).count() != self._erasures
