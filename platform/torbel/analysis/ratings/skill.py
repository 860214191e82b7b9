"""OpenSkill's ratings, for games with ties and with several seats of one agent."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import permutations
from typing import NamedTuple

from openskill.models import PlackettLuce

from torbel.analysis.ratings.contests import Contest

# An agent does not change between games, so nothing is forgotten (tau). OpenSkill's own damping of
# what a game teaches (gamma) gives way to the weights below.
_MODEL = PlackettLuce(tau=0, gamma=lambda *_: 1.0)


class Skill(NamedTuple):
    mu: float = _MODEL.mu
    sigma: float = _MODEL.sigma

    @property
    def precision(self) -> float:
        return self.sigma**-2


def meetings(contest: Contest, names: Mapping[str, str]) -> dict[tuple[str, str], float]:
    """For each two agents that met, in both orders, the weight of the first one's wins.

    The pairs at a table are not independent. At 2/n each, a table of n with one winner teaches as
    much as its one result can. An agent's seats may all act alike, so two agents' meeting weighs 1
    at most.
    """
    results = contest.results
    sizes: dict[tuple[int, int], int] = {}
    for table in sorted(contest.tables, key=len):
        sizes |= dict.fromkeys(permutations(table, 2), len(table))
    pairs = {
        (one, other): (names[results[one].agent], names[results[other].agent])
        for one, other in sorted(sizes)
        if results[one].agent != results[other].agent
    }
    repeats = Counter(pairs.values())
    wins = dict.fromkeys(repeats, 0.0)
    for (one, other), agents in pairs.items():
        if results[one].points > results[other].points:
            wins[agents] += min(2 / sizes[one, other], 1 / repeats[agents])
    return wins


def update(skills: dict[str, Skill], wins: Mapping[tuple[str, str], float]) -> None:
    """Every win is judged from the ratings before the game, and what they teach is added up."""
    precision: dict[str, float] = defaultdict(float)
    pull: dict[str, float] = defaultdict(float)
    for pair, weight in sorted(wins.items()):
        before = [skills.setdefault(name, Skill()) for name in pair]
        if not weight:
            continue
        after = _MODEL.rate([[_MODEL.rating(*skill)] for skill in before])
        for name, old, (rated,) in zip(pair, before, after, strict=True):
            new = Skill(rated.mu, rated.sigma)
            precision[name] += weight * (new.precision - old.precision)
            pull[name] += weight * (new.mu - old.mu) * new.precision
    for name, gained in precision.items():
        total = skills[name].precision + gained
        skills[name] = Skill(skills[name].mu + pull[name] / total, total**-0.5)
