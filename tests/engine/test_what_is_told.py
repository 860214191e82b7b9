"""Lengths that are not announced, guesses about players who were seen, and rules that apply."""

import tomllib
from decimal import Decimal
from statistics import fmean

import pytest

from tests.support.people import study
from torbel.engine import (
    Boolean,
    Choice,
    Effect,
    GameError,
    Rows,
    answers,
    check_game,
    events,
    game,
    simulate,
)
from torbel.engine.events import Occupant
from torbel.engine.game import random_bot
from torbel.engine.simulation import Simulation
from torbel.engine.state import State
from torbel.engine.view import ask_view, view_for, view_of
from torbel.studies.estimate import estimate
from torbel.studies.games import find_game
from torbel.studies.problems import StudyError
from torbel.studies.reader import design_from
from torbel.studies.warnings import warnings

GO = Boolean("Go on?", default=True)


async def play(table, rounds):
    for _ in rounds:
        await table.in_groups(table.groups(1), play_one)


async def play_one(table):
    await table.ask_all("go", GO)
    table.pay(table.seats[0], 1)
    table.tell(table.seats, "Paid.")


@game()
async def drawn(table, settings):
    """Rules."""
    await play(table, table.rounds(table.random.randint(5, 9)))


@game()
async def unannounced(table, settings):
    """Rules."""
    await play(table, table.rounds(8, announce=False))


@game()
async def open_ended(table, settings):
    """Rules."""
    await play(table, table.rounds(continue_with=0.75))


def design_of(folder, players, part, disclosure="labelled"):
    (folder / "consent.md").write_text("Consent")
    raw = tomllib.loads(study(players, part))
    raw["treatments"][0]["disclosure"] = disclosure
    raw["agents"] = {"random": {"bot": "random"}}
    return design_from(raw, folder, "study.toml")


def test_a_drawn_length_may_not_be_announced():
    with pytest.raises(GameError, match="number of rounds varies with the seed"):
        check_game(drawn)


@pytest.mark.parametrize("rules", [unannounced, open_ended])
def test_an_unannounced_length_is_in_no_view(rules):
    state = simulate(rules, ["random"] * 2).state
    view = view_of(state, 1)
    places = [view.place, *(each.place for each in view.history)]
    places += [ask_view(ask).place for ask in state.seats[1].asks]
    assert {place.rounds for place in places} == {0} and view.place.round == len(view.history)


def test_pay_still_knows_how_much_of_an_unannounced_game_is_left():
    society = Simulation(simulate(unannounced, ["random"] * 2).plan)
    while len(society.state.seats[1].history) < 2:
        society.submit(society.by_bot(next(iter(society.state.open.values()))))
    last = society.state.last_paid[Occupant("random", "bot")]
    assert last.progress(1, done=True) == 2 / 8


def test_a_chance_of_three_in_four_makes_four_rounds_on_average():
    lengths = [simulate(open_ended, ["random"], seed).points()[1] for seed in range(400)]
    assert min(lengths) == 1 and fmean(lengths) == pytest.approx(4, abs=0.5)


@pytest.mark.parametrize("given", [{}, {"count": 3, "continue_with": 0.5}, {"continue_with": 1}])
def test_rounds_that_make_no_sense_are_explained(given):
    @game()
    async def odd(table, settings):
        """Rules."""
        await play(table, table.rounds(**given))

    with pytest.raises(GameError, match="continue_with"):
        simulate(odd, ["random"])


@pytest.mark.parametrize(
    ("players", "part", "count"),
    [
        (4, 'game = "public_goods"\nrounds = 3', 3),
        (8, 'game = "public_goods"\nrounds = 3\nmatching = "strangers"', 3),
        (4, 'game = "public_goods"\nrounds = 1\ngenerations = 2\nstrategies = false', 3),
        (8, 'game = "public_goods"\nrounds = 1\nshuffle_labels = false', 3),
        (6, 'game = "donor"\ngenerations = 1\nplays = 1\nrounds = 1', 1),
    ],
)
def test_the_guess_is_about_players_who_were_seen_under_those_names(tmp_path, players, part, count):
    design = design_of(tmp_path, f"human = 1, random = {players - 1}", part, "maybe")
    society = Simulation(design.plan("only", 1, design.lineup("only", 1, [1])))
    society.finish(lambda ask: answers.by_bot(ask, random_bot, "seed"))
    [seat] = [s for s in society.state.seats.values() if s.seated.occupant.kind == "person"]
    names = [field.prompt for field in ask_view(seat.asks[-1]).field.fields.values()]
    history = view_of(society.state, seat.seated.seat, since=0).history
    assert len(names) == count and all(name in str(history) for name in names)
    if "shuffle" not in part and "public_goods" in part:
        # The letters are those of the last round.
        last = [heard for heard in seat.history if b"rows" in heard.message][-1]
        assert last.lens.labels == seat.asks[-1].lens.labels
    assert len(society.rows("guesses")) == count


