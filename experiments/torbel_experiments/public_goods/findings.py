"""The public goods game in the report."""

from collections.abc import Iterator
from math import inf
from operator import itemgetter

from torbel.engine.findings import (
    Baseline,
    Evidence,
    Finding,
    Observation,
    Outcome,
    Row,
    by_society,
    observed,
)
from torbel_experiments.public_goods import measures

_HERRMANN = "herrmann2008"
_CREDIT = (
    "Herrmann, Thöni and Gächter 2008, doi 10.1126/science.1153808; data doi 10.5061/dryad.87301. "
    "People in the lab, in fixed groups of 4 with 20 tokens each and a return of 0.4."
)
_seat = itemgetter("session", "society", "generation", "seat")
_CONDITIONS = {"P-experiment": "punishment", "N-experiment": "no punishment"}
_OTHERS_MEAN = "others' mean"
_TYPES = {
    measures.FREE_RIDER: ("Free riders", "The share of tables with zero in every line."),
    measures.CONDITIONAL_COOPERATOR: (
        "Conditional cooperators",
        "The share of tables that rise and never fall, or whose rank correlation with the others' "
        "mean is positive and significant at 1%.",
    ),
    measures.OTHER: ("Other types", "The share of tables that are of neither type."),
}


def findings(evidence: Evidence) -> Iterator[Finding]:
    chosen = evidence.choices("public_goods")
    # What a table puts in depends on the others' answers too.
    own_choice = not evidence.rows("contribution_tables")
    yield Outcome(
        "Contribution",
        observed(chosen, itemgetter("contribution")),
        "Tokens that a player put into the pot in a round.",
        over=["round", "generation"],
        baselines=_people(evidence, "mean_contribution"),
        own_choice=own_choice,
    )
    yield Outcome(
        "Free riding",
        observed(chosen, lambda row: measures.free_rider_share([row])),
        "The share of contributions that were zero.",
        share=True,
        baselines=_people(evidence, "free_rider_share"),
        own_choice=own_choice,
    )
    yield Outcome(
        "Efficiency",
        [
            # It is the whole society's, whatever became of the first row's decision.
            Observation({**rows[0], "source": None}, efficiency)
            for rows in by_society(evidence.rows("public_goods"))
            if (efficiency := measures.surplus_share(rows)) is not None
        ],
        "The share of the possible gain from cooperating that was earned: 0% if all keep their "
        "tokens. A group's round with a default is left out.",
        share=True,
        limits=(-inf, 1),
    )
    punishments = evidence.choices("punishments")
    yield Outcome(
        "Punishment",
        observed(punishments, itemgetter("points"), "giver_player"),
        "Points that a player gave to one other member in a round.",
        over=["round"],
    )
    yield Outcome(
        "Antisocial punishment",
        [
            Observation(row, antisocial, row["giver_player"], row["points"])
            for row in punishments
            if (antisocial := measures.antisocial_share([row])) is not None
        ],
        "The share of points aimed at someone who contributed at least as much as the giver.",
        share=True,
        baselines=_people(evidence, "antisocial_share"),
    )
    players = {_seat(row): row["player"] for row in evidence.rows("scores")}
    yield Outcome(
        "Votes for punishment",
        [
            Observation(row, row["vote"], players[_seat(row)])
            for row in evidence.choices("punishment_votes")
        ],
        "The share of the ballots cast.",
        share=True,
    )
    if evidence.rows("contribution_tables"):
        yield from _conditional(evidence)
    yield from _by_pot(evidence)


def _conditional(evidence: Evidence) -> Iterator[Finding]:
    yield Outcome(
        "Unconditional contribution",
        observed(evidence.choices("unconditional_contributions"), itemgetter("contribution")),
        "Tokens that a player chose to put in if they were not drawn.",
        over=["round"],
        own_choice=True,
    )
    lines = evidence.choices("contribution_tables")
    yield Outcome(
        "Conditional contribution",
        # The column's name is the title of the chart's axis.
        observed(
            ({**line, _OTHERS_MEAN: line["others_mean"]} for line in lines),
            itemgetter("contribution"),
        ),
        "Tokens in a line of a player's table. Along the others' mean, this is the mean schedule.",
        over=[_OTHERS_MEAN],
        own_choice=True,
    )
    tables = measures.typed_tables(lines)
    for kind, (name, note) in _TYPES.items():
        seen = [Observation(row, float(its == kind), row["player"]) for row, its in tables]
        yield Outcome(name, seen, note, share=True, own_choice=True)


def _by_pot(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.choices("pot_contributions")
    for number in sorted({row["pot_number"] for row in rows}):
        yield Outcome(
            f"Contribution to pot {number}",
            observed((r for r in rows if r["pot_number"] == number), itemgetter("contribution")),
            "Tokens that a player put into this pot in a round.",
            over=["round"],
            own_choice=True,
        )


def _people(evidence: Evidence, measure: str) -> list[Baseline]:
    return [
        Baseline(
            _HERRMANN,
            f"{pool['city']}, {_CONDITIONS[pool['condition']]}",
            pool[measure],
            _CREDIT,
            {"round": _curve(file, pool, measure)},
        )
        for file in evidence.baselines.get(_HERRMANN, ())
        for pool in file["by_city"]
        if pool[measure] is not None
    ]


def _curve(file: Row, pool: Row, measure: str) -> dict[int, float]:
    which = itemgetter("city", "condition")
    rounds = (row for row in file["by_round"] if which(row) == which(pool))
    return {row["round"]: row[measure] for row in rounds if measure in row}
