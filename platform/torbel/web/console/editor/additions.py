"""What can be added to a list or a table, and what each new thing starts as."""

from collections.abc import Collection
from copy import deepcopy
from itertools import count
from typing import Any

from torbel.engine.questionnaire.questions import NEEDS, SurveyQuestion
from torbel.engine.survey import survey
from torbel.studies.schema import HUMAN, ModelAgent
from torbel.web.console.editor.outline import Outline, game_titles, label_of, steps_in
from torbel.web.console.editor.paths import Path, Step, value_at
from torbel.web.console.editor.shapes import Shape, shape_of

_AGENTS = {"model": "model", "bot": "bot", "recorded": "recording"}
_QUESTION = {
    "options": ["First option", "Second option"],
    "scale": ["Not at all", "A little", "Somewhat", "Very much"],
    "ends": ["Not at all", "Very much"],
    "low": 0,
    "high": 100,
    "total": 100,
}


def choices(path: Path, shape: Shape) -> dict[str, str]:
    """The kinds of thing that can be added there, if there are several."""
    if path == ("parts",):
        return game_titles()
    if path == ("agents",):
        return _AGENTS
    if shape.item and shape.item.model == SurveyQuestion.__name__:
        kind = shape.item.fields["kind"]
        return {option: kind.words[option] for option in kind.options}
    return {}


def addition(outline: Outline, path: Path, choice: str) -> tuple[Path, Any]:
    """Its place and its value."""
    shape, there = outline.at(path), value_at(outline.data, path)
    if shape.kind == "table":
        return path, _blank(shape)
    if shape.kind == "list":
        return (*path, len(there or ())), _item(outline, path, shape, choice)
    value: Any
    if path == ("agents",):
        first = next(iter(shape_of(ModelAgent).fields["model"].words))
        name, value = _AGENTS[choice], {choice: {"model": first, "bot": "random"}.get(choice, "")}
    elif path == ("factors",):
        name, value = "factor", {"first": {}, "second": {}}
    elif path[0] == "factors" and len(path) == 2:
        name, value = "level", {}
    else:
        name, value = "new", _blank(shape.item or Shape())
    return (*path, unused(name, steps_in(there))), value


def copy_of(outline: Outline, path: Path) -> Any:
    """Of a list's item, under a name of its own."""
    item = deepcopy(value_at(outline.data, path))
    if isinstance(item, dict) and (name := label_of(item)):
        item["name"] = unused(name, _names(outline, path[:-1]))
    return item


def unused(name: str, taken: Collection[Step], between: str = "_") -> str:
    numbered = (f"{name}{between}{number}" for number in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def _names(outline: Outline, path: Path) -> list[Step]:
    return list(map(label_of, value_at(outline.data, path) or ()))


def _item(outline: Outline, path: Path, shape: Shape, choice: str) -> Any:
    taken = _names(outline, path)
    if path == ("parts",):
        part = {"game": choice} | ({"name": unused(choice, taken)} if choice in taken else {})
        if choice == survey.name:
            return part | {"questions": [_question("scale", outline)]}
        return part
    if path == ("treatments",):
        last = value_at(outline.data, (*path, len(taken) - 1, "players"))
        seats = {"players": last} if last or "factors" not in outline.data else {}
        return {"name": unused("treatment", taken)} | {k: v or {HUMAN: 2} for k, v in seats.items()}
    if choices(path, shape):
        return _question(choice, outline)
    return _blank(shape.item or Shape())


def _question(kind: str, outline: Outline) -> dict[str, Any]:
    """An underscore in its name could make it the item of another, as `q_2` is of `q`."""
    names = [label_of(value_at(outline.data, path)) for path, _ in outline.walk()]
    question = {"name": unused("question", names, ""), "text": "Your question", "kind": kind}
    return question | {key: _QUESTION[key] for key in NEEDS.get(kind, ())}


def _blank(shape: Shape) -> Any:
    if shape.kind == "table":
        return {key: _blank(inner) for key, inner in shape.fields.items() if inner.required}
    return {"list": [], "mapping": {}}.get(shape.kind, "")
