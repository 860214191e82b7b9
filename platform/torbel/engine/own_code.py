"""Functions that a setting names as "file.py:name", and the rule on who may bring them."""

import hashlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any

from pydantic import ValidationInfo

from torbel.engine.errors import MISTAKES, GameError
from torbel.engine.time_limit import limited


@dataclass(frozen=True)
class Files:
    """The context in which settings are validated. Called with a name, it gives a file as data.

    `code` gives a file that is about to be run, or refuses with a `ValueError`.
    """

    data: Callable[[str], bytes]
    code: Callable[[str], bytes]

    def __call__(self, name: str) -> bytes:
        return self.data(name)


def own_function(reference: str, info: ValidationInfo) -> Callable[..., Any]:
    """For a validator of the settings. The session keeps the file, and always runs that copy."""
    if not isinstance(info.context, Files):
        raise ValueError(f"{reference} cannot be run from here")
    return load_function(reference, info.context.code)


def load_function(reference: str, read: Callable[[str], bytes]) -> Callable[..., Any]:
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py") or not name:
        raise ValueError(f"Name a file and a function, as in 'mine.py:name', not {reference!r}")
    defined = vars(_run(file, read(file)))
    function: Callable[..., Any] | None = defined.get(name)
    if not callable(function):
        raise ValueError(f"{file} has no function {name!r}")
    return function


@cache
def _run(file: str, source: bytes) -> ModuleType:
    module = ModuleType(f"torbel_own_{hashlib.sha256(file.encode() + source).hexdigest()[:16]}")
    # Dataclasses and Pydantic look a class's module up there.
    sys.modules[module.__name__] = module
    try:
        limited(exec, compile(source, file, "exec"), vars(module))
    except SyntaxError as error:
        raise ValueError(f"{file}, line {error.lineno or 1}: {error.msg}") from None
    except MISTAKES as error:
        problem = GameError.caused_by(error)
        raise ValueError(str(problem) if problem.line else f"{file}: {problem}") from None
    return module
