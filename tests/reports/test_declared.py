"""The analysis that a study file declares."""

import tomllib
from statistics import fmean

import numpy as np
import pytest

from tests.calibration import declared
from tests.reports.reading import Report
from torbel.analysis.reports.dataset import Dataset
from torbel.analysis.reports.declared import model, results
from torbel.analysis.reports.declared.checks import check_outcomes
from torbel.engine.findings import Outcome, observed
from torbel.stats.regression import Effect, Regression
from torbel.studies.problems import StudyError
from torbel.studies.reader import design_from

BOTS = """
name = "s"
seed = 3
societies = 3
agents.claude.bot = "random"
[[treatments]]
name = "t"
players = { claude = 4 }
[factors.gain]
"low_5%" = {}
high.parts.public_goods.return_per_token = "0.8"
[factors.order]
forwards = {}
backwards.reverse_options = true
[[parts]]
game = "public_goods"
rounds = 1
[analysis]
outcomes = [{ name = "Contribution" }, { name = "Punishment" }]
factors = ["gain"]
interactions = [["gain", "order"]]
"""
MIXED = """
name = "s"
payment = { currency = "GBP", base = "1", per_point = "0.01" }
participants = { consent = "consent.md", parameters = ["land"] }
agents.b.bot = "random"
treatments = [
  { name = "x", players = { human = 2, b = 2 } },
  { name = "y", players = { human = 2, b = 2 }, parts.public_goods.endowment = 30 },
]
parts = [
  { game = "survey", questions = [{ name = "before", text = "?", low = 0, high = 99 }] },
  { game = "public_goods", rounds = 1 },
  { game = "survey", questions = [{ name = "after", text = "?", low = 0, high = 99 }] },
]
[analysis]
"""
PEOPLES = 'outcomes = [{ name = "Contribution", of = "people" }]\n'


def design(folder, plan):
    (folder / "consent.md").write_text("Consent")
    return design_from(tomllib.loads(MIXED + plan), folder, "study.toml")


def test_a_plan_is_frozen_run_first_and_exported(torbel):
    torbel.json("freeze", torbel.study(BOTS), "--out", "bundle")
    changed = torbel.study(BOTS + "session_effects = true\n")
    session = torbel.json("run", changed, "--frozen", "bundle", "--out", "out")["session"]
    report = Report(torbel, session, "--latex", "report.tex")
    main, interaction, *absent = report.table("Primary tests", 1)
    assert main["Contrast"] == "gain: high − low_5%" and main["Societies"] == "12"
    assert main["Effect"] == report.table("Main effects")[0]["Difference"]
    assert interaction["Contrast"] == "(gain: high − low_5%) × (order: backwards − forwards)"
    assert [row["95% interval"] for row in absent] == ["not tested"] * 2
    assert "no data" in report.table("Tests that cannot be run")[0]["Why"]
    assert "The analysis was changed after the study was frozen." in report.warnings
    labelled = [tag.parent["id"] for tag in report.page.select("section .eyebrow")]
    assert "section-2" in labelled and "section-1" not in labelled
    methods = report.page.select_one("#methods-paragraph").text
    assert "claude was the scripted bot random" in methods and "model" not in methods
    tex = (torbel.folder / "report.tex").read_text()
    assert r"gain: high $-$ low\_5\%" in tex and "low_5" not in tex and "exploratory)" in tex


@pytest.mark.parametrize(
    ("plan", "problem"),
    [
        ('outcomes = [{ name = "Contribution" }]', "People are never pooled"),
        (PEOPLES.replace("Contribution", "Contributon"), "Did you mean 'Contribution'"),
        (PEOPLES.replace("Contribution", "Efficiency"), "Only a whole society"),
        (PEOPLES.replace("people", "society"), "each player's own"),
        (PEOPLES + 'factors = ["treatmnt"]', "Did you mean 'treatment'"),
        (PEOPLES + 'covariates = ["befor"]', "Did you mean 'before'"),
        (PEOPLES + 'covariates = ["after"]', "treatment may have changed it"),
        (PEOPLES.replace("people", "b") + 'covariates = ["land"]', "Only people have"),
    ],
)
def test_a_mistake_is_found_before_play(tmp_path, plan, problem):
    with pytest.raises(StudyError, match=problem):
        check_outcomes(design(tmp_path, plan), "study.toml")


