"""Finds games: built in or installed by entry point, or a researcher's own `file.py:name`."""

import hashlib
import importlib
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec, spec_from_file_location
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


# How the name ends of a game's file that exists only in a design, as one from a notebook does.
NO_FILE = ".inline.py"
# These play no part in a game, so a change to one is no edit of it. Nor does a learner.
_ANALYSIS = ("findings", "findings.py", "baseline.py", "trials.py")
_loaded: dict[Path, _Loaded] = {}
# Versions that a session still plays, though their files have changed.
_kept: dict[tuple[Path, frozenset[tuple[Path, bytes]]], _Loaded] = {}
_importing = threading.Lock()


@cache
def registered() -> dict[str, EntryPoint]:
    """Any other installed game comes before the library's of that name."""
    groups = ("torbel.library", "torbel.games")
    return {entry.name: entry for group in groups for entry in entry_points(group=group)}


@cache
def library() -> dict[str, EntryPoint]:
    return {name: entry for name, entry in registered().items() if entry.group == "torbel.library"}


def summary(name: str) -> str:
    """Of an installed game: the first line of its module's docstring."""
    return (importlib.import_module(registered()[name].module).__doc__ or "").partition("\n")[0]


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


def find_game(reference: str, folder: Path, kept: Mapping[Path, bytes] | None = None) -> Game[Any]:
    """`kept` has sources to run in place of what their files now hold."""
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
        module = _load_kept(path, kept) if kept and path in kept else _load(path)
    except OSError as error:
        raise GameError(f"Cannot read {error.filename}: {error.strerror}.") from None
    games = {key: value for key, value in vars(module).items() if isinstance(value, Game)}
    if name not in games:
        hint = suggestion(name, games) or " Put @game(...) above its `async def`."
        raise GameError(f"{file} has no game {name!r}.{hint}")
    return games[name]


def define(path: Path, source: bytes) -> None:
    """Makes a game known whose file does not exist. Its name holds a hash, so it never changes."""
    with _importing:
        if path not in _loaded:
            _loaded[path] = _run(path, {path: source})


def source_hash(game: Game[Any]) -> str:
    files = sources(game)
    return hashlib.sha256(b"".join(files[file] for file in sorted(files))).hexdigest()


def sources(game: Game[Any]) -> dict[Path, bytes]:
    """A researcher's file with the helpers beside it, or an installed game's package."""
    return _loaded[game.source].sources if game.source in _loaded else _package(game.source)


def as_now(kept: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """What those files hold now."""
    return {file: file.read_bytes() if file.is_file() else old for file, old in kept.items()}


@cache
def _package(source: Path) -> dict[Path, bytes]:
    folder = source.parent
    # The folders beside a lone module, as in site-packages, are not its own.
    find = folder.rglob if (folder / "__init__.py").is_file() else folder.glob
    # The library's games share a folder, and each has only its own files and the common ones.
    others = library().keys() - {source.stem} if source.stem in library() else ()
    learners = (entry.module.split(".") for entry in entry_points(group="torbel.learners"))
    apart = {*_ANALYSIS, *(names[-1] for names in learners if names[-2:-1] == [folder.name])}
    return {
        file: file.read_bytes()
        for file in (*find("*.py"), *find("*.md"))
        if file.relative_to(folder).parts[0] not in apart
        and file.name.partition(".")[0] not in others
    }


def _load(path: Path) -> ModuleType:
    """Loaded again whenever it or a helper has changed, so that a running server sees an edit."""
    known = _loaded.get(path)
    if known and path.name.endswith(NO_FILE):
        return known.module
    if known is None or any(file.read_bytes() != old for file, old in known.sources.items()):
        with _importing:
            known = _loaded[path] = _run(path, {})
    return known.module


def _load_kept(path: Path, kept: Mapping[Path, bytes]) -> ModuleType:
    if path.name.endswith(NO_FILE):
        define(path, kept[path])
        return _loaded[path].module
    if (latest := _loaded.get(path)) and latest.sources.items() <= kept.items():
        return latest.module
    if (key := (path, frozenset(kept.items()))) not in _kept:
        with _importing:
            _kept[key] = _run(path, kept)
    return _kept[key].module


class _KeptHelpers(MetaPathFinder, Loader):
    """Imports the modules beside a game from its kept sources."""

    def __init__(self, folder: Path, kept: Mapping[Path, bytes]) -> None:
        self._folder, self._kept = folder, kept

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        stem = self._folder.joinpath(*name.split("."))
        for file, within in ((stem / "__init__.py", [str(stem)]), (stem.with_suffix(".py"), None)):
            if file in self._kept:
                return spec_from_file_location(
                    name, file, loader=self, submodule_search_locations=within
                )
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = module.__file__ or ""
        exec(compile(self._kept[Path(file)], file, "exec"), vars(module))


def _run(path: Path, kept: Mapping[Path, bytes]) -> _Loaded:
    sources, helpers = {path: kept.get(path) or path.read_bytes()}, _KeptHelpers(path.parent, kept)
    version = hashlib.sha256(bytes(path) + b"".join(kept.values())).hexdigest()[:16]
    module = ModuleType(f"torbel_study_{version}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    before, caching = set(sys.modules), sys.dont_write_bytecode
    # Cached bytecode would miss an edit that is made within the same second.
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(path.parent))
    sys.meta_path.insert(0, helpers)
    importlib.invalidate_caches()
    try:
        limited(exec, compile(sources[path], path, "exec"), vars(module))
    except SyntaxError as error:
        raise GameError(error.msg, (error.filename or str(path), error.lineno or 1)) from None
    except MISTAKES as error:
        raise GameError.caused_by(error) from error
    finally:
        sys.path.remove(str(path.parent))
        sys.meta_path.remove(helpers)
        sys.dont_write_bytecode = caching
        # Another study may have a helper of the same name, so none stays imported.
        for name in set(sys.modules) - before:
            if not path.name.endswith(NO_FILE) and (helper := _helper_file(name, path.parent)):
                sources[helper] = kept[helper] if helper in kept else helper.read_bytes()
                del sys.modules[name]
    return _Loaded(module, sources)


def _helper_file(module: str, folder: Path) -> Path | None:
    file = Path(getattr(sys.modules[module], "__file__", None) or "")
    top = folder / module.partition(".")[0]
    return file if file == top.with_suffix(".py") or file.is_relative_to(top) else None
