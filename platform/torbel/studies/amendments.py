"""What a running session may take from a newer reading of its study: the wording, and no more."""

import ast
import hashlib
import json
from collections import defaultdict
from typing import Any

from torbel.studies.design import Design
from torbel.studies.freezing.differences import diff_of, unequal
from torbel.studies.problems import StudyError
from torbel.studies.registration import Deviation

_WORDING_OF_STUDY: Any = {
    "participants": {"consent", "consent_version", "debrief"},
    "treatments": {"__all__": {"instructions", "cover_story", "opening", "reword", "parts"}},
    "parts": True,
    "screening": True,
    "societies": True,
}
_WORDING_OF_SURVEYS = ("heading", "text", "options", "rows", "scale", "ends")
# What a session was given when it opened, and its file does not say.
_OF_THE_SESSION = ("seed", "earlier_sessions", "registration", "sealed", "earlier_wave")
_ONLY_WORDING = "Only wording can be amended. For anything else, open a new session"


def amended(old: Design, new: Design) -> tuple[Design, list[Deviation]]:
    """The session's next version, and what changes. Raises `StudyError` for more than wording."""
    fixed = [_fixed(old), _fixed(new)]
    if not old.sources:  # It runs the files as they are.
        fixed[1]["code"] = fixed[0]["code"]
    problems = [(key, _ONLY_WORDING) for key, _, _ in unequal("", *fixed)]
    if new.study.societies != old.study.societies:
        problems.append(("societies", f"Leave it at {old.study.societies}, and use `torbel add`"))
    if problems:
        raise StudyError("The amendment", problems)
    before, after = _wording(old), _wording(new)
    places: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    for what, where in before | after:
        if (texts := [each.get((what, where), "") for each in (before, after)])[0] != texts[1]:
            places[what, diff_of(*texts)] += [where] if where else []
    changes = [Deviation(what=what, where=at, diff=list(d)) for (what, d), at in places.items()]
    kept = {name: getattr(old, name) for name in _OF_THE_SESSION}
    return new.model_copy(update=kept), changes


def _fixed(design: Design) -> dict[str, Any]:
    parts = design.study.parts
    named = {design.study.participants.consent, design.study.participants.debrief}
    for each in design.study.treatments:
        named |= {each.cover_story, *each.instructions.values()}
    named |= {*(design.shown_files or {}).values(), *design.code}
    return design.study.model_dump(mode="json", exclude=_WORDING_OF_STUDY) | {
        "parts": [part.model_dump(include={"game", "name", "show_if"}) for part in parts],
        "screening": _without_words(_screening(design)),
        "match": design.afterwards,
        "settings": {
            name: [_without_words({"seconds": p.seconds, **p.settings}) for p in cell]
            for name, cell in design.cells.items()
        },
        "files": {name: content for name, content in design.files.items() if name not in named},
        "policies": {folder: policy.sha256 for folder, policy in design.policies.items()},
        "data": design.participant_data and design.participant_data.sha256,
        "code": {name: _without_texts(source) for name, source in _code(design).items()},
    }


def _wording(design: Design) -> dict[tuple[str, str], str]:
    """By what it is, and where."""
    people = design.study.participants
    texts = {
        ("The consent form", ""): design.consent,
        ("The consent form's version", ""): people.consent_version,
        ("The debrief", ""): design.debrief,
        ("The screening", ""): _lines(_screening(design)),
        ("A translation", ""): _lines(dict(sorted(design.wording.items()))),
    }
    for name, cell in design.cells.items():
        own = design.study.treatment(name)
        texts["A treatment's wording", name] = _lines([own.reword, own.opening])
        for number, part in enumerate(cell, 1):
            where = f"{name}, part {number}"
            later = [*part.later_instructions.values(), *part.fewer_instructions.values()]
            texts["The instructions", where] = "\n".join([part.instructions, *later])
            texts["The quiz", where] = _lines(part.quiz)
            texts["A setting's wording", where] = _lines(part.settings)
    for name, source in _code(design).items():
        texts["A game's wording", name] = source.decode(errors="replace")
    for name, content in design.media.items():
        texts["A picture, sound or widget", name] = hashlib.sha256(content).hexdigest()
    return texts


def _screening(design: Design) -> object:
    return design.study.screening and design.study.screening.model_dump(mode="json")


def _code(design: Design) -> dict[str, bytes]:
    games = {file.name: text for file, text in design.sources.items() if file.suffix == ".py"}
    return games | {name: design.files[name] for name in design.code}


def _lines(value: object) -> str:
    return json.dumps(value, indent=0, ensure_ascii=False)


def _without_words(value: object, key: str = "") -> object:
    """A setting is wording if it is a survey's, or has several words."""
    match value:
        case dict():
            return {name: _without_words(item, name) for name, item in value.items()}
        case list():
            return [_without_words(item, key) for item in value]
        case str() if key in ("show_if", "require"):
            return value
        case str() if key in _WORDING_OF_SURVEYS or " " in value or not value.isascii():
            return ""
    return value


def _without_texts(source: bytes) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = ""
    return ast.dump(tree)
