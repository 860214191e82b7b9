"""All that the Design tab shows of one version."""

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import Any

from torbel.analysis.reports.declared.checks import trials
from torbel.engine import GameError
from torbel.web.console.editor.edits import Draft
from torbel.web.console.editor.form import Form
from torbel.web.console.editor.sections import place_problems, sections
from torbel.web.console.models.studies import StudyVersion
from torbel.web.console.opening import NotOpened, read_stored, read_upload
from torbel.web.console.studies import store


def page(version: StudyVersion, section: str, rows: Collection[str] = ()) -> dict[str, Any]:
    draft = Draft(version.toml, store.files_of(version))
    outcomes = _outcomes(draft) if section == "analysis" else []
    every = sections(Form(draft, outcomes), rows)
    try:
        read_stored(version)
    except NotOpened as error:
        place_problems(every, error.problems or [("", str(error))])
    at = next((at for at, each in enumerate(every) if each.name == section), 0)
    return {
        "version": version.number,
        "sections": every,
        "section": every[at],
        "next_section": every[at + 1 : at + 2],
        "problems": sum(len(each.problems) for each in every),
    }


def _outcomes(draft: Draft) -> list[str]:
    """A game's are known only from play. That takes time, so edits of the plan reuse it."""
    if "analysis" not in draft.data:
        return []
    rest = Draft(draft.toml, {})
    rest.document.remove(("analysis",))
    return _in_a_trial(rest.toml, tuple(draft.files.items()))


@lru_cache(maxsize=4)
def _in_a_trial(toml: str, files: tuple[tuple[str, bytes], ...]) -> list[str]:
    with suppress(NotOpened, GameError):
        design = read_upload({store.STUDY_FILE: toml.encode(), **dict(files)})
        found = next(trials(design, range(1, len(design.study.parts) + 1)))
        return [outcome.name for part in sorted(found) for outcome in found[part]]
    return []
