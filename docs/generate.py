"""Writes the manual's reference tables from the code. Run it as `python -m docs.generate`.

A page asks for a table with `<!-- generated: NAME -->`, and closes it with `<!-- end -->`. NAME is
`commands`, `library`, a game, or a key of `SECTIONS`.
"""

import argparse
import json
import os
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import django
from django.core.management import get_commands, load_command_class
from django.core.management.base import BaseCommand
from pydantic import BaseModel, TypeAdapter
from pydantic.fields import FieldInfo

from torbel.analysis.reports import dataset
from torbel.cli import USAGE
from torbel.engine import GameSettings
from torbel.engine.assistance import Assistance
from torbel.engine.docstrings import docstring_of
from torbel.engine.findings import Evidence
from torbel.engine.questionnaire.questions import SurveyQuestion
from torbel.engine.schedule import Change
from torbel.studies import schema
from torbel.studies.analysis_plan import Analysis, PrimaryOutcome
from torbel.studies.games import find_game, library, summary
from torbel.studies.payment import Payment
from torbel.studies.recruitment import RECRUITMENT
from torbel.studies.screening import Screening
from torbel.studies.section_reader import own_tables
from torbel.studies.timing import TIMING

DOCS = Path(__file__).parent
BLOCK = re.compile(r"<!-- generated: (\w+) -->\n.*?<!-- end -->", re.S)
SECTIONS: dict[str, type[BaseModel]] = {
    "top": schema.Heading,
    "payment": Payment,
    "participants": schema.Participants,
    "ethics": schema.Ethics,
    "treatments": schema.Treatment,
    "parts": schema.Part,
    "assistants": Assistance,
    "rollouts": schema.Rollouts,
    "evolution": GameSettings,
    "schedule": Change,
    "question": SurveyQuestion,
    "screening": Screening,
    "analysis": Analysis,
    "outcomes": PrimaryOutcome,
    **RECRUITMENT,
    **TIMING,
    **schema.AGENT_KEYS,
}


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    def line(cells: list[str]) -> str:
        if not all(cells):
            raise ValueError(f"{cells[0]} needs a docstring, or a help=, for the manual.")
        return (
            "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"
        )

    return "\n".join([line(headings), "|---" * len(headings) + "|", *map(line, rows)])


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default in (None, "", [], {}):
        return "not set"
    if type(field.default) in (int, float, Decimal):
        return f"`{field.default}`"
    return f"`{json.dumps(TypeAdapter(field.rebuild_annotation()).dump_python(field.default))}`"


def choices(annotation: object) -> Iterator[str]:
    """The words that a key may be, or that a table's keys may be."""
    for part in getattr(annotation, "__args__", ()):
        yield from [part] if isinstance(part, str) else choices(part)


def meaning(model: type[BaseModel], key: str) -> str:
    """The key's docstring, which may be a parent's, and what it admits."""
    owners = [each for each in model.__mro__ if key in getattr(each, "model_fields", {})]
    said = next(filter(None, (docstring_of(each, key) for each in owners)), "")
    if not said:
        return ""
    field = model.model_fields[key]
    bounds = {name: getattr(m, name) for m in field.metadata for name in dir(m) if name[0] != "_"}
    if words := list(choices(field.annotation)):
        return f"{said} ({', '.join(f'`{word}`' for word in words)})"
    if {"ge", "le"} <= bounds.keys():
        return f"{said} ({bounds['ge']:,} to {bounds['le']:,})"
    return said


def keys(name: str) -> str:
    model = SECTIONS.get(name) or find_game(name, DOCS).settings
    # A game's page lists only what it adds to the settings of every game, or changes in them.
    shared = {} if name in SECTIONS else GameSettings.model_fields
    rows = [
        [f"`{key}`", default(field), meaning(model, key)]
        for key, field in model.model_fields.items()
        if key not in shared or field.default != shared[key].default
    ]
    return table(["Key", "Default", "Meaning"], rows)


def command(name: str) -> BaseCommand:
    return load_command_class(get_commands()[name], name)


def spelling(action: argparse.Action) -> str:
    value = "|".join(map(str, action.choices or ())) or str(action.metavar or action.dest.upper())
    shapes: dict[Any, str] = {0: "", "?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}
    return " ".join([*action.option_strings, shapes.get(action.nargs, value)]).strip()


def explanation(action: argparse.Action) -> str:
    from torbel.commands.base import has_default  # It needs Django set up.

    if not (said := (action.help or "") % vars(action)):
        return ""
    usual = f" By default, `{action.default}`." if has_default(action) else ""
    return f"{said[0].upper()}{said[1:]}.{usual}"


def usage(name: str) -> str:
    ours: Any = command(name)
    parser = argparse.ArgumentParser(add_help=False)
    ours.arguments(parser)
    needed = [spelling(a) for a in parser._actions if a.required or not a.option_strings]
    rows = [[f"`{spelling(a)}`", explanation(a)] for a in parser._actions]
    parts = [f"## {name}", f"`{' '.join(['torbel', name, *needed])}`", ours.help]
    return "\n\n".join([*parts, table(["Argument", "Meaning"], rows)] if rows else parts)


def commands() -> str:
    """Ours, in the order of `torbel --help`."""
    names = re.findall(r"^  (\w+)", USAGE, re.M)
    return "\n\n".join(usage(name) for name in names if hasattr(command(name), "arguments"))


def library_games() -> str:
    listed = [[f"[`{name}`](#{name})", summary(name)] for name in sorted(library())]
    return "\n\n".join([table(["Game", "In brief"], listed), *map(library_game, sorted(library()))])


def library_game(name: str) -> str:
    game = find_game(name, DOCS)
    rules = game.instructions(game.settings(goal=False), game.players, people=False)
    bots = [f"`{n}` (“{bot.__doc__}”)" for n, bot in game.bots.items() if n != "random"]
    tables = [f"`{table}`" for table in own_tables(name, game)]
    found = dataset.registered()[name].load()(Evidence({}, lambda row: {}))
    outcomes = [f"“{outcome.name}”" for outcome in found]
    return "\n\n".join(
        [
            f"## {name}",
            "\n".join(f"> {line}".rstrip() for line in rules.splitlines()),
            keys(name),
            f"Bots: {', '.join(bots)}. Tables: {', '.join(tables)}.",
            f"Outcomes: {', '.join(outcomes)}.",
        ]
    )


def regenerated(text: str) -> str:
    def block(match: re.Match[str]) -> str:
        whole = {"commands": commands, "library": library_games}.get(match[1])
        body = whole() if whole else keys(match[1])
        return f"<!-- generated: {match[1]} -->\n\n{body}\n\n<!-- end -->"

    return BLOCK.sub(block, text)


def stale_pages() -> Iterator[tuple[Path, str]]:
    """Each page that differs from the code, with what it should say."""
    for page in sorted(DOCS.rglob("*.md")):
        old = page.read_text(encoding="utf-8")
        if (new := regenerated(old)) != old:
            yield page, new


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "torbel.site.settings"
    django.setup()
    for page, text in stale_pages():
        page.write_text(text, encoding="utf-8")
        print(f"Rewrote {page.relative_to(DOCS.parent)}")
