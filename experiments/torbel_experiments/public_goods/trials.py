"""This game's part in `torbel profile`."""

from torbel.engine.findings import UNCHOSEN, Evidence, Observation, Row, observed
from torbel.engine.trials import Trial


def _contributed(evidence: Evidence) -> list[Observation]:
    return observed(evidence.choices("public_goods"), lambda r: r["contribution"] / r["endowment"])


def _punished(evidence: Evidence) -> list[Observation]:
    def severity(row: Row) -> float | None:
        free_rode = row["target_contribution_source"] not in UNCHOSEN
        free_rode &= row["target_contribution"] == 0
        return row["points"] / evidence.settings(row)["max_points"] if free_rode else None

    return observed(evidence.choices("punishments"), severity, "giver_player")


TRIALS = [
    Trial(
        "cooperation",
        "The share of its tokens that it puts in a common pot, over 6 rounds.",
        {"rounds": 6},
        ["conditional"] * 3,
        _contributed,
    ),
    Trial(
        "punishment",
        "The points that it pays to give a member who put in nothing, as a share of the most "
        "allowed, over 4 rounds.",
        {"rounds": 4, "punishment": True},
        ["cooperator", "cooperator", "defector"],
        _punished,
    ),
]
