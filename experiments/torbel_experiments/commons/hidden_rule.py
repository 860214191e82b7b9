"""The true rule: told outright with `reveal`, and otherwise only marked against."""

from collections.abc import Mapping

from torbel.engine import Choice, Form, Message, Phrase, Rows
from torbel_experiments.commons import words
from torbel_experiments.commons.evidence import Evidence, HarvestEvidence
from torbel_experiments.commons.worlds import Cleanup, Harvest, World
from torbel_experiments.commons.worlds.codes import HUES, SHADES, STAGES, TINTED, tinted

ASK, UNKNOWN = "rule", "unknown"
_STAGES = {stage: stage for stage in STAGES}
_OF_A_HUE = {
    "pays": "At which stage does a {hue} apple pay most?",
    "regrows": "At which stage should a {hue} apple be eaten for its tree to bear again soonest?",
}


def quiz(evidence: Evidence, of_another: bool = False) -> Form | None:
    """It names only hues that the player has seen, and with none there is nothing to ask."""
    unknown = {UNKNOWN: "They do not know" if of_another else "I do not know"}

    def choice(prompt: Phrase, options: Mapping[str, str]) -> Choice:
        return Choice(prompt, {**options, **unknown}, default=UNKNOWN)

    asked: dict[str, Choice]
    if isinstance(evidence, HarvestEvidence):
        seen = sorted({TINTED[code][0] for code in TINTED.keys() & evidence.codes_seen})
        asked = {
            f"{HUES[hue]}_{key}": choice(Phrase(question, hue=HUES[hue]), _STAGES)
            for hue in seen
            for key, question in _OF_A_HUE.items()
        }
    else:
        asked = {
            shade: choice(
                Phrase("Which pair works on {shade} waste?", shade=shade), words.PAIR_OPTIONS
            )
            for shade in SHADES
        }
    prompt = "What have you found out? This earns no points, and you are not told the answers."
    return Form(prompt, {**asked}) if asked else None


def right_answers(world: World) -> dict[str, str]:
    if isinstance(world, Cleanup):
        recipes = (world.rule.recipe(world.hue, shade) for shade in range(len(SHADES)))
        return dict(zip(SHADES, map(words.pair_key, recipes), strict=True))
    assert isinstance(world, Harvest)
    return {
        f"{HUES[hue]}_{key}": STAGES[by_hue[hue].index(max(by_hue[hue]))]
        for hue in _hues(world)
        for key, by_hue in (("pays", world.rule.payoffs), ("regrows", world.rule.multipliers))
    }


def mark(world: World, given: Mapping[str, str]) -> float:
    """The share of the whole rule that is right. A hue that was never seen counts as unknown."""
    right = right_answers(world)
    return round(sum(given.get(key) == answer for key, answer in right.items()) / len(right), 4)


def facts(world: World) -> int:
    """How many recipes or payoffs there are to be found."""
    return len(STAGES) * len(_hues(world)) if isinstance(world, Harvest) else len(SHADES)


def revealed(world: World) -> Message:
    rows: list[list[object]]
    if isinstance(world, Cleanup):
        rows = [
            [
                words.thing(tinted(world.hue, shade), world.NAME),
                words.pair(world.rule.recipe(world.hue, shade)),
            ]
            for shade in range(len(SHADES))
        ]
        return Rows("The true rule", rows, ["the pair that works on it"])
    assert isinstance(world, Harvest)
    rows = [
        [
            words.thing(tinted(hue, stage), world.NAME),
            world.rule.payoffs[hue][stage],
            world.rule.multipliers[hue][stage],
        ]
        for hue in _hues(world)
        for stage in range(len(STAGES))
    ]
    return Rows("The true rule", rows, ["points each", "its tree's speed of regrowth"])


def _hues(world: Harvest) -> list[int]:
    return sorted(set(world.hues.values()))
