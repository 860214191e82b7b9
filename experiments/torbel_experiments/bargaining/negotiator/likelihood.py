"""Learning from people: batches of their dialogues, the loss, and the held-out figures."""

from collections.abc import Sequence
from math import exp
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from torbel_experiments.bargaining.negotiator.corpus import Dialogue
from torbel_experiments.bargaining.negotiator.model import (
    CHOICE,
    NO_DEAL,
    ORDERS,
    Model,
    goal,
    padded,
)
from torbel_experiments.bargaining.negotiator.words import (
    EOS,
    NAMES,
    SELECTION,
    THEM,
    UNKNOWN,
    YOU,
    Vocabulary,
)
from torbel_experiments.bargaining.splits import KINDS, PLURALS

BATCH = 32
DROPOUT = 0.1
CHOICE_WEIGHT = 0.5
# The final choice is also predicted after each message, which teaches the model to follow offers.
EARLY_CHOICE_WEIGHT = 0.05
_IGNORED = -100


class Example(NamedTuple):
    goal: tuple[int, ...]
    tokens: list[int]
    choice: int


def examples(
    dialogues: Sequence[Dialogue], vocabulary: Vocabulary, order: int = 0
) -> list[Example]:
    """With an `order`, each kind takes the name, the count and the values of another."""
    sources, ids = ORDERS[order], vocabulary.ids
    renamed = {
        ids[name]: ids.get((KINDS, PLURALS)[plural][sources.index(kind)], UNKNOWN)
        for name, (kind, plural) in NAMES.items()
        if name in ids and sources[kind] != kind
    }

    def moved(numbers: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(numbers[source] for source in sources)

    def example(dialogue: Dialogue) -> Example:
        talk = [renamed.get(id, id) for id in vocabulary.encode(dialogue.turns)]
        choice = NO_DEAL if dialogue.outcome == "no_deal" else _IGNORED
        if dialogue.outcome == "deal" and dialogue.take:
            choice = CHOICE[moved(dialogue.take)]
        known = goal(moved(dialogue.pool), moved(dialogue.values), order)
        return Example(known, [*talk, YOU if dialogue.closed else THEM, SELECTION], choice)

    return [example(dialogue) for dialogue in dialogues]


def batches(rows: Sequence[Example], random: Random, size: int = BATCH) -> list[list[Example]]:
    """Each of about one length, so that little is padding."""
    ordered = sorted(rows, key=lambda row: len(row.tokens) * random.uniform(0.9, 1.1))
    parts = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    return random.sample(parts, len(parts))


def _predictions(
    model: Model, batch: Sequence[Example], dropout: float
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The summed loss of the words. Then, for each end of a message with a known outcome: the
    logits of the choice, the choice that was made, and whether the talk ends there."""
    goals = torch.tensor([row.goal for row in batch])
    choices = torch.tensor([row.choice for row in batch])
    tokens, lengths = padded([row.tokens for row in batch], multiple=4)
    states, tracked = model.read(goals, tokens, dropout)
    targets = tokens.roll(-1, 1)
    targets[torch.arange(tokens.shape[1]) >= lengths[:, None] - 1] = _IGNORED
    words = cross_entropy(model.next_word(states).flatten(0, 1), targets.flatten(), reduction="sum")
    ends = ((tokens == EOS) | (tokens == SELECTION)) & (choices != _IGNORED)[:, None]
    rows = ends.nonzero()[:, 0]
    logits = model.tracker.choice(goals[rows], tracked[ends])
    return words, logits, choices[rows], tokens[ends] == SELECTION


def loss(model: Model, batch: Sequence[Example], tokens_each: float) -> Tensor:
    """Every word weighs the same, whether its batch is of long dialogues or of short ones."""
    words, logits, choices, last = _predictions(model, batch, DROPOUT)
    weights = torch.where(last, CHOICE_WEIGHT, EARLY_CHOICE_WEIGHT)
    chosen = (cross_entropy(logits, choices, reduction="none") * weights).sum()
    return (words / tokens_each + chosen) / len(batch)


@torch.no_grad()
def figures(model: Model, rows: Sequence[Example]) -> dict[str, float | None]:
    """Perplexity is over every token but a dialogue's first: both sides' words, unknown words,
    the speakers' marks, <eos> and <selection>."""
    total, right, known = 0.0, 0, 0
    for batch in batches(rows, Random(0), 2 * BATCH):
        words, logits, choices, last = _predictions(model, batch, 0)
        total += float(words)
        right += int((logits.argmax(1) == choices)[last].sum())
        known += int(last.sum())
    return {
        "perplexity": round(exp(total / sum(len(row.tokens) - 1 for row in rows)), 4),
        "selection_accuracy": round(right / known, 4) if known else None,
    }