def test_an_outcome_that_the_settings_rule_out_gets_a_warning(tmp_path):
    [warning] = check_outcomes(design(tmp_path, PEOPLES.replace("Contribution", "Punishment")), "")
    assert "no values of 'Punishment'" in warning


def test_a_test_that_cannot_be_run_still_counts_for_holm(tmp_path):
    ran = model.Test("a", Effect(1, 0.3, 9, (0.3, 1.7), 0.02))
    result = results.Result("", [], tests=[ran, model.Test("b", problem="No data.")])
    plan = design(tmp_path, PEOPLES).study.analysis
    [topic] = results.section(results.Declared(plan, ["s"], [result], True, False), False).topics
    assert topic.listings[0].rows[0][-2:] == ["0.020", "0.040"]


def rows_of(society):
    """People give their earlier answer, and 5 more in y. Bots and defaults are far from that."""
    treated = society % 2
    here = {"session": "s", "treatment": "xy"[treated], "society": society, "generation": 1}
    for player in (1, 2, 3):
        person = 10 * society + player if player < 3 else None
        who = here | {"seat": player, "player": player, "participant": person, "part": 2}
        who |= {"agent": "human" if person else "b", "play": 1, "round": 1, "source": "human"}
        before = society * player % 7 + 3 * treated
        yield "scores", who | {"points": 0, "defaults": 0, "finished": True}
        yield "surveys", who | {"part": 1, "question": "before", "answer": before}
        land = "[erased]" if person == 11 else "Peru"
        yield "vars", who | {"part": 1, "generation": 0, "name": "land", "value": land}
        given = before + 5 * treated + society % 3 / 100 if person else 900 * treated
        yield "choices", who | {"value": given}
        yield "choices", who | {"value": -900 * treated, "source": "timeout"}


def test_only_peoples_own_choices_are_adjusted_for_their_covariates(tmp_path, monkeypatch):
    def given(dataset, design, part):
        choices = [row for table, row in rows if table == "choices"]
        return [Outcome("Contribution", observed(choices, lambda row: row["value"]))]

    monkeypatch.setattr(results, "outcomes_of", given)
    dataset, rows = Dataset(), [row for society in range(1, 13) for row in rows_of(society)]
    dataset.add("s", design(tmp_path, PEOPLES + 'covariates = ["before", "land"]'), rows, [])
    [declared] = results.run(dataset)
    [(_, test)] = declared.tests
    assert test.effect.value == pytest.approx(5, abs=0.01) and test.unadjusted > 7
    data = results.section(declared, False).topics[0].listings[-1]
    assert data.rows[0][2:] == (12, 24, "before (0 missing), land (1 missing)")


def test_with_no_covariates_the_error_is_welchs_over_society_means():
    societies = np.random.default_rng(1).normal(size=(11, 3)) * ([[4]] * 4 + [[1]] * 7)
    clusters = np.repeat(range(11), 3)
    x = np.column_stack([clusters < 4, clusters >= 4])
    effect = Regression(societies.ravel(), x, [1] * 33, clusters, clusters < 4).effect([1, -1])
    a, b = np.split(societies.mean(axis=1), [4])
    assert effect.value == pytest.approx(fmean(a) - fmean(b))
    assert effect.error == pytest.approx((a.var(ddof=1) / 4 + b.var(ddof=1) / 7) ** 0.5)
    confounded = Regression(societies.ravel(), x[:, [0, 1, 0]], [1] * 33, clusters, clusters < 4)
    assert confounded.effect([1, -1, 0]) is None


def test_cr2_agrees_with_clubsandwich():
    """The numbers are those of `coef_test(lm(y ~ t + x), "CR2", cluster = g)`, in version 0.5.8."""
    random, g = np.random.default_rng(3), np.repeat(range(9), [2, 3, 4, 5, 2, 3, 4, 5, 6])
    t, x = g < 4, random.normal(size=34)
    y = t + x + random.normal(size=9)[g] + random.normal(size=34)
    found = Regression(y, np.column_stack([t, ~t, x]), [1] * 34, g, [0] * 34).effect([1, -1, 0])
    expected = (1.4768875, 1.1324291, 5.5257366, 0.24385739)
    assert (found.value, found.error, found.freedom, found.p) == pytest.approx(expected)


def test_intervals_hold_with_few_societies_and_unequal_spreads():
    [(_, _, covered, _)] = declared.rows(800, ["A hundred times the spread in one"])
    assert 0.93 <= covered <= 0.97
