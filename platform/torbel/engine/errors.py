"""What can go wrong in play, and where in the author's code it happened."""

import sys
import sysconfig
import traceback
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import FrameType

from torbel.engine.language import ENGLISH, translate

Line = tuple[str, int]

FOREIGN_AWAIT = "A game may await only its table, not asyncio or other libraries."
# What an author's code may raise. Left to pass, its exit() would stop the whole server.
MISTAKES = (Exception, SystemExit)

_ENGINE = str(Path(__file__).parent)
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


class Rejected(Exception):
    """An answer that changed nothing. `code` is for programs; the message is for the player.

    With `values`, the message is a template, so that it can be translated.
    """

    def __init__(self, message: str, code: str = "invalid", **values: object) -> None:
        self.code = code
        self._template, self._values = message, values
        super().__init__(self.worded(ENGLISH))

    def worded(self, language: str) -> str:
        values = {
            name: value.worded(language) if isinstance(value, Rejected) else value
            for name, value in self._values.items()
        }
        template = translate(self._template, language)
        return template.format_map(values) if values else template


class GameError(Exception):
    """A mistake in a game's code, with the author's line where it is known."""

    def __init__(self, problem: str, line: Line | None = None) -> None:
        super().__init__(f"{line[0]}, line {line[1]}: {problem}" if line else problem)
        self.problem = problem
        self.line = line

    @classmethod
    def caused_by(cls, error: BaseException) -> "GameError":
        if isinstance(error, GameError) and error.line:
            return error
        frames = list(traceback.walk_tb(error.__traceback__))[::-1]
        problem = str(error) if isinstance(error, GameError) else f"{type(error).__name__}: {error}"
        if frames and frames[0][0].f_globals.get("__package__") == "asyncio":
            problem = FOREIGN_AWAIT
        if isinstance(error, SystemExit):
            problem = "A game's code may not call exit(). Use return."
        return cls(problem, authors_line(frames))


@cache
def _is_authors(file: str) -> bool:
    standard = file.startswith(_STANDARD_LIBRARY) and "site-packages" not in file
    return not (standard or file.startswith((_ENGINE, "<")))


def authors_line(frames: Iterable[tuple[FrameType, int]]) -> Line | None:
    """The first of these frames that is neither the engine's nor Python's own."""
    for frame, number in frames:
        if _is_authors(frame.f_code.co_filename):
            return frame.f_code.co_filename, number
    return None


def calling_line() -> Line | None:
    frame: FrameType | None = sys._getframe(1)
    while frame and not _is_authors(frame.f_code.co_filename):
        frame = frame.f_back
    return frame and (frame.f_code.co_filename, frame.f_lineno)
