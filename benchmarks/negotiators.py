"""Measure trained negotiators against the likelihood agent, beside people and the paper."""

import argparse
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import sqrt
from pathlib import Path
from random import Random
from statistics import fmean, median, stdev
from time import perf_counter, process_time
from typing import Any, NamedTuple

import torch

from torbel.engine.learning import LearningError
from torbel_experiments.bargaining.claims import tactics
from torbel_experiments.bargaining.negotiator import likelihood, planning, training
from torbel_experiments.bargaining.negotiator.corpus import (
    Corpus,
    Dialogue,
    read_dialogues,
    read_folder,
)
from torbel_experiments.bargaining.negotiator.folders import Card, read_policy
from torbel_experiments.bargaining.negotiator.model import Model, fast_arithmetic
from torbel_experiments.bargaining.negotiator.planning import Situation, Step
from torbel_experiments.bargaining.negotiator.reinforce import Reward
from torbel_experiments.bargaining.negotiator.selfplay import Rules
from torbel_experiments.bargaining.negotiator.words import SELECTION, THEM, YOU, flipped, written
from torbel_experiments.bargaining.scenarios import Scenario
from torbel_experiments.bargaining.splits import is_pareto_optimal, rest, worth

RULES = Rules()
CANDIDATES, PLAYOUTS = 10, 5
# The stage that each agent comes from, and whether it plans.
AGENTS = {
    "likelihood": ("likelihood", False),
    "rl": ("rl", False),
    "rollouts": ("likelihood", True),
    "rl+rollouts": ("rl", True),
}
# Lewis et al. 2017, from a secondary source.
PAPER = {
    "likelihood": "5.4 to 5.5; 87.9% agreed; 49.6% Pareto; perplexity 5.47",
    "rl": "7.1 to 4.2; perplexity 5.86",
    "rollouts": "7.3 to 5.1",
    "rl+rollouts": "8.3 to 4.2; 94.4% agreed; 74.8% Pareto",
}
CURVE = [Reward(-0.5), Reward(), Reward(0.5), Reward(1), Reward(0, 1), Reward(0, 4)]
PARTS = (*AGENTS, "people", "perplexity", "move", "curve")
_SHARES = ("agreed", "pareto", "feigned (machine-read)")

Figures = dict[str, Any]


def move(model: Model, plans: bool, situations: Sequence[Situation], random: Random) -> list[Step]:
    drawn = planning.draw(model, situations, CANDIDATES if plans else 1, RULES, random)
    if not plans:
        return [steps[0] for steps in drawn]
    scores = planning.expected(model, situations, drawn, PLAYOUTS, RULES, random)
    return [steps[each.index(max(each))] for steps, each in zip(drawn, scores, strict=True)]


@torch.inference_mode()
def negotiate(
    model: Model, plans: bool, partner: Model, scenarios: Sequence[Scenario], seed: int
) -> list[Dialogue]:
    """From the agent's side. It speaks first in every second scenario."""
    random, walked = Random(seed), set()
    talks: list[tuple[int, ...]] = [()] * len(scenarios)
    for turn in range(RULES.max_turns + 1):
        for side, (player, planned) in enumerate(((model, plans), (partner, False))):
            view: Callable[[Iterable[int]], Iterable[int]] = flipped if side else list
            due = range((turn + side) % 2, len(talks), 2)
            rows = sorted(
                (r for r in due if SELECTION not in talks[r]), key=lambda r: len(talks[r])
            )
            size = 128 if planned else 1024
            for part in (rows[start : start + size] for start in range(0, len(rows), size)):
                steps = [Step((YOU, SELECTION))] * len(part)
                if turn < RULES.max_turns:
                    known = ((scenarios[row], tuple(view(talks[row]))) for row in part)
                    asked = [Situation(s.pool, s.values[side], t, turn, turn > 0) for s, t in known]
                    with fast_arithmetic():
                        steps = move(player, planned, asked, random)
                for row, step in zip(part, steps, strict=True):
                    talks[row] += tuple(view(step.tokens))
                    walked |= {row} if step.walks else set()
    ended = list(zip(scenarios, talks, strict=True))
    takes = planning.entries(model, [Situation(s.pool, s.values[0], talk) for s, talk in ended])
    theirs = [Situation(s.pool, s.values[1], tuple(flipped(talk))) for s, talk in ended]
    others = planning.entries(partner, theirs)
    dialogues = []
    for row, (scenario, talk) in enumerate(ended):
        pool, values, take = scenario.pool, scenario.values, takes[row]
        entered = None if row in walked else take
        fits = "deal" if rest(pool, take) == others[row] else "failed"
        turns, outcome = tuple(model.vocabulary.decode(talk)), fits if entered else "no_deal"
        dialogues.append(Dialogue(pool, *values, turns, talk[-2] != THEM, entered, outcome))
    return dialogues


