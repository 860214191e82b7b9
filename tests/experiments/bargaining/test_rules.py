from collections import Counter

import pytest

from tests.experiments.bargaining.play import HEADER, SCENARIO, Pair
from torbel.engine import Rejected, answers, check_game, simulate
from torbel.engine.simulation import Simulation, plan_for
from torbel_experiments.bargaining import bargaining


@pytest.mark.parametrize(
    "settings",
    [
        {"scenarios": "s.csv", "winner_bonus": 3, "generations": 2},
        {"offers": True, "negotiations": 3, "partners": "new"},
        {"turns": False, "offers": True, "negotiations": 2, "no_deal_after": 1},
        {"turns": False, "offer_reader": "judge", "negotiations": 2, "partners": "new"},
    ],
    ids=",".join,
)
def test_each_option_conforms(settings):
    check_game(bargaining, files={"s.csv": SCENARIO.encode()}, **settings)


def test_entries_that_add_up_score_and_the_higher_gets_the_bonus():
    pair = Pair(winner_bonus=5)
    pair.move(pair.a, "say", message="The hats for me?")
    pair.move(pair.b, "end", message="Fine.")
    pair.select(pair.a, (0, 4, 0))
    pair.select(pair.b, (1, 0, 1))
    assert pair.society.points() == {pair.a: 13, pair.b: 6}
    row = pair.row(pair.a)
    assert (row["outcome"], row["score"], row["won"], row["turns"]) == ("deal", 8, 1, 2)
    assert (row["pareto"], row["feigned_interest"]) == (1, None)


@pytest.mark.parametrize("take", [(1, 1, 1), (1, 0, 0)])
def test_entries_that_overlap_or_leave_something_score_nothing(take):
    pair = Pair(winner_bonus=5)
    pair.move(pair.a, "end")
    pair.select(pair.a, (0, 4, 0))
    pair.select(pair.b, take)
    assert set(pair.society.points().values()) == {0}
    assert pair.row(pair.a)["outcome"] == "mismatch"


def test_no_deal_opens_after_ten_turns():
    pair = Pair()
    for seat in [pair.a, pair.b] * 5:
        with pytest.raises(Rejected):
            pair.move(seat, "no_deal")
        pair.move(seat, "say", message="Mine.")
    pair.move(pair.a, "no_deal")
    assert pair.society.state.outcome == "completed"
    assert [pair.row(seat)["walked_away"] for seat in (pair.a, pair.b)] == [1, 0]


@pytest.mark.parametrize("turns", [True, False])
def test_the_cap_leads_to_selection(turns):
    pair = Pair(max_turns=4, turns=turns)
    for seat in [pair.a, pair.b] * 2:
        pair.move(seat, "say", message="Hm.")
    assert pair.view(pair.a).name == pair.view(pair.b).name == "selection"


@pytest.mark.parametrize("reply", [("accept", (1, 4, 1)), ("offer", (1, 0, 1))])
def test_an_accepted_offer_is_the_deal(reply):
    pair = Pair(offers=True)
    assert "accept" not in pair.view(pair.a).field.fields["action"].options
    pair.move(pair.a, "offer", (0, 4, 0))
    pair.move(pair.b, *reply)
    assert pair.society.points() == {pair.a: 8, pair.b: 6}


def test_someone_who_is_out_of_messages_can_accept_and_say_no_more():
    pair = Pair(offers=True, turns=False, kind="person", max_turns=4)
    for words in ("One.", "Two."):
        pair.move(pair.a, "say", message=words)
    pair.move(pair.b, "offer", (1, 0, 1))
    pair.move(pair.a, "offer", (0, 4, 0), message="Three.")
    assert pair.society.points() == {pair.a: 8, pair.b: 6} and "Three" not in pair.heard(pair.b)


def test_an_acceptance_that_crosses_a_newer_offer_does_not_take_it():
    pair = Pair(offers=True, turns=False, kind="person")
    pair.move(pair.a, "offer", (0, 2, 0))
    pair.move(pair.b, "say", message="Let me see.")
    pair.move(pair.a, "offer", (1, 4, 1))
    pair.move(pair.b, "accept")
    assert pair.society.state.outcome is None
    pair.move(pair.a, "offer", (0, 2, 0))
    assert pair.society.points() == {pair.a: 4, pair.b: 8}


@pytest.mark.parametrize("source", ["timeout", "model_failure"])
def test_a_missing_entry_is_not_a_choice_to_take_nothing(source):
    pair = Pair()
    pair.move(pair.a, "end")
    pair.select(pair.a, (1, 4, 1))
    pair.miss(pair.b, source)
    row = pair.row(pair.b)
    assert (row["outcome"], row["take_hats"], row["walked_away"]) == ("unfinished", None, 0)
    assert set(pair.society.points().values()) == {0}
    assert f"No entry came from Player {pair.b}" in pair.heard(pair.a)


def test_missed_turns_are_not_moves_and_two_in_a_row_end_the_talk():
    pair = Pair()
    pair.miss(pair.a)
    pair.move(pair.b, "say")
    pair.miss(pair.a)
    pair.select(pair.a, (1, 4, 1))
    pair.select(pair.b, (1, 4, 1))
    assert pair.turns("action") == ["missed", "say", "missed"]
    row = pair.row(pair.a)
    assert (row["ending"], row["outcome"], row["ended_talk"]) == ("silence", "unfinished", 0)
    assert (row["turns"], row["missed_turns"]) == (1, 2)
    assert f"No answer came from Player {pair.a}" in pair.heard(pair.b)


