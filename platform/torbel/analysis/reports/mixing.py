"""Agents against each other in one society, and each agent by who else is in its society."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from torbel.analysis.reports.blocks import Topic, contrast_listing
from torbel.analysis.reports.dataset import PEOPLE, PLURALS, Actor, Dataset, counts, in_kind_order
from torbel.analysis.reports.samples import Contrast, against, among, samples, treatment_of
from torbel.engine.findings import Observation, Outcome, compared_pairs, society_of

Society = tuple[str, int]

# With more line-ups around one agent, as from a pool, the others are told apart only by kind.
_MOST_LINEUPS = 6
_OWN_KIND = "among its own kind"
_WITHIN = (
    "Each is paired within a society, in the first generation in which both agents played. "
    "Treatments are pooled."
)
_BETWEEN = (
    "An agent's own results, by who else was seated at the start. Only treatments that are "
    "otherwise alike are compared, and a society whose people made no choice is left out."
)


def topic(dataset: Dataset, outcomes: Sequence[Outcome]) -> Topic:
    by_actor = [(outcome, _by_actor(dataset, outcome)) for outcome in outcomes]
    peopled = {society_of(s.row) for _, found in by_actor for s in found.get(PEOPLE, ())}
    lineups = {
        society: lineup
        for society, lineup in dataset.founders().items()
        if society in peopled or PEOPLE not in lineup
    }
    within, between = [], []
    for outcome, found in by_actor:
        agents = in_kind_order(found.keys() - {PEOPLE})
        for earlier, later in compared_pairs(agents):
            names = dataset.label(later), dataset.label(earlier)
            pair = _together(found[later], found[earlier], outcome.shared, *names)
            within += [(outcome, contrast) for contrast in pair]
        for agent in agents:
            own = replace(outcome, name=f"{outcome.name}, {dataset.label(agent)}")
            between += [(own, c) for c in _by_lineup(dataset, agent, found[agent], lineups)]
    topic = Topic("Agents in mixed societies")
    for title, contrasts, note in (
        ("Agents against each other", within, _WITHIN),
        ("Agents by who is in their society", between, _BETWEEN),
    ):
        tested = [each for each in contrasts if each[1].estimate.p is not None]
        topic.listings += contrast_listing(title, tested, note)
        if few := len(contrasts) - len(tested):
            topic.notes.append(f"{title}: contrasts left out for too few societies: {few:,}.")
    return topic


def _by_actor(dataset: Dataset, outcome: Outcome) -> dict[Actor, list[Observation]]:
    found: dict[Actor, list[Observation]] = defaultdict(list)
    for seen in filter(counts, outcome.observations):
        if actor := dataset.actor(seen):
            found[actor].append(seen)
    return found


def _together(
    first: Sequence[Observation], second: Sequence[Observation], shared: bool, *names: str
) -> Iterator[Contrast]:
    """In each society's first generation with both. Whether both are in a later one depends on
    how they did, and that would set even two copies of one agent apart."""

    def when(seen: Observation) -> tuple[Society, int]:
        return society_of(seen.row), seen.row.get("generation") or 0

    met = sorted(set(map(when, first)) & set(map(when, second)), reverse=True)
    if both := set(dict(met).items()):
        # The society is the unit here, even where each sealed choice could be one.
        one, other = (
            samples((replace(s, unit=None) for s in side), lambda s: when(s) in both)[True]
            for side in (first, second)
        )
        yield from (Contrast(names[0], names[1], e) for e in against(one, other, shared))


def _by_lineup(
    dataset: Dataset,
    agent: Actor,
    observations: Sequence[Observation],
    lineups: Mapping[Society, Counter[Actor]],
) -> Iterator[Contrast]:
    alike: dict[str, list[str]] = defaultdict(list)
    for name in dataset.treatments:
        apart_from = "players", "pool", "disclosure", "claimed_agents"
        alike[dataset.conditions(name, *apart_from)].append(name)
    for treatments in alike.values():
        own = [s for s in observations if treatment_of(s) in treatments]
        societies = dict.fromkeys(society_of(seen.row) for seen in own)
        others = {
            society: {actor: n for actor, n in lineups[society].items() if actor != agent}
            for society in societies
            if society in lineups
        }
        exact = len({frozenset(each.items()) for each in others.values()}) <= _MOST_LINEUPS
        labels = {society: _label(dataset, each, exact) for society, each in others.items()}
        groups = samples(own, lambda seen: labels.get(society_of(seen.row)))  # noqa: B023
        order = sorted(groups, key=lambda label: (label != _OWN_KIND, label))
        played = [name for name in treatments if any(treatment_of(s) == name for s in own)]
        where = f" (in {'; '.join(played)})" if len(alike) > 1 else ""
        for contrast in among({label: groups[label] for label in order}):
            yield contrast._replace(second=contrast.second + where)


def _label(dataset: Dataset, others: Mapping[Actor, int], exact: bool) -> str:
    def counted(actor: Actor) -> str:
        if actor == PEOPLE:
            return "1 person" if others[actor] == 1 else f"{others[actor]} people"
        return f"{others[actor]} {dataset.label(actor)}"

    names = (counted(a) if exact else PLURALS[a.kind] for a in in_kind_order(others))
    return f"with {' and '.join(dict.fromkeys(names))}" if others else _OWN_KIND
