"""A trial of the game itself, whose maps and rules are all held out from training."""

from collections.abc import Sequence
from typing import Any

from torbel.engine import Game, answers
from torbel.engine.learning import Policy
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.state import Ask
from torbel_experiments.commons.rules import cleanup, harvest

LEARNED = "learned"
_GAMES: dict[str, tuple[Game[Any], dict[str, bool]]] = {
    "cleanup": (cleanup, {}),
    "harvest": (harvest, {"references": False}),
}


def play(name: str, lineup: Sequence[str], world: int, policy: Policy) -> list[dict[str, Any]]:
    """Each seat's row of `commons`. The lineup names bots, and the policy as `LEARNED`."""
    game, settings = _GAMES[name]
    society = Simulation(plan_for(game, lineup, {**settings, "world": world, "trials": 1}, world))

    def answer(ask: Ask) -> answers.Submission:
        if ask.seated.occupant.agent != LEARNED:
            return society.by_bot(ask)
        aids = game.aids_for(LEARNED, ask, society.driver)
        return answers.by_bot(ask, policy.answer, society.plan.seed, aids)

    return society.finish(answer).rows("commons")
