"""Stata's format 118, which Stata 14 and later read. Its `help dta` has the layout.

The libraries that write it need the whole table in memory. This holds one batch at a time.
"""

import pickle
import re
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from math import nan
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from torbel.analysis.exports.columns import read_columns
from torbel.studies.codebook import Described, Kind

_LONGEST_NAME, _LONGEST_LABEL, _LONGEST_STRING = 32, 80, 100
_LARGEST_LONG = 2_147_483_620
# A true one would end the text.
_NUL = "\N{REPLACEMENT CHARACTER}"
_RESERVED = re.compile(
    "|[0-9].*|str([0-9]+|L)|alias|byte|double|float|if|in|int|long|using|with"
    "|_(all|b|coef|cons|n|N|pi|pred|r_.*|rc|se|skip)"
)


class _Storage(NamedTuple):
    code: int
    layout: str
    display: str
    missing: Any


_BYTE = _Storage(65530, "i1", "%8.0g", 101)
_LONG = _Storage(65528, "<i4", "%12.0g", _LARGEST_LONG + 1)
_DOUBLE = _Storage(65526, "<f8", "%10.0g", 2.0**1023)
# A long string is stored after the rows, and its cell refers to it.
_STRL = _Storage(32768, "<u8", "%9s", b"")

_SPELLED = {"": nan, "false": 0.0, "true": 1.0}
# For each column, its distinct values, and which of them each row has.
_Batch = list[tuple[Any, NDArray[Any]]]


def to_stata(csv: Path, table: Described) -> Path:
    """A column's type depends on its largest value, so the rows wait on disk until all are read."""
    kinds = [column.kind for column in table.columns.values()]
    sizes, batches = [1] * len(kinds), 0
    with tempfile.TemporaryFile() as spool:
        for columns in read_columns(csv):
            values = list(map(_values, kinds, (column.distinct for column in columns)))
            sizes = list(map(max, sizes, map(_size, kinds, values)))
            pickle.dump([(v, each.places) for v, each in zip(values, columns, strict=True)], spool)
            batches += 1
        spool.seek(0)
        types = list(map(_storage, kinds, sizes))
        path = csv.with_suffix(".dta")
        _write(path, table, types, (pickle.load(spool) for _ in range(batches)))
    return path


def _write(path: Path, table: Described, types: list[_Storage], batches: Iterable[_Batch]) -> None:
    names = stata_names(list(table.columns)).values()
    labels = [(about.label or name)[:_LONGEST_LABEL] for name, about in table.columns.items()]
    described = {
        "map": bytes(14 * 8),
        "variable_types": struct.pack(f"<{len(types)}H", *(storage.code for storage in types)),
        "varnames": _padded(names, 129),
        "sortlist": bytes(2 * (len(types) + 1)),
        "formats": _padded((storage.display for storage in types), 57),
        "value_label_names": bytes(129 * len(types)),
        "variable_labels": _padded(labels, 321),
        "characteristics": b"",
    }
    with path.open("wb") as file, tempfile.TemporaryFile() as strls:
        offsets = [0]

        @contextmanager
        def section(name: str) -> Iterator[None]:
            offsets.append(file.tell())
            file.write(f"<{name}>".encode())
            yield
            file.write(f"</{name}>".encode())

        file.write(_header(table))
        for name, content in described.items():
            with section(name):
                file.write(content)
        with section("data"):
            _write_rows(batches, types, file, strls)
        with section("strls"):
            strls.seek(0)
            shutil.copyfileobj(strls, file)
        with section("value_labels"):
            pass
        offsets.append(file.tell())
        file.write(b"</stata_dta>")
        offsets.append(file.tell())
        file.seek(offsets[1] + len("<map>"))
        file.write(struct.pack("<14Q", *offsets))


def stata_names(columns: list[str]) -> dict[str, str]:
    """A name that Stata does not allow is changed as little as it takes."""
    names: dict[str, str] = {}
    taken = set(columns)
    for number, column in enumerate(columns, 1):
        name = re.sub(r"[\W\x80-\xbf]", "_", column)
        name = (f"_{name}" if _RESERVED.fullmatch(name) else name)[:_LONGEST_NAME]
        stem, numbers = name[: _LONGEST_NAME - 6], count(number)
        while name != column and name in taken:
            name = f"{stem}_{next(numbers)}"
        names[column] = name
        taken.add(name)
    return names


def _values(kind: Kind, cells: list[str]) -> Any:
    """Text as it was typed, or numbers with NaN for an empty cell."""
    if kind == "text":
        return [cell.removeprefix("'").replace("\0", _NUL).encode() for cell in cells]
    return np.array([_SPELLED.get(cell, cell) for cell in cells], float)


def _size(kind: Kind, values: Any) -> int:
    """The longest text's bytes, or the largest integer."""
    if kind == "text":
        return max(map(len, values))
    return int(np.fmax.reduce(np.abs(values), initial=1)) if kind == "integer" else 1


def _storage(kind: Kind, size: int) -> _Storage:
    if kind == "text":
        return _STRL if size > _LONGEST_STRING else _Storage(size, f"S{size}", f"%{size}s", b"")
    if kind == "boolean":
        return _BYTE
    return _LONG if kind == "integer" and size <= _LARGEST_LONG else _DOUBLE


def _header(table: Described) -> bytes:
    title = table.title[:_LONGEST_LABEL].encode()
    return (
        b"<stata_dta><header><release>118</release><byteorder>LSF</byteorder>"
        b"<K>%b</K><N>%b</N><label>%b%b</label><timestamp>\0</timestamp></header>"
    ) % (
        struct.pack("<H", len(table.columns)),
        struct.pack("<Q", table.rows),
        struct.pack("<H", len(title)),
        title,
    )


def _padded(texts: Iterable[str], width: int) -> bytes:
    return b"".join(text.encode().ljust(width, b"\0") for text in texts)


def _write_rows(
    table: Iterable[_Batch], types: Sequence[_Storage], file: IO[bytes], strls: IO[bytes]
) -> None:
    layout, written = np.dtype([("", storage.layout) for storage in types]), 0
    for batch in table:
        rows, long = np.zeros(len(batch[0][1]), layout), {}
        for index, (storage, (values, places)) in enumerate(zip(types, batch, strict=True)):
            if storage is _STRL:
                long[index] = np.array(values, object)[places]
            else:
                rows[f"f{index}"] = _filled(values, storage)[places]
        # Stata wants them in the order of their cells, row by row.
        for row, texts in enumerate(zip(*long.values(), strict=True)):
            for index, text in zip(long, texts, strict=True):
                if text:
                    variable, observation = index + 1, written + row + 1
                    rows[f"f{index}"][row] = observation << 16 | variable
                    start = struct.pack("<IQBI", variable, observation, 130, len(text) + 1)
                    strls.write(b"GSO%b%b\0" % (start, text))
        file.write(rows.tobytes())
        written += len(rows)


def _filled(values: Any, storage: _Storage) -> NDArray[Any]:
    if storage in (_BYTE, _LONG, _DOUBLE):
        # Stata has no NaN or infinity, and its largest doubles mean "missing".
        values = np.where(np.abs(values) < _DOUBLE.missing, values, storage.missing)
    return np.array(values, storage.layout)
