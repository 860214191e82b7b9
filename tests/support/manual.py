"""The manual's pages, and the samples in them."""

import re
import shlex
from argparse import _SubParsersAction
from itertools import chain
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
_FENCED = r"```(\w*)\n(.*?)```"
_PLACEHOLDERS = {"PARTICIPANT": "1"}


class Sample(NamedTuple):
    language: str
    code: str
    file: str | None  # What the sentence before it says to save it as.


def samples(page):
    pieces = re.split(_FENCED, page.read_text("utf-8"), flags=re.S)
    for before, language, code in zip(pieces[:-1:3], pieces[1::3], pieces[2::3], strict=True):
        named = re.findall(r"\bas\s+`([\w.]+)`", before)
        yield Sample(language, code, named[-1] if named else None)


def commands(code):
    """The arguments of each `torbel` in some lines of shell."""
    for line in code.replace("\\\n", " ").splitlines():
        if found := re.match(r"(?:\w+=\S+ |docker compose exec \S+ )*(?:\S*/)?torbel (.*)", line):
            yield shlex.split(found[1], comments=True)


def refused_commands():
    """What the real parsers do not accept. Django must be set up."""
    from django.core.management import CommandError

    from docs.generate import command

    for page in PAGES:
        for name, *arguments in (each for s in samples(page) for each in commands(s.code)):
            try:
                parser = command(name).create_parser("torbel", name)
                parser.parse_args([_PLACEHOLDERS.get(word, word) for word in arguments])
            except (CommandError, KeyError) as error:
                yield f"{page.name}: torbel {name} {shlex.join(arguments)}: {error}"
        # A sentence may leave arguments out, but not name ones that do not exist.
        for name, rest in re.findall(r"`torbel\s+(\w+)([^`]*)`", page.read_text("utf-8")):
            known = _options(command(name).create_parser("torbel", name))
            for option in set(re.findall(r"--[\w-]+", rest)) - known:
                yield f"{page.name}: torbel {name} has no {option}"


def _options(parser):
    """With those of its subcommands."""
    inner = (a.choices.values() for a in parser._actions if isinstance(a, _SubParsersAction))
    return set(parser._option_string_actions).union(*map(_options, chain(*inner)))
