"""One side's model of a talk: the next word, and what this side will take in the end."""

from collections.abc import Sequence
from itertools import permutations, product

import torch
from torch import Tensor, nn
from torch.nn import functional

from torbel_experiments.bargaining.negotiator.words import (
    EOS,
    NAMES,
    SELECTION,
    THEM,
    TOKEN,
    YOU,
    Vocabulary,
)
from torbel_experiments.bargaining.scenarios import POOL_SIZES, POOL_WORTH
from torbel_experiments.bargaining.splits import KINDS, Counts, Values

MOST = max(POOL_SIZES) - len(KINDS) + 1
# A choice is an index of TAKES, or NO_DEAL.
TAKES: list[Counts] = list(product(range(MOST + 1), repeat=len(KINDS)))
CHOICE = {take: index for index, take in enumerate(TAKES)}
NO_DEAL = len(TAKES)
# Training also sees dialogues with the kinds renamed. The first order renames nothing.
ORDERS = list(permutations(range(len(KINDS))))

_TAKES = torch.tensor(TAKES)
_PRIOR_SCALE, _RULED_OUT = 4, 50
_FEATURES = len(KINDS) * (MOST + 2 * POOL_WORTH) + len(ORDERS)


def goal(pool: Counts, values: Values, order: int = 0) -> tuple[int, ...]:
    """All that a side knows before the talk."""
    return (*pool, *values, order)


