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


def variables(game: Game[Any]) -> set[str]:
    """The variables that it may set. Where it works a name out, that may be any word in it."""
    code = (text for file, text in sources(game).items() if file.suffix == ".py")
    nodes = [node for text in code if b".vars(" in text for node in ast.walk(ast.parse(text))]
    assigned = (node for node in nodes if isinstance(node, ast.Assign) and _is_vars(node.value))
    aliases = {ast.unparse(target) for node in assigned for target in node.targets}
    names = set()
    for owner, key in (each for node in nodes for each in _keys_set(node)):
        if isinstance(key, ast.Constant):
            names |= {*_found(key)}
        elif _is_vars(owner) or ast.unparse(owner) in aliases:
            return {each for each in in_code(game) if each.replace("*", "_").isidentifier()}
    return names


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


def _keys_set(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each dict that this puts something in, with the key."""
    match node:
        case ast.Subscript(ctx=ast.Store(), value=owner, slice=key):
            yield owner, key
        case ast.Call(func=ast.Attribute(attr="update" | "setdefault", value=owner)):
            named = [ast.Constant(each.arg) if each.arg else each.value for each in node.keywords]
            for given in (*node.args[:1], *named):
                keys = given.keys if isinstance(given, ast.Dict) else [given]
                yield from ((owner, key or given) for key in keys)
        case ast.AugAssign(op=ast.BitOr(), target=owner, value=more):
            yield owner, more


def _is_vars(node: ast.expr) -> bool:
    return ".vars(" in ast.unparse(node)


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