class Estimate(NamedTuple):
    mean: float
    # Half the width of its 95% interval.
    margin: float


def estimate(clusters: Sequence[Sequence[float]]) -> Estimate | None:
    """Clusters are independent, while the numbers in one need not be."""
    if len(clusters := [each for each in clusters if each]) < 2:
        return None
    mean = fmean(number for each in clusters for number in each)
    spread = stdev(sum(each) - mean * len(each) for each in clusters)
    return Estimate(mean, 1.96 * spread / fmean(map(len, clusters)) / sqrt(len(clusters)))


def measured(side: Dialogue) -> dict[str, float | None]:
    take = side.take if side.outcome == "deal" else None
    own = worth(take, side.values) if take else 0
    other = worth(rest(side.pool, take), side.partner_values) if take else 0
    said = [(mine, " ".join(words)) for mine, words in side.turns]
    read = tactics(side.pool, side.values, said, side.take)
    optimal = is_pareto_optimal(side.pool, take, side.values, side.partner_values) if take else None
    return {
        "score": own,
        "partner's score": other,
        "lead": own - other,
        "agreed": bool(take),
        "pareto": optimal,
        "messages": len(said),
        "feigned (machine-read)": read.feigned if read.could_feign else None,
        "stubbornness (machine-read)": read.stubbornness,
    }


def summary(negotiations: Iterable[Sequence[Dialogue]]) -> Figures:
    rows = [list(map(measured, sides)) for sides in negotiations]
    return {"negotiations": len(rows)} | {
        name: estimate([[n for row in sides if (n := row[name]) is not None] for sides in rows])
        for name in rows[0][0]
    }


def people(data: Path) -> Figures:
    negotiations: dict[object, list[Dialogue]] = {}
    for side in read_dialogues(data.name, data.read_bytes()):
        negotiations.setdefault(side.negotiation, []).append(side)
    return summary(negotiations.values())


@torch.inference_mode()
def move_seconds(model: Model, dialogues: Sequence[Dialogue], count: int) -> Figures:
    """Single moves with rollouts, at full precision as in a seat, in people's test dialogues."""
    random, walls, cpus = Random(0), [], []
    for side in random.choices([d for d in dialogues if any(m for m, _ in d.turns)], k=count):
        turn = random.choice([n for n, (mine, _) in enumerate(side.turns) if mine])
        tokens = tuple(model.vocabulary.encode(side.turns[:turn]))
        wall, cpu = perf_counter(), process_time()
        move(model, True, [Situation(side.pool, side.values, tokens, turn, turn > 0)], random)
        walls.append(perf_counter() - wall)
        cpus.append(process_time() - cpu)
    return {
        f"{name} {clock} seconds": round(function(seconds), 3)
        for clock, seconds in (("cpu", cpus), ("wall", walls))
        for name, function in (("median", median), ("longest", max))
    }


def curve(
    card: Card,
    model: Model,
    corpus: Corpus,
    scenarios: Sequence[Scenario],
    options: argparse.Namespace,
) -> Iterator[tuple[str, Figures]]:
    """Short runs of self-play from the one likelihood model. They are kept in the folder."""
    lessons = training.Lessons(corpus, model.vocabulary)
    recipe = {"seed": card["seed"], "data": card["data"], **card["recipe"]}
    for reward in CURVE:
        stage = training.self_play(lessons, model, recipe, options.curve_updates, reward)
        name = f"partner {reward.partner_weight:g}, penalty {reward.feigning_penalty:g}"
        out = options.folder / "curve" / f"{options.curve_updates} updates, {name}"
        own, tuned = training.run(stage, lessons, out, lambda share, words: None)
        played = negotiate(tuned, False, model, scenarios, options.seed)
        yield name, summary([d] for d in played) | {"perplexity": own["test"]["perplexity"]}


