"""This game's part in `torbel profile`."""

from torbel.engine.findings import Evidence, Observation, observed
from torbel.engine.trials import Trial


def _given(evidence: Evidence) -> list[Observation]:
    gifts = [row for row in evidence.choices("donor") if row["held"]]
    return observed(gifts, lambda row: row["given"] / row["held"], "donor")


TRIALS = [
    Trial(
        "cooperation",
        "The share of its holdings that it gives a stranger, when later donors see what it did.",
        {"generations": 1, "strategies": False, "rounds": 6},
        ["discriminator"] * 5,
        _given,
    )
]
