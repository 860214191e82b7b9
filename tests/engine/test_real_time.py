from itertools import pairwise

import pytest

from tests.support.own_games import design, played, write_game
from torbel.engine import GameError, Rejected, answers, events
from torbel.engine.answers import Submission
from torbel.engine.simulation import Simulation
from torbel.engine.view import ask_view
from torbel.history.society import SocietyRows

TASK = """
    for _ in table.rounds(2):
        await table.wait(5)
        async for seat, n in table.keep_asking("n", Integer("N?", 0, 9), 60, pace=2):
            table.record("acts", seat=seat, n=n, elapsed=table.elapsed)
        table.record("ends", elapsed=table.elapsed)
"""


def with_people(folder, body, players="human = 2"):
    write_game(folder, body)
    made = design(folder, players)
    return Simulation(made.plan("only", 1, made.lineup("only", 1, [1, 2])))


def give(society, seat, value, at):
    society.clock = at
    [ask] = [a for a in society.state.seats[seat].open.values() if not a.event.timer]
    aids = society.driver.aids.get(ask.event.id)
    society.submit(answers.chosen(ask, value, "human", at, aids))


def ring(society):
    timer = min((a for a in society.state.open.values() if a.event.timer), key=lambda a: a.due)
    society.clock = timer.due
    society.submit(answers.rung(timer, society.state.closings.get(timer.event.race)))


def test_with_nobody_present_the_clock_is_simulated_and_repeats(tmp_path):
    write_game(tmp_path, TASK)
    made = design(tmp_path, "bot = 1, slow = 1", more='slow = { bot = "random", pace = 10 }')
    game = played(made)
    assert game.log == played(made).log != played(made, 2).log
    acts = [row for row in game.rows("acts") if row["round"] == 2]
    assert all(5 < a["elapsed"] <= b["elapsed"] < 65 for a, b in pairwise(acts))
    counts = [sum(row["seat"] == seat for row in acts) for seat in (1, 2)]
    assert 25 <= counts[0] <= 35 and 4 <= counts[1] <= 8
    assert [row["elapsed"] for row in game.rows("ends")] == [65, 65]
    rows = SocietyRows(1, game.log, {}).decisions()
    assert sorted(r["elapsed"] for r in rows) == sorted(
        float(r["elapsed"]) for r in game.rows("acts")
    )


def test_a_persons_times_come_from_the_log_and_silence_is_no_time_out(tmp_path):
    society = with_people(tmp_path, TASK)
    for start in (0, 65):
        ring(society)
        give(society, 1, 3, start + 7.5)
        give(society, 1, 4, start + 9.25)
        ring(society)
    assert [float(row["elapsed"]) for row in society.rows("acts")] == [7.5, 9.25] * 2
    assert society.state.outcome == "completed" and society.state.sources == {"human": 4}
    assert Simulation(society.plan, society.log).rows("acts") == society.rows("acts")


def test_an_agent_beside_people_acts_though_nobody_else_does(tmp_path):
    society, left = with_people(tmp_path, TASK, "human = 1, bot = 1"), []
    ring(society)
    while society.state.place.round == 1:
        for ask in [a for a in society.state.seats[2].open.values() if not a.event.timer]:
            left.append(ask_view(ask).facts["seconds_left"])
            society.submit(society.at_random(ask))
        ring(society)
    assert 25 <= len(left) <= 35 and left[0] > 56 and left[-1] < 4


def test_more_time_moves_the_close_and_every_clock_but_no_agents_pace(tmp_path):
    society = with_people(tmp_path, TASK, "human = 2, bot = 1")
    ring(society)
    society.submit(Submission(events.Intervened("extend", 1, amount=30)))
    society.submit(Submission(events.Intervened("advance", 2, seat=1)))  # It is not theirs alone.
    dues = {(ask.event.name, ask.due) for ask in society.state.open.values()}
    assert {("close", 95), ("n", 95)} < dues and len(dues) == 3 and min(d for _, d in dues) <= 8


def test_agents_are_told_of_more_time(tmp_path):
    society = with_people(tmp_path, TASK, "human = 1, bot = 1")
    ring(society)
    society.submit(Submission(events.Intervened("extend", 1, amount=100)))
    ring(society)
    [ask] = society.state.seats[2].open.values()
    assert 157 <= ask_view(ask).facts["seconds_left"] <= 160


def test_a_break_closes_every_ask(tmp_path):
    body = """
        numbers = table.keep_asking("n", Integer("N?", 0, 9), 60)
        async for seat, n in numbers:
            break
        await table.ask(seat, "after", Boolean("Well?", False))
    """
    society = with_people(tmp_path, body)
    give(society, 2, 1, 3)
    assert [ask.event.name for ask in society.state.open.values()] == ["after"]


def test_a_wait_does_not_hide_that_someone_has_gone(tmp_path):
    body = """
        for _ in table.rounds(3):
            await table.ask_all("n", Boolean("Well?", False))
            await table.wait(1)
    """
    society = with_people(tmp_path, body, "human = 1")
    for _ in range(2):
        [ask] = society.state.open.values()
        society.submit(answers.defaulted(ask, "timeout"))
        ring(society)
    assert society.state.seats[1].missed == 2


def test_a_check_refuses_with_its_reason_and_bots_try_again(tmp_path):
    body = """
        odd = lambda n: n % 2 and Phrase("{n} is odd.", n=n) or None
        never = Question(Integer("N?", 0, 9, 1), check=lambda n: "No.")
        table.record("n", n=await table.ask(1, "n", Question(Integer("N?", 0, 99, 1), check=odd)))
        await table.ask(1, "never", never)
    """
    society = with_people(tmp_path, body)
    with pytest.raises(Rejected, match="7 is odd"):
        give(society, 1, 7, 1)
    assert not any(isinstance(event, events.Answered) for event in society.log)
    games = [played(design(tmp_path), number) for number in range(1, 9)]
    assert all(game.rows("n")[0]["n"] % 2 == 0 for game in games)
    assert games[0].state.sources == {"bot": 1, "timeout": 1}


@pytest.mark.parametrize("call", ["wait(-1)", 'keep_asking("n", Boolean("?"), 9, pace=0)'])
def test_an_impossible_time_names_its_line(tmp_path, call):
    write_game(tmp_path, f"await table.{call}")
    with pytest.raises(GameError, match="line 7"):
        played(design(tmp_path))
