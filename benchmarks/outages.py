"""Which members of a cluster fail, how, when, and for how long. A seed decides it all."""

from dataclasses import dataclass
from random import Random

SERVERS = ("server-1", "server-2")
WORKERS = ("worker-1", "worker-2")
# The methods and the ends of the paths that fail, the status or silence, and if it acts even so.
RECRUITER_FAULTS = {
    "down": (("GET", "POST", "PATCH"), "", 503, False),
    "silent after acting": (("POST", "PATCH"), "", None, True),
    "with an error after paying": (("POST",), "/pay/", 500, True),
    "with an error before paying": (("POST",), "/pay/", 500, False),
}

_PROCESSES = [(member, "") for member in (*SERVERS, *WORKERS, "database", "redis")]
_RECRUITER = [("recruiter", how) for how in RECRUITER_FAULTS]
# By database and kind, each member that can have it, and how.
WAYS = {
    "postgresql": {
        "killed": _PROCESSES,
        "frozen": _PROCESSES,
        "locked": [("database", f"against {what}") for what in ("all", "writes", "new entries")],
        "full": [("database", "tables"), ("database", "write-ahead log")],
        "failing": _RECRUITER,
    },
    "sqlite": {
        "killed": [(SERVERS[0], "")],
        "frozen": [(SERVERS[0], "")],
        "locked": [("database", "")],
        "full": [(SERVERS[0], "database")],
        "failing": _RECRUITER,
    },
}
_MOST_AT_ONCE = 4
_LONG_EVERY = 5


@dataclass(frozen=True)
class Fault:
    kind: str
    member: str
    how: str
    # Seconds from the start of its outage, and then for how long it lasts.
    after: float
    down: float

    def __str__(self) -> str:
        return f"{self.member} {self.kind} {self.how}".rstrip()


def plan_outages(faults: int, seed: int, ask_seconds: float, database: str) -> list[list[Fault]]:
    """An outage is up to four faults that overlap, each in another member. In every fifth, the
    first fault and about half of the others last beyond an ask's limit."""
    random, ways = Random(seed), WAYS[database]
    outages: list[list[Fault]] = []
    while (left := faults - sum(map(len, outages))) > 0:
        long, struck = len(outages) % _LONG_EVERY == 0, dict[str, Fault]()
        for kind in random.choices(list(ways), k=random.randint(2, 2 * _MOST_AT_ONCE)):
            member, how = random.choice(ways[kind])
            lasts = long and (not struck or random.random() < 0.5)
            down = ask_seconds + 1 if lasts else random.uniform(0.4, 4)
            struck.setdefault(member, Fault(kind, member, how, random.uniform(0, 0.5), down))
        outages.append(list(struck.values())[: min(left, _MOST_AT_ONCE)])
    return outages
