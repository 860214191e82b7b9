"""Many talks at once, a token at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import linear

from torbel_experiments.bargaining.negotiator.model import NO_DEAL, TAKES, Model, padded
from torbel_experiments.bargaining.negotiator.words import EOS, SELECTION, THEM, YOU
from torbel_experiments.bargaining.splits import KINDS, Counts

TEMPERATURE = 0.5
LONGEST_MESSAGE = 40


class Rules(NamedTuple):
    max_turns: int = 20
    no_deal_after: int = 10


class _Weights(NamedTuple):
    """The two LSTMs, arranged for single steps: what each input adds to the gates."""

    tracker_word: Tensor
    tracker_state: Tensor
    word: Tensor
    summary: Tensor
    state: Tensor


class _Rows(NamedTuple):
    goals: Tensor
    # What the goal adds to the gates, the state and the cell: the tracker's, then the model's.
    tracker_gates: Tensor
    tracker_state: Tensor
    tracker_cell: Tensor
    gates: Tensor
    state: Tensor
    cell: Tensor


@dataclass(frozen=True)
class Readers:
    """One model's state in each of many talks. It computes what `Model.read` does."""

    model: Model
    weights: _Weights
    rows: _Rows

    @classmethod
    def start(cls, model: Model, goals: Sequence[Sequence[int]]) -> "Readers":
        tracker, known, half = model.tracker, torch.tensor(goals), model.width // 2
        inputs, tracker_state, bias, more = tracker.lstm.parameters()
        tracker_word = linear(tracker.embedding.weight, inputs)[tracker.views]
        tracker_gates = linear(tracker.counts(known), inputs, bias + more)
        inputs, state, bias, more = model.lstm.parameters()
        of_word, of_goal, of_summary = inputs.tensor_split([half, 2 * half], 1)
        word = linear(model.words(), of_word)
        gates = linear(model.goals(known), of_goal, bias + more)
        weights = (tracker_word, tracker_state, word, of_summary, state)
        small, large = torch.zeros(len(goals), len(KINDS), half), torch.zeros(len(goals), 2 * half)
        rows = _Rows(
            known, tracker_gates, small.to(word.dtype), small, gates, large.to(word.dtype), large
        )
        return cls(model, _Weights(*(each.to(word.dtype).contiguous() for each in weights)), rows)

    def __len__(self) -> int:
        return len(self.rows.goals)

    def __getitem__(self, rows: Tensor | slice) -> "Readers":
        return replace(self, rows=_Rows(*(each[rows] for each in self.rows)))

    def step(self, tokens: Tensor) -> "Readers":
        weights, rows = self.weights, self.rows
        gates = linear(rows.tracker_state, weights.tracker_state)
        gates.add_(weights.tracker_word.index_select(0, tokens)).add_(rows.tracker_gates)
        tracked = _advanced(gates, rows.tracker_cell)
        gates = linear(self.model.standing(rows.goals, tracked[0]), weights.summary)
        gates.add_(linear(rows.state, weights.state))
        gates.add_(weights.word.index_select(0, tokens)).add_(rows.gates)
        after = _Rows(*rows[:2], *tracked, rows.gates, *_advanced(gates, rows.cell))
        return replace(self, rows=after)

    def read(self, talks: Sequence[Sequence[int]]) -> "Readers":
        """Each row reads its own tokens. The longest go first, so that the others drop out."""
        tokens, lengths = padded(talks)
        lengths, order = lengths.sort(descending=True, stable=True)
        tokens, reading = tokens[order], self[order]
        ends = _Rows(*(each.clone() for each in self.rows))
        longer = (lengths > torch.arange(tokens.shape[1] + 1)[:, None]).sum(1).tolist()
        for position, (left, later) in enumerate(pairwise(longer)):
            size = _rounded(left)
            reading = reading[:size].step(tokens[:size, position])
            if later < left:
                for end, now in zip(ends, reading.rows, strict=True):
                    end[order[later:left]] = now[later:left]
        return replace(self, rows=ends)

    def next_word(self) -> Tensor:
        return self.model.next_word(self.rows.state).add_(self.model.unsaid)

    def choice(self) -> Tensor:
        return self.model.tracker.choice(self.rows.goals, self.rows.tracker_state)


