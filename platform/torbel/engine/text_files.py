"""Text as people's editors and spreadsheets save it."""

import codecs
import re


class UnreadableFile(ValueError):
    """Says what is wrong with a user's file, and where."""


_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
# Some Windows programs double the CR.
_LINE_END = re.compile(r"\r*\n|\r")
# UTF-8's mark, accented letters and punctuation. Windows-1252 text hardly ever has these bytes.
_UTF8_SIGNS = re.compile(rb"\xef\xbb\xbf|[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252, with any line ends."""
    return _LINE_END.sub("\n", _decode(data))


def decode_lines(data: bytes) -> list[str]:
    """Each line with the end that it has in the file."""
    return re.findall(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", _decode(data))


def _decode(data: bytes) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF")):
        raise UnreadableFile("This is an Office or PDF file. Save it as plain text or CSV.")
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = _line_after(data[: error.start].decode(encoding, "replace"))
        raise UnreadableFile(
            f"Line {line} is not {encoding} text. The file is damaged, mixes encodings or is not "
            "a text file. Save it as UTF-8."
        ) from None
    if "\x00" in text:
        line = _line_after(text.partition("\x00")[0])
        raise UnreadableFile(f"Line {line} has a NUL character, so this is not plain text.")
    return text.lstrip("\ufeff")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero in each space, digit and Latin letter.
    if data.count(0) > max(1, len(data) // 50):
        return "UTF-16-BE" if data[::2].count(0) > data[1::2].count(0) else "UTF-16-LE"
    try:
        data.decode()
    except UnicodeDecodeError:
        return "UTF-8" if _UTF8_SIGNS.search(data) else "Windows-1252"
    return "UTF-8"


def _line_after(text: str) -> int:
    return len(_LINE_END.findall(text)) + 1