@pytest.mark.parametrize("name", ["donor", "public_goods", "bargaining", "island"])
def test_with_no_person_in_a_study_its_rules_speak_of_no_time_limit_and_no_person(tmp_path, name):
    part = f'game = "{name}"\ngenerations = 2\n' + "punishment = true" * (name == "public_goods")
    [[alone], [mixed]] = (
        design_of(tmp_path, players, part).cells["only"]
        for players in ("random = 12", "human = 1, random = 11")
    )
    for words in ("in time", "A person"):
        assert words in mixed.instructions and words not in alone.instructions


@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_the_goal_is_told_in_one_generation_of_public_goods(tmp_path, language):
    rules = find_game("public_goods", tmp_path)
    told, untold = (rules.instructions(rules.settings(goal=g), 4, language) for g in (True, False))
    assert told.startswith(untold) and told != untold


def test_a_goal_that_a_game_never_tells_is_refused(tmp_path):
    with pytest.raises(StudyError, match="goal: This changes nothing in island"):
        design_of(tmp_path, "random = 5", 'game = "island"\ngoal = false')


def test_validate_speaks_of_a_drawn_length_too(tmp_path):
    design = design_of(tmp_path, "random = 2", f'game = "{__file__}:drawn"')
    assert "varies with the seed" in " ".join(warnings(design))


def test_a_choice_is_told_by_its_label():
    @game(group=1)
    async def nets(table, settings):
        "Fish."
        net = Choice("Which net?", {"greed": "Large net"}, default="greed")
        chosen = await table.ask_all("net", net)
        table.tell(table.seats, Rows("Nets", table.choices("net", chosen)))

    [told] = view_of(simulate(nets, ["random"]).state, 1).history
    assert "Large net" in str(told.message) and "greed" not in str(told.message)


def test_a_preview_takes_a_number_as_it_was_written():
    assert Effect("Left", 10, -1.1).per_unit == Decimal("-1.1")


def test_an_ask_that_was_called_off_is_not_recalled():
    state, place = State(), events.Place(part=1)
    state.apply(events.Seated(1, 1, Occupant("m", "model")))
    for id in ("1/1.1", "1/1.2", "1/1.3"):
        state.apply(events.Asked(id=id, seat=1, name="go", field=GO, place=place))
        if id != "1/1.3":
            state.apply(events.Answered(id, "model", True, hold=1))
            state.apply((events.Withdrawn if id == "1/1.1" else events.Revealed)(id))
    assert len(view_for(state, state.open["1/1.3"]).history) == 1


def test_the_estimate_of_a_drawn_length_counts_every_society(tmp_path):
    (tmp_path / "pond.py").write_text(
        "from torbel.engine import *\n"
        "@game(group=1)\n"
        "async def pond(table, settings):\n"
        "    'Fish.'\n"
        "    for _ in table.rounds(continue_with=0.9):\n"
        "        await table.ask_all('go', Boolean('Go?', default=True))\n"
    )
    raw = {
        "name": "pond",
        "seed": 9,
        "societies": 6,
        "agents": {"random": {"bot": "random"}},
        "treatments": [{"name": "t", "players": {"random": 1}}],
        "parts": [{"game": "pond.py:pond"}],
    }
    design, played = design_from(raw, tmp_path, "study.toml"), []
    for number in range(1, 7):
        society = Simulation(design.plan("t", number, design.lineup("t", number, [])))
        played.append(society.finish(society.by_bot).state.sources.total())
    assert estimate(design, design.study.treatments[0]).decisions == round(fmean(played))
    assert played[0] != round(fmean(played))
