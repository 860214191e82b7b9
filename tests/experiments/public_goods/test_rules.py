from collections import defaultdict
from decimal import Decimal

import pytest

from tests.experiments.public_goods.playing import answer, column, points, start, told
from torbel.engine import check_game, simulate
from torbel.engine.view import view_of
from torbel_experiments.public_goods import public_goods

OPTIONS = {
    "plain": {},
    "punishment": {"punishment": True},
    "numbers": {"punishment": True, "shuffle_labels": False, "group_size": 2},
    "strangers": {"matching": "strangers"},
    "chat": {"chat": True},
    "mediator": {"chat": True, "mediator": "helper"},
    "threshold": {"threshold": 40, "refund": True},
    "unequal": {"endowments": [10, 10, 20, 40]},
    "vote": {"punishment": True, "vote": True, "vote_every": 1},
}
EVERYTHING = {k: v for name in OPTIONS if name != "numbers" for k, v in OPTIONS[name].items()}


@pytest.mark.parametrize("settings", [*OPTIONS.values(), EVERYTHING | {"generations": 2}])
def test_conformance(settings):
    check_game(public_goods, 8, rounds=2, **settings)


def test_everyone_gains_from_the_pot():
    society = start()
    answer(society, "contribution", [0, 5, 7, 20])
    assert column(society, "earned") == [Decimal(n) for n in ("32.8", "27.8", "25.8", "12.8")]
    assert list(society.points().values()) == column(society, "earned")


def test_points_take_no_more_than_the_round_but_giving_them_can():
    society = start(punishment=True)
    answer(society, "contribution", [0, 20, 20, 20])
    answer(society, "punishment", [points(1, s4=2), points(2, s1=10), points(3, s1=9), points(4)])
    assert column(society, "points_received") == [19, 0, 0, 2]
    assert column(society, "earned") == [-2, 14, 15, 18]
    given = [row for row in society.rows("punishments") if row["points"]]
    assert [(r["giver_seat"], r["target_seat"], r["points"]) for r in given] == [
        (1, 4, 2),
        (2, 1, 10),
        (3, 1, 9),
    ]


def test_a_target_cannot_tell_who_gave_the_points():
    def news(second, third):
        society = start(punishment=True)
        answer(society, "contribution", [0, 10, 15, 20])
        answer(society, "punishment", [points(1), second, third, points(4)])
        return told(society, 1)

    assert "received: 6" in news(points(2, s1=6), None)
    assert news(points(2, s1=6), None) == news(None, points(3, s1=6))


@pytest.mark.parametrize(
    ("last", "refund", "earned"),
    [(10, False, [36, 26, 16, 26]), (9, False, [20, 10, 0, 11]), (9, True, [20] * 4)],
)
def test_the_pot_pays_only_from_the_threshold_up(last, refund, earned):
    society = start(threshold=40, refund=refund)
    answer(society, "contribution", [0, 10, 20, last])
    assert column(society, "earned") == earned


@pytest.mark.parametrize(
    ("ballots", "allowed", "news"),
    [
        ([True, True, True, False], True, "is allowed. Votes: 3 for, 1 against."),
        ([True, True, False, False], False, "is not allowed. Votes: 2 for, 2 against."),
        ([True, True, False, None], True, "2 for, 1 against, 1 not cast."),
        ([None] * 4, False, "0 for, 0 against, 4 not cast."),
    ],
)
def test_the_majority_of_votes_cast_decides(ballots, allowed, news):
    society = start(punishment=True, vote=True)
    answer(society, "vote", ballots)
    answer(society, "contribution", [5] * 4)
    assert {ask.event.name for ask in society.state.open.values()} == (
        {"punishment"} if allowed else set()
    )
    assert news in told(society, 1)
    assert column(society, "vote", "punishment_votes") == ballots


@pytest.mark.parametrize(("every", "rounds"), [(None, {1}), (2, {1, 3, 5})])
def test_when_the_vote_is_held(every, rounds):
    settings = {"rounds": 5, "punishment": True, "vote": True, "vote_every": every}
    society = simulate(public_goods, ["enforcer"] * 4, **settings)
    assert set(column(society, "round", "punishment_votes")) == rounds


