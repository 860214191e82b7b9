"""Researchers' Markdown: what of it anyone is shown, and how it is parsed without losing text."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from html import escape
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.common.html_re import HTML_TAG_RE
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from torbel.engine import media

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
_FORMULA = re.compile(r"\$\$(?!\$)(.+?)\$\$", re.DOTALL)
_MATHML = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub "
    "msubsup msup mtable mtd mtext mtr munder munderover"
)
_OF_MATHML = (
    "accent columnalign display displaystyle fence linethickness mathvariant stretchy width"
)
_TAGS = nh3.ALLOWED_TAGS | {"audio", *_MATHML.split()}
_ATTRIBUTES = {
    **nh3.ALLOWED_ATTRIBUTES,
    **{tag: {*_OF_MATHML.split()} for tag in _MATHML.split()},
    "li": {"value"},
    "audio": {"src", "controls", "aria-label"},
}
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


def to_html(markdown: str, address: Callable[[str], str | None] = lambda file: None) -> str:
    """`address` gives each of the study's own files its URL. A picture with none shows its `alt`.

    Links open in a new tab, so that nobody leaves a game by reading its consent form.
    """
    return _cleaned(markdown, address) if files_in(markdown) else _same_for_all(markdown)


@lru_cache(maxsize=256)
def _same_for_all(markdown: str) -> str:
    return _cleaned(markdown, lambda file: None)


def _cleaned(markdown: str, address: Callable[[str], str | None]) -> str:
    def linked(tag: str, attribute: str, value: str) -> str | None:
        is_file = attribute == "src" or (attribute == "href" and _is_own_file(value))
        return address(unquote(value)) if is_file else value

    return nh3.clean(
        _rendered(markdown),
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=linked,
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )


@lru_cache(maxsize=256)
def files_in(markdown: str) -> list[str]:
    files: list[str] = []
    _cleaned(markdown, files.append)
    return files


def _is_own_file(link: str) -> bool:
    return bool(media.type_of(link)) and ":" not in link and not link.startswith("//")


@lru_cache(maxsize=256)
def _rendered(markdown: str) -> str:
    text = _COMPARISON.sub(r"\1\\>", without_comments(markdown))
    lines = text.split("\n")
    for start, _, _ in _unused_definitions(text):
        lines[start] = lines[start].replace("[", "\\[", 1)
    return str(_PARSER.render("\n".join(lines)))


def _formula(state: StateInline, silent: bool) -> bool:
    """Between two dollar signs, since a single one is money. Alone, it has a line of its own."""
    if not (found := _FORMULA.match(state.src, state.pos)):
        return False
    from latex2mathml.converter import convert  # Slow to import.

    try:
        html = convert(found[1], display="block" if found[0] == state.src else "inline")
    except Exception:  # It has an exception for each mistake, and no base for them.
        return False
    if not silent:
        state.push("html_inline", "", 0).content = html
    state.pos = found.end()
    return True


def _picture_or_sound(renderer: Any, tokens: Sequence[Token], at: int, *rest: object) -> str:
    file = str(tokens[at].attrs["src"])
    if not media.type_of(file).startswith("audio"):
        return str(renderer.image(tokens, at, *rest))
    return (
        f'<audio controls src="{escape(file)}" aria-label="{escape(tokens[at].content)}"></audio>'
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
_PARSER.inline.ruler.before("escape", "formula", _formula)
_PARSER.add_render_rule("image", _picture_or_sound)
_PARSER.core.ruler.push("keep_numbers", _keep_numbers)
