"""Writes a game or a function from a notebook or a script as a module that stands alone.

A session stores that text. So another process can read it or play it, and a cell that is
redefined makes another study.
"""

import ast
import dis
import inspect
import linecache
import math
import pickle
import sys
from collections.abc import Iterator
from decimal import Decimal
from types import CodeType, FunctionType, ModuleType
from typing import Any

from torbel.engine import Game

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class NotCopyable(Exception):
    pass


def module_for(value: Game[Any] | FunctionType) -> tuple[str, str]:
    """Its name there, and the module's text, with everything that it uses."""
    function = _function_of(value)
    module = _Module(function)
    name = "rule" if function.__name__ == "<lambda>" else function.__name__
    written = module.expression(value)
    lines = [*module.lines, *([f"{name} = {written}"] if written != name else [])]
    return name, "\n\n".join([*module.future, *lines]) + "\n"


class _Module:
    def __init__(self, root: FunctionType) -> None:
        self.lines: list[str] = []
        self.future: list[str] = []
        self._home, self._globals = root.__module__, root.__globals__
        self._bound: dict[str, object] = {}

    def bind(self, name: str, value: Any) -> None:
        if self._bound.get(name, value) is not value:
            raise NotCopyable(
                f"It uses two things named {name}. If you have redefined that, run the cells that "
                "use it again"
            )
        if name in self._bound:
            return
        self._bound[name] = value
        if isinstance(value, ModuleType):
            line = _import(value.__name__, "", name)
        elif self._is_own(value) and _function_of(value).__name__ == name:
            line = self._copy(value)
        elif not self._is_own(value) and (origin := _origin(value)):
            line = _import(*origin, name)
        else:
            line = f"{name} = {self.expression(value)}"
        self.lines.append(line)

    def expression(self, value: Any) -> str:
        kind = type(value)
        if value is None or kind in (bool, int, str, bytes, range):
            return repr(value)
        if kind in (list, tuple):
            items = "".join(f"{self.expression(item)}, " for item in value)
            return f"[{items}]" if kind is list else f"({items})"
        if kind in (set, frozenset):
            return f"{kind.__name__}([{', '.join(sorted(map(self.expression, value)))}])"
        if kind is dict:
            pairs = (f"{self.expression(k)}: {self.expression(v)}" for k, v in value.items())
            return f"{{{', '.join(pairs)}}}"
        if kind is float and math.isfinite(value):
            return repr(value)
        if kind is Decimal:
            return f"{self.expression(kind)}({str(value)!r})"
        if self._is_own(value) and _function_of(value).__name__ == "<lambda>":
            return self._copy(value)
        if self._is_own(value) or _origin(value):
            self.bind(name := str(_function_of(value).__name__), value)
            return name
        return self._pickled(value)

    def _is_own(self, value: object) -> bool:
        """Whether it is code that cannot be imported."""
        made = _function_of(value)
        return isinstance(made, FunctionType | type) and (
            made.__module__ in (self._home, "__main__") or "<locals>" in made.__qualname__
        )

    def _copy(self, value: Any) -> str:
        """Its source, once all that it uses is bound."""
        made = _function_of(value)
        node, tree = _class_source(made) if isinstance(made, type) else _function_source(made)
        if any(getattr(each, "module", "") == "__future__" for each in tree.body):
            self.future = ["from __future__ import annotations"]
        if not isinstance(node, ast.ClassDef):
            # As they were when it was defined, which matters in a loop.
            named = made.__kwdefaults__ or {}
            node.args.defaults = [self._node(each) for each in made.__defaults__ or ()]
            node.args.kw_defaults = [
                self._node(named[each.arg]) if each.arg in named else None
                for each in node.args.kwonlyargs
            ]
        text = f"({ast.unparse(node)})" if isinstance(node, ast.Lambda) else ast.unparse(node)
        scope = getattr(made, "__globals__", self._globals) | _enclosed(made)
        for name in dict.fromkeys(_names(compile(text, "", "exec", dont_inherit=True))):
            if name in scope and name != made.__name__ and not name.startswith("__"):
                self.bind(name, scope[name])
        return text

    def _node(self, value: object) -> ast.expr:
        return ast.parse(self.expression(value), mode="eval").body

    def _pickled(self, value: object) -> str:
        try:
            data = pickle.dumps(value, protocol=5)
            if b"__main__" in data:
                raise pickle.PicklingError
        except Exception:
            raise NotCopyable(
                f"It uses a {type(value).__name__} that cannot be stored. Make that inside the "
                "function, or put the code in a file"
            ) from None
        self.bind("pickle", pickle)
        return f"pickle.loads({data!r})"


def _function_of(value: Any) -> Any:
    made = value.play if isinstance(value, Game) else value
    return inspect.unwrap(made) if callable(made) and not isinstance(made, type) else made


def _origin(value: Any) -> tuple[str, str] | None:
    """The module and the name by which it is imported."""
    made = _function_of(value)
    module, name = getattr(made, "__module__", None), getattr(made, "__name__", None)
    if isinstance(module, str) and isinstance(name, str) and module != "__main__":
        # By the engine's public name, which outlasts a move.
        for each in ("torbel.engine", module):
            if getattr(sys.modules.get(each), name, None) is value:
                return each, name
    return None


def _import(module: str, member: str, name: str) -> str:
    statement = f"from {module} import {member}" if member else f"import {module}"
    return statement if name == (member or module) else f"{statement} as {name}"


def _enclosed(made: object) -> dict[str, Any]:
    return dict(inspect.getclosurevars(made).nonlocals) if inspect.isfunction(made) else {}


def _names(code: CodeType) -> Iterator[str]:
    """The global names that it reads."""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _names(step.argval)


def _function_source(function: FunctionType) -> tuple[_Definition | ast.Lambda, ast.Module]:
    code = function.__code__
    tree = _parsed("".join(linecache.getlines(code.co_filename, function.__globals__)))
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, _Definition | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and _first_line(node) == code.co_firstlineno
    ]
    if len(found) > 1:  # Several lambdas on one line.
        places = {(line, column) for line, _, column, _ in code.co_positions()}
        found = [node for node in found if places & set(_places_in(node))]
    if len(found) != 1:
        raise NotCopyable(
            f"The source of {function.__name__} cannot be found. Define it with `def`, in a "
            "notebook's cell or in a file"
        )
    return found[0], tree


def _class_source(kind: type) -> tuple[_Definition, ast.Module]:
    for text in _texts_of(sys.modules[kind.__module__]):
        tree = _parsed(text) if kind.__name__ in text else ast.Module([], [])
        for node in reversed(list(ast.walk(tree))):
            if isinstance(node, ast.ClassDef) and node.name == kind.__name__:
                return node, tree
    raise NotCopyable(f"The source of {kind.__name__} cannot be found. Put the code in a file")


def _texts_of(module: ModuleType) -> list[str]:
    """A class does not know its cell, so it is looked for in those that ran, the latest first."""
    if cells := vars(module).get("_ih"):
        return list(reversed(cells))
    return ["".join(linecache.getlines(getattr(module, "__file__", "")))]


def _parsed(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError:
        return ast.Module([], [])


def _first_line(node: _Definition | ast.Lambda) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def _places_in(node: ast.AST) -> Iterator[tuple[int, int]]:
    for inner in ast.walk(node):
        if isinstance(inner, ast.expr) and inner is not node:
            yield inner.lineno, inner.col_offset
