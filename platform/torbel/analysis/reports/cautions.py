"""What a reader must know before trusting the numbers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from torbel.analysis.reports.dataset import Dataset
from torbel.sessions.balance import Balance
from torbel.sessions.model_alarms import failing_agents, other_models
from torbel.storage.models import Session
from torbel.studies.design import Design


def cautions(
    sessions: Sequence[Session], dataset: Dataset, balances: Sequence[Balance]
) -> Iterator[str]:
    yield from of_sessions(sessions, dataset)
    yield from _differences(dataset)
    started = sum(balance.started for balance in balances) - len(dataset.abandoned)
    if not started:
        yield "No society has started, so there are no results yet."
    elif unfinished := started - sum(balance.completed for balance in balances):
        yield (
            f"Societies still in play or cut short: {unfinished:,} of {started:,}. Their choices "
            "so far count, which gives early rounds more weight. Their unfinished generations "
            "give no scores."
        )


def of_sessions(sessions: Sequence[Session], dataset: Dataset) -> Iterator[str]:
    """Those that hold too for sessions of different studies."""
    for session in sessions:
        yield from (f"Session {session.pk}: {other}" for other in other_models(session))
        if session.version > 1:
            yield (
                f"Session {session.pk}: its wording was amended while it ran, and all "
                f"{session.version} versions are pooled here. The export tells them apart."
            )
        unmatched = {"society__seated__isnull": True, "solo__state": "finished"}
        if waiting := session.participants.filter(**unmatched).count():
            yield (
                f"Session {session.pk}: people who are still to be matched, and whose choices are "
                f"not here yet: {waiting:,}. `torbel settle` matches them."
            )
        if failing := failing_agents(session):
            yield (
                f"Session {session.pk}: most asks to {', '.join(failing)} failed. The results "
                "rest on the few that were answered, and on the other players."
            )
    yield from _repeats(dataset)
    if tests := [session.pk for session in sessions if session.test]:
        yield f"Test sessions are included: {', '.join(tests)}."
    for session in sessions:
        if lineage := session.lineage:
            yield (
                f"Session {session.pk} is a {lineage['kind']} of {lineage['session']}, "
                "and no independent observation."
            )


def _differences(dataset: Dataset) -> Iterator[str]:
    (first, design), *others = dataset.designs.items()
    usual = _aspects(design)
    for session, other in others:
        if differing := [name for name, it in _aspects(other).items() if it != usual[name]]:
            yield (
                f"The designs differ: session {session} is unlike {first} in its "
                f"{', '.join(differing)}. Treatments of the same name are pooled all the same, "
                "so a contrast may reflect the change."
            )


def _aspects(design: Design) -> dict[str, object]:
    study = design.study

    def of_parts(*keys: str) -> object:
        cells = design.cells.items()
        return {name: [part.model_dump(include=set(keys)) for part in cell] for name, cell in cells}

    return {
        "treatments": {t.name: t.model_dump(exclude={"parts"}) for t in study.treatments},
        "games or settings": (
            of_parts("game", "settings", "seconds", "instructions"),
            design.files,
        ),
        "game code": {part.source_hash for cell in design.cells.values() for part in cell},
        "agents": (design.agents_in_use, design.policies),
        "language": study.language,
        "payment": study.payment,
        "rules for participants": study.participants,
    }


def _repeats(dataset: Dataset) -> Iterator[str]:
    """Without people, a society's every draw follows from the seed and its number."""
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for session, design in dataset.designs.items():
        if not all(treatment.people for treatment in design.study.treatments):
            for game in {part.game for part in design.study.parts}:
                alike[design.seed_of(""), game].append(session)
    for sessions in dict.fromkeys(map(tuple, alike.values())):
        if len(sessions) > 1:
            yield (
                f"Sessions {', '.join(sessions)} have the same seed. Their societies without "
                "people share every draw, and with bots alone can be identical. They are not "
                "independent, so intervals are too narrow and p-values too small. Report one of "
                "these sessions, or run again with another seed."
            )
