"""Mixed subjects in a session: from its people, their twins and the personas to estimates."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any, TypeVar

import numpy as np

from torbel.batch.twinning import PASSING_FAILURES
from torbel.engine.values import decode
from torbel.history import first_decisions, stored
from torbel.history.first_decisions import MOST_MISSING, Case
from torbel.history.twins import spec_of
from torbel.sessions.interventions import Refused
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Prediction
from torbel.stats.balance import LEVEL, rates_p
from torbel.stats.mixed import Mixed, mixed_effect, mixed_subjects, plan_mixed
from torbel.storage.models import Session
from torbel.studies.problems import suggestion
from torbel_agents.personas import Personas

T = TypeVar("T")
Row = dict[str, Any]


@dataclass
class _Sample:
    people: list[float]
    twins: list[float]
    personas: dict[str, float]

    def arguments(self, ids: list[str] | None = None) -> tuple[list[float], ...]:
        return self.people, self.twins, [self.personas[id] for id in ids or self.personas]


class MixedSubjects:
    def __init__(
        self, session: Session, ask: str, agent: str | None, option: str | None = None
    ) -> None:
        """Raises `Refused` for what is not of one population, or is no number."""
        self._ask, self._option, self._answers = ask, option, set[str]()
        self.warnings: list[str] = []
        if agent is None:
            names = [each.agent for each in session.twins.all()]
            if len(names) > 1 and "twin" not in names:
                raise Refused(f"Choose a twin with --agent (name): {', '.join(sorted(names))}.")
            agent = names[0] if len(names) == 1 else "twin"
        again = f"`torbel twins {session.pk} --agent {agent} --personas FILE`"
        if not (twin := session.twins.filter(agent=agent).first()):
            hint = suggestion(agent, [each.agent for each in session.twins.all()])
            raise Refused(f"The session has no twin {agent!r}.{hint} Make one with {again}.")
        settled = twin.predictions.exclude(failure__in=PASSING_FAILURES)
        if not settled.exclude(persona="").exists():
            raise Refused(f"The twin {agent!r} has no model-only cases. Ask them with {again}.")
        self._twin, self._table = twin, Personas(twin.personas.encode(), spec_of(twin).persona)
        decisions = first_decisions.earliest_decisions(session, self._table.template)
        if ask not in decisions:
            raise Refused(f"No person made a decision named {ask!r}.{suggestion(ask, decisions)}")
        cases = first_decisions.by_treatment(ask, decisions[ask])
        self._asked = settled.filter(name=ask, first=True)
        rows = [self._table.template.used(row) for row in self._table.rows.values()]
        first_decisions.check_sources(decisions[ask], rows)
        order = [treatment for treatment in design_of(session.pk).cells if treatment in cases]
        self._samples = {
            treatment: self._sample(treatment, cases[treatment]) for treatment in order
        }
        if option is not None and option not in self._answers:
            raise Refused(f"Nobody chose {option!r}.{suggestion(option, self._answers)}")
        used = sum(len(sample.people) for sample in self._samples.values())
        if left_out := len(decisions[ask]) - used:
            self.warnings.append(
                f"People who are left out, since their decision was not first or their twin gave "
                f"no answer: {left_out:,}."
            )
        self._means = {
            treatment: _or_refused(treatment, mixed_subjects, *sample.arguments())
            for treatment, sample in self._samples.items()
        }

    def _sample(self, treatment: str, cases: list[Case]) -> _Sample:
        where = f"{self._ask!r} in treatment {treatment}"
        rows = list(self._asked.filter(society__treatment=treatment).order_by("pk"))
        if not (only := {row.persona: row for row in rows if row.persona}):
            raise Refused(f"There are no model-only cases of {where}. Ask them with --personas.")
        by_ask = {(row.society_id, row.ask): row for row in rows if not row.persona}
        asked = [(c, row) for c in cases if (row := by_ask.get((c.society.pk, c.ask.event.id)))]
        pairs = [(case, row) for case, row in asked if not row.failure]
        answered = {id: row for id, row in only.items() if not row.failure}
        if (missing := len(cases) - len(pairs)) > MOST_MISSING * len(cases):
            raise Refused(
                f"{missing} of {len(cases)} people have no twin's answer to {where}, and the rest "
                "are not a random sample. Finish the twins, or use a model that answers."
            )
        failed, lost = len(asked) - len(pairs), len(only) - len(answered)
        if lost > MOST_MISSING * len(only) or rates_p(failed, len(asked), lost, len(only)) < LEVEL:
            raise Refused(
                f"The model failed {where} for {failed} of {len(asked)} twins and {lost} of "
                f"{len(only)} personas, so its answers may not be of one population."
            )
        if lost:
            self.warnings.append(f"Personas that gave no answer to {where}: {lost:,}.")
        values = [self._table.template.used(self._table.rows[id]) for id in answered]
        first_decisions.check_balance({treatment: [case for case, _ in pairs]}, values, self._ask)
        return _Sample(
            [self._number(_chosen(case)) for case, _ in pairs],
            [self._number(_predicted(row)) for _, row in pairs],
            {id: self._number(_predicted(row)) for id, row in answered.items()},
        )

    def _number(self, answer: object) -> float:
        if self._option is not None and isinstance(answer, str | int | Decimal):
            self._answers.add(str(answer))
            return str(answer) == self._option
        if not isinstance(answer, int | float | Decimal):
            raise Refused(
                f"The answers to {self._ask!r} are not all numbers, or yes or no. For a choice, "
                "name the option whose share you want."
            )
        return float(answer)

    def estimates(self) -> Iterator[Row]:
        """Each treatment's mean, and then its effect against the first."""
        for treatment, mean in self._means.items():
            yield _row(treatment, None, mean)
        (control, base), *others = self._samples.items()
        for treatment, sample in others:
            sides = map(_Sample.arguments, (sample, base), _rows_for_an_effect(sample, base))
            yield _row(treatment, control, _or_refused(treatment, mixed_effect, *sides))

    def plans(
        self, budget: float | None, person_cost: float | None, run_cost: float | None
    ) -> list[Row]:
        """For a new study, with an equal part of the budget for each treatment."""
        if budget is None and person_cost is None and run_cost is None:
            return []
        if budget is None or person_cost is None:
            raise Refused("A plan needs both the budget and the cost of a person.")
        costs = person_cost, self._run_cost() if run_cost is None else run_cost
        part = budget / len(self._means)
        return [
            {"treatment": treatment, "run_cost": costs[1]}
            | asdict(_or_refused(treatment, plan_mixed, part, *costs, mean.correlation[0]))
            for treatment, mean in self._means.items()
        ]

    def _run_cost(self) -> float:
        """For each usable answer, so that failures and second tries count."""
        key = "society", "ask", "persona"
        asked = set(self._asked.values_list(*key))
        calls = self._twin.calls.values_list(*key, "cost")
        if not (spent := sum(call[3] or 0 for call in calls if call[:3] in asked)):
            raise Refused(
                "The model's calls had no price. Give the cost of a run with --run-cost (run_cost)."
            )
        return float(spent) / self._asked.filter(failure="").count()


