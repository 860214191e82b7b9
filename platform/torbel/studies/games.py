"""Finds games: built in or installed by entry point, or a researcher's own `file.py:name`."""

import hashlib
import importlib
import sys
import threading
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from torbel.engine import Game, GameError
from torbel.engine.errors import MISTAKES
from torbel.engine.survey import survey
from torbel.engine.time_limit import limited
from torbel.studies.problems import suggestion


@dataclass
class _Loaded:
    module: ModuleType
    sources: dict[Path, bytes]


# These play no part in a game, so a change to one is no edit of it.
_ANALYSIS = ("findings", "findings.py", "baseline.py", "trials.py")
_loaded: dict[Path, _Loaded] = {}
_importing = threading.Lock()


@cache
def registered() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="torbel.games")}


@cache
def static_folders() -> dict[str, Path]:
    """The `static` folder in each installed game's package, by the address that serves it. No game
    is imported for this."""
    folders = {}
    for entry in registered().values():
        top, *inner = entry.module.split(".")
        if (spec := find_spec(top)) and spec.submodule_search_locations:
            module = Path(spec.submodule_search_locations[0], *inner)
            package = module if module.is_dir() else module.parent
            folders[f"games/{package.name}"] = package / "static"
    return {at: folder for at, folder in folders.items() if folder.is_dir()}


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
        try:
            game: Game[Any] = registered()[name].load()
        except (ImportError, AttributeError) as error:
            raise GameError(f"The entry point of {name!r} cannot be loaded: {error}.") from None
        return game
    if not file.isprintable():
        raise GameError(f"{file!r} is no file name. In a path, write / and not \\")
    path = (folder / file).resolve()
    try:
        module = _load(path)
    except OSError as error:
        raise GameError(f"Cannot read {error.filename}: {error.strerror}.") from None
    games = {key: value for key, value in vars(module).items() if isinstance(value, Game)}
    if name not in games:
        hint = suggestion(name, games) or " Put @game(...) above its `async def`."
        raise GameError(f"{file} has no game {name!r}.{hint}")
    return games[name]


def source_hash(game: Game[Any]) -> str:
    files = sources(game)
    return hashlib.sha256(b"".join(files[file] for file in sorted(files))).hexdigest()


def sources(game: Game[Any]) -> dict[Path, bytes]:
    """A researcher's file with the helpers beside it, or an installed game's package."""
    return _loaded[game.source].sources if game.source in _loaded else _package(game.source)


@cache
def _package(source: Path) -> dict[Path, bytes]:
    folder = source.parent
    # The folders beside a lone module, as in site-packages, are not its own.
    find = folder.rglob if (folder / "__init__.py").is_file() else folder.glob
    return {
        file: file.read_bytes()
        for file in (*find("*.py"), *find("*.md"))
        if file.relative_to(folder).parts[0] not in _ANALYSIS
    }


def _load(path: Path) -> ModuleType:
    """Loaded again whenever it or a helper has changed, so that a running server sees an edit."""
    known = _loaded.get(path)
    if known is None or any(file.read_bytes() != old for file, old in known.sources.items()):
        with _importing:
            known = _loaded[path] = _run(path)
    return known.module


def _run(path: Path) -> _Loaded:
    sources = {path: path.read_bytes()}
    module = ModuleType(f"torbel_study_{hashlib.sha256(bytes(path)).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    before, caching = set(sys.modules), sys.dont_write_bytecode
    # Cached bytecode would miss an edit that is made within the same second.
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(path.parent))
    importlib.invalidate_caches()
    try:
        limited(exec, compile(sources[path], path, "exec"), vars(module))
    except SyntaxError as error:
        raise GameError(error.msg, (error.filename or str(path), error.lineno or 1)) from None
    except MISTAKES as error:
        raise GameError.caused_by(error) from error
    finally:
        sys.path.remove(str(path.parent))
        sys.dont_write_bytecode = caching
        # Another study may have a helper of the same name, so none stays imported.
        for name in set(sys.modules) - before:
            if helper := _helper_file(name, path.parent):
                sources[helper] = helper.read_bytes()
                del sys.modules[name]
    return _Loaded(module, sources)


def _helper_file(module: str, folder: Path) -> Path | None:
    file = Path(getattr(sys.modules[module], "__file__", None) or "")
    top = folder / module.partition(".")[0]
    return file if file == top.with_suffix(".py") or file.is_relative_to(top) else None
