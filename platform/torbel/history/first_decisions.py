"""People's first decisions, and whether a table of personas can be put in their place."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from torbel.engine.events import Began
from torbel.engine.findings import FEWEST_SOCIETIES
from torbel.engine.state import Ask
from torbel.engine.view import view_for
from torbel.history import twins
from torbel.sessions.interventions import Refused
from torbel.storage.models import Session, Society
from torbel_agents.personas import Template

# The share of cases that may be lacking. Those that lack are never a random sample.
MOST_MISSING = 0.1


@dataclass
class Case:
    """A person's earliest decision of a name."""

    society: Society
    ask: Ask
    first: bool
    # What the template is given.
    values: dict[str, object]
    # What they had been shown, if it was first.
    shown: str
    # The template's names that they answered after play began.
    late: list[str]


def earliest_decisions(session: Session, template: Template) -> dict[str, list[Case]]:
    """By the decision's name, one for each person who can have a twin."""
    found: dict[str, dict[int, Case]] = defaultdict(dict)
    without = twins.without_twins(session)
    for society in twins.ended_societies(session):
        known = twins.known_in(society)
        for each in twins.situations_in(society):
            person, cases = each.participant, found[each.ask.event.name]
            if person not in without and person not in cases:
                values = template.used(known[person].values)
                shown = _shown(each) if each.first else ""
                late = known[person].late_in(template.names)
                cases[person] = Case(society, each.ask, each.first, values, shown, late)
    return {name: list(cases.values()) for name, cases in found.items() if cases}


def _shown(situation: twins.Situation) -> str:
    """All that a prompt is made of, apart from who sits where."""
    state, ask = situation.state, situation.ask
    seat = state.seats[ask.event.seat]
    past = [
        item.instructions if isinstance(item, Began) else msgspec.json.decode(item.message)
        for item in seat.memory
        if not isinstance(item, Ask)
    ]
    pins = [msgspec.json.decode(pin.message) for pin in seat.pins.values()]
    recalled = [e.message for e in view_for(state, ask).history if e.message["kind"] == "ask"]
    shown = [past, pins, recalled, ask.show, ask.event.field, ask.event.place]
    return str(_without_seats(msgspec.json.decode(msgspec.json.encode(shown))))


def _without_seats(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_seats, value))
    if not isinstance(value, dict):
        return value
    if "$seats" in value:
        return sorted(str(_without_seats(item)) for _, item in value["$seats"])
    return {key: _without_seats(item) for key, item in value.items() if key != "$seat"}


def by_treatment(name: str, cases: Iterable[Case]) -> dict[str, list[Case]]:
    """Those that were first. Raises `Refused` unless anyone could stand in their place."""
    treatments = defaultdict(list)
    for case in cases:
        treatments[case.society.treatment].append(case)
    for treatment, every in treatments.items():
        treatments[treatment] = first = [case for case in every if case.first]
        where = f"{name!r} in treatment {treatment}"
        if (late := len(every) - len(first)) > MOST_MISSING * len(every):
            raise Refused(
                f"{where} was not a first decision for {late} of {len(every)} people. What came "
                "before it was people's play, which no persona has."
            )
        if len(first) < FEWEST_SOCIETIES:
            raise Refused(f"{where} needs {FEWEST_SOCIETIES} people, and has {len(first)}.")
        # A log does not say what a message rests on, so only what all were shown is nobody's own.
        if len({case.shown for case in first}) > 1 or "'$text'" in first[0].shown:
            raise Refused(
                f"People were not all shown the same before {where}. It may hold a person's own "
                "variables, answers or words, so no persona can be put in their place."
            )
    return dict(treatments)


def check_sources(cases: list[Case], personas: list[dict[str, object]]) -> None:
    """Raises `Refused` for faults that no test of balance can be trusted to show."""
    if late := dict.fromkeys(name for case in cases for name in case.late):
        raise Refused(
            f"The template uses answers that were given after play began: {', '.join(late)}. "
            "Treatment and play can change those, and the personas had neither. For mixed "
            "subjects, use only what was known before play."
        )
    rows = Counter(tuple(row.values()) for row in personas)
    for treatment in (None, *{case.society.treatment for case in cases}):
        among = (case for case in cases if treatment in (None, case.society.treatment))
        people = Counter(tuple(case.values.values()) for case in among)
        # Where values seldom repeat, even a near match is no chance.
        needed = 1 - MOST_MISSING if len(people) > people.total() / 2 else 1
        if (rows & people).total() >= needed * max(rows.total(), people.total()):
            raise Refused(
                "The personas' values for the template are just the participants' own, so they "
                "add no people. Give a table of other people from the same population. If it is "
                "one, and matches by chance, add rows."
            )


def check_balance(
    treatments: Mapping[str, list[Case]], personas: list[dict[str, object]], name: str
) -> None:
    """Raises `Refused`. All treatments together show a small gap that none shows alone."""
    from torbel.stats.balance import imbalance

    samples = {f" in treatment {treatment}": cases for treatment, cases in treatments.items()}
    if len(samples) > 1:
        samples = {"": [case for cases in samples.values() for case in cases], **samples}
    for where, cases in samples.items():
        if differs := imbalance([case.values for case in cases], personas):
            raise Refused(
                f"The people who decided {name!r}{where} and the personas are not of one "
                f"population: {differs}."
            )
