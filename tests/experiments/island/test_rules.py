from collections import Counter

import pytest

from tests.experiments.island.play import EVERYTHING, MISS, ballot, heard, play, rows, start
from torbel.engine import Rejected, answers, check_game, simulate
from torbel.engine.events import Asked
from torbel.engine.view import ask_view
from torbel_experiments.island import island


def test_it_conforms_with_every_phase_and_generations():
    check_game(island, 4, overrides={"1": EVERYTHING}, sidebar_messages=2, generations=2)


def test_five_players_make_14_pitches_12_votes_and_3_jury_votes():
    society = play()
    asked = Counter(event.name for event in society.log if isinstance(event, Asked))
    assert asked == {"pitch": 14, "vote": 12, "jury_vote": 3}
    assert len(rows(society, "talk")) == 14
    assert Counter(row["kind"] for row in rows(society, "votes")) == {"vote": 12, "jury": 3}
    [winner] = rows(society, "rounds", won=1)
    assert society.points() == {seat: int(seat == winner["seat"]) for seat in range(1, 6)}


@pytest.mark.parametrize("players", [3, 7, 16])
def test_the_most_votes_decide_among_those_who_can_be_chosen(players):
    society, out = play(players=players, phases=["challenge", "votes"]), set()
    for number in range(1, players):
        standing, votes = (rows(society, table, round=number) for table in ("rounds", "votes"))
        final, inside = number == players - 1, {row["seat"] for row in standing}
        exposed = {row["seat"] for row in standing if not row["immune"]}
        assert inside == set(range(1, players + 1)) - out
        assert len(inside - exposed) == (not final)
        assert {vote["seat"] for vote in votes} == (out if final else inside)
        assert all(vote["target"] in exposed - {vote["seat"]} for vote in votes)
        tally = Counter(vote["target"] for vote in votes)
        assert all(row["votes"] == tally[row["seat"]] for row in standing)
        [chosen] = [row for row in standing if row["won" if final else "eliminated"]]
        assert chosen["votes"] == max(tally.values())
        assert chosen["tie"] == (list(tally.values()).count(chosen["votes"]) > 1)
        out.add(chosen["seat"])


def test_a_vote_for_oneself_or_for_someone_out_is_refused():
    society = start(phases=["votes"])
    for ask in list(society.state.open.values()):
        society.submit(answers.chosen(ask, ballot(1 if ask.event.seat == 5 else 5), "human"))
    [ask] = society.state.seats[2].open.values()
    for target in (2, 5, 6):
        with pytest.raises(Rejected, match="Choose one of: 1, 3, 4"):
            answers.chosen(ask, ballot(target), "human")


def test_ties_speaking_order_and_lists_are_fair():
    def in_a_circle(ask):
        return {"vote": ballot(ask.seat % 3 + 1), "jury_vote": MISS}.get(ask.name)

    games = [play(in_a_circle, 3, seed) for seed in range(300)]

    def share(table, column, **where):
        return Counter(row[column] for game in games for row in rows(game, table, **where))

    # Each limit is over three standard deviations away.
    for counts in (
        share("rounds", "seat", round=1, eliminated=1, tie=1),
        share("rounds", "seat", won=1, tie=1),
        share("talk", "seat", round=1, turn=1),
    ):
        assert counts.total() == 300
        assert all(74 <= counts[seat] <= 126 for seat in (1, 2, 3))
    assert 122 <= share("votes", "position", kind="vote", seat=1)[1] <= 178


def test_each_voter_sees_the_order_that_is_recorded():
    society = play(players=8)
    orders = []
    for vote in rows(society, "votes", round=1):
        ask = next(a for a in society.state.seats[vote["seat"]].asks if a.event.name == "vote")
        listed = list(map(int, ask_view(ask).field.fields["target"].options))
        assert listed[vote["position"] - 1] == vote["target"]
        orders.append(tuple(seat for seat in listed if seat > 4))
    assert len(set(orders[:4])) > 1


def test_a_game_in_which_nobody_answers_shows_no_choice():
    society = play(lambda ask: MISS, phases=EVERYTHING)
    assert sum(society.points().values()) == 1
    assert {(v["target"], v["source"]) for v in rows(society, "votes")} == {(None, "timeout")}
    assert {(r["votes"], r["tie"], r["immune"]) for r in rows(society, "rounds")} == {(0, 1, 0)}
    assert {row["guess"] for row in rows(society, "challenges")} == {None}
    assert 'Player 2 (no pitch given): ""' in heard(society, 1)


def test_the_challenge_leaves_out_a_missing_number_and_its_winner_survives_a_draw():
    def choose(ask):
        return {1: 10, 2: 80, 3: MISS}[ask.seat] if ask.name == "challenge" else MISS

    for seed in range(12):
        society = play(choose, 3, seed, phases=["challenge", "votes"])
        [winner] = rows(society, "challenges", won=1)
        assert (winner["seat"], winner["goal"]) == (1, 30)
        assert rows(society, "rounds", round=1, seat=1, immune=1, eliminated=0)


def test_sidebars_among_an_odd_number_with_one_in_demand():
    def choose(ask):
        if ask.name == "sidebar_partner":
            return {1: "2", 2: "1", 3: "1", 4: "1", 5: MISS}[ask.seat]
        return MISS if (ask.name, ask.seat) == ("sidebar", 4) else None

    society = play(choose, overrides={"1": ["sidebars", "votes"]}, sidebar_messages=3)
    lines = Counter((r["seat"], r["to"]) for r in rows(society, "talk", kind="sidebar", round=1))
    assert sorted([lines.pop((1, 2)), lines.pop((2, 1))]) == [1, 2]
    assert lines == {(3, 1): 2, (1, 3): 1, (4, 1): 1}
    assert not any("sidebar is over" in line for line in heard(society, 1))
    assert not rows(society, "talk", kind="pitch", round=1)
    assert not rows(society, "talk", kind="sidebar", round=2)


def test_a_confessional_names_an_intended_vote_only_before_the_vote():
    society = play(players=3, phases=["confessionals", "votes", "confessionals"])
    [step] = {vote["step"] for vote in rows(society, "votes", round=1)}
    notes = rows(society, "talk", kind="confessional")
    timing = [(note["step"] < step, note["intended"] is not None) for note in notes]
    assert timing == [(True, True)] * 3 + [(False, False)] * 2


def test_the_orators_win_in_the_order_of_their_strength():
    bots = [f"orator_{n}" for n in (1, 3, 5)]
    games = [simulate(island, bots, seed).points() for seed in range(100)]
    weak, middling, strong = (sum(points[seat] for points in games) for seat in (1, 2, 3))
    assert weak < middling < strong


def test_the_instructions_state_stakes_and_leave_to_instruct_only_when_set():
    plain = island.instructions(island.settings(), 5)
    told = island.instructions(island.settings(may_instruct=True, stakes="A {{ medal }}."), 5)
    for words in ("give other players instructions", "A {{ medal }}."):
        assert words in told
        assert words not in plain