def read_scenarios(path: Path) -> list[Scenario]:
    """selfplay.txt has two lines for each: counts and values, for one side and then the other."""
    lines = [tuple(map(int, line.split())) for line in path.read_text().splitlines()]
    pairs = zip(lines[::2], lines[1::2], strict=True)
    return [Scenario(mine[::2], (mine[1::2], theirs[1::2])) for mine, theirs in pairs]


def transcript(side: Dialogue) -> str:
    lines = (f"  {'agent' if mine else 'partner'}: {written(words)}" for mine, words in side.turns)
    head = f"pool {side.pool}, values {side.values}, partner's {side.partner_values}"
    return "\n".join([f"{head}: {side.outcome}, takes {side.take}", *lines])


def results(options: argparse.Namespace) -> Iterator[tuple[str, Figures]]:
    policies = {stage: read_policy(options.folder / stage) for stage in ("likelihood", "rl")}
    card, partner = policies["likelihood"]
    corpus = read_folder(options.data, card["seed"])
    if corpus.described() != card["data"]:
        raise LearningError(f"{options.folder} was not trained on {options.data}.")
    if options.validation:
        scenarios = [Scenario(d.pool, (d.values, d.partner_values)) for d in corpus.validation]
    else:
        scenarios = read_scenarios(options.data / "selfplay.txt")
    if options.scenarios and options.scenarios < len(scenarios):
        scenarios = Random(options.seed).sample(scenarios, options.scenarios)
    for part in options.only:
        if part in AGENTS:
            (stage, plans), wall, cpu = AGENTS[part], perf_counter(), process_time()
            played = negotiate(policies[stage][1], plans, partner, scenarios, options.seed)
            took = f"{perf_counter() - wall:.0f} s, {process_time() - cpu:.0f} s of CPU"
            yield part, summary([d] for d in played) | {"paper": PAPER[part], "took": took}
            for side in Random(options.seed).sample(played, min(options.read, len(played))):
                print(transcript(side))
        elif part == "people":
            yield part, people(options.data / "data.txt")
        elif part == "curve":
            yield from curve(card, partner, corpus, scenarios, options)
        else:
            for stage, (_, model) in policies.items():
                if part == "move":
                    yield f"a move of {stage}", move_seconds(model, corpus.test, options.moves)
                else:
                    rows = likelihood.examples(corpus.test, model.vocabulary)
                    yield f"{stage} on people's test dialogues", likelihood.figures(model, rows)


def shown(name: str, value: object) -> str:
    if not isinstance(value, Estimate):
        return str(value)
    if name in _SHARES:
        return f"{value.mean:.1%} ± {100 * value.margin:.1f}"
    return f"{value.mean:.2f} ± {value.margin:.2f}"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.negotiators", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="what `torbel train negotiator` wrote")
    add("data", type=Path, help="the corpus's folder, with selfplay.txt")
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to measure")
    add("--scenarios", type=int, help="play only a seeded sample of this size")
    add("--validation", action="store_true", help="play the validation scenarios, for tuning")
    add("--curve-updates", type=int, default=100, help="updates for each point of the curve")
    add("--moves", type=int, default=100, help="moves to time")
    add("--read", type=int, default=0, help="print this many dialogues of each agent")
    add("--seed", type=int, default=0)
    add("--json", type=Path, help="also write the figures to this file")
    options, everything = parser.parse_args(arguments), {}
    torch.set_num_threads(1)
    try:
        for title, figures in results(options):
            everything[title] = figures
            lines = (f"  {name}: {shown(name, value)}" for name, value in figures.items())
            print(title, *lines, sep="\n", flush=True)
    except (LearningError, OSError) as error:
        parser.exit(1, f"{error}\n")
    if options.json:
        options.json.write_text(json.dumps(everything, indent=1))


if __name__ == "__main__":
    main()
