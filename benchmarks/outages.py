"""Which members of a cluster fail, when, and for how long. A seed decides it all."""

from dataclasses import dataclass
from random import Random

from benchmarks.cluster import MEMBERS, SERVERS, WORKERS

# In each pass every member fails once, and the next of these stay down beyond an ask's limit.
_LONG = (
    ("server-1",),
    ("postgresql",),
    SERVERS,
    WORKERS,
    ("redis",),
    ("worker-1",),
    ("server-2", "postgresql"),
)


@dataclass(frozen=True)
class Fault:
    member: str
    # Seconds from the start of its outage, and then until it is started again.
    after: float
    down: float


def plan_outages(faults: int, seed: int, ask_seconds: float) -> list[list[Fault]]:
    """An outage is one fault, or two that overlap. The next waits until all are up again."""
    random = Random(seed)
    outages: list[list[Fault]] = []
    for number, done in enumerate(range(0, faults, len(MEMBERS))):
        long = _LONG[number % len(_LONG)][: faults - done]
        others = [member for member in MEMBERS if member not in long]
        others = random.sample(others, min(len(others), faults - done - len(long)))
        drawn = [[Fault(member, random.uniform(0, 0.3), ask_seconds + 1) for member in long]]
        size = 2
        while others:
            struck, others = others[:size], others[size:]
            drawn.append([Fault(m, random.uniform(0, 0.3), random.uniform(0.4, 2)) for m in struck])
            size = random.choice((1, 1, 2))
        outages += random.sample(drawn, len(drawn))
    return outages