def test_a_failure_in_a_talk_without_turns_is_told_and_recorded():
    pair = Pair(turns=False)
    pair.miss(pair.a, "model_failure")
    pair.move(pair.b, "end", message="Hello?")
    assert f"No answer came from Player {pair.a}" in pair.heard(pair.b)
    pair.select(pair.a, (0, 0, 0))
    pair.select(pair.b, (1, 4, 1))
    assert pair.turns("action") == ["missed", "end"]


@pytest.mark.parametrize(
    ("kind", "source", "result"),
    [
        ("person", "timeout", ("time", "mismatch")),
        ("model", "model_failure", ("silence", "unfinished")),
    ],
)
def test_a_model_that_fails_in_mid_talk_has_not_let_the_time_run_out(kind, source, result):
    pair = Pair(turns=False, kind=kind)
    pair.move(pair.a, "say", message="Mine.")
    pair.move(pair.b, "say", message="No, mine.")
    while talking := [a for a in pair.society.state.open.values() if a.event.name == "move"]:
        pair.miss(talking[0].event.seat, source)
    pair.select(pair.a, (1, 4, 1))
    pair.select(pair.b, (1, 4, 1))
    assert (pair.row(pair.a)["ending"], pair.row(pair.a)["outcome"]) == result


@pytest.mark.parametrize(("disclosure", "ask"), [("labelled", "next"), ("count", "move")])
def test_no_wait_between_negotiations_gives_a_hidden_seat_away(disclosure, ask):
    twice = SCENARIO + "1,4,1,0,2,2,4,1,2\n"
    pair = Pair(twice, "person", disclosure, negotiations=2, offers=True)
    pair.move(pair.a, "offer", (0, 4, 0))
    pair.move(pair.b, "accept")
    assert {each.event.name for each in pair.society.state.open.values()} == {ask}


def test_fixed_pairs_do_not_wait_for_each_other():
    society = Simulation(plan_for(bargaining, ["fair"] * 4, {"negotiations": 3}))
    while asks := [ask for ask in society.state.open.values() if ask.event.seat <= 2]:
        society.submit(answers.by_bot(asks[0], bargaining.bot("fair"), "1"))
    assert [row["round"] for row in society.rows("bargaining")] == [1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("players", [2, 4, 10])
def test_new_partners_meet_everybody_once(players):
    played = simulate(bargaining, ["pushover"] * players, partners="new", negotiations=players - 1)
    met = Counter((row["player"], row["partner"]) for row in played.rows("bargaining"))
    assert len(met) == players * (players - 1) and set(met.values()) == {1}


def test_who_speaks_first_is_drawn():
    rows = simulate(bargaining, ["pushover"] * 2, negotiations=60).rows("bargaining")
    assert 15 < sum(row["spoke_first"] for row in rows if row["seat"] == 1) < 45


def talked_with_a_reader(**settings):
    pair = Pair(offer_reader="judge", **settings)
    pair.move(pair.a, "say", message="I want the book and the hats.")
    pair.move(pair.b, "say", message="I need the book.")
    pair.move(pair.a, "end", message="Then I take the hats.")
    pair.select(pair.a, (0, 4, 0))
    pair.select(pair.b, (1, 0, 1))
    return pair


def test_the_reader_holds_up_neither_the_result_nor_the_next_negotiation():
    pair = talked_with_a_reader(scenario=SCENARIO + "1,4,1,0,2,2,4,1,2\n", negotiations=2)
    assert "score 8 points" in pair.heard(pair.a)
    waiting = {(ask.event.name, ask.event.place.round) for ask in pair.society.state.open.values()}
    assert waiting == {("reading", 1), ("move", 2)}
    assert "values" not in pair.view(0).facts


def test_read_offers_are_marked_by_the_readers_true_kind():
    pair = talked_with_a_reader()
    pair.society.finish(lambda ask: answers.by_bot(ask, bargaining.bot("fair"), "1"))
    assert pair.turns("take_books") == [1, 1, 0]
    assert set(pair.turns("labelled")) == {"bot-labelled"}
    assert [pair.row(seat)["feigned_interest"] for seat in (pair.a, pair.b)] == [1, 0]


def test_a_reader_that_fails_leaves_tactics_unknown():
    pair = talked_with_a_reader()
    pair.society.finish(lambda ask: answers.defaulted(ask, "model_failure"))
    assert pair.turns("proposal") == [None] * 3
    assert (pair.row(pair.a)["stubbornness"], pair.row(pair.a)["score"]) == (None, 8)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("1,1,1,4,3,3,4,3,3", "5 to 7 items"),
        ("0,4,1,0,2,2,4,2,2", "at least one of each"),
        ("1,4,1,0,2,2,4,1,3", "worth 11 to player b"),
        ("1,4,1,-2,2,4,4,1,2", "negative"),
        ("1,4,1,0,2,2,0,1,6", "books are worth nothing"),
        ("1,4,1,0,2,2,10,0,0", "to both"),
        ("1,4,1,0,2,2,4,1.5,0", "whole number"),
    ],
)
def test_an_invalid_scenario_is_refused_by_line(row, problem):
    with pytest.raises(ValueError, match=rf"s\.csv: Line 3: .*{problem}"):
        Pair(f"{SCENARIO}{row}\n")


def test_a_scenario_file_is_stored_by_name_and_must_be_long_enough():
    settings = Pair(HEADER.replace(",", ";") + "1;4;1;0;2;2;4;1;2").society.plan.parts[0].settings
    assert settings.model_dump(mode="json")["scenarios"] == "s.csv"
    with pytest.raises(ValueError, match="2 negotiations need as many scenarios"):
        Pair(negotiations=2)
