"""Reads a study from a file or a dict. In a dict, an object may stand where a file is named."""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torbel.api.errors import TorbelError
from torbel.api.source import NotCopyable, module_for
from torbel.engine import Game, GameError
from torbel.studies import games, size
from torbel.studies.design import Design
from torbel.studies.problems import StudyError
from torbel.studies.reader import Reader, read_study, read_with

if TYPE_CHECKING:
    import pandas as pd

Study = str | os.PathLike[str] | Mapping[str, Any]

_NAME = "The study"
_PLACE = re.compile(rf"([\w-]+{re.escape(games.NO_FILE)}), line (\d+)")
# Of each copy that this process has made.
_lines: dict[str, list[str]] = {}


def design_of(study: Study) -> Design:
    if isinstance(study, Mapping):
        files: dict[str, bytes] = {}
        return read_with(_DictReader(_as_in_a_file(study, "", files), files), _NAME)
    if not isinstance(study, str | os.PathLike):
        raise TorbelError(f"A study is a file's name or a dict, not a {type(study).__name__}.")
    return read_study(Path(study).expanduser())


class _DictReader(Reader):
    """Nothing that it is given is written to disk. The design keeps it."""

    def __init__(self, raw: dict[str, Any], given: dict[str, bytes]) -> None:
        self._given = given
        super().__init__(raw, Path.cwd().resolve())

    def _called(self, file: str) -> str:
        return "the data frame" if file in self._given else file

    def _file(self, name: str, megabytes: int = size.TABLE_MB) -> bytes:
        if name not in self._given:
            return super()._file(name, megabytes)
        return self.files.setdefault(name, self._given[name])


def _as_in_a_file(value: Any, key: str, files: dict[str, bytes]) -> Any:
    """What a study file would say. The files that it would name are put in `files`."""
    if isinstance(value, Mapping):
        return {
            str(name): _as_in_a_file(each, f"{key}.{name}".lstrip("."), files)
            for name, each in value.items()
            if each is not None
        }
    if isinstance(value, list | tuple | range):
        return [_as_in_a_file(each, f"{key}[{n}]", files) for n, each in enumerate(value, 1)]
    if "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame):
        files[name := f"{key}.csv"] = as_csv(value, as_text=key.endswith(".personas"))
        return name
    if isinstance(value, Game) or inspect.isfunction(value):
        return _reference(value, key, files)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays, and a column of a frame.
        return _as_in_a_file(value.tolist(), key, files)
    if isinstance(value, float):
        return Decimal(str(value))
    return Path(value).as_posix() if isinstance(value, os.PathLike) else value


def as_csv(frame: "pd.DataFrame", as_text: bool) -> bytes:
    """as_text: its numbers will be shown as they are written."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    # A gap turns a column of whole numbers into floats, and nobody is 34.0 years old.
    frame = (frame.reset_index(named) if named else frame).convert_dtypes()
    written = _in_full if as_text else _number
    return frame.to_csv(index=False, lineterminator="\r\n", float_format=written).encode()


def _in_full(value: object) -> str:
    return f"{Decimal(str(value)):f}"


def _number(value: object) -> str:
    """In a file, 1.234 might mean 1234, and would be refused."""
    text = _in_full(value)
    return f"{text}0" if len(text.partition(".")[2]) == 3 else text


def _reference(value: Any, key: str, files: dict[str, bytes]) -> str:
    if isinstance(value, Game) and (known := _importable(value)):
        return known
    try:
        name, text = module_for(value)
        file = f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:12]}{games.NO_FILE}"
        files[file], _lines[file] = text.encode(), text.split("\n")
        if isinstance(value, Game):
            games.define(Path.cwd().resolve() / file, files[file])
            _check_same(value, games.find_game(f"{file}:{name}", Path.cwd()))
    except (NotCopyable, GameError) as error:
        raise StudyError(_NAME, [(key, f"{str(error).rstrip('.')}.")]) from None
    return f"{file}:{name}"


def _check_same(game: Game[Any], copy: Game[Any]) -> None:
    """The copy was declared just now, with whatever its names now stand for."""

    def declared(each: Game[Any]) -> object:
        defaults = {name: repr(field.default) for name, field in each.settings.model_fields.items()}
        return each.group, each.players, each.memory, each.match, [*each.bots], defaults

    if declared(game) != declared(copy):
        raise NotCopyable("What it was declared with has changed since. Run its cell again")


def with_lines(message: str) -> str:
    """Nobody can open a copy of a cell, so the line that a message names is quoted."""

    def quote(place: re.Match[str]) -> str:
        if (lines := _lines.get(place[1])) is None:
            return place[0]
        return f"In {place[1].partition('-')[0]}, at `{lines[int(place[2]) - 1].strip()}`"

    return _PLACE.sub(quote, message.replace(f"{Path.cwd().resolve()}{os.sep}", ""))


def _importable(game: Game[Any]) -> str:
    """A game in a module is played from there, with the files beside it."""
    module = game.play.__module__
    if module == "__main__" or getattr(sys.modules.get(module), game.name, None) is not game:
        return ""
    for name, entry in games.registered().items():
        if module.startswith(entry.module) and entry.load() is game:
            return name
    return f"{Path(os.path.relpath(game.source)).as_posix()}:{game.name}"
