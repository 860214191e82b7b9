"""Treatments, or a factor's levels, side by side: a column for each, and a row for what differs."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from torbel.studies.section_reader import PieceReader
from torbel.web.console.editor.form import Form, Node, TooLarge
from torbel.web.console.editor.outline import label_of, steps_in
from torbel.web.console.editor.paths import Path, Step, value_at
from torbel.web.console.editor.shapes import Shape, in_words

_SEATS = "players"
# A row of these has its cells one below the other.
_WIDE = ("markdown", "list", "group")


@dataclass(frozen=True)
class Row:
    # Within a column.
    path: Path
    label: str
    group: str
    help: str
    # By which a page asks to be shown it while it is empty.
    name: str


def grid(form: Form, path: Path, wanted: Collection[str], only_seats: bool = False) -> Node:
    """Its children are its columns, and theirs are its cells."""
    shape, data = form.outline.at(path), form.draft.data
    if shape.item is None:
        return form.at(*path, can=["remove"])
    steps = steps_in(value_at(data, path))
    if len(steps) > PieceReader.most_cells:
        raise TooLarge
    every = list(_rows(form, path, shape.item, steps))
    groups = [row.group for row in every if row.group] + [""]
    every.sort(key=lambda row: groups.index(row.group))
    if only_seats:
        rows = [row for row in every if row.path[0] == _SEATS]
    else:
        used = [
            r for r in every if any(value_at(data, (*path, s, *r.path)) is not None for s in steps)
        ]
        # With one treatment nothing differs, and this is where its instructions are written.
        is_alone = shape.kind == "list" and len(steps) == 1 and "factors" not in data
        used += [row for row in every if is_alone and row.path[0] == "instructions"]
        rows = [row for row in every if row in used or row.name in wanted]
    node = Node("grid", path, children=[_column(form, (*path, step), rows) for step in steps])
    node.extra = {
        "rows": [
            (row, cells, any(cell.draw in _WIDE for cell in cells))
            for row, *cells in zip(rows, *(each.children for each in node.children), strict=True)
        ],
        "others": [] if only_seats else [row for row in every if row not in rows],
        "noun": "treatment" if shape.kind == "list" else "level",
        "only_seats": only_seats,
    }
    return node


def _column(form: Form, path: Path, rows: list[Row]) -> Node:
    at, data = path[-1], form.draft.data
    name = at if isinstance(at, str) else label_of(value_at(data, path)) or f"Treatment {at + 1}"
    column = Node(
        "item", path, name, can=["remove"] if isinstance(at, int) else ["rename", "remove"]
    )
    if isinstance(at, int):
        naming = form.at(*path, "name", label=f"Name of treatment {at + 1}", help="")
        column.folds["name"] = [naming]
    for row in rows:
        shape = form.outline.at(place := (*path, *row.path))
        cell = form.node(place, replace(shape, nullable=shape.is_scalar))
        cell.label, cell.help, cell.extra["column"] = f"{row.label} in {name}", "", name
        if row.path[0] == _SEATS:
            cell.placeholder = "0"
        elif row.group == "Unknown" and value_at(data, place) is not None:
            cell.can = ["remove"]
        column.children.append(cell)
    return column


def _rows(form: Form, path: Path, column: Shape, steps: list[Step]) -> Iterator[Row]:
    outline = form.outline

    def keys(*inner: Step) -> list[Step]:
        tables = (value_at(outline.data, (*path, step, *inner)) for step in steps)
        return [key for table in tables if isinstance(table, dict) for key in table]

    def row(inner: Path, label: str, group: str, help: str = "") -> Row:
        return Row(inner, label, group, help, json.dumps([*path, *inner]))

    def misfits(*inner: Step) -> bool:
        values = (value_at(outline.data, (*path, step, *inner)) for step in steps)
        return any(not isinstance(value, dict | None) for value in values)

    for key in dict.fromkeys([*column.fields, *keys()]):
        shape = column.fields.get(str(key))
        if key == "name" and shape:
            continue
        if shape is None or (shape.kind == "mapping" and shape.holds and misfits(key)):
            yield row((key,), str(key), "Unknown")
        if shape is None:
            continue
        if shape.kind != "mapping" or not shape.holds:
            yield row((key,), shape.label, "", shape.help)
            continue
        names = outline.names(shape.holds) or {}
        for name in dict.fromkeys([*names, *keys(key)]):
            part = outline.part_named(name)
            words = names.get(str(name)) or in_words(label_of(part) or name)
            inner = outline.inner(shape, (*path, -1, key, name))
            if inner.kind != "table" or misfits(key, name):
                is_seat = key == _SEATS
                label = words if is_seat else shape.label
                group = shape.label if is_seat else words if part else "Unknown"
                yield row((key, name), label, group, inner.help)
                continue
            for setting in dict.fromkeys([*inner.fields, *keys(key, name)]):
                known = inner.fields.get(str(setting), Shape(label=str(setting)))
                yield row((key, name, setting), known.label, words, known.help)
