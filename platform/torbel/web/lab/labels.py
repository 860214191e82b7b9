"""Seat labels from a file: oTree's, a plain list, or one column of a spreadsheet."""

import csv
import re
import unicodedata

from torbel.engine.text_files import UnreadableFile, decode_table

LONGEST_LABEL = 100
MOST_SEATS = 1000

_HEADER = re.compile(
    r"(participant|subject|seat|computer|pc|station)?s?[ _.-]?(label|id|name|code|number|no)?s?",
    re.IGNORECASE,
)
_EXCEL_HINT = re.compile(r"sep=.?", re.IGNORECASE)


def numbered(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def read_labels(data: bytes) -> list[str]:
    """In the file's order. Anything doubtful raises `UnreadableFile` with its line."""
    cells = _under_header(_cells(unicodedata.normalize("NFC", decode_table(data))))
    # oTree splits at any space. But a few such lines among single labels are titles or notes.
    spaced = [line for line, cell in cells.items() if len(cell.split()) > 1]
    if 0 < len(spaced) < len(cells) / 2:
        raise UnreadableFile(
            f"Line {spaced[0]}: {cells[spaced[0]][:60]!r} has a space. Put one label on each "
            "line, with _ for a space, and remove any title or note."
        )
    found: dict[str, int] = {}
    for line, cell in cells.items():
        for label in cell.split():
            _check(label, line)
            if label in found:
                advice = " A space separates labels, so write _ for one." if spaced else ""
                raise UnreadableFile(
                    f"Line {line}: the label {label!r} is already on line {found[label]}.{advice}"
                )
            found[label] = line
    if not 0 < len(found) <= MOST_SEATS:
        raise UnreadableFile(f"There are {len(found)} labels. A room has 1 to {MOST_SEATS} seats.")
    return list(found)


def _cells(text: str) -> dict[int, str]:
    """By line, what is left without a spreadsheet's quotes and empty columns."""
    cells = {}
    for line, row in enumerate(re.split(r"\r*\n|\r", text), 1):
        row = row.strip().lstrip("\ufeff")
        if _EXCEL_HINT.fullmatch(row):
            continue
        try:
            read = next(csv.reader([row], delimiter=";" if ";" in row else ",", strict=True), [])
        except csv.Error:
            raise UnreadableFile(f"Line {line} is not a label. Check its quotes.") from None
        filled = [cell.strip() for cell in read if cell.strip()]
        if len(filled) > 1:
            raise UnreadableFile(
                f"Line {line} has {len(filled)} columns. Keep only the labels, one on each line."
            )
        if filled:
            cells[line] = filled[0]
    return cells


def _under_header(cells: dict[int, str]) -> dict[int, str]:
    headers = [line for line, cell in cells.items() if cell[1:] and _HEADER.fullmatch(cell)]
    if headers and headers[0] != min(cells):
        raise UnreadableFile(f"Line {headers[0]} is a header. Remove what stands above it.")
    unnumbered = [line for line, cell in cells.items() if not re.search(r"\d", cell)]
    odd_one_out = len(cells) > 2 and unnumbered == [min(cells)]
    if odd_one_out and not headers and " " not in (first := cells[min(cells)]):
        raise UnreadableFile(
            f"Line {min(cells)}: {first[:60]!r} looks like a header. Remove it, or if it is a "
            "seat, add a line above it that says label."
        )
    return {line: cell for line, cell in cells.items() if line not in headers}


def _check(label: str, line: int) -> None:
    if len(label) > LONGEST_LABEL:
        raise UnreadableFile(f"Line {line}: a label has at most {LONGEST_LABEL} characters.")
    # Many scripts write vowels as marks, and some join letters with invisible characters.
    signs = [sign for sign in label if unicodedata.category(sign)[0] not in "LMN"]
    if set(signs) - set("_.-\u200c\u200d") or label[0] in ".-":
        raise UnreadableFile(
            f"Line {line}: {label!r} is not a label. Use letters, digits and _, "
            "and after the first character also - and a full stop."
        )
