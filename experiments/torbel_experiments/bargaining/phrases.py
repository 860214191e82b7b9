"""The little that bots say and read. What is in doubt is left unread."""

import re
from functools import cache

from torbel.engine import Phrase
from torbel.engine.language import ENGLISH, Language
from torbel.engine.lens import Lens
from torbel.engine.values import encode
from torbel_experiments.bargaining.glossary import glossed
from torbel_experiments.bargaining.splits import KINDS, Counts, rest

_COUNTED = (("{n} book", "{n} books"), ("{n} hat", "{n} hats"), ("{n} ball", "{n} balls"))

_NUMBERS = {
    **{word: n for n, word in enumerate(("zero", "one", "two", "three", "four", "five"))},
    **{str(n): n for n in range(10)},
    "no": 0,
    "a": 1,
    "an": 1,
}
_TOKENS = re.compile(
    r"\b(?:(?P<who>i|me|you)|(?P<bulk>everything|rest|nothing)"
    rf"|(?:(?P<number>\d+|{'|'.join(_NUMBERS)}) +(?:of +the +)?)?"
    rf"(?P<kind>{'|'.join(KINDS)})(?P<plural>s?))\b"
)
_DOUBTFUL = re.compile(
    r"n['’]t\b|\b(not|never|cannot|dont|cant|wont|no deal|or|except"
    r"|worth\w*|value\w*|for me|for you)\b"
)
_ASSENT = re.compile(r"\W*(deal|ok|okay|yes|agreed|sure|fine|sounds good|i agree|i accept)\b")


def listed(counts: Counts) -> Phrase:
    named = [
        Phrase(one if count == 1 else several, n=count)
        for count, (one, several) in zip(counts, _COUNTED, strict=True)
        if count
    ]
    if len(named) > 1:
        return Phrase("{first} and {last}", first=named[:-1], last=named[-1])
    return named[0] if named else Phrase("nothing")


def spoken(language: str, template: str, **values: object) -> str:
    lens = Lens(0, {}, {}, {}, Language.of(language, __file__))
    return str(lens.show(encode(Phrase(template, **values))))


@cache
def say_demand(pool: Counts, take: Counts, language: str = ENGLISH) -> str:
    own, left = listed(take), listed(rest(pool, take))
    return spoken(language, "I take {own}. You get {left}.", own=own, left=left)


def agrees(words: str, language: str = ENGLISH) -> bool:
    text = glossed(words, language)
    qualified = _DOUBTFUL.search(text) or re.search("|".join([*KINDS, r"\bbut\b", r"\bif\b"]), text)
    return bool(_ASSENT.match(text)) and not qualified


def read_demand(pool: Counts, words: str, language: str = ENGLISH) -> Counts | None:
    """What the speaker would take. Items go to the last "I", "me" or "you" before them."""
    text = glossed(words, language)
    if _DOUBTFUL.search(text):
        return None
    take: dict[int, int] = {}
    mine: bool | None = None
    # Whether the kinds that go unnamed are the speaker's: as stated, or else as implied.
    stated: bool | None = None
    implied: set[bool] = set()
    for token in _TOKENS.finditer(text):
        if token["who"]:
            mine = token["who"] != "you"
        elif mine is None:
            return None
        elif token["bulk"]:
            stated = mine != (token["bulk"] == "nothing")
        else:
            kind = KINDS.index(token["kind"])
            unnumbered = pool[kind] if token["plural"] else 1
            count = _NUMBERS.get(token["number"], -1) if token["number"] else unnumbered
            own = count if mine else pool[kind] - count
            if not 0 <= count <= pool[kind] or take.setdefault(kind, own) != own:
                return None
            implied.add(not mine)
    if stated is None and len(implied) == 1:
        stated = implied.pop()
    if stated is None and len(take) < len(pool):
        return None
    return tuple(take.get(kind, count if stated else 0) for kind, count in enumerate(pool))
