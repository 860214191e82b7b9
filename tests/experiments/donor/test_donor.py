from collections import Counter
from decimal import Decimal
from itertools import pairwise
from random import Random

import pytest

from torbel.engine import answers, simulate
from torbel.engine.messages import as_text
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.view import AskView, ask_view, view_of
from torbel_experiments.donor import donor
from torbel_experiments.donor.schedule import draw_schedule, most_rounds


@pytest.mark.parametrize(("bot", "points"), [("cooperator", 30720), ("defector", 10)])
def test_twelve_alike_score_exactly(bot, points):
    played = simulate(donor, [bot] * 12, generations=1)
    assert list(played.points().values()) == [points] * 12
    assert len(played.rows("donor")) == 144


def assert_lawful(schedule, players):
    gifts = [pair for pairs in schedule for pair in pairs.items()]
    assert len(set(gifts)) == len(gifts)
    for pairs in schedule:
        assert sorted([*pairs, *pairs.values()]) == sorted(players)
    for before, after in pairwise(schedule):
        assert set(after) == set(before.values())
        assert not any(after[recipient] == giver for giver, recipient in before.items())


@pytest.mark.parametrize("size", range(2, 26, 2))
def test_the_schedule_is_lawful_for_as_many_rounds_as_allowed(size):
    assert most_rounds(size) == size or size < 6
    players = list(range(size))
    for seed in range(20):
        schedule = draw_schedule(players[::2], players[1::2], most_rounds(size), Random(seed))
        assert len(schedule) == most_rounds(size)
        assert_lawful(schedule, players)


def test_the_schedule_is_no_fixed_rotation():
    """In a rotation, two rounds' pairings always differ by cycles of one length."""
    shapes = set()
    for seed in range(30):
        first, _, third, *_ = draw_schedule(range(6), range(6, 12), 12, Random(seed))
        back = {recipient: giver for giver, recipient in first.items()}
        step = {giver: back[recipient] for giver, recipient in third.items()}
        shapes.add(sum(step[step[giver]] == giver for giver in step))
    assert shapes & {2, 4}


def test_real_play_follows_a_lawful_schedule_and_swaps_the_halves():
    rows = simulate(donor, ["random"] * 8, generations=1, rounds=8).rows("donor")
    plays = [
        [
            {
                row["donor"]: row["recipient"]
                for row in rows
                if (row["play"], row["round"]) == (p, r)
            }
            for r in range(1, 9)
        ]
        for p in (1, 2)
    ]
    for schedule in plays:
        assert_lawful(schedule, range(1, 9))
    assert set(plays[1][0]) == set(plays[0][0].values())


@pytest.mark.parametrize(
    ("players", "settings", "words"),
    [
        (11, {}, "even number"),
        (6, {"rounds": 7}, "at most 6 rounds"),
        (4, {"rounds": 4}, "at most 2 rounds"),
        (12, {"rounds": 200, "allow_repeats": True}, "too large"),
    ],
)
def test_settings_with_no_lawful_play_are_refused(players, settings, words):
    with pytest.raises(ValueError, match=words):
        simulate(donor, ["random"] * players, **settings)


def test_repeats_allow_any_number_of_rounds():
    played = simulate(donor, ["cooperator"] * 2, generations=1, allow_repeats=True)
    assert played.points() == {1: 30720, 2: 30720}


@pytest.mark.parametrize("depth", range(4))
def test_the_trace_is_what_really_happened(depth):
    played = simulate(donor, ["random"] * 6, generations=1, rounds=6, trace_depth=depth)
    gifts = {(row["play"], row["round"], row["donor"]): row for row in played.rows("donor")}
    asks = [a for s in played.state.seats.values() for a in s.asks if a.event.name == "donation"]
    assert len(asks) == 36
    for ask in asks:
        place = ask.event.place
        link, expected = gifts[place.play, place.round, ask.event.seat], []
        for number in range(place.round - 1, 0, -1)[:depth]:
            link = gifts[place.play, number, link["recipient"]]
            expected.append(round(link["given"] / link["held"], 3) if link["held"] else None)
        assert ask_view(ask).facts["trace"] == expected


