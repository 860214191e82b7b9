"""A view's pictures in a prompt: attached for a model that can see, and else as their `alt`."""

import hashlib
import re
from html import unescape
from typing import Any, Literal
from urllib.parse import unquote

from msgspec.structs import replace

from torbel.engine import Choice, Field, Form, as_text, media
from torbel.engine.fields import Say
from torbel.engine.messages import Shown

Given = Literal["picture", "alt"]

# What every provider takes.
_VISIBLE = ("image/png", "image/jpeg", "image/webp")
_IN_MARKDOWN = re.compile(r"!\[([^\]]*)\]\(\s*(?:<([^>]+)>|([^\s)]+))[^)]*\)|<img\b[^>]*>")
_ATTRIBUTE = re.compile(r"""\b(src|alt)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_LETTERS = "bcdfghjkmnpqrstvwxz"


def is_visible(file: str) -> bool:
    return media.type_of(file) in _VISIBLE


def code_of(file: str) -> str:
    """The same in every prompt. A file's name could say more than people see."""
    return "".join(_LETTERS[n % len(_LETTERS)] for n in hashlib.sha256(file.encode()).digest()[:6])


class Pictures:
    """Writes messages out, and notes in `shown` how each file was given."""

    def __init__(self, sees: bool, say: Say) -> None:
        self.shown: dict[str, Given] = {}
        self._sees, self._say = sees, say

    def text(self, message: Shown) -> str:
        if "file" in message:
            return f"[{self._name(message['file'], message['alt'])}]"
        return self.markdown(as_text(message)) if message["kind"] == "page" else as_text(message)

    def markdown(self, text: str) -> str:
        def named(found: re.Match[str]) -> str:
            tag = {key: unescape("".join(value)) for key, *value in _ATTRIBUTE.findall(found[0])}
            file, alt = found[2] or found[3] or tag.get("src", ""), found[1] or tag.get("alt", "")
            return f"[{self._name(unquote(file), alt)}]"

        return _IN_MARKDOWN.sub(named, text)

    def field(self, field: Field[Any]) -> Field[Any]:
        if isinstance(field, Form):
            parts: dict[str, Any] = {key: self.field(part) for key, part in field.fields.items()}
            return replace(field, fields=parts)
        if isinstance(field, Choice) and field.pictures:
            names = {key: self._name(p["file"], p["alt"]) for key, p in field.pictures.items()}
            return replace(field, options={**field.options, **names}, pictures={})  # type: ignore[dict-item]
        return field

    def _name(self, file: str, alt: str) -> str:
        seen = self._sees and is_visible(file)
        self.shown[file] = "picture" if seen else "alt"
        return self._say("Picture {code}", code=code_of(file)) if seen else alt
