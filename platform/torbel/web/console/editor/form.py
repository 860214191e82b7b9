"""Draws the fields for a place in the study, from its shape and its value."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Any

from torbel.engine import media
from torbel.engine.questionnaire.questions import SurveyQuestion
from torbel.studies.games import registered, summary
from torbel.studies.schema import AGENT_KEYS
from torbel.web.console.editor import additions
from torbel.web.console.editor.edits import Draft
from torbel.web.console.editor.outline import game_named, game_titles, kind_of, label_of, steps_in
from torbel.web.console.editor.paths import Path, Step, key_of, value_at
from torbel.web.console.editor.shapes import Shape, in_words
from torbel.web.console.editor.typed import in_lines, text_of

# A table with no more keys than this has no fold.
_FEW = 4
# A limit that nobody meets is not worth the reading.
_FAR_OFF = 100_000
_MOST_NODES = 20_000
_ENDINGS = {"csv": ".csv", "picture": media.endings("image").replace(" ", "")}
_INPUTS: dict[str, str] = {"date": "date", "moment": "datetime-local"}


class TooLarge(Exception):
    """For a form. It can still be edited as text."""


@dataclass
class Node:
    """`draw` names its template, or for a field, its control."""

    draw: str
    path: Path = ()
    label: str = ""
    help: str = ""
    problems: list[str] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    # More of them, by the words on the fold that hides them.
    folds: dict[str, list["Node"]] = field(default_factory=dict)
    # What can be done to it: "rename", "move", "copy" and "remove".
    can: Collection[str] = ()
    # Of a field. `shown` differs from `text` where a default is chosen.
    text: str = ""
    shown: str = ""
    placeholder: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    # What else its template needs.
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def is_field(self) -> bool:
        return self.draw not in ("group", "list", "item", "grid", "files")

    @property
    def id(self) -> str:
        return "at-" + hashlib.sha256(repr(self.path or self.label).encode()).hexdigest()[:12]

    @property
    def sent(self) -> str:
        return json.dumps(self.path)

    @property
    def key(self) -> str:
        return key_of(self.path)

    @property
    def has_problems(self) -> bool:
        return any(node.problems for _, node in self.walk())

    @property
    def folded(self) -> Iterator["Node"]:
        """Each fold as a group. `text` counts what is set in it."""
        for words, nodes in sorted(self.folds.items(), reverse=True):
            changed = (node for node in nodes if node.path[-1] != "game")
            given = sum(any(inner.text for _, inner in node.walk()) for node in changed)
            yield Node("group", self.path, words, children=nodes, text=str(given or ""))

    def walk(self, trail: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Node"]]:
        """Itself and all within it, each with the labels that lead to it."""
        trail = (*trail, self.label) if self.label else trail
        yield trail, self
        for node in chain(self.children, *self.folds.values()):
            yield from node.walk(trail)


class Form:
    def __init__(
        self,
        draft: Draft,
        outcomes: Collection[str] = (),
        instructions: Mapping[str, str] | None = None,
    ) -> None:
        """`instructions` are the games' own, by part."""
        self.draft = draft
        self.outline = draft.outline
        self._outcomes = outcomes
        self._instructions = instructions or {}
        self._drawn = count()

    def at(self, *path: Step, **changes: Any) -> Node:
        return replace(self.node(path, self.outline.at(path)), **changes)

    def node(self, path: Path, shape: Shape) -> Node:
        if next(self._drawn) > _MOST_NODES:
            raise TooLarge
        value = value_at(self.draft.data, path)
        if shape.is_scalar or in_lines(shape, value) or value in shape.options:
            return self._field(path, shape, value)
        if shape.kind == "table":
            return self.group(path, shape)
        names = self.outline.names(shape.holds) if len(path) > 1 else None
        if shape.kind == "mapping" and (shape.options or names is not None):
            words = {key: shape.words.get(key, in_words(key)) for key in shape.options}
            return self._known_keys(path, shape, names or words)
        return self._list(path, shape)

    def group(self, path: Path, shape: Shape, without: Collection[Step] = ()) -> Node:
        value = value_at(self.draft.data, path)
        group = Node("group", path, shape.label, shape.help)
        if shape.nullable and value is None:
            group.options = {option: in_words(option) for option in shape.options}
            group.extra["absent"] = True
            return group
        fields = shape.fields.values()
        folds = len(fields) > _FEW and (any(f.first for f in fields) or len(fields) > 2 * _FEW)
        for key in dict.fromkeys([*shape.fields, *steps_in(value)]):
            inner = self.outline.inner(shape, (*path, key))
            if key in without or (inner.holds == "trusted" and key not in steps_in(value)):
                continue
            node = self.node((*path, key), inner)
            if key not in shape.fields:
                node.can = ["remove"]
            if inner.first or inner.required or key not in shape.fields or not folds:
                group.children.append(node)
            else:
                group.folds.setdefault(inner.fold, []).append(node)
        if shape.nullable:
            group.can = ["remove"]
        return group

    def _known_keys(self, path: Path, shape: Shape, names: Mapping[str, str]) -> Node:
        group = Node("group", path, shape.label, shape.help)
        for key in dict.fromkeys([*names, *steps_in(value_at(self.draft.data, path))]):
            inner = self.outline.inner(shape, (*path, key))
            node = self.node((*path, key), replace(inner, nullable=True))
            node.label = names.get(str(key), str(key))
            if key not in names:
                node.can = ["remove"]
            group.children.append(node)
        return group

    def _list(self, path: Path, shape: Shape) -> Node:
        noun = noun_for(shape.label)
        listed = Node("list", path, shape.label, shape.help, options=additions.choices(path, shape))
        listed.extra["noun"] = noun
        for step in steps_in(value := value_at(self.draft.data, path)):
            inner = self.outline.inner(shape, (*path, step))
            if shape.kind == "list" and not inner.holds:
                inner = replace(inner, holds=shape.holds)
            node = self.node((*path, step), inner)
            node.label = f"{in_words(noun)} {step + 1}" if isinstance(step, int) else step
            node.can = ["remove"] if isinstance(step, int) else ["rename", "remove"]
            if node.draw == "group":
                node.draw, node.help = "item", ""
                node.extra |= _caption(node.path, inner, value[step], len(value))
                node.can = [*node.can, *(["move", "copy"] if isinstance(step, int) else [])]
            listed.children.append(node)
        return listed

    def _field(self, path: Path, shape: Shape, value: Any) -> Node:
        text = self.draft.text_at(path, shape)
        default = text_of(shape, shape.default)
        node = Node("line", path, shape.label, shape.help, text=text, shown=text)
        node.placeholder = default
        if (options := self._options(shape)) is not None:
            self._choose(node, shape, options, default)
        elif shape.holds in ("markdown", "prose") or shape.kind == "list" or "\n" in text:
            node.draw = "markdown" if shape.holds == "markdown" else "lines"
            node.help += " One on each line." * (shape.kind == "list")
            if path[-2:-1] == ("instructions",) and not text:
                node.placeholder = "The game's own"
                node.extra["start"] = self._instructions.get(str(path[-1]))
        else:
            is_outcome = shape.holds == "outcome"
            node.options = dict.fromkeys(self._outcomes, "") if is_outcome else shape.words
            node.extra["type"] = _input_type(shape, value)
            node.extra["is_number"] = shape.kind in ("integer", "number")
            node.help += " In UTC." * (shape.kind == "moment")
            if shape.span and shape.span[1] < _FAR_OFF:
                node.help += " From {:,.10g} to {:,.10g}.".format(*shape.span)
        # Its references follow it, so it is saved when it is whole.
        node.extra["when_left"] = path[0] == "parts" and path[2:] == ("name",)
        return node

    def _options(self, shape: Shape) -> dict[str, str] | None:
        if shape.holds in _ENDINGS:
            endings = tuple(_ENDINGS[shape.holds].split(","))
            return {name: name for name in self.draft.files if name.lower().endswith(endings)}
        options = shape.item.options if shape.item else shape.options
        words = {"true": "Yes", "false": "No", **shape.words}
        texts = [text_of(Shape("text"), option) for option in options]
        if texts and not (shape.item and shape.item.kind != "text"):
            return {text: words.get(text, in_words(text)) for text in texts}
        return self.outline.names(shape.holds)

    def _choose(self, node: Node, shape: Shape, options: dict[str, str], default: str) -> None:
        chosen = node.text.split("\n") if shape.kind == "list" else [node.text]
        unknown = {text: text for text in chosen if text and text not in options}
        node.options = options | unknown
        if shape.kind == "list":
            node.draw, node.extra["ticked"] = "checks", chosen
            return
        node.draw, node.extra["accept"] = "select", _ENDINGS.get(shape.holds or "")
        if shape.nullable or default not in options:
            usual = f"Default: {options[default]}" if default in options else "Default"
            is_name = shape.holds is not None and not default
            blank = "Choose" if shape.required else "Not set" if is_name else usual
            if shape.nullable or not node.text:
                node.options = {"": blank, **node.options}
        else:
            node.shown = node.text or default
            if shape.kind == "boolean" and not unknown:
                node.draw = "check"


