"""Stores an edit as a version: once, in the place that its page meant, and over nobody's change."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from django.contrib.auth.models import User
from django.db import transaction

from torbel.engine.text_files import parse_toml
from torbel.web.console.editor.document import CannotChange
from torbel.web.console.editor.edits import Conflict, Draft, Edit
from torbel.web.console.editor.outline import label_of
from torbel.web.console.editor.paths import Change, Path, followed, value_at, within
from torbel.web.console.models.edits import SavedEdit
from torbel.web.console.models.studies import StoredStudy, StudyVersion
from torbel.web.console.studies import store

_GONE = "It was removed or moved meanwhile."


@dataclass(frozen=True)
class Result:
    state: Literal["saved", "conflict", "refused"]
    # The version that it made, or that it met.
    version: int
    # What was added, or the field in conflict.
    path: Path | None = None
    why: str = ""
    theirs: str = ""


class Since:
    """What has happened to a study since one of its versions."""

    def __init__(self, base: int, latest: StudyVersion) -> None:
        self._versions = latest.study.versions
        edits = SavedEdit.objects.filter(
            version__study=latest.study,
            version__number__range=(base + 1, latest.number),
            changes__isnull=False,
        ).order_by("version__number")
        # An edit's key and changes, or the numbers of two versions between which nothing is known.
        self._steps: list[tuple[str, list[Change]] | tuple[int, int]] = []
        for number, key, changes in edits.values_list("version__number", "key", "changes"):
            self._steps += [(base, number - 1)] * (number - 1 > base)
            self._steps.append(
                (key, [Change(do, tuple(path), to) for do, path, to in changes or ()])
            )
            base = number
        self._steps += [(base, latest.number)] * (latest.number != base)
        self._read: dict[int, dict[str, Any]] = {}

    def place(self, path: Path, untouched_but_by: str | None = None) -> Path | None:
        """Where that is now, if anywhere. With a page's id, nobody else may have changed it."""
        now: Path | None = path
        for first, second in self._steps:
            if now is None:
                break
            if isinstance(second, list):
                is_anothers = not str(first).startswith(f"{untouched_but_by}-")
                touched = is_anothers and any(within(change.path, now) for change in second)
                now = followed(now, second)
            else:
                before, after = self._data(int(first)), self._data(second)
                touched = value_at(before, now) != value_at(after, now)
                now = now if _stays(now, before, after) else None
            if now and touched and untouched_but_by:
                raise CannotChange("Someone else changed it meanwhile, so it was left.")
        return now

    def _data(self, number: int) -> dict[str, Any]:
        if number not in self._read:
            version = self._versions.filter(number=number).first()
            self._read[number] = parse_toml(version.toml) if version else {}
        return self._read[number]


def _stays(path: Path, before: object, after: object) -> bool:
    """Whether each list on the way has the same item there, as far as can be told."""
    for depth in range(1, len(path)):
        old, new = value_at(before, path[:depth]), value_at(after, path[:depth])
        if old is not None and new is None:
            return False
        if isinstance(at := path[depth], int):
            was, now = value_at(old, (at,)), value_at(new, (at,))
            is_alike = label_of(was) and label_of(was) == label_of(now)
            if was != now and not is_alike:
                return False
    return True


def save(study: StoredStudy, author: User, edit: Edit, upload: bytes = b"") -> Result:
    while True:
        latest = store.latest(study)
        if done := SavedEdit.objects.filter(version__study=study, key=edit.id).first():
            return Result("saved", done.version.number)
        try:
            with suppress(store.Stale):
                return _save(latest, author, edit, upload)
        except (CannotChange, store.NotStored) as error:
            return Result("refused", latest.number, why=str(error))


def _save(latest: StudyVersion, author: User, edit: Edit, upload: bytes) -> Result:
    if edit.do == "undo":
        return _undo(latest, author, edit)
    page = edit.id.partition("-")[0] if edit.do == "remove" else None
    if (path := Since(edit.base, latest).place(edit.path, page)) is None:
        raise CannotChange(_GONE)
    draft = Draft(latest.toml, files := store.files_of(latest))
    try:
        draft.apply(edit.model_copy(update={"path": path}), upload)
    except Conflict as conflict:
        return Result("conflict", latest.number, path, str(conflict), conflict.theirs)
    if (toml := draft.toml) == latest.toml and draft.files == files:
        return Result("saved", latest.number)
    with transaction.atomic():
        changed = None if draft.files == files else draft.files
        version = store.save(latest.study, author, latest.number, toml, changed)
        changes = None if draft.is_replaced else draft.document.changes
        SavedEdit.objects.create(version=version, key=edit.id, changes=changes)
    return Result("saved", version.number, draft.added)


@transaction.atomic
def _undo(latest: StudyVersion, author: User, edit: Edit) -> Result:
    before = latest.study.versions.filter(number=edit.base - 1).first()
    if edit.base != latest.number or before is None:
        raise CannotChange("The study has changed since. Restore it under Versions.")
    version = store.restore(before, author, latest.number)
    SavedEdit.objects.create(version=version, key=edit.id)
    return Result("saved", version.number)
