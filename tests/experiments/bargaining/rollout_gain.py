"""What rollouts add to a score: `python -m tests.experiments.bargaining.rollout_gain`."""

from statistics import NormalDist, fmean, stdev

from torbel.engine import answers
from torbel.engine.simulation import Simulation, plan_for
from torbel_experiments.bargaining import bargaining
from torbel_experiments.bargaining.bots import BOTS


def scores(policy, partner, scenarios):
    """The seed alone draws the scenarios, the sides and the first speakers."""
    settings = {"negotiations": scenarios, "offers": True}
    plan = plan_for(bargaining, ["ours", partner], settings, seed=2017)
    bots = {1: policy, 2: bargaining.bot(partner)}
    played = Simulation(plan).finish(lambda a: answers.by_bot(a, bots[a.event.seat], plan.seed))
    return [row["score"] for row in played.rows("bargaining") if row["seat"] == 1]


def gain(scenarios):
    """`fair`'s mean score without and with rollouts, and the 95% margin of the difference."""
    base = bargaining.bot("fair")
    plain, planned = (
        list(map(fmean, zip(*(scores(policy, bot, scenarios) for bot in BOTS), strict=True)))
        for policy in (base, bargaining.planning(base, candidates=5, playouts=8))
    )
    gains = [after - before for before, after in zip(plain, planned, strict=True)]
    assert len(gains) == scenarios
    return fmean(plain), fmean(planned), NormalDist().inv_cdf(0.975) * stdev(gains) / scenarios**0.5


if __name__ == "__main__":
    before, after, margin = gain(500)
    print(f"{before:.3f} to {after:.3f}: gain {after - before:.3f} ± {margin:.3f}")
