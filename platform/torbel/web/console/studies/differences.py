"""How two versions of a study differ: in a few words, and line by line."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from torbel.engine.text_files import UnreadableFile, decode_text, parse_toml
from torbel.infra import limits
from torbel.web.console.models.studies import StudyVersion
from torbel.web.console.studies import store

# The time that a comparison takes grows with the square of this.
_MOST_LINES = 3000
_DEEPEST_KEY = 3


class Line(NamedTuple):
    kind: str
    # In the version that has it, or in the second if both do.
    number: int
    text: str


@dataclass
class FileChange:
    name: str
    kind: str
    # The changed lines, with some around them. None for a picture, or a text that is too long.
    passages: list[list[Line]] | None


def in_brief(old: StudyVersion, new: StudyVersion) -> list[str]:
    """The keys and the files that differ."""
    files = (name for name in old.files | new.files if old.files.get(name) != new.files.get(name))
    return [*_keys(parse_toml(old.toml), parse_toml(new.toml), "", 0), *sorted(files)]


def _keys(old: object, new: object, key: str, depth: int) -> Iterator[str]:
    if old == new:
        return
    if depth < _DEEPEST_KEY and isinstance(old, dict) and isinstance(new, dict):
        for name in new | old:
            yield from _keys(old.get(name), new.get(name), f"{key}.{name}".lstrip("."), depth + 1)
    elif depth == 1 and isinstance(old, list) and isinstance(new, list):
        for number, pair in enumerate(zip_longest(old, new), 1):
            yield from _keys(*pair, f"{key}[{number}]", depth + 1)
    else:
        yield key


def by_line(old: StudyVersion, new: StudyVersion) -> list[FileChange]:
    before, after = store.folder_of(old), store.folder_of(new)
    return [
        FileChange(
            name,
            "added" if name not in before else "changed" if name in after else "removed",
            _passages(_lines(before.get(name, b"")), _lines(after.get(name, b""))),
        )
        for name in after | before
        if before.get(name) != after.get(name)
    ]


def _lines(content: bytes) -> list[str] | None:
    try:
        lines = (
            decode_text(content).splitlines() if len(content) <= limits.STUDY_TEXT_BYTES else None
        )
    except UnreadableFile:
        return None
    return None if lines is None or len(lines) > _MOST_LINES else lines


def _passages(old: list[str] | None, new: list[str] | None) -> list[list[Line]] | None:
    if old is None or new is None:
        return None
    passages = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes():
        lines: list[Line] = []
        for how, old_from, old_to, new_from, new_to in group:
            if how != "equal":
                lines += (Line("removed", at + 1, old[at]) for at in range(old_from, old_to))
            kind = "same" if how == "equal" else "added"
            lines += (Line(kind, at + 1, new[at]) for at in range(new_from, new_to))
        passages.append(lines)
    return passages
