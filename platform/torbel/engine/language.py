"""English wording in a study's language.

A package keeps its catalogues beside itself, as gettext files: `locales/de.po`, `locales/zh.po`.
The engine's own also hold the words of consent, exit and pay. What has no entry stays English.
"""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Formatter

from babel.messages.pofile import PoFileError, read_po

from torbel.engine.rewording import reworded

ENGLISH = "en"
LANGUAGES = (ENGLISH, "de", "zh")
# As in gettext's compiled files, this joins a context to its text.
_CONTEXT = "\x04"
_SINGULARS = {
    "points": "point",
    "tokens": "token",
    "units": "unit",
    "Punkten?": "Punkt",
    "Marken": "Marke",
    "Einheiten": "Einheit",
}


class BadCatalogue(ValueError):
    pass


def translate(text: str, language: str, beside: str | Path = __file__) -> str:
    """`beside=__file__` looks in the calling package's catalogue first, then in the engine's."""
    if language == ENGLISH:
        return text
    return catalogue(language, beside).get(text) or catalogue(language).get(text, text)


def catalogue(language: str, beside: str | Path = __file__) -> Mapping[str, str]:
    path = Path(beside).with_name("locales") / f"{language}.po"
    return _read(path, path.stat().st_mtime_ns) if path.is_file() else {}


@dataclass(frozen=True)
class Language:
    """A language with all the entries that a study needs, so that a session can freeze them."""

    code: str = ENGLISH
    entries: Mapping[str, str] = field(default_factory=dict)
    # A treatment's own: words for the game's, the texts that they spare, and a prompt's opening.
    reword: Mapping[str, str] = field(default_factory=dict)
    spared: Container[str] = ()
    opening: str | None = None
    reverses_options: bool = False

    @classmethod
    def of(cls, code: str, *beside: str | Path) -> "Language":
        found = [catalogue(code, file) for file in (__file__, *beside)]
        return cls(code, {text: entry for each in found for text, entry in each.items()})

    def say(self, text: str, you: str = "") -> str:
        """`you` names the value that is the reader, for an entry with `msgctxt "who=you"`."""
        said = (you and self.entries.get(f"{you}=you{_CONTEXT}{text}")) or self.entries.get(
            text, text
        )
        return reworded(said, self.reword) if self.reword and text not in self.spared else said


def filled(template: str, values: Mapping[str, object]) -> str:
    """With the singular after a 1, for the nouns that games count."""
    for key in (key for key, value in values.items() if value == "1"):
        for plural, singular in _SINGULARS.items():
            template = re.sub(rf"(?<=\{{{key}\}} ){plural}\b", singular, template)
    return template.format_map(values)


def placeholders(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


@cache
def _read(path: Path, modified: int) -> dict[str, str]:
    """Keyed by the time too, so that a running server sees an edit."""
    try:
        with path.open("rb") as file:
            messages = [m for m in read_po(file, abort_invalid=True) if m.id and not m.fuzzy]
        return {
            _CONTEXT.join(filter(None, [m.context, str(m.id)])): _checked(m.id, m.string, m.context)
            for m in messages
            if m.string
        }
    except (PoFileError, ValueError) as error:
        raise BadCatalogue(f"{path}: {error}") from None


def _checked(text: object, entry: object, context: str | None) -> str:
    if not (isinstance(text, str) and isinstance(entry, str)):
        raise ValueError(f"{text!r} has plural forms. Give each form an entry of its own.")
    wanted, given = placeholders(text), placeholders(entry)
    if not wanted - {(context or "").removesuffix("=you")} <= given <= wanted:
        raise ValueError(f"The entry for {text!r} must have the same {{names}} as that text.")
    return entry