def _rows_for_an_effect(one: _Sample, other: _Sample) -> tuple[list[str], list[str]]:
    """The interval takes the two sides as independent, but they share personas. That errs on the
    wide side unless their answers run against each other, and then each side gets half."""
    both = [id for id in one.personas if id in other.personas]
    a, b = ([side.personas[id] for id in both] for side in (one, other))
    if len(both) > 1 and np.cov(a, b)[0, 1] < 0:
        drawn = np.random.default_rng(0).permutation(sorted(both)).tolist()
        odd, even = set(drawn[1::2]), set(drawn[::2])
        return sorted(one.personas.keys() - odd), sorted(other.personas.keys() - even)
    return list(one.personas), list(other.personas)


def _chosen(case: Case) -> object:
    assert case.ask.answer
    return decode(case.ask.answer.chosen, stored.texts(case.society.log_id))


def _predicted(row: Prediction) -> object:
    return decode(json.loads(row.value), json.loads(row.texts))


def _or_refused(treatment: str, statistic: Callable[..., T], *arguments: object) -> T:
    try:
        return statistic(*arguments)
    except ValueError as error:
        raise Refused(f"In treatment {treatment}: {error}") from None


def _row(treatment: str, against: str | None, found: Mixed) -> Row:
    alone = found.people_only
    assert alone.interval
    return {
        "treatment": treatment,
        "against": against,
        "estimate": found.estimate,
        "low": found.interval[0],
        "high": found.interval[1],
        "p": found.p if against else None,
        "people_only": alone.value,
        "people_only_low": alone.interval[0],
        "people_only_high": alone.interval[1],
        "correlation": None if against else found.correlation[0],
        "people": sum(found.people),
        "runs": sum(found.runs),
        "worth": found.worth,
    }
