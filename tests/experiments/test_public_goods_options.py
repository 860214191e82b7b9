"""Unequal returns, conditional contributions and several pots in the public goods game."""

from collections import defaultdict
from dataclasses import replace
from decimal import Decimal

import pytest

from tests.experiments.public_goods.playing import answer, column, points, start, told
from tests.experiments.test_quizzes import right_answers
from tests.languages.playing import design_of, play
from tests.languages.test_play import ENGLISH, NOT_WORDING
from torbel.engine import answers, check_game, simulate
from torbel.engine.findings import Evidence
from torbel.engine.society import Briefing
from torbel_experiments.public_goods import measures, public_goods
from torbel_experiments.public_goods.findings import findings

ROLES = {"endowments": [10, 10, 30, 30], "returns": ["0.3", "0.6", "0.3", "0.6"]}
POTS = {"pots": ["0.3", "0.6"]}
MATCHING = {str(mean): mean for mean in range(21)}


def numbers(text):
    return [Decimal(word) for word in text.split()]


def drawn_in(society):
    [seat] = [r["seat"] for r in society.rows("unconditional_contributions") if not r["applied"]]
    return seat


def conditional_round(contributions, tables, seed=1):
    society = start(seed=seed, conditional=True)
    answer(society, "contribution", contributions)
    answer(society, "contribution_table", tables)
    return society


def outcomes(society):
    names = ("public_goods", "contribution_tables", "unconditional_contributions")
    tables = {
        name: [{"session": "s", "society": 1, **row} for row in society.rows(name)]
        for name in (*names, "pot_contributions")
    }
    found = findings(Evidence(tables, lambda row: {}))
    return {outcome.name: [seen.value for seen in outcome.observations] for outcome in found}


@pytest.mark.parametrize(
    "settings",
    [
        {"endowments": [3, 5], "returns": ["0.6", "0.9"], "conditional": True, "threshold": 2},
        POTS | {"punishment": True},
    ],
    ids=["returns and conditional", "pots"],
)
def test_conformance(settings):
    check_game(public_goods, 4, rounds=1, group_size=2, matching="strangers", **settings)


def test_unused_options_are_not_frozen():
    assert not {"returns", "conditional", "pots"} & public_goods.settings().model_dump().keys()


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"returns": [1, 1]}, "returns needs 4 numbers"),
        (POTS | ROLES, "returns works only with a single pot"),
        (POTS | {"conditional": True}, "conditional works only with a single pot"),
        (POTS | {"threshold": 5}, "threshold works only with a single pot"),
        ({"conditional": True, "punishment": True}, "cannot be punished"),
        ({"conditional": True, "endowment": 51}, "up to 51 here"),
    ],
)
def test_what_is_not_supported_is_refused(settings, problem):
    assert problem in public_goods.settings(**settings).problem(4)


def test_each_member_gains_their_own_return_and_sees_no_other():
    society = start(**ROLES)
    answer(society, "contribution", [0, 10, 20, None])
    assert column(society, "earned") == numbers("19 18 19 48")
    assert column(society, "optimum") == numbers("18 18 54 54")
    assert column(society, "return_per_token", "member_returns") == numbers("0.3 0.6 0.3 0.6")
    assert "so you gain 9" in told(society, 1) and "18" not in told(society, 1)


def test_strangers_always_meet_every_role():
    society = simulate(public_goods, ["defector"] * 12, rounds=4, matching="strangers", **ROLES)
    groups = defaultdict(list)
    for row in society.rows("public_goods"):
        groups[row["round"], row["group"]].append(row["seat"])
    assert all({seat % 4 for seat in seats} == {0, 1, 2, 3} for seats in groups.values())
    assert len({tuple(seats) for seats in groups.values()}) > 3


def test_the_drawn_members_table_applies_at_the_rounded_mean():
    # By the seat that is drawn: the others' means are 10.67, 9, 8.33 and 4.
    earned = {
        1: "26.2 32.2 30.2 17.2",
        2: "34.4 25.4 27.4 14.4",
        3: "33.2 28.2 25.2 13.2",
        4: "26.4 21.4 19.4 22.4",
    }
    seen = set()
    for seed in range(16):
        society = conditional_round([0, 5, 7, 20], [MATCHING] * 4, seed)
        seen.add(drawn := drawn_in(society))
        assert column(society, "earned") == numbers(earned[drawn])
        [line] = [row for row in society.rows("contribution_tables") if row["applied"]]
        assert (line["seat"], line["others_mean"]) == (drawn, [11, 9, 8, 4][drawn - 1])
        assert [s for s in range(1, 5) if "You were drawn" in told(society, s)] == [drawn]
    assert seen == earned.keys()


def test_a_half_is_rounded_up_and_a_table_ends_at_what_the_others_have():
    settings = public_goods.settings(group_size=3, endowments=[5, 10, 20])
    assert settings.others_mean(5) == 3
    assert [settings.highest_mean(own) for own in (5, 10, 20)] == [15, 13, 8]


