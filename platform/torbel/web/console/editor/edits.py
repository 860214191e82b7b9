"""One thing that a researcher does in the editor, and its effect on the study."""

import re
from collections.abc import Mapping
from contextlib import suppress
from posixpath import splitext
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr

from torbel.engine.questionnaire.questions import SurveyQuestion
from torbel.engine.text_files import UnreadableFile, decode_text
from torbel.infra import limits
from torbel.studies.schema import HUMAN
from torbel.web.console.editor import additions, references
from torbel.web.console.editor.document import CannotChange, Document
from torbel.web.console.editor.outline import Outline, kind_of, steps_in
from torbel.web.console.editor.paths import Path, value_at
from torbel.web.console.editor.shapes import Shape
from torbel.web.console.editor.typed import text_of, value_of

# No database stores a NUL.
_Text = Annotated[StrictStr, Field(pattern=r"^[^\x00]*$")]
SentPath = Annotated[
    tuple[_Text | Annotated[StrictInt, Field(ge=0)], ...], Field(max_length=limits.NESTING)
]
_NO_PLACE = "There is no such place in the study."


class Edit(BaseModel):
    model_config = ConfigDict(frozen=True)

    # Its page's id, a hyphen and a count.
    id: str = Field(pattern=r"^[a-z0-9]{1,32}-[0-9]{1,12}$")
    # The version that its page showed.
    base: int = Field(ge=1, lt=2**31)
    do: Literal["set", "rename", "add", "copy", "move", "remove", "upload", "discard", "undo"]
    # Empty for the whole study, whose text is then set.
    path: SentPath = ()
    value: _Text = ""
    # What the field held before.
    seen: str = ""


class Conflict(Exception):
    def __init__(self, theirs: str) -> None:
        super().__init__("Someone else changed this while you did.")
        self.theirs = theirs


def _as_text(file: bytes) -> str:
    """Even what the reader refuses, so that it can be put right."""
    with suppress(UnicodeDecodeError):
        return re.sub("\r\n?", "\n", file.decode("utf-8-sig"))
    with suppress(UnreadableFile):
        return decode_text(file)
    return _as_text(file.decode(errors="ignore").encode())


