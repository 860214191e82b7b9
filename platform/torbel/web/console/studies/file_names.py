"""The names that a stored study's files may have. Each is safe in a zip, and on any disk."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath, PureWindowsPath
from unicodedata import normalize

from torbel.studies.freezing.bundle import HASH
from torbel.studies.preview import MODELS_FILE

STUDY_FILE = "study.toml"

_LONGEST = 200
_SIGNS = re.compile(r'[\\:*?"<>|]')


def problem_with(names: Iterable[str]) -> str | None:
    """Of the files beside the study file. A name may begin with folders, as in `pictures/a.png`."""
    seen: dict[str, str] = {}
    for name in names:
        if problem := _unfit(name):
            return f"A file cannot be named {name[:_LONGEST]!r}. {problem}"
        if (other := seen.setdefault(_folded(name), name)) != name:
            return f"Some computers cannot tell {other} from {name}. Rename one."
    for folded, name in seen.items():
        for folder in map(str, PurePosixPath(folded).parents):
            if folder in seen or folder == STUDY_FILE:
                return f"The folder of {name} has the same name as a file. Rename one."
    return None


def _unfit(name: str) -> str | None:
    steps = name.split("/")
    if not name.isprintable() or _SIGNS.search(name):
        return 'Leave out \\ : * ? " < > | and invisible characters.'
    if any(not step or step.startswith(".") or step.endswith((".", " ")) for step in steps):
        return "No part of it may be empty, begin with a dot, or end with a dot or a space."
    if len(name.encode()) > _LONGEST:
        return "It is too long."
    if any(PureWindowsPath(step).is_reserved() for step in steps):
        return "Windows keeps that name for itself."
    if _folded(name) in (STUDY_FILE, MODELS_FILE) or _folded(steps[-1]) == HASH:
        return "Torbel keeps that name for itself."
    return None


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
