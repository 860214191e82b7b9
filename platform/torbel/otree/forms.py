"""A page's form as typed fields, and an answer to them as what a browser would post."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from bs4 import Tag

from torbel.engine import Form
from torbel.engine.fields import Reading
from torbel.engine.values import Json
from torbel.otree import controls
from torbel.otree.controls import Control, Pairs
from torbel.otree.text import attribute, is_shown, label_of, position

_CONTROLS = ["input", "select", "textarea", "button"]


@dataclass(frozen=True)
class PageForm:
    """`fixed` is what the page itself fills in. Of those fields, JavaScript would change
    the `scripted`. `refused` are the fields that show an error."""

    controls: dict[str, Control]
    fixed: Pairs
    refused: set[str]
    has_button: bool
    scripted: list[str]

    def field(self, prompt: str = "") -> Form:
        return Form(prompt, {name: control.field for name, control in self.controls.items()})

    def parse(self, raw: Json) -> dict[str, Any]:
        return self.field().parse(raw, Reading())

    def default(self) -> dict[str, Any]:
        return self.parse({name: control.default for name, control in self.controls.items()})

    def draw(self, random: Random, last: Mapping[str, Any]) -> dict[str, Any]:
        """A random answer. Where oTree names the fields that it refused, the rest are kept."""
        drawn = self.parse({name: control.draw(random) for name, control in self.controls.items()})
        kept = drawn.keys() & last.keys() - self.refused if self.refused & drawn.keys() else ()
        return drawn | {name: last[name] for name in kept}

    def sent(self, answer: Mapping[str, Any]) -> Pairs:
        pairs = [pair for name in answer for pair in self.controls[name].sent(answer[name])]
        return [*pairs, *(pair for pair in self.fixed if pair[0] not in dict(pairs))]


def read_form(form: Tag, is_scripted: Callable[[Tag], bool]) -> PageForm:
    named: dict[str, list[Tag]] = defaultdict(list)
    fixed, buttons, scripted = [], [], []
    for tag in form.find_all(_CONTROLS):
        name, kind = attribute(tag, "name"), _kind(tag)
        if kind == "submit":
            buttons.append(tag)
        elif not name or tag.has_attr("disabled") or kind in ("button", "reset", "file"):
            continue
        elif kind == "hidden" or tag.has_attr("readonly") or not _is_offered(tag, form):
            fixed += [(name, value) for value in _untouched(tag)]
            # Only a script can bring a hidden question into view.
            if is_scripted(tag) or (tag.has_attr("required") and not any(_untouched(tag))):
                scripted.append(name)
        else:
            named[name].append(tag)
    found = {name: _control(name, tags, form) for name, tags in named.items()}
    # If all are disabled or hidden, a script offers them later.
    if pressable := [t for t in buttons if is_shown(t) and not t.has_attr("disabled")] or buttons:
        name, button = _button(pressable, found)
        if len(button.field.schema()["enum"]) > 1:
            found[name] = button
        else:
            fixed += button.sent(button.default)
    scripted = [name for name in dict.fromkeys(scripted) if name not in found]
    return PageForm(found, fixed, _refused(form), bool(buttons), scripted)


def _is_offered(tag: Tag, form: Tag) -> bool:
    """Styled radio buttons and checkboxes are often hidden, and pressed by their labels."""
    label = form.find("label", attrs={"for": attribute(tag, "id")}) if tag.get("id") else None
    label = label or tag.find_parent("label")
    return is_shown(tag) or bool(_kind(tag) in ("radio", "checkbox") and label and is_shown(label))


def _untouched(tag: Tag) -> list[str]:
    """What a browser posts for a control that nobody has used."""
    match _kind(tag):
        case "radio" | "checkbox":
            return [_value(tag)] if tag.has_attr("checked") else []
        case "select":
            options = tag.select("option[selected]") or tag.select("option")[:1]
            return list(map(_value, options))
        case "textarea":
            return [tag.text.strip()]
    return [_value(tag)]


def _kind(tag: Tag) -> str:
    usual = {"input": "text", "button": "submit"}.get(tag.name)
    kind = (attribute(tag, "type").lower() or usual) if usual else tag.name
    return "submit" if kind == "image" else kind


def _value(tag: Tag) -> str:
    if tag.has_attr("value"):
        return attribute(tag, "value")
    if tag.name == "option":
        return label_of(tag)
    return "on" if _kind(tag) in ("radio", "checkbox") else ""


def _control(name: str, tags: list[Tag], form: Tag) -> Control:
    first, kind = tags[0], _kind(tags[0])
    required = any(tag.has_attr("required") for tag in tags)
    question = _label_for(f"id_{name}", form)
    if kind == "radio" or (kind == "checkbox" and len(tags) > 1):
        options = {_value(tag): _label(tag, form) or position(tag) for tag in tags}
    elif kind == "select":
        offered = (
            tag
            for tag in first.find_all("option")
            if is_shown(tag) and not tag.has_attr("disabled")
        )
        options = {_value(tag): label_of(tag) for tag in offered if _value(tag)}
        question = _label(first, form)
    elif kind == "checkbox":
        return controls.tick(name, _label(first, form) or name, _value(first), required)
    else:
        return controls.typed(name, _label(first, form) or name, first)
    if kind == "checkbox" or first.has_attr("multiple"):
        return controls.ticks(name, question or name, options)
    blank = {} if required and options else {"": controls.BLANK}
    return controls.one_of(name, question or name, blank | options)


def _button(buttons: list[Tag], taken: Collection[str]) -> tuple[str, Control]:
    """Only the pressed button is posted, so all of them make one choice."""
    names = {attribute(tag, "name") for tag in buttons} - {""}
    options: list[tuple[str, str, Pairs]] = []
    for tag in buttons:
        name, value = attribute(tag, "name"), _value(tag)
        label = label_of(tag) if tag.name == "button" else attribute(tag, "alt") or value
        key = f"{name}={value}" if name and len(names) > 1 else value
        options.append((key, label or f"#{len(options) + 1}", [(name, value)] if name else []))
    name = names.pop() if len(names) == 1 else "button"
    while name in taken:
        name += "_"
    return name, controls.choice(name, options)


def _label(tag: Tag, form: Tag) -> str:
    around = tag.find_parent("label")
    return (
        _label_for(attribute(tag, "id"), form)
        or (label_of(around) if around else "")
        or " ".join(attribute(tag, "aria-label").split())
    )


def _label_for(id: str, form: Tag) -> str:
    label = form.find("label", attrs={"for": id}) if id else None
    return label_of(label) if label else ""


def _refused(form: Tag) -> set[str]:
    """An error belongs to the controls that are nearest to it."""
    names = set()
    for error in form.select(".form-control-errors"):
        around = next((parent for parent in error.parents if parent.select("[name]")), form)
        names |= {attribute(tag, "name") for tag in around.select("[name]")}
    return names
