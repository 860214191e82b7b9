"""A treatment's own words, put in the place of a game's or a prompt's."""

import re
from collections.abc import Mapping
from functools import lru_cache

# Chinese has no spaces, so its characters never hide the edge of a word.
_LETTER = r"[^\W\u2e80-\uffff]"


def reworded(text: str, words: Mapping[str, str]) -> str:
    """Whole words, the longest first, in one pass. A {placeholder}'s name is never touched."""
    if not words:
        return text
    pattern, new = _compiled(tuple(words.items()))
    return pattern.sub(lambda found: new.get(_spaced(found[0]), found[0]), text)


@lru_cache(maxsize=256)
def _compiled(pairs: tuple[tuple[str, str], ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    new = {_spaced(old): words for old, words in pairs}
    new = {capitalised(old): capitalised(words) for old, words in new.items()} | new
    wanted = map(_pattern, sorted(new, key=len, reverse=True))
    return re.compile("|".join([r"\{\{", *wanted, r"\{\w*\}"])), new


def _pattern(words: str) -> str:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, words[:1]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, words[-1:]) else ""
    return before + r"\s+".join(map(re.escape, words.split())) + after


def _spaced(text: str) -> str:
    return " ".join(text.split())


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
