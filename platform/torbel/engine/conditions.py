"""A study file's condition, such as `role == 'worker' and age >= 18`. It is never run as code."""

import ast
import operator
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, among: item in among,
    ast.NotIn: lambda item, among: item not in among,
}
_TRUTHS = {"true": True, "false": False}
_LONGEST = 500
_ALLOWED = "Use names, numbers, text in quotes, lists, comparisons, in, and, or and not"

Values = Mapping[str, Any]
Term = Callable[[Values], Any]


class Condition:
    def __init__(self, text: str) -> None:
        """Raises `ValueError`, which names the mistake."""
        self.names: set[str] = set()
        self.texts: set[str] = set()
        # Each name with a value that it is compared with.
        self.compared: list[tuple[str, object]] = []
        if len(text) > _LONGEST:
            raise ValueError(f"A condition may have {_LONGEST} characters")
        try:
            self._term = self._read(ast.parse(text.strip(), mode="eval").body)
        except (SyntaxError, RecursionError):
            raise ValueError(f"This is no condition. {_ALLOWED}, as in role == 'a'") from None

    def holds(self, values: Values) -> bool:
        """A name that has no value is neither more nor less than anything."""
        return bool(self._term(values))

    def _read(self, node: ast.expr) -> Term:
        match node:
            case ast.Name(id=name) if name not in _TRUTHS:
                self.names.add(name)
                return lambda values: _exact(values.get(name))
            case ast.Name(id=name):
                return lambda _: _TRUTHS[name]
            case ast.Constant(value=value):
                self.texts |= {value} if isinstance(value, str) else set()
                return lambda _: _exact(value)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(n) | float(n))):
                return lambda _: _exact(-n)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                denied = self._read(operand)
                return lambda values: not denied(values)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                listed = list(map(self._read, items))
                return lambda values: [item(values) for item in listed]
            case ast.BoolOp(op=op, values=operands):
                terms, join = list(map(self._read, operands)), {ast.And: all, ast.Or: any}[type(op)]
                return lambda values: join(term(values) for term in terms)
            case ast.Compare(ops=ops) if all(type(op) in _COMPARISONS for op in ops):
                nodes = [node.left, *node.comparators]
                sides = list(map(self._read, nodes))
                names = [e.id for e in nodes if isinstance(e, ast.Name) and e.id not in _TRUTHS]
                fixed = [each.value for each in ast.walk(node) if isinstance(each, ast.Constant)]
                self.compared += [(name, value) for name in names for value in fixed]
                return lambda values: _compare(ops, [side(values) for side in sides])
        raise ValueError(f"A condition cannot hold {ast.unparse(node)}. {_ALLOWED}")


def _exact(value: Any) -> Any:
    return Decimal(repr(value)) if type(value) is float else value


def _compare(ops: list[ast.cmpop], sides: list[Any]) -> bool:
    try:
        return all(_COMPARISONS[type(op)](*sides[at : at + 2]) for at, op in enumerate(ops))
    except TypeError:
        return False