def noun_for(label: str) -> str:
    """For one of a list's items."""
    word = label.lower().rpartition(" ")[2]
    return word.removesuffix("s") if word.endswith("s") and word.isalpha() else "entry"


def _input_type(shape: Shape, value: Any) -> str:
    """A browser would show a date field as empty if it held anything else."""
    is_plain = not value or (shape.kind == "date") == (type(value).__name__ == "date")
    is_zoned = not value or shape.kind != "moment" or getattr(value, "tzinfo", None)
    return _INPUTS.get(shape.kind, "text") if is_plain and is_zoned else "text"


def _caption(path: Path, shape: Shape, table: Mapping[str, Any], of: int) -> dict[str, Any]:
    """What the heading of an item says, and whether the item starts open."""

    def said(key: str) -> str:
        return text_of(Shape("text"), table.get(key))[:200]

    title, kind, about = label_of(table), "", ""
    if shape.model == SurveyQuestion.__name__:
        title = said("text")
        kind = shape.fields["kind"].words.get(kind_of(table), "")
    elif path[:-1] == ("parts",):
        game = said("game")
        title, kind = game_titles().get(game, game), said("name")
        about = summary(game) if game_named(game) and game in registered() else ""
    elif path[:-1] == ("agents",):
        key = next(key for key in AGENT_KEYS if key in table)
        title, kind = said(key), in_words(key)
    return {"title": title, "kind": kind, "about": about, "open": of == 1}