def test_having_nothing_is_not_shown_as_giving_nothing():
    played = simulate(donor, ["cooperator", "defector"] * 3, generations=1, rounds=6)
    asks = [ask for seat in played.state.seats.values() for ask in seat.asks]
    shown = "\n".join(as_text(message) for ask in asks for message in ask_view(ask).show)
    assert "had nothing to give" in shown
    assert "gave 0%" in shown


def test_a_time_out_is_never_shown_as_a_gift():
    played = Simulation(plan_for(donor, ["random"] * 6, {"generations": 1, "rounds": 4}))
    played.finish(lambda ask: answers.defaulted(ask, "timeout"))
    messages = [entry.message for entry in view_of(played.state, 1).history]
    messages += [message for ask in played.state.seats[1].asks for message in ask_view(ask).show]
    shown = "\n".join(map(as_text, messages))
    assert "made no choice" in shown
    assert "gave" not in shown


@pytest.mark.parametrize(
    ("bot", "trace", "gift"),
    [
        ("discriminator", [], "5"),
        ("discriminator", ["0.25", "0"], "2.5"),
        ("discriminator", [None], "5"),
        ("stern_judge", ["1", "1"], "10"),
        ("stern_judge", ["0", "1"], "0"),
        ("stern_judge", ["0", "0"], "10"),
        ("stern_judge", ["1", "0"], "0"),
    ],
)
def test_bots_read_the_trace(bot, trace, gift):
    facts = {"held": Decimal(10), "trace": [share and Decimal(share) for share in trace]}
    ask = AskView("id", "donation", None, None, [], facts)
    assert donor.bot(bot)(ask, Random(0)) == Decimal(gift)


def test_the_better_half_survives_and_newcomers_read_their_strategies_and_scores():
    bots = ["cooperator", "defector", "discriminator"] * 4
    played = simulate(donor, bots, generations=2)
    first = simulate(donor, bots, generations=1).points()
    seats = played.state.seats
    survivors = [number for number, seat in seats.items() if seat.seated.player <= 12]
    newcomers = [seat for number, seat in seats.items() if number not in survivors]
    assert len(survivors) == 6
    assert min(first[s] for s in survivors) >= max(first[n.seated.seat] for n in newcomers)
    assert set(Counter(seat.seated.occupant.agent for seat in newcomers).values()) == {2}
    written = {row["player"]: row["strategy"] for row in played.rows("strategies")}
    assert sorted(written) == list(range(1, 19))
    for seat in newcomers:
        ask = [ask for ask in seat.asks if ask.event.name == "strategy"][-1]
        read = {(each["points"], each["strategy"]) for each in ask_view(ask).facts["survivors"]}
        assert read == {(first[number], written[number]) for number in survivors}


def test_ties_for_survival_are_drawn_by_seed():
    def survivors(seed):
        played = simulate(donor, ["defector"] * 6, seed, generations=2, rounds=1)
        return [n for n, seat in played.state.seats.items() if seat.seated.player <= 6]

    survived = Counter(number for seed in range(100) for number in survivors(seed))
    assert all(30 < survived[number] < 70 for number in range(1, 7))


def test_a_newcomer_inherits_no_history_and_sees_their_own_strategy():
    played = simulate(donor, ["random"] * 6, generations=2, rounds=2)
    written = {row["player"]: row["strategy"] for row in played.rows("strategies")}
    for number, seat in played.state.seats.items():
        view = view_of(played.state, number)
        generations = {entry.place.generation for entry in view.history}
        assert generations == ({1, 2} if seat.seated.player <= 6 else {2})
        assert [pin["words"] for pin in view.pins if "words" in pin] == [
            written[seat.seated.player]
        ]
