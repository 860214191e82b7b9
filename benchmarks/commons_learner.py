"""A policy from `torbel train commons` and the game's bots, in the same held-out worlds."""

import argparse
import json
import time
from pathlib import Path
from statistics import fmean
from typing import Any

from torbel.engine.learning import CARD, WEIGHTS, LearningError, Policy
from torbel.stats import FEWEST_SOCIETIES, mean
from torbel_experiments.commons.learner import learner
from torbel_experiments.commons.learner.evaluation import LEARNED, play

BOTS = ("random", "greedy", "oracle")
# Clear of the worlds on a card, by which someone may have chosen the policy.
FIRST_WORLD = 1000


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.commons_learner", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="of the same game")
    parser.add_argument("--worlds", type=int, default=30)
    options = parser.parse_args()
    if options.worlds < FEWEST_SOCIETIES:
        parser.error(f"an interval needs at least {FEWEST_SOCIETIES} worlds")
    policies, designs = {}, set()
    for folder in options.folders:
        try:
            files = {name: (folder / name).read_bytes() for name in (CARD, WEIGHTS)}
            policies[folder] = learner.load(files)
        except (OSError, LearningError) as error:
            parser.error(f"{folder}: {error}")
        card = json.loads(files[CARD])
        designs.add((card["game"], card["settings"]["players"]))
        print(f"{folder}: {card['steps']:,} steps in {card['cpu_seconds']:.0f} CPU seconds")
    if len(designs) > 1:
        parser.error("the policies must be for the same game and number of players")
    [(game, players)] = designs
    worlds = range(FIRST_WORLD, FIRST_WORLD + options.worlds)
    teams = [(bot, bot, next(iter(policies.values()))) for bot in BOTS]
    teams += [(str(folder), LEARNED, policy) for folder, policy in policies.items()]
    measured = {
        name: [_trial(game, [agent] * players, world, policy) for world in worlds]
        for name, agent, policy in teams
    }
    _print(measured)


def _trial(game: str, lineup: list[str], world: int, policy: Policy) -> dict[str, float]:
    began = time.process_time()
    rows = play(game, lineup, world, policy)
    seconds = time.process_time() - began

    def total(column: str) -> float:
        return sum(float(row[column]) for row in rows)

    counted = ("apples", "zaps") if game == "harvest" else ("apples", "clears")
    figures = {column: total(column) for column in ("points", *counted)}
    if game == "harvest":
        figures["lifetime"] = rows[0]["lifetime"]
    return figures | {"ms an action": 1000 * seconds / total("asks")}


def _print(measured: dict[str, list[dict[str, float]]]) -> None:
    others = list(measured["random"][0])[1:]
    table: list[list[Any]] = [["Team", "Points", "Less random", "Less greedy", *others]]
    table.append(["---"] * len(table[0]))
    points = {name: [trial["points"] for trial in trials] for name, trials in measured.items()}
    for name, own in points.items():
        leads = [
            "" if name == bot else _interval([a - b for a, b in zip(own, points[bot], strict=True)])
            for bot in ("random", "greedy")
        ]
        means = [f"{fmean(trial[key] for trial in measured[name]):.3g}" for key in others]
        table.append([name, _interval(own), *leads, *means])
    for row in table:
        print("|", " | ".join(row), "|")


def _interval(values: list[float]) -> str:
    found = mean(values)
    around = " ({:.1f} to {:.1f})".format(*found.interval) if found.interval else ""
    return f"{found.value:.1f}{around}"


if __name__ == "__main__":
    main()
