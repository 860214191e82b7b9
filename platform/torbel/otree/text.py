"""HTML as the plain text that a person would read, with a mark where each control stands."""

import re
from contextlib import suppress

from bs4.element import NavigableString, PageElement, Tag
from soupsieve import SelectorSyntaxError

_UNSEEN = {"head", "script", "style", "template", "noscript", "svg", "datalist"}
_UNSEEN_CLASSES = {"debug-info", "otree-timer", "otree-chat", "powered-by-otree", "invisible"}
_BLOCKS = re.compile(
    "h[1-6]|p|div|br|hr|li|ul|ol|dl|dt|dd|tr|table|caption|form|fieldset|legend|pre|section"
    "|article|header|footer|blockquote|details|summary"
)
_SHOWING = re.compile(r"(?<![\w-])(display|visibility)\s*:\s*([\w-]+)", re.IGNORECASE)
_ON_WIDE_SCREENS = re.compile(r"\bd-(sm|md|lg|xl)-(?!none)")
_CONDITIONAL = re.compile(r"/\*.*?\*/|@[^{;]*(;|\{([^{}]|\{[^{}]*\})*\})", re.DOTALL)
_RULE = re.compile(r"([^{}]+)\{([^{}]*)\}")


def attribute(tag: Tag, name: str) -> str:
    return str(tag.get(name) or "")


def text_of(tag: Tag) -> str:
    lines = (" ".join(line.split()).strip("| ") for line in _inside(tag, True).split("\n"))
    return "\n".join(filter(None, lines))


def is_shown(tag: Tag) -> bool:
    return not any(map(_is_unseen, [tag, *tag.parents]))


def position(tag: Tag) -> str:
    """What a radio button or a checkbox goes by where it has no label. Its value is a code."""
    earlier = tag.find_all_previous("input", attrs={"name": attribute(tag, "name")})
    return f"#{len(earlier) + 1}"


def hide_as_styled(page: Tag, *parts: Tag) -> None:
    """Marks in the parts what the page's own style sheets hide, on any screen. Of two rules about
    one element, the later wins."""
    sheets = " ".join(style.text for style in page.find_all("style"))
    for selector, rules in _RULE.findall(_CONDITIONAL.sub("", sheets)):
        # A selector that only a browser understands, such as `::after`, hides no control.
        with suppress(SelectorSyntaxError, NotImplementedError):
            for name, value in _SHOWING.findall(rules):
                for tag in (tag for part in parts for tag in part.select(selector)):
                    tag[f"data-sheet-{name.lower()}"] = value.lower()


def label_of(tag: Tag) -> str:
    """On one line, and with no marks."""
    return " ".join(_inside(tag, False).split())


def _inside(tag: Tag, marks: bool) -> str:
    return "".join(_written(child, marks) for child in tag.children)


def _written(node: PageElement, marks: bool) -> str:
    if not isinstance(node, Tag):
        # Comments are of a subclass.
        return re.sub(r"\s+", " ", node) if type(node) is NavigableString else ""
    if _is_unseen(node):
        return ""
    if node.name in ("input", "select", "textarea", "button"):
        return f" [{_mark(node)}] " if marks and _mark(node) else ""
    if node.name == "img":
        return f" {attribute(node, 'alt')} "
    inside = _inside(node, marks)
    if node.name in ("td", "th"):
        return f"{' '.join(inside.split()) or '-'} | "
    return f"\n{inside}\n" if _BLOCKS.fullmatch(node.name) else inside


def _is_unseen(tag: Tag) -> bool:
    classes = " ".join(tag.get_attribute_list("class"))
    style = {name: attribute(tag, f"data-sheet-{name}") for name in ("display", "visibility")}
    style |= _SHOWING.findall(attribute(tag, "style").lower())
    return bool(
        tag.name in _UNSEEN
        or tag.has_attr("hidden")
        or _UNSEEN_CLASSES.intersection(classes.split())
        or ("d-none" in classes.split() and not _ON_WIDE_SCREENS.search(classes))
        or {"none", "hidden"}.intersection(style.values())
    )


def _mark(tag: Tag) -> str:
    name, kind, value = (attribute(tag, key) for key in ("name", "type", "value"))
    if kind == "hidden":
        return ""
    if tag.name == "button":
        return label_of(tag)
    if kind in ("radio", "checkbox"):
        return f"{name} {position(tag)}"
    return (
        value if kind == "submit" or tag.has_attr("readonly") or tag.has_attr("disabled") else name
    )
