"""Finds the pictures, sounds, documents and widgets that a study shows. Its sessions keep them."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from torbel.engine import Game, media
from torbel.engine.markdown import files_in, without_comments
from torbel.engine.text_files import UnreadableFile
from torbel.studies import names_in_code, size
from torbel.studies.section_reader import PieceReader

# Where code fills a name in.
_GAP = re.compile(r"\{\w*\}|%[sd]|\*+|^(?=\.\w+$)")
# Markdown takes this for no picture, and shows it as it was typed.
_SPACED = re.compile(r"!\[[^\]\n]{0,500}\]\(([^\s()<>\"']{1,200} [^\n()<>\"']{1,200})\)")


class MediaReader(PieceReader):
    def __init__(self, raw: dict[str, Any], folder: Path) -> None:
        super().__init__(raw, folder)
        # By the name under which it is shown, its name in `files`.
        self.media: dict[str, str] = {}

    def _media_of_game(self, key: str, number: int, settings: object, text: str) -> None:
        """What its code, its settings and its instructions name."""
        game, file = self.games[number], self.parts[number].game.rpartition(":")[0]
        own = [posixpath.dirname(file)] if file else []
        for name in sorted(names_in_code.in_code(game)):
            if not media.type_of(name) and name not in media.TYPES:
                self._keep_all(
                    key, files_in(name) if "](" in name and "{" not in name else (), own, game
                )
            elif pattern := _GAP.search(name) and _GAP.sub("*", name):
                self._keep_all(key, _matching(game.source.parent, pattern), own, game)
            elif _is_a_name(name) or (game.source.parent / name).is_file():
                self._keep_all(key, [name], own, game)
        named = filter(media.type_of, names_in_code.in_settings(settings) if game.scored else ())
        self._keep_all(key, filter(_is_a_name, named), ["", *own])
        self._keep_shown(key, text, own, game)

    def _media_of_text(self, key: str, file: str | None, text: str) -> None:
        self._keep_shown(key, text, [posixpath.dirname(file or "")])

    def _keep_shown(
        self, key: str, text: str, folders: Sequence[str], game: Game[Any] | None = None
    ) -> None:
        self._keep_all(key, files_in(text), folders, game)
        for name in filter(media.type_of, _SPACED.findall(without_comments(text))):
            self.problems.add(key, f"A name with a space needs angle brackets: (<{name}>)")

    def _keep_all(
        self, key: str, names: Iterable[str], folders: Sequence[str], game: Game[Any] | None = None
    ) -> None:
        """`folders` are from the study file's. With none, the files are the installed `game`'s."""
        for name in names:
            try:
                self._keep(name, self._stored(name, folders, game))
            except UnreadableFile as error:
                self.problems.add(key, str(error))

    def _stored(self, name: str, folders: Sequence[str], game: Game[Any] | None) -> str:
        kind = media.type_of(name)
        if not kind or ":" in name or name.startswith("/"):
            raise UnreadableFile(
                f"{name[:100]} cannot be shown. Pages load nothing from elsewhere, so name a file "
                f"beside the study that ends in {media.endings('')}"
            )
        megabytes = size.PICTURE_MB if kind.startswith("image") else size.MEDIA_MB
        if game and not folders:
            stored = f"games/{game.name}/{name}"
            self.files[stored] = size.read_file(game.source.parent / name, megabytes)
            return stored
        paths = [posixpath.normpath(posixpath.join(folder, name)) for folder in folders]
        stored = next((path for path in paths if (self.folder / path).is_file()), paths[0])
        if stored not in self.files:
            self._code(stored) if kind == "text/javascript" else self._file(stored, megabytes)
        return stored

    def _keep(self, name: str, stored: str) -> None:
        if not self.files[stored]:
            raise UnreadableFile(f"{stored} is empty")
        if self.files[other := self.media.setdefault(name, stored)] != self.files[stored]:
            raise UnreadableFile(f"{other} and {stored} are both shown as {name}. Rename one")
        if sum(len(self.files[each]) for each in self.media.values()) > size.ALL_MEDIA_MB * 2**20:
            del self.media[name], self.files[stored]
            raise UnreadableFile(f"A study may show at most {size.ALL_MEDIA_MB} MB of files")


def _is_a_name(text: str) -> bool:
    """Not a sentence or an address that happens to end like one."""
    return not re.search(r"[\s:]", text)


def _matching(folder: Path, pattern: str) -> list[str]:
    files = folder.glob(re.sub(r"\*+", "*", pattern)) if pattern[0] != "/" else ()
    return sorted(file.relative_to(folder).as_posix() for file in files if file.name[0] != ".")
