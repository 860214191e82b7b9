"""The files, widgets, agents and variables that a game's code or settings may name."""

import ast
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from torbel.engine import Game
from torbel.studies.games import sources, static_folders

_OWN_WIDGETS = ("assistant", "after_talk", "buy", "sell")
_REGISTERS = re.compile(r"""\.set\(\s*["'`]([^"'`]+)""")


def in_code(game: Game[Any]) -> set[str]:
    """Every string in it. Each `{...}` of an f-string is `*`."""
    code = (text for file, text in sources(game).items() if file.suffix == ".py")
    return {string for source in code for string in _strings(source)} if game.scored else set()


def in_settings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from in_settings(item)


def has_assistants(game: Game[Any]) -> bool:
    return game.scored and any(b".assistant(" in source for source in sources(game).values())


@cache
def installed_widgets() -> list[str]:
    scripts = (file for folder in static_folders().values() for file in folder.glob("*.js"))
    found = (_REGISTERS.findall(file.read_text(encoding="utf-8")) for file in scripts)
    return [*_OWN_WIDGETS, *(name for names in found for name in names)]


@lru_cache(maxsize=256)
def _strings(source: bytes) -> list[str]:
    return list(_found(ast.parse(source)))


def _found(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(value=str(text)):
            yield text
        case ast.JoinedStr(values=parts):
            yield "".join(str(p.value) if isinstance(p, ast.Constant) else "*" for p in parts)
        case ast.keyword(arg=str(name)):
            yield name
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
            yield from _found(child)
