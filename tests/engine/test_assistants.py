import pytest

from tests.engine.test_real_time import with_people
from tests.support.own_games import design, played, write_game
from torbel.analysis.ratings.contests import contests_in
from torbel.engine import Choice, GameError, Image, answers, check_game, events
from torbel.engine.answers import Submission
from torbel.engine.lens import Lens
from torbel.engine.values import encode
from torbel.history.society import SocietyRows
from torbel.payments.draw import points_by_place
from torbel.studies.dry_run import dry_run
from torbel.studies.games import find_game
from torbel.studies.problems import StudyError
from torbel_agents.prompts import prompt_for

ADVISED = """
    ais = {seat: table.assistant(seat, "m") for seat in table.seats}
    for seat, ai in ais.items():
        table.tell(seat, Note("Secret of {n}.", n=int(seat)))
        table.tell(ai, Note("Brief for {n}.", n=int(seat)))
    await table.ask_all("n", lambda seat: Question(Integer("N?", 0, 9, 0), adviser=ais[seat]))
"""


def open_ask(society, name, seat):
    asks = society.state.open.values()
    [ask] = [a for a in asks if a.event.name == name and seat in (a.event.seat, *a.seated.serves)]
    return ask


def prompts_of(made):
    """By agent's seat and ask, each model's prompt."""
    found = []

    def watch(society, ask):
        if spec := made.models.get(ask.seated.occupant.agent):
            prompt = prompt_for(society.plan, society.state, ask, spec)
            found.append((ask, f"{prompt.system}\n{prompt.user}"))
        if ask.event.name == "assistant_talk":
            return answers.chosen(ask, f"Words of seat {ask.event.seat}", "model")
        return None

    return played(made, watch=watch), found


def test_a_person_never_waits_for_an_assistant_that_stalls(tmp_path):
    society = with_people(tmp_path, ADVISED)
    society.submit(answers.chosen(open_ask(society, "n", 1), 4, "human"))
    society.submit(answers.defaulted(open_ask(society, "n", 2), "timeout"))
    assert society.state.outcome == "completed"
    rows = society.rows("assistant_decisions")
    assert [(r["chosen"], r["advice"], r["followed"]) for r in rows] == [
        (4, None, None),
        (None,) * 3,
    ]


def test_a_failure_is_told_as_one_and_is_no_advice(tmp_path):
    society = with_people(tmp_path, ADVISED)
    society.submit(answers.defaulted(open_ask(society, "assistant_reply", 1), "model_failure"))
    assert society.state.seats[1].history[-1].shown()["aside"] == "could not reply"
    society.submit(answers.chosen(open_ask(society, "n", 1), 0, "human"))
    [message], [decision] = society.rows("assistant_messages"), society.rows("assistant_decisions")
    assert (message["text"], message["source"], decision["followed"]) == (
        None,
        "model_failure",
        None,
    )


def test_each_assistant_knows_only_its_own_brief_and_talk(tmp_path):
    write_game(tmp_path, ADVISED)
    _, prompts = prompts_of(design(tmp_path, "m = 2"))
    for seat, other in ((1, 2), (2, 1)):
        last = [text for ask, text in prompts if ask.seated.serves == [seat]][-1]
        assert f"Brief for {seat}." in last and last.count(f"Words of seat {seat}") == 3
        assert f"for {other}." not in last and f"seat {other}" not in last and "Secret" not in last
        [own] = [text for ask, text in prompts if (ask.event.seat, ask.event.name) == (seat, "n")]
        assert own.count("(advice: ") == 4 and "Brief" not in own and f"seat {other}" not in own


def test_a_treatment_gives_any_game_an_adviser_who_sees_what_its_player_saw(tmp_path):
    given = (
        'assistants = [{ agent = "m", asks = ["donation"], purpose = "Urge thrift.", turns = 0 }]'
    )
    part = 'game = "donor"\ngenerations = 1\nplays = 1\nrounds = 4'
    game, prompts = prompts_of(design(tmp_path, "bot = 12", treatment=given, parts=part))
    assert len(game.rows("assistant_decisions")) == len(prompts) == 24
    assert len({ask.event.seat for ask, _ in prompts}) == 12
    ask, text = prompts[-1]
    seat = game.state.seats[ask.seated.serves[0]]
    told = [heard.shown()["text"] for heard in seat.history[:2] if "text" in heard.shown()]
    assert "Urge thrift." in text and told and all(each in text for each in told)
    assert ask.lens is seat.asks[-1].lens


def test_a_treatments_delegate_decides_on_behalf_of_the_seat(tmp_path):
    given = """assistants = [{ agent = "saint", role = "delegate", players = ["bot"] }]"""
    made = design(
        tmp_path,
        "bot = 1, rider = 3",
        treatment=given,
        parts='game = "public_goods"\nrounds = 2',
        more='saint = { bot = "cooperator" }\nrider = { bot = "defector" }',
    )
    game = played(made)
    rows = list(SocietyRows(1, game.log, game.state.texts).decisions())
    behalf = [(r["agent"], r["seat"], r["on_behalf_of"], r["chosen"]) for r in rows if r["chosen"]]
    assert behalf == [("saint", None, 1, 20)] * 2 and len(rows) == 8
    assert game.points() == {1: 16, 2: 56, 3: 56, 4: 56}


