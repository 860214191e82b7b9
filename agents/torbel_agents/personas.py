"""Personas: a template over what is known about a person, and a table of such people."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from difflib import get_close_matches
from functools import lru_cache

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from torbel.engine.csv_files import MISSING, read_by_id

LONGEST = 20_000
# With no loops, calls, attributes or products, an uploaded template can do no real work.
_ALLOWED = (
    *(nodes.Output, nodes.TemplateData, nodes.Name, nodes.Const, nodes.List, nodes.Neg),
    *(nodes.If, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not),
)
_FILTERS = ("default", "lower", "upper", "capitalize", "title")
_TESTS = ("defined", "undefined")
# Not 007, which is a code.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,29})(\.[0-9]{1,30})?")
# How other languages mark a name. Braces always mean one, and the rest only around a known name.
_BRACED = re.compile(r"\{[\w .:!-]*\}")
_MARKED = re.compile(r"(?:\$|%\()(\w+)|[<\[](\w+)[>\]]")
_TRUTHS = {"true": True, "false": False}


class BadPersona(ValueError):
    """The message says what to change."""


class _Empty(jinja2.StrictUndefined):
    """It can be tested for, but never printed or compared."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


def _printed(value: object) -> object:
    return format(value, "f") if isinstance(value, Decimal) else value


_JINJA = ImmutableSandboxedEnvironment(undefined=_Empty, finalize=_printed)
_JINJA.globals.clear()


class Template:
    """Names are matched whatever their case. Values are never read as templates themselves."""

    def __init__(self, source: str) -> None:
        if len(source) > LONGEST:
            raise BadPersona(f"A template has at most {LONGEST:,} characters.")
        try:
            tree = _JINJA.parse(source)
            if not all(map(_is_allowed, tree.find_all(nodes.Node))):
                raise BadPersona(
                    "A template may hold only names, conditions and the filters "
                    f"{', '.join(_FILTERS)}. In a name, write _ for a space or a hyphen."
                )
            self.names = list(dict.fromkeys(name.name for name in tree.find_all(nodes.Name)))
            self._plain = "\n".join(each.data for each in tree.find_all(nodes.TemplateData))
            self._template = _JINJA.from_string(source)
        except jinja2.TemplateSyntaxError as error:
            raise BadPersona(f"Line {error.lineno} of the template: {error.message}") from None
        except (RecursionError, SyntaxError, ValueError) as error:
            known = isinstance(error, BadPersona)
            raise (error if known else BadPersona("The template is too involved.")) from None

    def check_names(self, known: Sequence[str], what: str) -> None:
        folded = [name.casefold() for name in known]
        marked = (
            m[0] for m in _MARKED.finditer(self._plain) if (m[1] or m[2]).casefold() in folded
        )
        for stray in (*_BRACED.findall(self._plain), *marked):
            raise BadPersona(
                f"The template's {stray!r} would be sent as it stands. Put a name in double "
                "braces, as in {{ age }}."
            )
        for name in self.names:
            if name.casefold() not in folded:
                close = get_close_matches(name.casefold(), folded, n=1)
                listed = ", ".join(known[:30]) or "none"
                hint = f"Did you mean {close[0]!r}?" if close else f"There are: {listed}."
                raise BadPersona(f"The template uses {name!r}, but there is no such {what}. {hint}")

    def used(self, values: Mapping[str, object]) -> dict[str, object]:
        """By the template's own names, with None for what is missing."""
        folded = {name.casefold(): value for name, value in values.items()}
        return {name: folded.get(name.casefold()) for name in self.names}

    def render(self, values: Mapping[str, object]) -> str:
        given = {
            name: _Empty(f"{name} is empty") if value is None else value
            for name, value in self.used(values).items()
        }
        text = ""
        try:
            for piece in self._template.generate(given):
                if len(text := text + piece) > LONGEST:
                    raise BadPersona(f"The persona has more than {LONGEST:,} characters.")
        except jinja2.UndefinedError as error:
            name = str(error).removesuffix(" is empty")
            raise BadPersona(
                f"{error}, and the template uses it. To allow that, write "
                f"{{% if {name} is defined %}}...{{% endif %}}."
            ) from None
        except (TypeError, ArithmeticError):
            texts = [f"{name} is {v[:60]!r}" for name, v in given.items() if type(v) is str]
            which = f": {', '.join(texts)}" if texts else ""
            raise BadPersona(
                f"The template compares a number with a text{which}. Write a number as in "
                "1234.5, with a decimal point and no thousands separator or quotation marks."
            ) from None
        return text.strip()


def _is_allowed(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Filter | nodes.Test):
        names = _FILTERS if isinstance(node, nodes.Filter) else _TESTS
        return node.name in names and not (node.dyn_args or node.dyn_kwargs)
    return isinstance(node, _ALLOWED)


class Personas:
    """Every row is tried at once, so that none can fail in play."""

    def __init__(self, table: bytes, template: str) -> None:
        """Raises `UnreadableFile` or `BadPersona`."""
        self.template = Template(template)
        read = read_by_id(table)
        columns = list(dict.fromkeys(name for row in read.values() for name in row.cells if name))
        self.template.check_names(columns, "column")
        if not self.template.names:
            raise BadPersona(
                "The template uses no column. Name one, as in {{ " + columns[-1] + " }}."
            )
        self.ids = list(read)
        self.rows: dict[str, dict[str, object]] = {}
        self._longest = ""
        for id, row in read.items():
            self.rows[id] = {name: typed(row.text(name)) for name in columns} | {"id": id}
            try:
                self._longest = max(self._longest, self.text(id), key=len)
            except BadPersona as error:
                raise BadPersona(f"Line {row.line}: {error}") from None

    def text(self, id: str) -> str:
        """With no id, as in a preview or an estimate, the longest."""
        return self.template.render(self.rows[id]) if id else self._longest


def typed(cell: str) -> object:
    """A number prints as it was written, and can be compared."""
    if _NUMBER.fullmatch(cell):
        return Decimal(cell) if "." in cell else int(cell)
    return None if cell.casefold() in MISSING else _TRUTHS.get(cell.casefold(), cell)


# A process reads a table once, however many societies and asks use it.
personas_of = lru_cache(maxsize=32)(Personas)
