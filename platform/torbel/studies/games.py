"""Finds games: built in or installed by entry point, or a researcher's own `file.py:name`."""

import hashlib
import sys
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from torbel.engine import Game, GameError
from torbel.engine.survey import survey
from torbel.studies.problems import suggestion


@cache
def registered() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="torbel.games")}


def find_game(reference: str, folder: Path) -> Game[Any]:
    file, _, name = reference.rpartition(":")
    if not file:
        if name.endswith(".py"):
            raise GameError(f"Name the game in the file too, as in '{name}:my_game'.")
        if name == survey.name:
            return survey
        if name not in registered():
            raise GameError(
                f"There is no game {name!r}." + suggestion(name, [*registered(), survey.name])
            )
        game: Game[Any] = registered()[name].load()
        return game
    if not file.isprintable():
        raise GameError(f"{file!r} is no file name. In a path, write / and not \\")
    path = (folder / file).resolve()
    try:
        module = _load(path, path.read_bytes())
    except OSError as error:
        raise GameError(f"Cannot read {path}: {error.strerror}.") from None
    games = {key: value for key, value in vars(module).items() if isinstance(value, Game)}
    if name not in games:
        hint = suggestion(name, games) or " Put @game(...) above its `async def`."
        raise GameError(f"{file} has no game {name!r}.{hint}")
    return games[name]


def source_hash(game: Game[Any]) -> str:
    """Of the game's file and instructions, or its whole folder where that is a package."""
    folder = game.source.parent
    is_package = folder.name == game.name and (folder / "__init__.py").exists()
    files = sorted([*folder.glob("*.py"), *folder.glob("*.md")]) if is_package else [game.source]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@cache
def _load(path: Path, source: bytes) -> ModuleType:
    """Keyed by the source too, so that a running server sees an edit."""
    module = ModuleType(f"torbel_study_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.append(str(path.parent))  # For helpers that lie beside the game.
    try:
        exec(compile(source, path, "exec"), vars(module))
    except SyntaxError as error:
        raise GameError(error.msg, (error.filename or str(path), error.lineno or 1)) from None
    except Exception as error:
        raise GameError.caused_by(error) from error
    finally:
        sys.path.remove(str(path.parent))
    return module
