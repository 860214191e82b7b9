"""Where a study names its own agents, parts and factors, so that the names follow a change."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from torbel.web.console.editor.document import CannotChange, Document
from torbel.web.console.editor.outline import Outline, label_of, steps_in
from torbel.web.console.editor.paths import Path, followed, value_at
from torbel.web.console.editor.shapes import Shape
from torbel.web.console.editor.typed import text_of

# By what a key holds, the table in which that is defined.
_TABLES: dict[str | None, str] = {
    **dict.fromkeys(("agent", "player", "seat", "sample"), "agents"),
    **dict.fromkeys(("part", "scored"), "parts"),
    "factor": "factors",
}


class _Reference(NamedTuple):
    path: Path
    # Whether the name is the path's last key, or else the value there.
    is_key: bool
    name: str
    target: Path


@contextmanager
def carried(document: Document) -> Iterator[None]:
    """What is removed is taken out of lists and tables. A setting that named it shows a problem."""
    references = list(_references(Outline(document.data)))
    yield
    renamed = []
    for reference in references:
        path = followed(reference.path, document.changes)
        if path is None or (value := value_at(document.data, path)) is None:
            continue
        name = _name_now(document, reference)
        if name is None:
            _drop(document, reference, path)
        elif name == reference.name:
            continue
        elif reference.is_key:
            # By way of a name that nothing has, since two parts may swap their numbers.
            document.rename(path, f"{name}\N{INVISIBLE SEPARATOR}")
            renamed.append((reference.path, name))
        elif str(value) == reference.name:
            document.put(path, int(name) if isinstance(value, int) else name)
    for was, name in renamed:
        path = followed(was, document.changes) or ()
        if name in value_at(document.data, path[:-1]):
            raise CannotChange(f"The study already uses the name “{name}”.")
        document.rename(path, name)


def _drop(document: Document, reference: _Reference, path: Path) -> None:
    """A list keeps its last name, since an empty one may mean "all"."""
    outer = value_at(document.data, path[:-1])
    if reference.is_key or (isinstance(outer, list) and len(outer) > 1):
        document.remove(path)
    elif _target(Outline(document.data), str(reference.target[0]), reference.name):
        # Another part has moved up into its number.
        document.put(path, f"{reference.name} (removed)")


def _references(outline: Outline) -> Iterator[_Reference]:
    holding: dict[Path, str | None] = {}
    for path, shape in outline.walk():
        # A list's items hold what the list does.
        listed = path and isinstance(path[-1], int)
        holds = holding[path] = shape.holds or (holding[path[:-1]] if listed else None)
        if holds not in _TABLES or (len(path) == 1 and shape.kind == "mapping"):
            continue
        value = value_at(outline.data, path)
        named = [((*path, k), True, k) for k in steps_in(value)] if shape.kind == "mapping" else []
        for place, is_key, name in [(path, False, value)] if shape.is_scalar else named:
            if target := _target(outline, _TABLES[holds], text := text_of(Shape("text"), name)):
                yield _Reference(place, is_key, text, target)


def _target(outline: Outline, table: str, name: str) -> Path | None:
    if table != "parts":
        return (table, name) if name in steps_in(outline.data.get(table)) else None
    meant = [at for at, part in enumerate(outline.parts) if name in (str(at + 1), label_of(part))]
    return (table, meant[0]) if len(meant) == 1 else None


def _name_now(document: Document, reference: _Reference) -> str | None:
    if (target := followed(reference.target, document.changes)) is None:
        return None
    if isinstance(at := target[-1], str):
        return at
    parts: list[Any] = document.data["parts"]
    if (label := label_of(parts[at])) == reference.name:
        return label
    if reference.name == str(int(reference.target[-1]) + 1):
        return str(at + 1)
    if list(map(label_of, parts)).count(label) > 1:
        raise CannotChange(f"Another part is named “{label}”.")
    return label or str(at + 1)
