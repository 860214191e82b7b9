"""Text as people's editors and spreadsheets save it."""

import codecs
import re
import tomllib
import unicodedata
from contextlib import suppress
from decimal import Decimal
from typing import Any


class UnreadableFile(ValueError):
    """Says what is wrong with a user's file, and where."""


# UTF-32's mark begins as UTF-16's does, and so comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32le",
    codecs.BOM_UTF32_BE: "utf-32be",
    codecs.BOM_UTF16_LE: "utf-16le",
    codecs.BOM_UTF16_BE: "utf-16be",
    codecs.BOM_UTF8: "utf-8",
    b"": "utf-8",
}
_WESTERN = "windows-1252"
_SAVE = "Save it as UTF-8."
_DOCUMENTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rtf")
# Some Windows programs double the CR.
_LINE_END = re.compile(r"\r*\n|\r")
_CONTROL = re.compile("[\x01-\x08\x0e-\x19\x1b-\x1f]")
# How another code page, or some UTF-8, comes out when it is read as Windows-1252.
_GARBLED = re.compile("[^\x00-\x7f]{4}|[ÂÃ][\xa0-\xbf]|â€")
# What a word processor or a Chinese keyboard puts in place of TOML's own characters.
_LOOKALIKES = {
    "curly quotes": ("“”„«»\u2018\u2019\u201a", 'Type straight ones: "'),
    "a no-break space": ("\u00a0\u202f", "Type a plain space."),
}


def decode_text(data: bytes) -> str:
    """For what people or models will read. Only Unicode, since a code page can only be guessed."""
    text = _LINE_END.sub("\n", _decode(data))
    if control := _CONTROL.search(text):
        line = _line_at(text, control.start())
        raise UnreadableFile(f"Line {line} has a control character, so it is no text. {_SAVE}")
    return text


def decode_table(data: bytes) -> str:
    """Also Windows-1252, in which Excel saves a CSV file. The line ends stay as they are."""
    return _decode(data, _WESTERN)


def _decode(data: bytes, *code_page: str) -> str:
    if data.startswith(_DOCUMENTS):
        raise UnreadableFile(f"This is an Office, RTF or PDF file, and not plain text. {_SAVE}")
    text, encoding = _first_that_fits(data, code_page)
    if "\x00" in text:
        line = _line_at(text, text.index("\x00"))
        raise UnreadableFile(f"Line {line} has a NUL character, so this is not plain text. {_SAVE}")
    if encoding == _WESTERN and (garbled := _GARBLED.search(text)):
        line = _line_at(text, garbled.start())
        raise UnreadableFile(f"Line {line} is in another encoding than Windows-1252. {_SAVE}")
    return text.lstrip("\ufeff")


def _first_that_fits(data: bytes, code_page: tuple[str, ...]) -> tuple[str, str]:
    mark = next(mark for mark in _MARKS if data.startswith(mark))
    for encoding in (_MARKS[mark], "utf-8", *code_page):
        with suppress(UnicodeDecodeError):
            return data.removeprefix(mark).decode(encoding), encoding
    raise UnreadableFile(f"This file is in an encoding that cannot be read safely. {_SAVE}")


def _line_at(text: str, index: int) -> int:
    return len(_LINE_END.findall(text[:index])) + 1


def parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise UnreadableFile(f"It is not valid TOML. {_lookalike(text, error) or error}") from None


def _lookalike(text: str, error: Exception) -> str | None:
    """Names a character that looks right in an editor, where the parser only gives its place."""
    if not (at := re.search(r"at line (\d+), column (\d+)", str(error))):
        lines = text.rstrip().split("\n")  # The parser ran into the end.
        number, column = len(lines), len(lines[-1]) + 1
    else:
        lines, number, column = text.split("\n"), int(at[1]), int(at[2])
    line = lines[number - 1]
    # A curly quote that should have closed a string is noticed only at the line's end.
    for sign in line[column - 1 : column] or line:
        for name, (signs, advice) in _LOOKALIKES.items():
            if sign in signs:
                return f"Line {number} has {name}. {advice}"
        if not (sign.isascii() or sign.isalnum()):
            return f"Line {number} has the character {unicodedata.name(sign, '')}. Type it again."
    return None
