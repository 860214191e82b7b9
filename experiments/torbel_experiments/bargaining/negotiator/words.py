"""Between what players write and the tokens of the corpus."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter

from torbel_experiments.bargaining.splits import KINDS, PLURALS

# Every vocabulary starts with these. No message can hold one, since `tokens_of` drops brackets.
MARKS = ("YOU:", "THEM:", "<eos>", "<selection>", "<unk>")
YOU, THEM, EOS, SELECTION, UNKNOWN = range(len(MARKS))

Words = tuple[str, ...]
# Whether the turn is this side's own, and its words.
Turn = tuple[bool, Words]

# The words for items: the kind, and whether it is the plural.
NAMES = {
    name: (kind, plural)
    for plural, names in enumerate((KINDS, PLURALS))
    for kind, name in enumerate(names)
} | {"basketball": (2, 0), "basketballs": (2, 1)}

TOKEN = re.compile(r"[a-z]+(?:'[a-z]+)?|[0-9]+|[.,?!]")


def tokens_of(text: str) -> Words:
    plain = re.sub("[’`]", "'", unicodedata.normalize("NFKC", text).casefold())
    return tuple(TOKEN.findall(plain))


def joined(turns: Iterable[Turn]) -> list[Turn]:
    """As in the corpus, no turn is empty and the sides alternate."""
    runs = groupby((turn for turn in turns if turn[1]), itemgetter(0))
    return [(mine, tuple(word for _, words in run for word in words)) for mine, run in runs]


def written(words: Iterable[str]) -> str:
    text = re.sub(r" (?=[.,?!])", "", " ".join(words))
    return re.sub(r"(?:^|(?<=[.?!] ))[a-z]|\bi\b", lambda found: found[0].upper(), text)


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.ids = {word: id for id, word in enumerate(words)}

    @classmethod
    def of(cls, messages: Iterable[Words], least: int) -> "Vocabulary":
        counts = Counter(word for message in messages for word in message)
        common = {word for word, count in counts.items() if count >= least}
        return cls([*MARKS, *sorted(common - set(MARKS))])

    def encode(self, turns: Iterable[Turn]) -> list[int]:
        return [
            id
            for mine, words in turns
            for id in (YOU if mine else THEM, *(self.ids.get(w, UNKNOWN) for w in words), EOS)
        ]

    def decode(self, ids: Iterable[int]) -> list[Turn]:
        turns: list[Turn] = []
        mine, words = True, list[str]()
        for id in ids:
            if id in (YOU, THEM):
                mine, words = id == YOU, []
            elif id == EOS:
                turns.append((mine, tuple(words)))
            else:
                words.append(self.words[id])
        return turns


def flipped(ids: Iterable[int]) -> list[int]:
    """The same talk from the other side."""
    return [YOU + THEM - id if id in (YOU, THEM) else id for id in ids]
