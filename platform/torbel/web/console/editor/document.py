"""Changes a study file's text, and leaves the rest of it as it was written.

The text is a list of statements, each with the comments above it, so that a comment moves with
its table. tomlkit writes keys and values. Its own documents hang a comment on the table before it.
"""

import re
import tomllib
from copy import deepcopy
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import tomlkit
from tomlkit.items import Array, Float, Item, Trivia

from torbel.engine.text_files import UnreadableFile, parse_toml
from torbel.web.console.editor.paths import Change, Path, Step, followed, value_at, within

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*|[][{}=\n]''',
    re.DOTALL,
)
_LONGEST_LINE = 80
# Python reads a vast number in hex, and refuses to write it in digits.
_LONGEST_BITS = 1000


class CannotChange(Exception):
    pass


@dataclass
class _Statement:
    """A table's header, or a key with its value."""

    above: str
    keys: tuple[str, ...]
    # As it is written: a header with its brackets, or a key with its equals sign.
    start: str
    value: str = ""
    rest: str = "\n"
    path: Path = ()

    @property
    def is_header(self) -> bool:
        return not self.value

    def name(self, keys: tuple[str, ...]) -> None:
        dotted, brackets = _dotted(keys), 2 if self.start.lstrip().startswith("[[") else 1
        self.keys = keys
        self.start = "[" * brackets + dotted + "]" * brackets if self.is_header else f"{dotted} = "


class Document:
    def __init__(self, text: str) -> None:
        text = text.replace("\r\n", "\n").lstrip("\ufeff")
        self.data = parse_toml(text)
        self.changes: list[Change] = []
        self._statements, self._end = _split(text)
        self._locate()

    @property
    def text(self) -> str:
        """Raises `CannotChange` unless it means exactly what `data` holds."""
        text = "".join(s.above + s.start + s.value + s.rest for s in self._statements) + self._end
        try:
            if _exactly(parse_toml(text)) == _exactly(self.data):
                return text
        except (UnreadableFile, RecursionError):
            pass
        raise CannotChange("This cannot be changed here. Change it in the study file's text.")

    def put(self, path: Path, value: Any) -> None:
        """Tables that lead to it are made as needed."""
        outer = value_at(self.data, path[:-1])
        if outer is None:
            return self.put(path[:-1], {path[-1]: value})
        if isinstance(outer, dict) != isinstance(path[-1], str) or (
            not isinstance(outer, dict) and value_at(self.data, path) is None
        ):
            raise CannotChange("There is no such place in the study.")
        outer[path[-1]] = deepcopy(value)
        if not self._rewrite(path):
            whole = path[:-1] if isinstance(path[-1], int) else path
            self._statements = [s for s in self._statements if not within(s.path, whole)]
            self._add(whole, value_at(self.data, whole))
        return self._did(Change("put", path))

    def unset(self, path: Path) -> None:
        """As `remove`, but the place is still there to be filled in, and its comments stay."""
        for at, old in enumerate(self._statements):
            if old.path == path and (notes := old.above + old.rest.lstrip()).strip():
                if following := self._statements[at + 1 : at + 2]:
                    following[0].above = notes + following[0].above
                else:
                    self._end = notes + self._end
        self.remove(path)
        self.changes[-1] = Change("put", path)

    def remove(self, path: Path) -> None:
        outer = value_at(self.data, path[:-1])
        del outer[path[-1]]
        if not self._rewrite(path[:-1]):
            first = self._statements[at := self._under(path)[0]]
            self._statements = [s for s in self._statements if not within(s.path, path)]
            if outer == []:
                self._add(path[:-1], outer)
            elif path[:-1] and not self._under(path[:-1]):
                # The emptied table keeps its place, as a factor's first level must.
                keys = first.keys[: -len(_names(first.path[len(path) - 1 :]))]
                empty = _Statement("", keys, f"{_dotted(keys)} = ", "{}")
                self._statements.insert(at, _header(path[:-1]) if first.is_header else empty)
        self._did(Change("remove", path))

    def insert(self, path: Path, value: Any) -> None:
        *outer, at = path
        if not (items := value_at(self.data, listed := tuple(outer))):
            self.put(listed, [value])
            return
        items.insert(at, deepcopy(value))
        if not self._rewrite(listed):
            later = self._under(path)
            place = later[0] if later else self._under(listed)[-1] + 1
            self._statements.insert(self._next_header(place), _header(path))
            self._locate()
            for key, inner in value.items():
                self._add((*path, key), inner)
        self._did(Change("insert", path))

    def move(self, path: Path, to: int) -> None:
        items = value_at(self.data, listed := path[:-1])
        items.insert(to, items.pop(path[-1]))
        change = Change("move", path, to)
        if not self._rewrite(listed):
            places = self._under(listed)
            moved = [self._statements[at] for at in places]
            moved.sort(key=lambda s: int((followed(s.path, [change]) or ())[len(listed)]))
            others = [s for s in self._statements[places[0] :] if not within(s.path, listed)]
            self._statements[places[0] :] = moved + others
        self._did(change)

    def rename(self, path: Path, name: str) -> None:
        outer = value_at(self.data, path[:-1])
        renamed = {name if key == path[-1] else key: value for key, value in outer.items()}
        outer.clear()
        outer.update(renamed)
        if not self._rewrite(path[:-1]):
            for each in (self._statements[at] for at in self._under(path)):
                after = len(_names(each.path[len(path) :]))
                if (at := len(each.keys) - after - 1) >= 0:
                    each.name((*each.keys[:at], name, *each.keys[at + 1 :]))
        self._did(Change("rename", path, name))

    def _did(self, change: Change) -> None:
        self.changes.append(change)
        self._locate()

    def _locate(self) -> None:
        counts: dict[Path, int] = {}
        table: Path = ()
        for each in self._statements:
            if each.is_header:
                table = ()
                for key in each.keys[:-1]:
                    table = (*table, key)
                    table = (*table, counts[table]) if table in counts else table
                table = (*table, each.keys[-1])
                if each.start.lstrip().startswith("[["):
                    counts[table] = counts.get(table, -1) + 1
                    table = (*table, counts[table])
            each.path = table if each.is_header else (*table, *each.keys)

    def _under(self, path: Path) -> list[int]:
        return [at for at, each in enumerate(self._statements) if within(each.path, path)]

    def _next_header(self, start: int) -> int:
        later = range(start, len(self._statements))
        return next((at for at in later if self._statements[at].is_header), later.stop)

    def _rewrite(self, path: Path) -> bool:
        """Whether it lies within one value, which is then written anew."""
        for each in self._statements:
            if not each.is_header and within(path, each.path):
                each.value = _revised(each.value, value_at(self.data, each.path))
                return True
        return False

    def _add(self, path: Path, value: Any) -> None:
        self._locate()
        siblings = (self._statements[at] for at in self._under(path[:-1]))
        are_tables = any(each.is_header and len(each.path) == len(path) for each in siblings)
        if not (_needs_header(path, value) or (are_tables and value == {})):
            self._add_key(path, value)
        elif isinstance(value, list):
            for at, item in enumerate(value):
                self._add((*path, at), item)
        else:
            near = next(filter(None, (self._under(path[:n]) for n in range(len(path), -1, -1))), [])
            if not value or not all(_needs_header((*path, k), v) for k, v in value.items()):
                self._statements.insert(self._next_header(max(near, default=-1) + 1), _header(path))
            for key in sorted(value, key=lambda key: _needs_header((*path, key), value[key])):
                self._add((*path, key), value[key])

    def _add_key(self, path: Path, value: Any) -> None:
        """It goes beside its nearest relative, as a dotted key if that is how they are written."""
        outer, statements = path[:-1], self._statements
        beside = [
            (at, len(s.path) - len(s.keys) * (not s.is_header))
            for at, s in enumerate(statements)
            if within(s.path, outer)
        ]
        beside = [(at, depth) for at, depth in beside if depth <= len(outer)]
        if outer and not beside:
            if not (self._under(outer) or len(outer) == 1):
                return self._add_key(outer, {path[-1]: value})
            place = self._next_header(max(self._under(outer), default=len(statements) - 1) + 1)
            statements.insert(place, _header(outer))
            beside = [(place, len(outer))]
        at, depth = beside[-1] if beside else (-1, 0)
        keys = _names(path[depth:])
        statements.insert(at + 1, _Statement("", keys, f"{_dotted(keys)} = ", written(value)))
        return self._locate()


def written(value: Any) -> str:
    """As TOML, with a decimal's own digits. A long list has a line for each item."""
    if isinstance(value, list) and len(_line(value)) > _LONGEST_LINE:
        return "".join(["[\n", *(f"  {_line(item)},\n" for item in value), "]"])
    if isinstance(value, str) and "\n" in value.strip() and "\r" not in value:
        lines = [_line(line)[1:-1] for line in value.split("\n")]
        return '"""\n' + "\n".join(lines) + '"""'
    return _line(value)


def _line(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{_dotted((key,))} = {_line(inner)}" for key, inner in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_line, value))}]"
    if type(value) is int and value.bit_length() > _LONGEST_BITS:
        return hex(value) if value > 0 else str(value)
    if isinstance(value, Decimal):
        digits = str(value).lower().replace("infinity", "inf")
        return f"{digits}e0" if digits.lstrip("-").isdigit() else digits
    # tomlkit writes an escape as TOML 1.1 does, which Python cannot read.
    text: str = tomlkit.item(value).as_string()
    return re.sub(r"\\(.)", lambda m: r"\u001b" if m[1] == "e" else m[0], text)


def _revised(old: str, value: Any) -> str:
    """A list over several lines may have comments, so the items that stay keep their lines."""
    if not (isinstance(value, list) and old.startswith("[") and "\n" in old):
        return written(value)
    array = tomlkit.array(old)
    was, now = list(map(_line, parse_toml(f"v = {old}")["v"])), list(map(_line, value))
    first = next((n for n, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), None)
    first = min(len(was), len(now)) if first is None else first
    for _ in range(len(was) - len(now)):
        del array[first], was[first]
    for at in range(first, first + len(now) - len(was)):
        array.insert(at, _verbatim(now[at]))
        was.insert(at, now[at])
    for at in (at for at, text in enumerate(now) if text != was[at]):
        array[at] = _verbatim(now[at])
    return Array.as_string(array)


def _verbatim(text: str) -> Item:
    return Float(0, Trivia(), text)


def _needs_header(path: Path, value: Any) -> bool:
    """New tables are written as the docs write them."""
    if isinstance(value, list):
        return len(path) == 1 and bool(value) and all(isinstance(each, dict) for each in value)
    levels = {"agents": 2, "factors": 1}.get(str(path[0]), 1)
    return isinstance(value, dict) and (len(path) <= levels or isinstance(path[-1], int))


def _header(path: Path) -> _Statement:
    dotted = _dotted(keys := _names(path))
    return _Statement("\n", keys, f"[[{dotted}]]" if isinstance(path[-1], int) else f"[{dotted}]")


def _names(path: tuple[Step, ...]) -> tuple[str, ...]:
    return tuple(step for step in path if isinstance(step, str))


def _dotted(keys: tuple[str, ...]) -> str:
    return ".".join(key if re.fullmatch("[A-Za-z0-9_-]+", key) else _line(key) for key in keys)


def _split(text: str) -> tuple[list[_Statement], str]:
    """The statements of valid TOML, and the comments after the last."""
    text += "\n" * (not text.endswith("\n"))
    statements, above = [], ""
    begin = depth = equals = comment = 0
    for token in _TOKEN.finditer(text):
        sign = token[0]
        depth += (sign in ("[", "{")) - (sign in ("]", "}"))
        if depth:
            continue
        if sign == "=":
            equals = token.end()
        elif sign[0] == "#":
            comment = token.start()
        elif sign == "\n":
            code = text[
                begin : comment if comment >= begin and text[comment] == "#" else token.end()
            ]
            code, line = code.rstrip(), text[begin : token.end()]
            if code:
                value = code[equals - begin :].lstrip() if equals > begin else ""
                start = code.removesuffix(value)
                keys = _keys_in(tomllib.loads(start + "0" * bool(value)))
                statements.append(_Statement(above, keys, start, value, line[len(code) :]))
            above, begin = "" if code else above + line, token.end()
    return statements, above


def _keys_in(table: object) -> tuple[str, ...]:
    keys: list[str] = []
    while isinstance(table, dict) and table:
        [(key, table)] = table.items()
        keys.append(key)
    return tuple(keys)


def _exactly(value: Any) -> Any:
    """Python holds 1, 1.0 and true to be equal, and nan not to be."""
    if isinstance(value, dict):
        return {key: _exactly(inner) for key, inner in value.items()}
    return list(map(_exactly, value)) if isinstance(value, list) else _line(value)