def test_only_the_answer_that_counts_makes_a_contribution_a_choice():
    no_tables = conditional_round([8] * 4, [None] * 4)
    no_numbers = conditional_round([None] * 4, [dict.fromkeys(MATCHING, 3)] * 4)
    assert "but gave no table" in told(no_tables, drawn_in(no_tables))
    assert told(no_tables, 1).count("no choice made") == 1
    assert told(no_numbers, 1).count("no choice made") == 3
    first, second = outcomes(no_tables), outcomes(no_numbers)
    assert (first["Contribution"], first["Unconditional contribution"]) == ([8] * 3, [8] * 4)
    assert first["Free riders"] == first["Conditional contribution"] == []
    assert (second["Contribution"], second["Unconditional contribution"]) == ([3], [])


def test_types_and_the_schedule_count_only_chosen_tables():
    tables = [MATCHING, dict.fromkeys(MATCHING, 0), dict.fromkeys(MATCHING, 20), None]
    society = conditional_round([0] * 4, tables)
    found = outcomes(society)
    assert found["Conditional cooperators"] == [1, 0, 0]
    assert (found["Free riders"], found["Other types"]) == ([0, 1, 0], [0, 0, 1])
    as_in_csv = [{k: str(v) for k, v in r.items()} for r in society.rows("contribution_tables")]
    assert measures.mean_schedule(as_in_csv) == {m: pytest.approx((m + 20) / 3) for m in range(21)}
    assert list(measures.type_shares(as_in_csv).values()) == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("schedule", "kind"),
    [
        ([0] * 20 + [1], "conditional cooperator"),
        ([*range(20), 10], "conditional cooperator"),
        ([*range(11), *range(9, -1, -1)], "other"),
        (range(20, -1, -1), "other"),
        ([0, 2, 1], "other"),
    ],
)
def test_types(schedule, kind):
    assert measures.type_of(schedule) == kind


def test_bots_fill_in_tables():
    bots = ["cooperator", "defector", "conditional", "enforcer"]
    society = simulate(public_goods, bots, rounds=1, conditional=True, endowments=[2, 2, 1, 2])
    assert column(society, "contribution", "contribution_tables") == [
        *(2, 2, 2, 0, 0, 0),
        *(0, 1, 1, 0, 1, 2),
    ]


def test_each_pot_pays_its_own_return():
    society = start(punishment=True, **POTS)
    answer(society, "contribution", [{"1": 10, "2": 10}, {"1": 0, "2": 5}, {"1": 0, "2": 0}, None])
    answer(society, "punishment", [points(1, s3=2), None, None, None])
    assert column(society, "earned") == [10, 27, 26, 32]
    assert column(society, "optimum") == [48] * 4
    assert column(society, "pot", "pot_contributions") == [10, 15] * 4
    assert "no choice made" in told(society, 1)
    found = outcomes(society)
    assert (found["Contribution"], found["Contribution to pot 2"]) == ([20, 5, 0], [10, 5, 0])


def test_more_than_the_endowment_is_refused():
    society = start(**POTS)
    [ask] = society.state.seats[1].open.values()
    with pytest.raises(answers.Refused, match="add up to 21, but you have only 20"):
        answers.chosen(ask, {"1": 11, "2": 10}, "human", aids=society.driver.aids[ask.event.id])


def test_bots_use_the_best_pot():
    bots = ["cooperator", "defector", "conditional", "enforcer"]
    society = simulate(public_goods, bots, rounds=1, pots=["0.9", "10", "2"])
    tokens = column(society, "contribution", "pot_contributions")
    assert tokens[1::3] == [20, 0, 10, 10] and sum(tokens) == 40


def test_the_quiz_on_returns_agrees_with_play():
    settings = ROLES | {"returns": ["0.7", "0.6", "0.3", "0.6"]}
    assert right_answers(public_goods, 4, **settings) == [
        simulate(public_goods, [bot, *["cooperator"] * 3], rounds=1, **settings).points()[1]
        for bot in ("cooperator", "defector")
    ]


def test_the_quiz_on_pots_agrees_with_play():
    def earned(tokens):
        society = start(**POTS)
        answer(society, "contribution", [{"1": tokens, "2": 0}, *[{"1": 0, "2": 20}] * 3])
        return society.points()[1]

    assert right_answers(public_goods, 4, **POTS) == [earned(20), earned(0)]


def test_the_quiz_on_the_table_agrees_with_play():
    society = conditional_round([5] * 4, [dict.fromkeys(MATCHING, 15)] * 4)
    tokens, drawn = column(society, "contribution"), drawn_in(society)
    assert right_answers(public_goods, 4, conditional=True)[2:] == [
        tokens[drawn - 1],
        tokens[drawn % 4],
    ]


@pytest.mark.parametrize("code", ["de", "zh"])
@pytest.mark.parametrize(
    "option",
    [
        "conditional = true\nendowments = [2, 3]\nreturns = [0.6, 0.9]\nthreshold = 1",
        "pots = [0.6, 0.9]",
    ],
    ids=["returns and conditional", "pots"],
)
def test_nothing_is_left_in_english(code, option, tmp_path):
    part = f'game = "public_goods"\nrounds = 2\ngroup_size = 2\n{option}'
    design = design_of(tmp_path, code, part)
    plan = design.plan("only", 1, design.lineup("only", 1, [1, 2]))
    for text in set(play(replace(plan, briefing=Briefing(quiz_agents=["random"])), 0)):
        assert not ENGLISH[code].search(NOT_WORDING.sub("", text)), text
