"""A treatment's own wording: its instructions, and the checks on what it rewords."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

from torbel.engine import Game, GameError, GameSettings
from torbel.engine import language as catalogues
from torbel.engine.language import Language
from torbel.engine.numbers import tidy
from torbel.engine.rewording import reworded
from torbel.studies.disclosure import NEVER_REWORDED
from torbel.studies.games import registered, sources
from torbel.studies.problems import suggestion
from torbel_agents import history, prompts, questions

LONGEST_INSTRUCTIONS = 100_000
_SETTING = re.compile(r"\{\{ *(\w+) *\}\}")
_PLACEHOLDER = re.compile(r"\{\w+\}")
# A shipped catalogue lists every sentence of its package that anyone reads.
_COMPLETE = "de"


def filled(template: str, settings: GameSettings, players: int, language: str) -> str:
    """Only `{{ name }}` is understood. With no template engine, a file can run nothing."""
    values = {"players": settings.together(players), **dict(settings)}
    shown = {key: text for key, value in values.items() if (text := _shown(value, language))}
    if odd := re.search(r"\{[{%].{0,30}", _SETTING.sub("", template)):
        raise GameError(f"Only a setting's name, as in {{{{ rounds }}}}, is filled in: {odd[0]!r}")
    names = _SETTING.findall(template)
    for name in names:
        if name not in shown:
            raise GameError(f"{{{{ {name} }}}} has no value here." + suggestion(name, shown))
    if len(template) + sum(len(shown[name]) for name in names) > LONGEST_INSTRUCTIONS:
        raise GameError(f"Instructions may have at most {LONGEST_INSTRUCTIONS:,} characters")
    return _SETTING.sub(lambda found: shown[found[1]], template)


def _shown(value: object, language: str) -> str:
    if isinstance(value, bool):
        return catalogues.translate("yes" if value else "no", language)
    if isinstance(value, int | Decimal):
        return tidy(value, 6, language)
    if isinstance(value, list | tuple):
        return ", ".join(filter(None, (_shown(item, language) for item in value)))
    return str(value) if isinstance(value, str | float) else ""


def rewording_problem(old: str, new: str) -> str | None:
    if not old.strip():
        return "Give the words that are to be replaced"
    if {"{", "}"} & set(_PLACEHOLDER.sub("", old + " " + new)):
        return "Braces may only hold a placeholder's name, as in {n}"
    wanted, given = (sorted(_PLACEHOLDER.findall(text)) for text in (old, new))
    if wanted != given:
        return (
            f"The new wording must have the same placeholders. It has {', '.join(given) or 'none'} "
            f"in place of {', '.join(wanted) or 'none'}"
        )
    return None


def occurs(words: str, texts: str) -> bool:
    return reworded(texts, {words: f"\0{words}"}) != texts


def sentences(games: Iterable[Game[Any]], language: Language) -> str:
    """All that the games, the engine and the prompt can say, apart from instructions."""
    engine = Path(catalogues.__file__)
    own = {file: file.read_bytes() for file in engine.parent.rglob("*.py")}
    found = _catalogued(own, engine)
    for game in filter(lambda game: game.scored, games):
        found.add(game.title)
        code = {file: text for file, text in sources(game).items() if file.suffix == ".py"}
        if game.name in registered() and catalogues.catalogue(_COMPLETE, game.source):
            found |= _catalogued(code, game.source)
        else:
            found |= {text for source in code.values() for text in _strings(source)}
    said = [language.say(text) for text in found - NEVER_REWORDED]
    said += [text for key, text in language.entries.items() if key.partition("\x04")[2] in found]
    prompt = Path(prompts.__file__)
    files = (prompt, Path(questions.__file__), Path(history.__file__))
    asked = _catalogued({file: file.read_bytes() for file in files}, prompt)
    return "\0".join([*said, *(catalogues.translate(t, language.code, prompt) for t in asked)])


def _catalogued(code: Mapping[Path, bytes], beside: Path) -> set[str]:
    known = catalogues.catalogue(_COMPLETE, beside)
    return {text for source in code.values() for text in _strings(source) if text in known}


@lru_cache(maxsize=256)
def _strings(source: bytes) -> list[str]:
    return list(_literals(ast.parse(source)))


def _literals(node: ast.AST) -> Iterator[str]:
    """Neither docstrings nor errors are reworded."""
    match node:
        case ast.Raise() | ast.Expr(value=ast.Constant()):
            return
        case ast.Constant(value=str(text)):
            yield text
    for child in ast.iter_child_nodes(node):
        yield from _literals(child)
