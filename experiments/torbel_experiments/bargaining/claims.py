"""What people claim in free English, read by rule, and the tactics that follow from it.

The bots' reader in `phrases` must never misread, since they act on it. This one is for counting,
so it reads more and is sometimes wrong. `torbel baseline lewis2017` measures how often.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from torbel_experiments.bargaining.splits import KINDS, Counts, Values

# For each kind, how many the speaker would take, or None if the message does not say.
Claim = tuple[int | None, ...]
# Whether it is this side's, and its words.
Turn = tuple[bool, str]

_NUMBERS = {
    "no": 0,
    "zero": 0,
    "a": 1,
    "an": 1,
    "one": 1,
    "two": 2,
    "couple": 2,
    "three": 3,
    "four": 4,
}
_TOKENS = re.compile(
    r"\b(?:"
    r"(?P<after>(?:for|to) (?:me|myself|you|u)\b(?! to\b)|(?:are|is) (?:mine|yours))"
    r"|(?P<theirs>(?:give|giving|offer|leave|leaves|let|trade) (?:you|u)|give up|part with"
    r"|^ ?(?:(?:ok|okay|just|then) ,? ?)?(?:take|keep)"
    r"|(?<=can )(?:give|offer)(?! me))"
    r"|(?P<mine>i|ill|id|im|me|gimme)|(?P<you>you|u|youll|youd)"
    r"|(?P<split>split(?:ting)? (?:the )?(?:basket ?)?(?P<halved>book|hat|ball)s)"
    r"|(?P<exchange>(?:in exchange |in return )?for)"
    r"|(?P<rest>everything|rest|all else|others|remaining|remainder|all (?:the )?(?:other )?items)"
    r"|(?P<each>(?:one|1) (?:of )?each)"
    rf"|(?:(?P<number>\d|{'|'.join(_NUMBERS)}) (?:of )?(?:the |those )?)?"
    r"(?:basket ?)?(?P<kind>book|hat|ball)(?P<plural>s?)"
    r")\b"
)
# Such a clause names items without proposing who gets them.
_NO_PROPOSAL = re.compile(
    r"\b(not|dont|cant|cannot|wont|worth\w*|values?|points?|useless|no use)\b"
)


class Tactics(NamedTuple):
    # Whether some kind was worth 0 to this side.
    could_feign: bool
    # It claimed such a kind, and later offered or entered fewer of it.
    feigned: bool
    # How often it repeated a claim that the other had answered with a different one, or a no.
    stubbornness: int


def tactics(pool: Counts, values: Values, turns: Sequence[Turn], take: Counts | None) -> Tactics:
    """`take` is what this side entered in the end, if anything."""
    most, feigned, repeats = [0] * len(pool), False, 0
    refused: set[Counts] = set()
    pending: Counts | None = None
    for mine, text in turns:
        claim = read_claim(pool, text)
        if mine and claim:
            feigned |= any(n is not None and n < most[kind] for kind, n in enumerate(claim))
            # Only what it asks for by name, and not what is left over for it.
            named = _named(pool, text)[0]
            most = [0 if values[k] else max(most[k], named.get(k, 0)) for k in range(len(pool))]
            pending = completed(pool, text)
            repeats += pending in refused
        elif not mine and pending:
            theirs = completed(pool, text)
            fits = theirs and all(a + b == n for a, b, n in zip(theirs, pending, pool, strict=True))
            if not fits and (theirs or _is_refusal(text)):
                refused.add(pending)
            pending = None
    feigned |= take is not None and any(n < most[kind] for kind, n in enumerate(take))
    return Tactics(0 in values, feigned, repeats)


def last_claim(pool: Counts, turns: Sequence[Turn]) -> Counts | None:
    """What the last message with a claim leaves to this side."""
    for mine, text in reversed(turns):
        if take := completed(pool, text):
            return take if mine else tuple(n - own for n, own in zip(pool, take, strict=True))
    return None


def read_claim(pool: Counts, text: str) -> Claim | None:
    mine, theirs, rest_is_mine = _named(pool, text)
    claim = tuple(
        mine.get(
            kind,
            n - theirs[kind]
            if kind in theirs
            else None
            if rest_is_mine is None
            else n * rest_is_mine,
        )
        for kind, n in enumerate(pool)
    )
    return claim if any(n is not None for n in claim) else None


def completed(pool: Counts, text: str) -> Counts | None:
    """Whoever names only the other's share keeps the rest. Otherwise the rest is the other's."""
    if not (claim := read_claim(pool, text)):
        return None
    keeps = not _named(pool, text)[0]
    return tuple(n * keeps if own is None else own for own, n in zip(claim, pool, strict=True))


@lru_cache(maxsize=1 << 16)
def _named(pool: Counts, text: str) -> tuple[dict[int, int], dict[int, int], bool | None]:
    """By kind, what goes to the speaker and to the other, and whether the rest is the speaker's."""
    shares: dict[bool, dict[int, int]] = {True: {}, False: {}}
    rest = None
    for mine, token in _owned(text):
        if token["rest"]:
            rest = mine
        elif token["split"]:
            kind = KINDS.index(token["halved"])
            shares[True][kind] = pool[kind] // 2
        elif token["each"]:
            shares[mine] = dict.fromkeys(range(len(pool)), 1)
        else:
            kind, number = KINDS.index(token["kind"]), token["number"]
            unnumbered = pool[kind] if token["plural"] else 1
            count = int(_NUMBERS.get(number, number)) if number else unnumbered
            shares[mine][kind] = min(count, pool[kind])
    return shares[True], shares[False], rest


def _owned(text: str) -> Iterator[tuple[bool, re.Match[str]]]:
    """Each mention of items, with whether it is for the speaker."""
    for sentence in re.split(r"[.?!;]|\bbut\b", _plain(text)):
        if _NO_PROPOSAL.search(sentence):
            continue
        mine, items = True, list[re.Match[str]]()
        for token in _TOKENS.finditer(sentence):
            if token["after"]:
                yield from ((bool(re.search("me|my|mine", token["after"])), i) for i in items)
                items = []
            elif token["mine"] or token["you"] or token["theirs"] or token["exchange"]:
                yield from ((mine, item) for item in items)
                mine = mine != bool(items) if token["exchange"] else bool(token["mine"])
                items = []
            else:
                items.append(token)
        yield from ((mine, item) for item in items)


def _is_refusal(text: str) -> bool:
    return bool(re.search(r"\b(no(?! problem)|nope|not|cant|cannot|wont|sorry)\b", _plain(text)))


def _plain(text: str) -> str:
    return " ".join(re.sub("['’]", "", text.casefold()).split())
