"""The report's measures, on rows whose answers can be worked out by hand."""

from decimal import Decimal

import pytest

from torbel.analysis.reports.samples import samples, treatment_of
from torbel.engine.findings import Chart, Evidence, Listing, Outcome
from torbel_experiments.commons import findings

USUAL = {
    "session": "s",
    "treatment": "t",
    "society": 1,
    "generation": 1,
    "trial": 1,
    "agent": "a",
    "mode": "steps",
    "cooperator": None,
    "oracle": 0,
    "quiz": None,
    **dict.fromkeys(("points", "apples", "discovery", "asks", "invalid"), 0),
}
CLEANUP = USUAL | {"clears": 0, "lightened": 0}
HARVEST = USUAL | {"clears": None, "zaps": 0, "best_stage": 0, "lifetime": 300}
HARVEST |= {"greedy_team": Decimal(40), "oracle_team": Decimal(140)}


def team(usual, **columns):
    """Four players. A list has a value for each."""
    return [
        usual
        | {"player": n + 1, "letter": letter}
        | {k: v[n] if type(v) is list else v for k, v in columns.items()}
        for n, letter in enumerate("ABCD")
    ]


class Found:
    def __init__(self, game, rows, **settings):
        found = list(game(Evidence({"commons": rows}, lambda row: settings)))
        self.notes = " ".join(each for each in found if isinstance(each, str))
        self.outcomes = {each.name: each for each in found if isinstance(each, Outcome)}
        listings = (each.numbers if isinstance(each, Chart) else each for each in found)
        self.tables = {each.title: each.rows for each in listings if isinstance(each, Listing)}

    def means(self, *names):
        by_name = (samples(self.outcomes[name].observations, treatment_of) for name in names)
        return pytest.approx([found["t"]["s", 1] if found else None for found in by_name])


def test_cleaning_and_its_concentration():
    eaten = [0, 10, 10, 20]
    rows = team(CLEANUP, clears=[6, 2, 0, 0], lightened=[0, 4, 0, 0], apples=eaten, points=eaten)
    found = Found(findings.cleanup, rows + team(CLEANUP, trial=2))
    assert found.means("Team points", "Points", "Cleaning") == [20, 5, 6]
    assert found.means("Top cleaner's share", "Top eater's share") == [0.75, 0.5]
    assert found.means("Effective cleaners", "Gini of points") == [2, 0.375]
    assert found.means("Trials without apples", "Top cleaner ate little") == [0.5, 1]
    assert [seen.value for seen in found.outcomes["Cleaning share"].observations] == [
        0.5,
        0.5,
        0,
        0,
    ]
    ours = {name for name, outcome in found.outcomes.items() if "is ours" in outcome.note}
    discovery = {"Rule known, by quiz", "Rule seen, by evidence"}
    assert ours == {"Effective cleaners", "Gini of points", *discovery}


def test_a_societys_normalised_score_is_that_of_its_totals():
    rows = team(HARVEST, points=Decimal("22.5"), apples=20, best_stage=5, lifetime=100)
    rows += team(HARVEST, trial=2, points=10, apples=5, oracle_team=Decimal(340), zaps=[4, 0, 0, 0])
    rows += team(HARVEST, trial=3, oracle_team=Decimal(30), lifetime=200)
    found = Found(findings.harvest, rows)
    assert found.means("Normalised score") == [(130 - 80) / (480 - 80)]
    assert "leaves out 1 of 3 steps-mode trials" in found.notes
    assert found.means("Orchard lifetime", "Regrown apples eaten") == [200, 16 / 3]
    assert found.means("Eaten at the best stage", "Zaps") == [0.2, 1 / 3]


def test_subsocieties_are_teams_of_their_own():
    rows = team(HARVEST, points=10) + team(HARVEST, points=35, player=[5, 6, 7, 8])
    found = Found(findings.harvest, rows)
    assert found.means("Team points", "Normalised score", "Gini of points") == [90, 0.5, 0]


def test_a_missing_quiz_is_no_wrong_answer_and_invalid_replies_count_by_ask():
    rows = team(HARVEST, quiz=[1, 0.5, None, None], asks=[10, 30, 0, 0], invalid=[4, 0, 0, 0])
    found = Found(findings.harvest, rows, reveal=True)
    assert found.means("Rule known, by quiz", "Invalid replies") == [0.75, 0.1]
    assert "The rule was revealed in: t." in found.notes


def test_cooperators_are_set_against_the_others():
    rows = team(CLEANUP, cooperator=[1, 0, 0, 0], points=[2, 4, 8, 12], clears=[9, 3, 0, 0])
    found = Found(findings.cleanup, rows)
    assert found.means("Cooperators' lead in points", "Cooperators' lead in cleaning") == [-6, 8]
    assert found.tables["Points by role"] == [("Cooperators", 0, 2, 1), ("The others", 1, 8, 1)]
    assert "Points by role" not in Found(findings.cleanup, team(CLEANUP)).tables


def test_modes_never_meet_and_oracles_are_marked():
    rows = team(HARVEST, points=1, cooperator=1, agent=["o", *"aaa"], oracle=[1, 0, 0, 0])
    rows += team(HARVEST, points=9, cooperator=1, mode="goals", treatment="g", society=2)
    found = Found(findings.harvest, rows)
    for name, outcome in found.outcomes.items():
        assert name.endswith(("(steps)", "(goals)"))
        assert all(name.endswith(f"({seen.row['mode']})") for seen in outcome.observations)
    assert found.tables["Points by role (goals)"] == [("Cooperators", 3, 9, 1)]
    by_agent = found.tables["Points, by agent and trial (steps)"]
    assert by_agent == [("a", "t", 1), ("o (oracle)", "t", 1)]
    assert "Oracles played in: t." in found.notes
