"""Between a value and the text of its field. Judging what is typed is left to the reader."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from torbel.engine.text_files import UnreadableFile
from torbel.web.console.editor.document import written
from torbel.web.console.editor.shapes import Shape
from torbel.web.console.uploads import parse_study

_WHOLE = re.compile(r"[-+]?[0-9]{1,18}")
_FRACTION = re.compile(r"[-+]?[0-9]{0,18}\.[0-9]{1,28}")


def in_lines(shape: Shape, value: object = None) -> bool:
    """Whether it is a list that can be typed with an item on each line."""
    if not (shape.item and shape.kind == "list" and shape.item.kind not in ("moment", "any")):
        return False
    items = value if isinstance(value, list) else []
    lines = (shape.item.fits(i) and re.fullmatch(".+", text_of(shape.item, i)) for i in items)
    return shape.item.is_scalar and shape.fits(value) and all(lines)


def text_of(shape: Shape, value: Any) -> str:
    if value is None:
        return ""
    if shape.item and in_lines(shape, value):
        return "\n".join(text_of(shape.item, each) for each in value)
    if isinstance(value, datetime) and value.tzinfo and shape.kind == "moment":
        with suppress(OverflowError):
            return value.astimezone(UTC).isoformat()[:19].removesuffix(":00")
    if isinstance(value, str) and (shape.kind != "any" or _literal(value) == value):
        return re.sub("\r\n?", "\n", value)
    return written(value)


def value_of(shape: Shape, text: str) -> Any:
    """None if it is left empty. What is not of its kind stays text, so that nothing is lost."""
    if not (text := text.strip()):
        return None
    if shape.item and in_lines(shape):
        return [value_of(shape.item, line) for line in text.split("\n") if line.strip()]
    for option in shape.options if shape.kind != "mapping" else ():
        if text_of(Shape("text"), option) == text:
            return option
    if shape.kind in ("integer", "number") and _WHOLE.fullmatch(text):
        return int(text)
    if shape.kind in ("integer", "number") and _FRACTION.fullmatch(text):
        return Decimal(text)
    with suppress(ValueError):
        if shape.kind == "date":
            return date.fromisoformat(text)
        if shape.kind == "moment":
            moment = datetime.fromisoformat(text)
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return _literal(text) if shape.kind == "any" or not shape.is_scalar else text


def _literal(text: str) -> Any:
    with suppress(UnreadableFile):
        if (read := parse_study(f"value = {text}".encode())).keys() == {"value"}:
            return read["value"]
    return text
