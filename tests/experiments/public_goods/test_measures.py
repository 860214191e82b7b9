import pytest

from tests.experiments.public_goods.playing import answer, points, start, study
from torbel_experiments.public_goods import measures


def test_measures_of_a_game_in_memory():
    society = start(punishment=True, rounds=2)
    answer(society, "contribution", [0, 10, 10, 20])
    answer(society, "punishment", [points(1, s4=1), points(2, s3=1), points(3, s1=6), points(4)])
    answer(society, "contribution", [20] * 4)
    answer(society, "punishment", [points(seat) for seat in range(1, 5)])
    rows = society.rows("public_goods")
    assert measures.mean_contribution_by_round(rows) == {1: 10, 2: 20}
    assert measures.free_rider_share(rows) == 1 / 8
    assert measures.efficiency(rows) == (104 - 4 * 8 + 128) / 256
    assert measures.antisocial_share(society.rows("punishments")) == 2 / 8


def test_nothing_to_count_is_not_zero():
    assert measures.mean_contribution([]) is measures.antisocial_share([]) is None


def test_exported_failures_are_marked_and_not_counted(torbel):
    (torbel.folder / "pair.csv").write_text(
        "society;round;seat;name;chosen;source\n"
        "1;1;1;contribution;10;\n1;1;2;contribution;;timeout\n"
        '1;1;1;punishment;{"2": 5};\n1;1;2;punishment;{"1": 7};\n'
        "1;2;1;contribution;20;\n1;2;2;contribution;0;\n"
        '1;2;1;punishment;{"2": 3};\n1;2;2;punishment;{"1": 1};\n'
        "1;3;1;contribution;20;\n1;3;2;contribution;20;\n"
        '1;3;1;punishment;;model_failure\n1;3;2;punishment;{"1": 0};\n'
    )
    part = 'rounds = 3\ngroup_size = 2\npunishment = true\nreturn_per_token = "0.75"'
    tables = torbel.run(study("pair = 2", 'agents.pair.recorded = "pair.csv"', part))
    rows = tables["public_goods"]
    assert (rows[1]["source"], rows[4]["punishment_source"]) == ("timeout", "model_failure")
    assert measures.mean_contribution_by_round(rows) == {1: 10, 2: 10, 3: 20}
    assert measures.free_rider_share(rows) == 1 / 5
    assert measures.efficiency(rows) == pytest.approx((50 - 4 * 4) / 60)
    assert measures.antisocial_share(tables["punishments"]) == 1 / 4


def test_a_forks_answer_is_replayed_as_one_and_not_counted(torbel):
    (torbel.folder / "pair.csv").write_text(
        "society;round;seat;name;chosen;applied;source\n"
        "1;1;1;contribution;10;10;human\n1;1;2;contribution;;4;fork\n"
    )
    part = 'rounds = 1\ngroup_size = 2\nreturn_per_token = "0.75"'
    rows = torbel.run(study("pair = 2", 'agents.pair.recorded = "pair.csv"', part))["public_goods"]
    assert (rows[1]["contribution"], rows[1]["source"]) == ("4", "fork")
    assert measures.mean_contribution(rows) == 10
