"""Tiny negotiators, trained on dialogues that are made up here."""

from argparse import ArgumentParser
from random import Random

import pytest

from torbel.engine.learning import Training
from torbel_experiments.bargaining.negotiator import learner
from torbel_experiments.bargaining.scenarios import valid_scenarios
from torbel_experiments.bargaining.splits import PLURALS, rest, worth

TINY = ["--width", "24", "--min-count", "2", "--epochs", "2", "--updates", "1"]
ASKS = ("i want the {}", "i need the {} , you can have the rest .", "can i have the {} ?")


def corpus_lines(negotiations, seed=0):
    """One side asks for the kind that it values most, and the other agrees."""
    random = Random(seed)
    scenarios = [each for each in valid_scenarios() if 0 not in each.values[1]]
    for scenario in random.sample(scenarios, negotiations):
        pool, (first, second) = scenario.pool, scenario.values
        wanted = max(range(3), key=lambda kind: pool[kind] * first[kind])
        take = tuple(count * (kind == wanted) for kind, count in enumerate(pool))
        ask, reply = random.choice(ASKS).format(PLURALS[wanted]), random.choice(("deal", "ok"))
        sides = ("YOU:", "THEM:", first, second, take), ("THEM:", "YOU:", second, first, None)
        for a, b, mine, theirs, own in sides:
            own = own or rest(pool, take)
            items = " ".join(f"item{kind}={count}" for kind, count in enumerate(own))
            yield (
                f"{_goal(pool, mine)} {a} {ask} <eos> {b} {reply} <eos> {a} <selection> {items} "
                f"<eos> reward={worth(own, mine)} agree {_goal(pool, theirs)}"
            )


def _goal(pool, values):
    return " ".join(f"{count} {value}" for count, value in zip(pool, values, strict=True))


def write_corpus(folder, negotiations=60):
    folder.mkdir(exist_ok=True)
    (folder / "data.txt").write_text("\n".join(corpus_lines(negotiations)) + "\n")
    return folder


def train(data, out, *options, seed=0, **hooks):
    parser = ArgumentParser()
    learner.arguments(parser)
    return learner.train(Training(out, seed, parser.parse_args([str(data), *options]), **hooks))


@pytest.fixture(scope="session")
def negotiators(learning, tmp_path_factory):
    """A folder with the policies `likelihood` and `rl`, and their corpus in `data`."""
    out = tmp_path_factory.mktemp("negotiators")
    train(write_corpus(out / "data", 400), out, *TINY, "--epochs", "12", "--width", "64")
    return out
