"""The researcher's own files, laid out so that the study can be read again from the bundle."""

import os
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from torbel.engine import Game
from torbel.engine.text_files import UnreadableFile
from torbel.studies.design import Design
from torbel.studies.games import find_game, sources

_STUDY_FILE = re.compile(r"study/(_/)*study\.toml")


def games(design: Design) -> dict[str, Game[Any]]:
    return {part.game: find_game(part.game, Path(design.folder)) for part in design.study.parts}


def is_own(game: Game[Any]) -> bool:
    """A researcher's file is loaded under a name of ours, and its helpers do not stay imported."""
    module = game.play.__module__
    return module.startswith("torbel_study_") or module not in sys.modules


def study_files(study: bytes, design: Design) -> Iterator[tuple[str, str, bytes]]:
    """Each one's path in the bundle, its title and its content."""
    named = {name: ("A file that the study names", data) for name, data in design.files.items()}
    named |= {name: ("A game's source", data) for name, data in _own_games(design)}
    for policy, frozen in design.policies.items():
        for file, sha256 in frozen.sha256.items():
            named[posixpath.join(policy, file)] = "A learned policy", design.policy_files[sha256]
    # Files above the study keep their place, and the folders in between lose their names.
    folder = "study/" + "_/" * max(map(_steps_up, named), default=0)
    yield f"{folder}study.toml", "The study file", study
    for name, (title, content) in sorted(named.items()):
        yield posixpath.normpath(folder + name), title, content


def study_file(paths: Iterable[str]) -> str | None:
    """Among a bundle's paths."""
    return max(filter(_STUDY_FILE.fullmatch, paths), key=len, default=None)


def _own_games(design: Design) -> Iterator[tuple[str, bytes]]:
    language = design.study.language
    for reference, game in games(design).items():
        if not (name := reference.rpartition(":")[0]):
            continue
        main = (Path(design.folder) / name).resolve()
        yield name, main.read_bytes()
        if is_own(game):
            texts = [f"{game.stem}.{ending}" for ending in ("md", "txt", f"{language}.md")]
            beside = [*texts, "codebook.toml", f"locales/{language}.po"]
            for file in {*sources(game), *(game.source.parent / each for each in beside)} - {main}:
                if file.is_file():
                    relative = Path(os.path.relpath(file, main.parent)).as_posix()
                    yield posixpath.join(posixpath.dirname(name), relative), file.read_bytes()


def _steps_up(name: str) -> int:
    steps = PurePosixPath(name).parts
    ups = steps.count("..")
    if Path(name).is_absolute() or set(steps[:ups]) - {".."}:
        raise UnreadableFile(
            f"A frozen study must work on any machine, and {name} would not. "
            "Name it by the shortest path from the study file."
        )
    return ups
