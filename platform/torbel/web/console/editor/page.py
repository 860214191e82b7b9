"""All that the Design tab shows of one version."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from torbel.analysis.reports.declared.checks import trials
from torbel.engine import GameError
from torbel.studies.design import Design
from torbel.web.console.apart import worked_out
from torbel.web.console.editor.document import CannotChange, Document
from torbel.web.console.editor.edits import Draft
from torbel.web.console.editor.form import Form, TooLarge
from torbel.web.console.editor.sections import as_text, place_problems, sections
from torbel.web.console.models.studies import StudyVersion
from torbel.web.console.opening import NotOpened, read_stored, read_upload
from torbel.web.console.studies import store


def page(version: StudyVersion, section: str, rows: Collection[str] = ()) -> dict[str, Any]:
    draft = Draft(version.toml, store.files_of(version))
    outcomes = _outcomes(draft) if section == "analysis" else []
    instructions: dict[str, str] = {}
    problems: Sequence[tuple[str, str]] = []
    try:
        instructions = _games_own(read_stored(version))
    except NotOpened as error:
        problems = error.problems or [("", str(error))]
    form = Form(draft, outcomes, instructions)
    try:
        every = sections(form, rows)
    except (TooLarge, RecursionError):
        every = as_text(form)
    place_problems(every, problems)
    at = next((at for at, each in enumerate(every) if each.name == section), 0)
    return {
        "version": version.number,
        "sections": every,
        "section": every[at],
        "next_section": every[at + 1 : at + 2],
        "problems": sum(len(each.problems) for each in every),
    }


def _games_own(design: Design) -> dict[str, str]:
    cells = (zip(design.study.parts, cell, strict=True) for cell in reversed(design.cells.values()))
    return {part.label: it.instructions for cell in cells for part, it in cell if not it.worded}


def _outcomes(draft: Draft) -> list[str]:
    """A game's are known only from play. That takes time, so edits of the plan reuse it."""
    if "analysis" not in draft.data:
        return []
    with suppress(CannotChange, RecursionError, NotOpened, GameError):
        rest = Document(draft.toml)
        rest.remove(("analysis",))
        return _in_a_trial(rest.text, tuple(draft.files.items()))
    return []


@lru_cache(maxsize=4)
def _in_a_trial(toml: str, files: tuple[tuple[str, bytes], ...]) -> list[str]:
    design = read_upload({store.STUDY_FILE: toml.encode(), **dict(files)})
    return worked_out(_outcomes_of, design)


def _outcomes_of(design: Design) -> list[str]:
    found = next(trials(design, range(1, len(design.study.parts) + 1)))
    return [outcome.name for part in sorted(found) for outcome in found[part]]
