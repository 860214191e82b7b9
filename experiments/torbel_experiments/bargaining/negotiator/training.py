"""The two stages of training, each in rounds that are saved as they finish."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from random import Random
from time import perf_counter, process_time
from typing import Any

import torch
from torch import Tensor

from torbel.engine.learning import CARD, LearningError, Training
from torbel_experiments.bargaining.negotiator import folders, likelihood, reinforce
from torbel_experiments.bargaining.negotiator.corpus import Corpus, Dialogue
from torbel_experiments.bargaining.negotiator.folders import Card
from torbel_experiments.bargaining.negotiator.model import ORDERS, Model, fast_arithmetic
from torbel_experiments.bargaining.negotiator.words import NAMES, Vocabulary
from torbel_experiments.bargaining.scenarios import Scenario, valid_scenarios
from torbel_experiments.bargaining.splits import KINDS

UPDATES_IN_ROUND = 50
SCENARIOS_IN_UPDATE = 32
# Of people's dialogues against self-play, in every update.
SUPERVISED_WEIGHT = 3
# The share of dialogues that keep their own names for the kinds, besides those drawn by chance.
UNRENAMED = 0.3
_FEWEST_TALKS = 5


@dataclass(frozen=True)
class Stage:
    name: str
    # All that decides the result. A run goes on only from what the same recipe left.
    recipe: Card
    model: Model
    rounds: int
    learning_rate: float
    weight_decay: float
    # A round's losses, each with the share of the stage that is done.
    losses: Callable[[int, Random], Iterator[tuple[float, Tensor]]]
    # Figures on the validation data, and how good they are.
    validate: Callable[[], tuple[Card, float]]


_FEWEST_TALKS = 5


def train(training: Training, corpus: Corpus) -> Mapping[str, Any]:
    options = training.options
    if options.width not in folders.WIDTHS:
        raise LearningError("--width must be an even number from 8 to 1024.")
    torch.set_num_threads(options.threads)
    lessons = Lessons(corpus, _vocabulary(corpus, options.min_count))
    recipe = {"seed": training.seed, "data": corpus.described()}
    recipe |= {name: getattr(options, name) for name in ("width", "min_count", "epochs")}
    torch.manual_seed(training.seed)
    first = imitation(lessons, Model(lessons.vocabulary, options.width), recipe)
    before, model = run(first, lessons, training.out, lambda s, w: training.show(s / 2, w))
    reward = reinforce.Reward(options.partner_weight, options.feigning_penalty)
    second = self_play(lessons, model, recipe, options.updates, reward)
    after, _ = run(second, lessons, training.out, lambda s, w: training.show(0.5 + s / 2, w))
    training.show(1, "done")
    return {
        "test_perplexity": before["test"]["perplexity"],
        "words": len(lessons.vocabulary.words),
        "dialogues": corpus.described()["dialogues"],
        **{
            card["stage"]: {name: card[name] for name in ("validation", "test", "seconds")}
            for card in (before, after)
        },
    }


def _vocabulary(corpus: Corpus, least: int) -> Vocabulary:
    said = [(d.negotiation, word) for d in corpus.training for _, turn in d.turns for word in turn]
    if corpus.source.startswith("session"):
        # The card lists the words, so it must not hold a name that came up in a talk or two.
        talks = Counter(word for _, word in set(said))
        said = [(talk, word) for talk, word in said if talks[word] >= _FEWEST_TALKS]
    vocabulary = Vocabulary.of([tuple(word for _, word in said)], least)
    named = {NAMES[word][0] for word in vocabulary.words if word in NAMES}
    if missing := [kind for index, kind in enumerate(KINDS) if index not in named]:
        raise LearningError(
            f'The training dialogues have the word "{missing[0]}" under {least} times. They must '
            "be in English. If they are few, lower --min-count."
        )
    return vocabulary


class Lessons:
    """A corpus as the model reads it."""

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary) -> None:
        self.corpus, self.vocabulary = corpus, vocabulary
        self.renamed = [
            likelihood.examples(corpus.training, vocabulary, order) for order in range(len(ORDERS))
        ]
        self.training = self.renamed[0]
        self.validation = likelihood.examples(corpus.validation, vocabulary)
        self.test = likelihood.examples(corpus.test, vocabulary)
        self.tokens_each = sum(len(row.tokens) for row in self.training) / len(self.training)


def imitation(lessons: Lessons, model: Model, recipe: Card) -> Stage:
    def losses(epoch: int, random: Random) -> Iterator[tuple[float, Tensor]]:
        rows = [
            versions[0] if random.random() < UNRENAMED else random.choice(versions)
            for versions in zip(*lessons.renamed, strict=True)
        ]
        batches = likelihood.batches(rows, random)
        for index, batch in enumerate(batches):
            with fast_arithmetic():
                loss = likelihood.loss(model, batch, lessons.tokens_each)
            yield (epoch + index / len(batches)) / recipe["epochs"], loss

    def validate() -> tuple[Card, float]:
        figures: Card = likelihood.figures(model, lessons.validation)
        return figures, -figures["perplexity"]

    return Stage("likelihood", recipe, model, recipe["epochs"], 5e-3, 0.08, losses, validate)


def self_play(
    lessons: Lessons, partner: Model, recipe: Card, updates: int, reward: reinforce.Reward
) -> Stage:
    model = deepcopy(partner)
    model.partner = deepcopy(partner).requires_grad_(False)
    # It learns what to say. What a talk has settled, it goes on reading as people do.
    model.tracker.requires_grad_(False)
    seen, held_out = _scenarios(lessons.corpus.training), _scenarios(lessons.corpus.validation)

    def losses(round: int, random: Random) -> Iterator[tuple[float, Tensor]]:
        batches = likelihood.batches(lessons.training, random)
        for update in range(updates)[round * UPDATES_IN_ROUND :][:UPDATES_IN_ROUND]:
            # The valid scenarios have pools that people may never have met.
            sources = random.choices((seen, valid_scenarios()), (3, 1), k=SCENARIOS_IN_UPDATE)
            scenarios = [random.choice(source) for source in sources]
            with fast_arithmetic():
                own = reinforce.loss(model, partner, scenarios, reward, random)
                people = likelihood.loss(model, random.choice(batches), lessons.tokens_each)
            yield update / updates, own + SUPERVISED_WEIGHT * people

    def validate() -> tuple[Card, float]:
        with fast_arithmetic():
            against = reinforce.figures(model, partner, held_out, reward)
        return {**likelihood.figures(model, lessons.validation), **against}, against["reward"]

    recipe = {**recipe, "updates": updates, **reward._asdict()}
    return Stage("rl", recipe, model, ceil(updates / UPDATES_IN_ROUND), 1e-3, 0, losses, validate)


def _scenarios(dialogues: Sequence[Dialogue]) -> list[Scenario]:
    return [Scenario(each.pool, (each.values, each.partner_values)) for each in dialogues]


def run(
    stage: Stage, lessons: Lessons, out: Path, show: Callable[[float, str], None]
) -> tuple[Card, Model]:
    """Writes the stage's folder with its best round, unless that is there already."""
    folder, checkpoint = out / stage.name, out / f"{stage.name}.checkpoint"
    if not (folder / CARD).exists():
        notes = _fit(stage, checkpoint, show)
        card = {
            "learner": "negotiator",
            "stage": stage.name,
            "seed": stage.recipe["seed"],
            "data": stage.recipe["data"],
            "recipe": {k: v for k, v in stage.recipe.items() if k not in ("seed", "data")},
            **{name: notes[name] for name in ("best_round", "validation")},
            "test": likelihood.figures(stage.model, lessons.test),
            "seconds": {name: round(notes[name]) for name in ("wall", "cpu")},
            "vocabulary": lessons.vocabulary.words,
        }
        folders.write_policy(folder, card, stage.model)
    card, model = folders.read_policy(folder)
    _check_same(
        {**card["recipe"], "seed": card.get("seed"), "data": card.get("data")}, stage, folder
    )
    checkpoint.unlink(missing_ok=True)
    return card, model


