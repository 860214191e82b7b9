"""Scripted ways to bargain, as moves on a `Talk`."""

from dataclasses import dataclass
from functools import cache
from random import Random

from torbel_experiments.bargaining.splits import Counts, Values, claims_worthless, takes, worth
from torbel_experiments.bargaining.talk import Move, Talk

# A demand may be worth this much more than the aim, so that there are several to draw from.
_LEEWAY = 2


@dataclass(frozen=True)
class Style:
    """Aims at `opening` points, and one fewer with each demand made, give or take one, down to
    `floor`."""

    opening: int
    floor: int
    # How far below its aim an offer may be, and still be accepted.
    slack: int
    # The demands that it makes before it walks away, where the rules let it.
    patience: int
    repeats: bool = False

    def move(self, talk: Talk, side: int, values: Values, random: Random) -> Move:
        demands, offered = talk.demands(side), talk.offered(side)
        aim = max(self.floor, self.opening - len(demands) + random.randint(-1, 1))
        if offered and (offered in demands or worth(offered, values) >= aim - self.slack):
            return Move(side, "accept", offered)
        if talk.may_walk_away and len(demands) >= self.patience:
            return Move(side, "no_deal")
        if self.repeats and demands:
            return Move(side, "offer", demands[-1])
        options = _demands(talk.pool, values, aim)
        untried = [take for take in options if take not in demands]
        return Move(side, "offer", random.choice(untried or options))

    def select(self, talk: Talk, side: int, values: Values) -> Counts:
        """What the other's last word leaves, if that will do. Otherwise its own last demand."""
        demands, offered = talk.demands(side), talk.offered(side)
        if offered and worth(offered, values) >= self.floor - self.slack:
            return offered
        return demands[-1] if demands else _demands(talk.pool, values, self.floor)[0]


FAIR = Style(opening=8, floor=5, slack=0, patience=8)
HARDLINER = Style(opening=9, floor=9, slack=1, patience=6, repeats=True)
PUSHOVER = Style(opening=5, floor=2, slack=10, patience=100)


@cache
def _demands(pool: Counts, values: Values, aim: int) -> list[Counts]:
    """Splits worth the aim or a little more, that claim nothing worthless."""
    enough = {
        take: worth(take, values)
        for take in takes(pool)
        if worth(take, values) >= aim and not claims_worthless(take, values)
    }
    most = max(aim + _LEEWAY, min(enough.values()))
    return [take for take, points in enough.items() if points <= most]
