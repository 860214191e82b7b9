"""Checks a declared analysis against the outcomes that its games give in a trial."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from torbel.analysis.reports.dataset import Dataset, registered
from torbel.analysis.reports.declared.data import named, outcomes_of
from torbel.engine.findings import Outcome
from torbel.engine.time_limit import people_waiting
from torbel.history.society import SocietyRows
from torbel.studies import analysis_checks as meant
from torbel.studies import names_in_code
from torbel.studies.analysis_plan import SOCIETY, PrimaryOutcome
from torbel.studies.design import Design
from torbel.studies.dry_run import play_through
from torbel.studies.games import find_game
from torbel.studies.problems import StudyError, suggestion

# Enough of a name that is worked out, such as "Contribution to pot *", to know it by.
_TELLING = re.compile(r"[^*]{12}")


def check_outcomes(design: Design, file: str) -> list[str]:
    """Raises `StudyError`. Returns a warning for each outcome that only real play can confirm."""
    primaries = design.study.analysis.outcomes if design.study.analysis else []
    parts = [meant.parts_meant(design, primary)[0] for primary in primaries]
    found: dict[int, list[Outcome]] = {}
    for found in trials(design, parts) if primaries else ():
        given = (named(found[part], p.name) for p, part in zip(primaries, parts, strict=True))
        if all(outcome and outcome.observations for outcome in given):
            break
    problems, warnings = [], []
    for number, (primary, part) in enumerate(zip(primaries, parts, strict=True), 1):
        key = f"analysis.outcomes[{number}]"
        if outcome := named(found[part], primary.name):
            if problem := _of_whom(design, primary, outcome):
                problems.append((f"{key}.of", problem))
            if not outcome.observations:
                empty = f"A trial gave no values of {outcome.name!r}. Check the part's settings."
                warnings.append(f"{key}.name: {empty}")
            continue
        hint = suggestion(primary.name, {each.name for each in found[part]})
        said = f"A trial of part {part} gave no outcome {primary.name!r}.{hint}"
        if _may_come(design, part, primary.name):
            warnings.append(f"{key}.name: {said} Check it in a pilot's report.")
        else:
            problems.append((f"{key}.name", said))
    if problems:
        raise StudyError(file, problems)
    return warnings


def trials(design: Design, parts: Sequence[int]) -> Iterator[dict[int, list[Outcome]]]:
    """Plays one treatment after another, and gives the outcomes of those parts so far."""
    dataset = Dataset()
    for number, treatment in enumerate(design.cells, 1):
        with people_waiting(design.study.has_people):
            played = play_through(design, treatment, number)
        where = {"session": "trial", "treatment": treatment, "society": number}
        rows = SocietyRows(number, played.log, played.state.texts).by_table()
        dataset.add("trial", design, ((table, row | where) for table, row in rows), [])
        yield {part: outcomes_of(dataset, design, part) for part in {*parts}}


def _of_whom(design: Design, primary: PrimaryOutcome, outcome: Outcome) -> str | None:
    of, whole = meant.whose(design, primary), {s.player is None for s in outcome.observations}
    if of == SOCIETY and whole == {False}:
        return f"{outcome.name!r} is each player's own. Name people, agents or one agent."
    casts = (design.study.treatment(name).cast for name in meant.treatments_with(design, of))
    if whole == {True} and not all(meant.includes(of, agent) for cast in casts for agent in cast):
        return f'Only a whole society has {outcome.name!r}. Write of = "{SOCIETY}".'
    return None


def _may_come(design: Design, part: int, name: str) -> bool:
    """Some outcomes come only after certain answers. The game's code then has their words."""
    listed = design.study.parts[part - 1].game
    words = names_in_code.in_code(find_game(listed, Path(design.folder), design.sources))
    if listed in registered():
        return name in words or any(_TELLING.search(w) and fnmatchcase(name, w) for w in words)
    quoted = re.findall("[“\"'](.+?)[”\"']", name)
    return bool(quoted) and all(word in words for each in quoted for word in each.split(", "))