@pytest.mark.parametrize(("agrees", "by"), [(True, 0), (False, 1)])
def test_a_player_may_choose_whether_to_delegate(tmp_path, agrees, by):
    body = """
        ai = table.assistant(1, "m")
        await table.ask(1, "n", Question(Integer("N?", 0, 9, 0), delegate=ai, may_decide=True))
    """
    society = with_people(tmp_path, body)
    society.submit(answers.chosen(open_ask(society, "assistant_done", 1), agrees, "human"))
    [ask] = society.state.open.values()
    assert (ask.event.name, ask.event.seat) == ("n", by)
    society.submit(society.at_random(ask))
    assert society.rows("assistant_decisions")[0]["delegated"] is agrees


def test_a_shared_assistant_is_told_whom_it_talks_with(tmp_path):
    body = """
        ai = table.assistant(table.seats, "m")
        for seat in table.seats:
            await table.consult(seat, ai, turns=1)
        await table.ask(ai, "n", Integer("N?", 0, 9, 0))
    """
    write_game(tmp_path, body)
    game, prompts = prompts_of(design(tmp_path))
    assert "You are talking with Player 2." in prompts[1][1]
    assert 'Player 1: "Words of seat 1"' in prompts[-1][1]
    assert "seat 1" not in str([heard.shown() for heard in game.state.seats[2].history])
    assert next(SocietyRows(1, game.log, {}).decisions())["on_behalf_of"] == [1, 2]


LEAKS = {
    "told": "table.tell(2, Said(1, lines[-1][1]))",
    "pinned": 'table.tell(2, Said(1, lines[0][1]), pin="p"); table.tell(2, "Gone.", pin="p")',
    "in facts": 'await table.ask(2, "n", Question(Boolean("?", False), facts={"x": lines[0][1]}))',
    "to another assistant": 'table.tell(table.assistant(2, "m"), Said(1, lines[-1][1]))',
}


@pytest.mark.parametrize("leak", LEAKS)
def test_check_game_finds_a_private_message_that_reaches_another(tmp_path, leak):
    body = f"""
        for _ in table.rounds(3):
            if lines := await table.consult(table.seats[0], table.assistant(1, "m")):
                {LEAKS[leak]}
    """
    write_game(tmp_path, body)
    with pytest.raises(GameError, match="A private message for seats"):
        check_game(find_game("own.py:own", tmp_path))


def test_check_game_finds_a_players_private_line_that_reaches_another(tmp_path):
    body = """
        words = await table.ask(1, "note", Text("A note?"))
        table.tell([1, 2], Said(1, words, private=True))
        table.tell(3, Note("They said {words}", words=words))
    """
    write_game(tmp_path, body, "players=3")
    with pytest.raises(GameError, match="for seats 1 and 2 reached seat 3"):
        check_game(find_game("own.py:own", tmp_path))


def test_an_assistant_that_could_never_help_is_refused(tmp_path):
    def assisted(given):
        return design(tmp_path, "bot = 4", treatment=given, parts='game = "public_goods"')

    with pytest.raises(GameError, match=r"'contribuion'\. It can with: contribution"):
        dry_run(assisted('assistants = [{ agent = "m", asks = ["contribuion"] }]'))
    with pytest.raises(StudyError, match=r"no \[agents\.x\]"):
        assisted('assistants = [{ agent = "x" }]')
    write_game(tmp_path, 'table.assistant(1, "claud")')
    with pytest.raises(GameError, match="no agent 'claud'"):
        dry_run(design(tmp_path))


def test_advice_that_comes_while_an_answer_is_held_was_not_followed(tmp_path):
    society = with_people(tmp_path, ADVISED)
    given = answers.chosen(open_ask(society, "n", 1), 4, "human", clock=2)
    given.event.hold = 9
    society.submit(given)
    reply = {"message": "Four.", "advice": 4}
    society.submit(answers.chosen(open_ask(society, "assistant_reply", 1), reply, "model", 5))
    society.submit(Submission(events.Revealed(given.event.ask)))
    assert society.rows("assistant_decisions")[0]["followed"] is None


def test_a_persons_extra_time_reaches_their_assistant(tmp_path):
    society = with_people(tmp_path, ADVISED)
    society.submit(Submission(events.Intervened("extra_time", 1, seat=1, amount=2)))
    assert [open_ask(society, "assistant_reply", seat).due for seat in (1, 2)] == [120, 60]


def test_a_delegate_changes_neither_the_rounds_in_a_draw_nor_a_rating(tmp_path):
    body = """
        for round in table.rounds(3):
            await table.ask_all("n", Boolean("?", False))
            if round == 2:
                table.pay(table.seats[0], 9)
    """
    write_game(tmp_path, body, "group=2")
    given = 'assistants = [{ agent = "m", role = "delegate" }]'
    game = played(design(tmp_path, "human = 4", treatment=given))
    person = game.state.seats[1].seated.occupant
    assert list(points_by_place(game.state, person, "round", {1}, True).values()) == [0, 9, 0]
    assert [len(each.results) for each in contests_in(SocietyRows(1, game.log, {}))] == [2, 2]


def test_advice_on_pictures_gives_away_no_label():
    field = Choice("Which?", {"a": Image("a.png", "Kind face"), "b": Image("b.png", "Sly face")})
    assert Lens(1, {}, {}, {}).show(encode(field.labelled("b"))) == "picture 2"