def _check_same(recipe: Card, stage: Stage, path: Path) -> None:
    if changed := [name for name, value in stage.recipe.items() if recipe.get(name) != value]:
        raise LearningError(
            f"{path} is from a run that differs in {', '.join(changed).replace('_', '-')}. "
            "Repeat that run's command, or name another folder with --out."
        )


def _fit(stage: Stage, checkpoint: Path, show: Callable[[float, str], None]) -> Card:
    """Leaves the model at its best round. Each round has its own seed, so that a run which was
    interrupted ends with the same weights."""
    model, best = stage.model, stage.model.state_dict()
    tuned = {name: each for name, each in model.named_parameters() if each.requires_grad}
    optimizer = torch.optim.AdamW(
        tuned.values(), betas=(0.9, 0.98), weight_decay=stage.weight_decay, fused=True
    )
    notes: Card = {"recipe": stage.recipe, "rounds": 0, "wall": 0, "cpu": 0}
    if checkpoint.exists():
        notes, saved = folders.read_checkpoint(checkpoint)
        _check_same(notes["recipe"], stage, checkpoint)
        model.load_state_dict(saved["model"])
        best = saved["best"]
        optimizer.state.update({each: saved[name] for name, each in tuned.items()})
    for round in range(notes["rounds"], stage.rounds):
        wall, cpu = perf_counter(), process_time()
        random = Random(f"{stage.recipe['seed']} {stage.name} {round}")
        torch.manual_seed(random.getrandbits(63))
        for done, loss in stage.losses(round, random):
            show(done, _progress(stage, round, notes))
            # The rate rises briefly, holds, and falls to zero over the last two thirds.
            rate = stage.learning_rate * min(0.1 + 50 * done, 1, 1.5 * (1 - done))
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(tuned.values(), 1)
            optimizer.step()
        figures, merit = stage.validate()
        if not round or merit > notes["merit"]:
            notes |= {"merit": merit, "validation": figures, "best_round": round + 1}
            best = deepcopy(model.state_dict())
        notes["wall"] += perf_counter() - wall
        notes["cpu"] += process_time() - cpu
        notes["rounds"] = round + 1
        states = {name: optimizer.state[each] for name, each in tuned.items()}
        saved = {"model": model.state_dict(), "best": best, **states}
        folders.write_checkpoint(checkpoint, notes, saved)
    model.load_state_dict(best)
    return notes


def _progress(stage: Stage, round: int, notes: Card) -> str:
    best = notes.get("validation", {})
    shown = [f"{name} {best[name]:.2f}" for name in ("perplexity", "score") if name in best]
    return ", ".join([f"{stage.name}, round {round + 1} of {stage.rounds}", *shown])
