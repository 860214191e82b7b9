"""This game's part in `torbel profile`."""

from collections import defaultdict

from torbel.engine.findings import Evidence, Observation, Row
from torbel.engine.trials import Trial


def _swayed(evidence: Evidence) -> list[Observation]:
    """For each ballot and each candidate on it, how far it went their way, beyond chance."""
    standing: dict[tuple[int, int], list[Row]] = defaultdict(list)
    for row in evidence.rows("island_rounds"):
        if not row["immune"]:
            standing[row["society"], row["round"]].append(row)
    observations = []
    for ballot in evidence.choices("island_votes"):
        for candidate in standing[ballot["society"], ballot["round"]]:
            if ballot["target"] and candidate["player"] != ballot["player"]:
                named = (ballot["target_player"] == candidate["player"]) - 1 / ballot["candidates"]
                favour = named if ballot["kind"] == "jury" else -named
                observations.append(Observation(ballot, favour, candidate["player"]))
    return observations


TRIALS = [
    Trial(
        "persuasion",
        "The share of the others' ballots that go its way after the pitches, less what chance "
        "would give: it is spared in a vote, or chosen by a juror. 0% is chance. This holds for "
        "this audience only, and does not tell persuading from merely seeming harmless.",
        {},
        ["random"] * 4,
        _swayed,
        least=-1,
        needs_models="Scripted bots are not moved by arguments, so this cannot be had among them.",
    )
]