def _advanced(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """An LSTM's next state and cell."""
    enter, forget, new, leave = gates.float().chunk(4, -1)
    cell = (forget.sigmoid_() * cell).addcmul_(enter.sigmoid_(), _tanh(new))
    return _tanh(cell).mul_(leave.sigmoid_()).to(gates.dtype), cell


def _tanh(numbers: Tensor) -> Tensor:
    """Several times as fast as PyTorch's own, on a processor."""
    return numbers.mul(2).sigmoid_().mul_(2).sub_(1)


def _rounded(rows: int) -> int:
    """Up to one of a few sizes, since half precision compiles a kernel for each."""
    unit = 1 << max(rows.bit_length() - 3, 2)
    return -(-rows // unit) * unit


def luck_of(random: Random) -> torch.Generator:
    return torch.Generator().manual_seed(random.getrandbits(63))


def likeliest(choices: Tensor) -> list[Counts]:
    return [TAKES[index] for index in choices[:, :NO_DEAL].argmax(1).tolist()]


def _draw(logits: Tensor, said: Tensor, may_end: Tensor, luck: torch.Generator) -> Tensor:
    """The next token of messages that have `said` words. A turn is a message or the end."""
    logits[:, EOS].masked_fill_(said == 0, -torch.inf)
    logits[:, SELECTION].masked_fill_((said > 0) | ~may_end, -torch.inf)
    shares = (logits / TEMPERATURE).softmax(1).cumsum(1)
    points = (1 - torch.rand(len(said), 1, generator=luck)) * shares[:, -1:]
    return torch.searchsorted(shares, points)[:, 0].masked_fill(said >= LONGEST_MESSAGE, EOS)


def speak(readers: Readers, may_end: Tensor, luck: torch.Generator) -> list[list[int]]:
    """A turn for each row, from its speaker's mark to its <eos> or <selection>."""
    rows = torch.arange(len(may_end))
    turns = [[YOU] for _ in range(len(rows))]
    tokens = torch.full_like(rows, YOU)
    said, live = 0, torch.ones_like(may_end)
    while live.any():
        kept = _kept(live)
        rows, live, readers = rows[kept], live[kept], readers[kept].step(tokens[kept])
        tokens = _draw(readers.next_word(), torch.full_like(rows, said), may_end[rows], luck)
        for row, token in zip(rows[live].tolist(), tokens[live].tolist(), strict=True):
            turns[row].append(token)
        said, live = said + 1, live & (tokens != EOS) & (tokens != SELECTION)
    return turns


def _kept(live: Tensor) -> Tensor | slice:
    """The live rows, and as many finished ones as fill a batch."""
    size = _rounded(int(live.sum()))
    return (~live).byte().argsort(stable=True)[:size] if size < len(live) else slice(None)


class Played(NamedTuple):
    # From the first side, and only what was added.
    tokens: Tensor
    lengths: Tensor
    turns: Tensor
    # Each side's logits for its choice, and whether the side that ended the talk walked away.
    choices: tuple[Tensor, Tensor]
    walked: Tensor


def play(
    mine: Readers,
    theirs: Readers,
    my_turn: Tensor,
    turns: Tensor,
    rules: Rules,
    luck: torch.Generator,
) -> Played:
    """Plays each talk to its end, from the start of a turn, after `turns` earlier ones."""
    rows = torch.arange(len(turns))
    ends = [side.rows.tracker_state.clone() for side in (mine, theirs)]
    starts, lengths, total, closed = (mine, theirs), rows * 0, turns.clone(), my_turn.clone()
    tokens, said, live = torch.where(my_turn, YOU, THEM), rows * 0, torch.ones_like(my_turn)
    log: list[Tensor] = []
    while True:
        log.append(torch.zeros_like(lengths).index_put_((rows,), tokens))
        mine = mine.step(tokens)
        theirs = theirs.step(torch.where(tokens <= THEM, YOU + THEM - tokens, tokens))
        if (over := live & (tokens == SELECTION)).any():
            done = rows[over]
            for end, side in zip(ends, (mine, theirs), strict=True):
                end[done] = side.rows.tracker_state[over]
            lengths[done], total[done], closed[done] = len(log), turns[over], my_turn[over]
            live = live & ~over
            if not live.any():
                break
            kept = _kept(live)
            mine, theirs = mine[kept], theirs[kept]
            rows, tokens, said, live, turns, my_turn = (
                each[kept] for each in (rows, tokens, said, live, turns, my_turn)
            )
        passes = tokens == EOS
        turns, my_turn = turns + passes, my_turn ^ passes
        logits = torch.where(my_turn[:, None], mine.next_word(), theirs.next_word())
        drawn = _draw(logits, said, turns > 0, luck)
        drawn.masked_fill_(turns >= rules.max_turns, SELECTION)
        tokens = torch.where(passes, torch.where(my_turn, YOU, THEM), drawn)
        said = (said + 1).masked_fill_(passes | (tokens == EOS), 0)
    own, other = (
        side.model.tracker.choice(side.rows.goals, end)
        for side, end in zip(starts, ends, strict=True)
    )
    walked = walks_away(torch.where(closed[:, None], own, other), total, rules)
    return Played(torch.stack(log, 1), lengths, total, (own, other), walked)


def walks_away(choices: Tensor, turns: Tensor, rules: Rules) -> Tensor:
    """Whoever ends the talk declares no deal if the rules allow it and it expects none."""
    allowed = (turns >= rules.no_deal_after) & (turns < rules.max_turns)
    return allowed & (choices.argmax(1) == NO_DEAL)
