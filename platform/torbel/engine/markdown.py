"""Researchers' Markdown: what of it anyone is shown, and how it is parsed without losing text."""

import re
from functools import lru_cache

import nh3
from markdown_it import MarkdownIt
from markdown_it.common.html_re import HTML_TAG_RE
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

_CODE_OR_COMMENT = re.compile(
    r"(?P<code>^ *(?P<fence>```|~~~)[^`\n]*$.*?^ *(?P=fence)|`[^`\n]+`)|<!--.*?-->",
    re.DOTALL | re.MULTILINE,
)
_TAG = re.compile(r"""</?(\w+)(?:\s+[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+))*\s*/?>""")
# Chinese has no spaces, so two asterisks between its characters are emphasis.
_LATIN = r"[^\W\u2e80-\uffff]"
_OPERATOR = re.compile(
    rf"(?<=[\w)\]%}}）])\*(?=[\w(\[{{$£€−（]|[-.]\d)"  # noqa: RUF001
    rf"|(?:(?<={_LATIN})|(?<=[)\]%}}]))\*\*(?={_LATIN})"
)
# Where a link definition that serves as a comment points.
_NOWHERE = ("", "#", "//")
_COMPARISON = re.compile(r"^( {0,3})>(?=[\d=])", re.MULTILINE)


@lru_cache(maxsize=256)
def without_comments(markdown: str) -> str:
    """Less its HTML comments, and the link definitions that also serve as comments."""
    text = _CODE_OR_COMMENT.sub(lambda found: found["code"] or "", markdown)
    lines = text.split("\n")
    for start, end, target in reversed(_unused_definitions(text)):
        if target in _NOWHERE:
            del lines[start:end]
    return "\n".join(lines).strip()


def _unused_definitions(text: str) -> list[tuple[int, int, str]]:
    """The lines and the target of each, such as `[Payment]: 5`, which Markdown would not show."""
    uses = " ".join(line for line in text.lower().split("\n") if "]:" not in line)
    return [
        (token.map[0], token.map[1], token.meta["url"])
        for token in (_PARSER.parse(text) if "]:" in text else ())
        if token.type == "definition" and token.map
        if f"[{token.meta['label']}]".lower() not in uses
    ]


@lru_cache(maxsize=256)
def to_html(markdown: str) -> str:
    """Links open in a new tab, so that nobody leaves a game by reading its consent form."""
    text = _COMPARISON.sub(r"\1\\>", without_comments(markdown))
    lines = text.split("\n")
    for start, _, _ in _unused_definitions(text):
        lines[start] = lines[start].replace("[", "\\[", 1)
    return nh3.clean(
        _PARSER.render("\n".join(lines)),
        attributes=nh3.ALLOWED_ATTRIBUTES | {"li": {"value"}},
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )


def _arithmetic(state: StateInline, silent: bool) -> bool:
    """Keeps as text the signs in `2*x*y`, and in `a<b and c>d`, which is no tag of HTML's."""
    sign = ""
    if operator := _OPERATOR.match(state.src, state.pos):
        sign = operator[0]
    elif HTML_TAG_RE.match(state.src[state.pos :]):
        tag = _TAG.match(state.src, state.pos)
        sign = "" if tag and tag[1].lower() in nh3.ALLOWED_TAGS else "<"
    state.pending += "" if silent else sign
    state.pos += len(sign)
    return bool(sign)


def _keep_numbers(state: StateCore) -> None:
    """A list of `1.` and `7.` keeps its 7. One that says `1.` throughout is counted up."""
    previous: dict[int, str] = {}
    for token in state.tokens:
        if token.type == "ordered_list_open":
            previous.pop(token.level + 1, None)
        elif token.type == "list_item_open" and token.info:
            if previous.get(token.level, token.info) != token.info:
                token.attrSet("value", token.info)
            previous[token.level] = token.info


# In a block of HTML, nothing would keep a `<` from opening a tag.
_PARSER = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table")
_PARSER.disable("html_block").add_render_rule("definition", lambda *_: "")
_PARSER.inline.ruler.before("emphasis", "arithmetic", _arithmetic)
_PARSER.core.ruler.push("keep_numbers", _keep_numbers)
