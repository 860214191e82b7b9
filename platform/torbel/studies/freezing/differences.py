"""How a study differs from its bundle, in plain words and with a short diff."""

import json
import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from torbel.studies.freezing.contents import DESIGN, VERSIONS, Contents
from torbel.studies.registration import Deviation

# A data file gets no diff, since it may hold people's words.
_SHOWN = (".md", ".txt", ".py", ".toml", ".json", ".po")
_MOST_CHANGES = 3
_CONTEXT = 30
_LONGEST_CHANGE = 160
_ABSENT = object()
_VERSIONS = {
    "torbel": "Torbel's version",
    "engine_sha256": "The code of Torbel's engine",
    "agents_sha256": "Torbel's code for models",
    "games_sha256": "A game's source hash",
}
_GONE = {
    "texts": "A text",
    "prompts": "A model's prompt",
    "templates": "Torbel's prompt template",
    "games": "A game's source",
    "study": "A file of the study",
}

# What happened, where, and its diff.
Found = tuple[str, str, tuple[str, ...]]


def deviations(frozen: Mapping[str, bytes], now: Contents) -> list[Deviation]:
    """The same change in several places is listed once."""
    places: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for what, where, diff in _found(frozen, now):
        places.setdefault((what, diff), []).append(where)
    return [
        Deviation(what=what, where=where, diff=list(diff)) for (what, diff), where in places.items()
    ]


def _found(frozen: Mapping[str, bytes], now: Contents) -> Iterator[Found]:
    for path, file in now.items():
        if (old := frozen.get(path)) is None:
            yield f"{file.title}: not in the bundle", path, ()
        elif old != file.content:
            if path in (DESIGN, VERSIONS) and (keys := list(_keys(path, old, file.content))):
                yield from keys
            else:
                texts = (content.decode(errors="replace") for content in (old, file.content))
                yield (
                    f"{file.title} changed",
                    path,
                    diff_of(*texts) if path.endswith(_SHOWN) else (),
                )
    for path in sorted(frozen.keys() - now.keys()):
        if title := _GONE.get(path.partition("/")[0]):
            yield f"{title}: no longer used", path, ()


def _keys(path: str, old: bytes, new: bytes) -> Iterator[Found]:
    try:
        frozen = json.loads(old)
    except ValueError:
        return
    for key, before, after in unequal("", frozen, json.loads(new)):
        if path == VERSIONS:
            title = _VERSIONS.get(key.partition(".")[0], "A version")
        else:
            title = f"The setting {key.rpartition('.')[2]}"
        how = "was added" if before is _ABSENT else "was removed" if after is _ABSENT else "changed"
        yield f"{title} {how}", key, _changed(_written(before), _written(after))


def unequal(key: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            inner = f"{key}.{name}" if key else name
            yield from unequal(inner, old.get(name, _ABSENT), new.get(name, _ABSENT))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True), 1):
            yield from unequal(f"{key}[{number}]", *pair)
    elif old != new:
        yield key, old, new


def _written(value: object) -> str:
    return "" if value is _ABSENT else json.dumps(value, ensure_ascii=False)


def diff_of(old: str, new: str) -> tuple[str, ...]:
    before, after = old.splitlines(), new.splitlines()
    changes = [
        _changed(" ".join(before[a:b]), " ".join(after[c:d]))
        for kind, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes()
        if kind != "equal"
    ]
    changes = [change for change in changes if change]
    lines = [line for change in changes[:_MOST_CHANGES] for line in change]
    if len(changes) > _MOST_CHANGES:
        lines.append(f"({len(changes):,} changes in all)")
    return tuple(lines or ["(only in spacing or line ends)"])


def _changed(old: str, new: str) -> tuple[str, ...]:
    """The stretch in which the two differ, with a little on either side."""
    if old == new:
        return ()
    start = max(0, _shared(old, new) - _CONTEXT)
    tail = max(0, _shared(old[start:][::-1], new[start:][::-1]) - _CONTEXT)
    lines = []
    for sign, text in (("-", old), ("+", new)):
        end = min(len(text) - tail, start + _LONGEST_CHANGE)
        shown = "…" * bool(start) + text[start:end] + "…" * (end < len(text))
        if shown.strip():
            lines.append(f"{sign} " + re.sub(r"[\s\x00-\x1f\x7f]+", " ", shown).strip())
    return tuple(lines)


def _shared(old: str, new: str) -> int:
    """How many characters they begin with in common."""
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))
