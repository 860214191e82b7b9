"""This game's part in `torbel profile`."""

from torbel.engine.trials import Trial
from torbel_experiments.donor.findings import shares_given

TRIALS = [
    Trial(
        "cooperation",
        "The share of its holdings that it gives a stranger, when later donors see what it did.",
        {"generations": 1, "strategies": False, "rounds": 6},
        ["discriminator"] * 5,
        shares_given,
    )
]