class Draft:
    """A study that is being changed."""

    def __init__(self, toml: str, files: Mapping[str, bytes]) -> None:
        self.document = Document(toml)
        self.data = self.document.data
        self.outline = Outline(self.data)
        self.files = dict(files)
        # What was added, for the page to go to.
        self.added: Path | None = None
        self._toml = toml
        self.is_replaced = False

    @property
    def toml(self) -> str:
        return self.document.text if self.document.changes else self._toml

    def text_at(self, path: Path, shape: Shape) -> str:
        """What its field holds. For a Markdown file, that is the file's text."""
        if not path:
            return self._toml
        value = value_at(self.data, path)
        if shape.holds != "markdown":
            return text_of(shape, value)
        return _as_text(self.files.get(str(value), b""))

    def apply(self, edit: Edit, upload: bytes = b"") -> None:
        """Raises `Conflict` or `CannotChange`."""
        path, value = edit.path, edit.value.replace("\r\n", "\n")
        if edit.do == "discard":
            self.files.pop(value, None)
        elif edit.do == "upload" and path:
            is_free = self.files.get(value, upload) == upload or self._own_file(path) == value
            self.document.put(path, self._keep(value if is_free else self._unused(value), upload))
        elif edit.do == "upload":
            self._keep(value, upload)
        elif edit.do == "set" and not path:
            self._check(path, Shape(), edit.seen, value)
            self._toml, self.is_replaced = value, True
        elif not path or (edit.do not in ("set", "add") and value_at(self.data, path) is None):
            raise CannotChange(_NO_PLACE)
        else:
            with references.carried(self.document):
                self._change(edit.do, path, value, edit.seen)
            for change in list(self.document.changes):
                if change.do == "remove" or value_at(self.data, change.path) is None:
                    self._prune(change.path[:-1])

    def _change(self, do: str, path: Path, value: str, seen: str) -> None:
        at, outer = path[-1], value_at(self.data, path[:-1])
        if do == "set":
            self._set(path, self.outline.at(path), value, seen)
        elif do == "add":
            self._add(path, value)
        elif do == "remove":
            self.document.remove(path)
        elif do == "rename" and isinstance(at, str):
            self._rename(path, value.strip(), seen.strip())
        elif do == "copy" and isinstance(at, int):
            self.added = (*path[:-1], at + 1)
            self.document.insert(self.added, additions.copy_of(self.outline, path))
        elif do == "move" and isinstance(at, int):
            if 0 <= (to := at - 1 if value == "up" else at + 1) < len(outer):
                self.document.move(path, to)
        else:
            raise CannotChange(_NO_PLACE)

    def _check(self, path: Path, shape: Shape, *known: str) -> None:
        """The page must have seen what the field holds, though it may have spelt it otherwise."""
        now = self.text_at(path, shape)
        as_typed = not path or shape.holds == "markdown"
        spelt = [] if as_typed else [text_of(shape, value_of(shape, text)) for text in known]
        if now.strip() not in (text.replace("\r\n", "\n").strip() for text in (*known, *spelt)):
            raise Conflict(now)

    def _set(self, path: Path, shape: Shape, text: str, seen: str) -> None:
        self._check(path, shape, seen, text)
        outer, old = self.outline.at(path[:-1]), value_at(self.data, path)
        value = self._write(path, text) if shape.holds == "markdown" else value_of(shape, text)
        has_any_key = outer.kind == "mapping" and not (outer.options or outer.holds)
        if value is None and (shape.required or has_any_key or outer.kind == "list"):
            value = [] if shape.kind == "list" else ""
        if outer.model == SurveyQuestion.__name__ and path[-1] != "kind":
            self._keep_kind(path, value)
        if value is not None and repr(value) != repr(old):
            self.document.put(path, value)
        elif value is None and old is not None:
            self.document.unset(path)

    def _keep_kind(self, path: Path, value: Any) -> None:
        """A question whose keys decide its kind would lose a field as soon as that is emptied."""
        question = value_at(self.data, path[:-1]) or {}
        changed = {str(k): v for k, v in (question | {path[-1]: value}).items() if v is not None}
        if kind_of(changed) != kind_of(question):
            self.document.put((*path[:-1], "kind"), kind_of(question))

    def _write(self, path: Path, text: str) -> str | None:
        """Returns the name of the file."""
        own = self._own_file(path)
        if not text.strip():
            self.files.pop(own or "", None)
            return None
        kind = "instructions" if path[-2:-1] == ("instructions",) else str(path[-1])
        return self._keep(own or self._unused(kind.replace("_", "-") + ".md"), text.encode())

    def _own_file(self, path: Path) -> str | None:
        """Not one that another field names too, as a copied treatment's does."""
        name = value_at(self.data, path)
        uses = sum(value_at(self.data, at) == name for at, _ in self.outline.walk())
        return name if isinstance(name, str) and name in self.files and uses == 1 else None

    def _unused(self, name: str) -> str:
        stem, ending = splitext(name)
        taken = {file.casefold().removesuffix(ending.casefold()) for file in self.files}
        return additions.unused(stem.casefold(), taken, "-") + ending

    def _keep(self, name: str, content: bytes) -> str:
        self.files[name] = content
        return name

    def _add(self, path: Path, choice: str) -> None:
        shape = self.outline.at(path)
        if shape.is_scalar or choice not in (additions.choices(path, shape) or [""]):
            raise CannotChange("That cannot be added here.")
        self.added, value = additions.addition(self.outline, path, choice)
        if shape.kind == "list":
            self.document.insert(self.added, value)
        elif value_at(self.data, self.added) is None:
            self.document.put(self.added, value)

    def _rename(self, path: Path, name: str, seen: str) -> None:
        if name == path[-1]:
            return
        if seen != str(path[-1]).strip():
            raise Conflict(str(path[-1]))
        taken = steps_in(value_at(self.data, path[:-1])) + [HUMAN] * (path[:-1] == ("agents",))
        if not name or name in taken:
            raise CannotChange(f"The name “{name}” is taken." if name else "It needs a name.")
        self.document.rename(path, name)

    def _prune(self, path: Path) -> None:
        """An empty table is left out, unless being there means something."""
        while path and value_at(self.data, path) in ({}, []):
            shape = self.outline.at(path)
            is_level = path[0] == "factors" and len(path) == 3
            is_optional = shape.kind == "table" and shape.nullable
            if is_level or is_optional or isinstance(path[-1], int) or path == ("payment",):
                return
            if shape.required and len(path) > 1:
                return
            self.document.unset(path)
            path = path[:-1]