def padded(rows: Sequence[Sequence[int]], multiple: int = 1) -> tuple[Tensor, Tensor]:
    """The rows filled up with zeros, and their lengths."""
    lengths = [len(row) for row in rows]
    width = -(-max(lengths) // multiple) * multiple
    filled = [[*row, *[0] * (width - len(row))] for row in rows]
    return torch.tensor(filled, dtype=torch.long), torch.tensor(lengths)


def own_words(tokens: Tensor, lengths: Tensor) -> Tensor:
    """The positions whose next token this side chooses."""
    positions = torch.arange(tokens.shape[1])
    marks = torch.where(tokens <= THEM, positions, 0).cummax(1).values
    own = tokens.gather(1, marks) == YOU
    return own & (tokens != EOS) & (positions < lengths[:, None] - 1)


def fast_arithmetic() -> torch.autocast:
    """Half precision, on the processors that have instructions for it."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


class Tracker(nn.Module):
    """Follows who gets what. One small LSTM reads the talk once for each kind, knowing only how
    many there are and which words name it. Values come in only at the choice."""

    def __init__(self, vocabulary: Vocabulary, width: int) -> None:
        super().__init__()
        words = len(vocabulary.words)
        # Four more words: this kind and another kind, in the singular and the plural.
        self.views = torch.arange(words)[:, None].repeat(1, len(KINDS))
        for name, (named, plural) in NAMES.items():
            if name in vocabulary.ids:
                others = torch.arange(len(KINDS)) != named
                self.views[vocabulary.ids[name]] = words + 2 * others + plural
        self.embedding = nn.Embedding(words + 4, width // 2)
        self.count = nn.Linear(MOST, width // 2)
        self.lstm = _lstm(width // 2, width)
        self.chooser = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2 * (MOST + 1) + 1)
        )
        # How readily people settle for each number of points.
        self.prior = nn.Parameter(torch.zeros(POOL_WORTH + 1))

    def counts(self, goals: Tensor) -> Tensor:
        coded: Tensor = self.count(_passed(goals[:, : len(KINDS)], MOST))
        return coded

    def read(self, goals: Tensor, tokens: Tensor) -> Tensor:
        """A state for each row, token and kind."""
        inputs = self.embedding(self.views[tokens].transpose(1, 2)) + self.counts(goals)[:, :, None]
        states: Tensor = self.lstm(inputs.flatten(0, 1))[0]
        return torch.unflatten(states, 0, (-1, len(KINDS))).transpose(1, 2)

    def choice(self, goals: Tensor, states: Tensor) -> Tensor:
        """A logit for each choice. A take is scored by what it keeps and by what it leaves."""
        # The number of rows always differs, and half precision compiles a kernel for each shape.
        with torch.autocast("cpu", enabled=False):
            no_deal, kept, left = self.chooser(states.float()).split([1, MOST + 1, MOST + 1], 2)
        rests = goals[:, : len(KINDS), None] - torch.arange(MOST + 1)
        by_kind = (kept + left.gather(2, rests.clamp(min=0))).masked_fill(rests < 0, -torch.inf)
        books, hats, balls = by_kind.unbind(1)
        takes = books[:, :, None, None] + hats[:, None, :, None] + balls[:, None, None, :]
        points = (goals[:, len(KINDS) : -1] @ _TAKES.T).clamp(max=POOL_WORTH)
        # To enter what is worth nothing gains nothing, and rewards whoever demands it all.
        prior = _PRIOR_SCALE * self.prior[points] - _RULED_OUT * (points == 0)
        return torch.cat([takes.flatten(1) + prior, no_deal.sum(1)], 1)


class Model(nn.Module):
    """An LSTM that predicts the next word from the talk, its goal and the tracker's states."""

    def __init__(self, vocabulary: Vocabulary, width: int) -> None:
        super().__init__()
        self.vocabulary, self.width = vocabulary, width
        # Added to the logits of a message: it writes only words that it can read back.
        sayable = [bool(TOKEN.fullmatch(word)) for word in vocabulary.words]
        self.unsaid = torch.where(torch.tensor(sayable), 0, -torch.inf)
        self.unsaid[[EOS, SELECTION]] = 0
        words, half = len(vocabulary.words), width // 2
        self.tracker = Tracker(vocabulary, half)
        self.summary = nn.Linear(half, half // 4)
        self.embedding = nn.Embedding(words, half)
        self.goal = nn.Sequential(nn.Linear(_FEATURES, width), nn.ReLU(), nn.Linear(width, half))
        self.lstm = _lstm(2 * half + (len(KINDS) + 1) * (half // 4), width)
        self.speaker = nn.Linear(width, half)
        self.word_bias = nn.Parameter(torch.zeros(words))
        # Once it is tuned by self-play, it still expects of a partner what people do.
        self.partner: Model | None = None
        nn.init.normal_(self.embedding.weight, std=half**-0.5)

    def goals(self, goals: Tensor) -> Tensor:
        pool, values, order = torch.split(goals, len(KINDS), dim=1)
        scales = (pool, MOST), (values, POOL_WORTH), (pool * values, POOL_WORTH)
        parts = [_passed(numbers, top).flatten(1) for numbers, top in scales]
        coded: Tensor = self.goal(torch.cat([*parts, order == torch.arange(len(ORDERS))], 1))
        return coded

    def words(self) -> Tensor:
        return self.embedding.weight * float(self.embedding.embedding_dim**0.5)

    def standing(self, goals: Tensor, tracked: Tensor) -> Tensor:
        """How each kind stands, and their sum by worth, which tells a good offer from a bad one."""
        kinds: Tensor = self.summary(tracked)
        worths = goals[..., : len(KINDS), None] * goals[..., len(KINDS) : -1, None]
        whole = (kinds * worths).sum(-2) * (2 / POOL_WORTH)
        return torch.cat([kinds.flatten(-2), whole], -1)

    def read(self, goals: Tensor, tokens: Tensor, dropout: float = 0) -> tuple[Tensor, Tensor]:
        """After each token, its own state and the tracker's."""
        tracked = self.tracker.read(goals, tokens)
        words = _dropped(functional.embedding(tokens, self.words()), dropout / 2)
        known = self.goals(goals)[:, None].expand(-1, tokens.shape[1], -1)
        inputs = [words.to(known.dtype), known, self.standing(goals[:, None], tracked)]
        return _dropped(self.lstm(torch.cat(inputs, 2))[0], dropout), tracked

    def next_word(self, states: Tensor) -> Tensor:
        return functional.linear(
            self.speaker(states), self.embedding.weight, self.word_bias
        ).float()


def _lstm(inputs: int, width: int) -> nn.LSTM:
    lstm = nn.LSTM(inputs, width, batch_first=True)
    # The forget gates start open, so that an offer is remembered to the end of the talk.
    nn.init.constant_(lstm.get_parameter("bias_hh_l0")[width : 2 * width], 1)
    return lstm


def _passed(numbers: Tensor, top: int) -> Tensor:
    """Numbers are coded by the thresholds that they pass, so that unseen ones mean something."""
    return (numbers[..., None] > torch.arange(top)).float()


def _dropped(sequences: Tensor, share: float) -> Tensor:
    """Dropout with one mask for a whole sequence."""
    if not share:
        return sequences
    return sequences * functional.dropout(torch.ones_like(sequences[:, :1]), share)