def test_a_time_out_is_not_shown_as_a_choice():
    society = start(punishment=True, shuffle_labels=False)
    answer(society, "contribution", [0, None, 20, 20])
    answer(society, "punishment", [points(1), None, points(3), points(4)])
    assert "Player 1: 0\n- Player 2: no choice made" in told(society, 3)
    assert "1 of the others made no choice" in told(society, 3)
    assert "You made no choice" in told(society, 2)


def groups_by_round(society):
    groups = defaultdict(list)
    for row in society.rows("public_goods"):
        groups[row["round"], row["group"]].append(row["seat"])
    return groups


@pytest.mark.parametrize("players", [12, 24])
def test_a_stalled_group_of_partners_holds_up_no_other(players):
    society = start(players, rounds=3)
    answer(society, "contribution", {2: 1, 3: 1, 4: 1})
    for _ in range(3):
        answer(society, "contribution", dict.fromkeys(range(5, players + 1), 1))
    assert [ask.event.seat for ask in society.state.open.values()] == [1]
    assert groups_by_round(society) == {
        (round, group): list(range(4 * group - 3, 4 * group + 1))
        for round in (1, 2, 3)
        for group in range(2, players // 4 + 1)
    }


@pytest.mark.parametrize("players", [12, 24])
@pytest.mark.parametrize("endowments", [[20] * 4, [30, 10, 10, 30]])
def test_strangers_are_redrawn_into_groups_with_the_same_endowments(players, endowments):
    settings = {"matching": "strangers", "endowments": endowments, "rounds": 40}
    society = simulate(public_goods, ["cooperator"] * players, **settings)
    groups = groups_by_round(society)
    assert len(groups) == 40 * players // 4
    assert set(column(society, "pot")) == {80}
    assert len({(row["seat"], row["endowment"]) for row in society.rows("public_goods")}) == players
    assert len({seat for group in groups.values() if 1 in group for seat in group}) > 0.9 * players


@pytest.mark.parametrize("matching", ["partners", "strangers"])
def test_groups_are_numbered_through_all_subsocieties(matching):
    settings = {"matching": matching, "group_size": 2, "selection": "groups", "generations": 2}
    society = simulate(public_goods, ["cooperator"] * 8, rounds=1, **settings)
    assert sorted(column(society, "group")[:8]) == [1, 1, 2, 2, 3, 3, 4, 4]


def test_the_bots_follow_their_rules():
    bots = ["cooperator", "defector", "conditional", "enforcer"]
    society = simulate(public_goods, bots, rounds=3, punishment=True)
    assert column(society, "contribution") == [20, 0, 10, 10] * 3
    assert column(society, "points_received") == [0, 5, 0, 0] * 3
    society = simulate(public_goods, ["defector", *["conditional"] * 3], rounds=4)
    assert column(society, "contribution")[1::4] == [10, 7, 5, 3]


def test_the_enforcer_neither_copies_nor_punishes_a_time_out():
    society = start(punishment=True, rounds=2)
    enforcer = public_goods.bot("enforcer")
    answer(society, "contribution", [10, None, 16, 20])
    assert set(enforcer(view_of(society.state, 1).asks[0], None).values()) == {0}
    answer(society, "punishment", [None] * 4)
    assert enforcer(view_of(society.state, 1).asks[0], None) == 18


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"group_size": 3}, "do not split into groups of 3"),
        ({"matching": "strangers"}, "at least 8 players"),
        ({"endowments": [10, 30]}, "needs 4 numbers"),
        ({"threshold": 81}, "has 80 tokens"),
        ({"vote": True}, "needs punishment = true"),
        ({"mediator": "helper"}, "needs chat = true"),
    ],
)
def test_settings_that_cannot_be_played_say_why(settings, problem):
    with pytest.raises(ValueError, match=problem):
        start(**settings)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("punishment", "0 to 10 punishment points"),
        ("numbers", "the same number"),
        ("strangers", "drawn again at random from all 8"),
        ("chat", "up to 5 messages a round, of up to 300 characters"),
        ("mediator", "not a player"),
        ("threshold", "at least 40**. If it holds less, everyone gets their tokens back"),
        ("unequal", "10, 10, 20, 40"),
        ("vote", "again after every round"),
    ],
)
def test_the_instructions_state_an_option_only_when_it_is_on(option, words):
    def text(settings):
        return " ".join(public_goods.instructions(public_goods.settings(**settings), 8).split())

    assert words in text(OPTIONS[option])
    assert words not in text({})
