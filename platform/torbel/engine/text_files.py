"""Text as people's editors and spreadsheets save it."""

import codecs
import re


class UnreadableFile(ValueError):
    """Says what is wrong with a user's file, and where."""


_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252, with any line ends."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF")):
        raise UnreadableFile("This is an Office or PDF file. Save it as plain text or CSV.")
    for encoding in _candidates(data):
        try:
            text = data.decode(encoding)
        except UnicodeError:
            continue
        if "\x00" not in text:
            return re.sub(r"\r+\n|\r", "\n", text).lstrip("\ufeff")
    raise UnreadableFile("This is not a text file. Save it as UTF-8.")


def _candidates(data: bytes) -> list[str]:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return [encoding]
    if 0 in data:
        return ["utf-16-be" if data[::2].count(0) > data[1::2].count(0) else "utf-16-le"]
    return ["utf-8", "cp1252"]
