"""Goals mode, played in memory."""

from itertools import chain

import pytest

from torbel.engine import answers, simulate
from torbel.engine.events import Asked, Occupant
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.society import Plan
from torbel.engine.view import ask_view
from torbel_experiments.commons.goals.goal import Goal
from torbel_experiments.commons.goals.pathfinder import Pathfinder
from torbel_experiments.commons.references import team_points
from torbel_experiments.commons.rules import cleanup, harvest
from torbel_experiments.commons.worlds import Action, Cleanup, Harvest, Knowledge
from torbel_experiments.commons.worlds.codes import HUES, TINTED, TREE, UNSEEN
from torbel_experiments.commons.worlds.events import Ate, Shot, Zapped
from torbel_experiments.commons.worlds.geometry import window

SHORT = {"mode": "goals", "trials": 1, "steps": 60, "world": 3}


def society(game, kinds, **settings):
    plan = plan_for(game, ["greedy"] * len(kinds), SHORT | settings)
    seats = [
        Occupant("greedy", kind, n if kind == "person" else None) for n, kind in enumerate(kinds)
    ]
    return Simulation(Plan(plan.seed, seats, plan.parts, plan.agents))


def pursue(world, goal, steps):
    return chain.from_iterable(pursue_by_step(world, goal, steps))


def pursue_by_step(world, goal, steps):
    """Player 0 pursues the goal while the others stand."""
    pathfinder = Pathfinder(Knowledge(world.view(0)))
    pathfinder.begin(goal)
    for _ in range(steps):
        events = world.step([pathfinder.action(), *[Action.STAY] * (world.players - 1)])
        pathfinder.known.update(world.view(0))
        pathfinder.observe(world.witnessed(0, events))
        yield events


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


@pytest.mark.parametrize("seed", range(3))
def test_going_arrives_and_spares_the_apples_on_the_way(seed):
    world = Harvest(seed, 2)
    far = max(world.grid.keys() - world.hues.keys(), key=lambda c: abs(c[0] - world.spawns[0][0]))
    assert of(Ate, pursue(world, Goal("go", cell=far), 60)) == []
    assert world.bodies[0].cell == far


@pytest.mark.parametrize("seed", range(3))
def test_crafting_the_right_pair_clears_its_shade(seed):
    world = Cleanup(seed, 2)
    shots = of(Shot, pursue(world, Goal("craft", pair=world.rule.recipe(world.hue, 0)), 100))
    assert sum(hit.after != hit.before for shot in shots for hit in shot.hits) >= 5


def test_a_useless_pair_is_tried_once_on_each_shade():
    world = Cleanup(1, 2)
    shots = of(Shot, pursue(world, Goal("clean"), 80))
    tried = {hit.before for shot in shots for hit in shot.hits if hit.before in TINTED}
    assert len(tried) == 3 >= len(shots)


@pytest.mark.parametrize("seed", range(3))
def test_eating_keeps_to_the_colour_and_stage(seed):
    world = Harvest(seed, 2)
    hue = HUES[next(iter(world.hues.values()))]
    looked, eaten = dict(world.grid), set()
    # An apple can grow or ripen in the very step in which it is eaten: judge by the step before.
    for events in pursue_by_step(world, Goal("eat", hue=hue, stage="ripe"), 150):
        eaten |= {looked[event.cell] for event in of(Ate, events)}
        looked = dict(world.grid)
    assert eaten - {TREE} == {f"{hue[0]}1"}


def test_zapping_finds_the_player_named():
    assert 2 in {e.player for e in of(Zapped, pursue(Harvest(1, 3), Goal("zap", player="C"), 90))}


@pytest.mark.parametrize("game", [cleanup, harvest])
def test_a_film_holds_only_what_its_player_saw(game):
    played = society(game, ["person"] * 5, steps=45)
    films = []

    def answer(ask):
        view = ask_view(ask)
        if view.widget and ask.event.seat == 1:
            films.append(view.facts)
        return answers.by_bot(ask, game.bot("random"), "luck")

    above = played.finish(answer).rows("commons_frames")
    size, truth, seen = (above[0]["height"], above[0]["width"]), [], set()
    for row in above:
        cells = (each.split(":") for each in row["cells"].split())
        truth.append({**(truth[-1] if truth else {}), **{(int(r), int(c)): v for r, c, v in cells}})
    assert [len(film["frames"]) for film in films] == [1, 16, 16, 16]
    for film in films:
        known = {
            (r, c): line[2 * c : 2 * c + 2]
            for r, line in enumerate(film["rows"])
            for c in range(size[1])
        }
        for step, frame in enumerate(film["frames"], film["step"]):
            _, row, column, facing, _ = frame["players"][0]
            assert above[step]["players"].startswith(f"1:{row}:{column}:{facing[0]}:")
            sight = set(window((row, column), facing, size))
            changes = {(r, c): code for r, c, code in frame.get("changes", ())}
            players = {(r, c) for _, r, c, *_ in frame["players"]}
            assert {*changes, *players, *map(tuple, frame.get("beams", ()))} <= sight
            known |= changes
            seen |= sight
            assert all(known[cell] == truth[step].get(cell, "..") for cell in sight)
            assert {cell for cell, code in known.items() if code != UNSEEN} == seen


def test_what_nobody_chose_is_not_recorded_as_a_choice():
    played = society(harvest, ["person", "bot"], steps=90, references=False)
    script = iter(["eat", "none", "carry_on", None, None, "wait"])

    def answer(ask):
        if (ask.event.seat, ask.event.name) != (1, "goal"):
            return played.by_bot(ask) if ask.event.seat == 2 else answers.defaulted(ask, "timeout")
        if goal := next(script):
            return answers.chosen(ask, ask.event.field.fallback() | {"goal": goal}, "human")
        return answers.defaulted(ask, "timeout")

    rows = [row for row in played.finish(answer).rows("commons_goals") if row["seat"] == 1]
    assert [(row["chosen"], row["applied"], row["source"]) for row in rows] == [
        ("eat", "eat", "human"),
        (None, "eat", "human"),
        ("carry_on", "eat", "human"),
        (None, "eat", "timeout"),
        (None, "wait", "timeout"),
        ("wait", "wait", "human"),
    ]


def test_people_and_models_get_the_same_goals_words_and_time():
    asked = []
    for kind in ("person", "model"):
        played = society(cleanup, [kind, "person"], steps=30)
        played.finish(lambda ask: answers.by_bot(ask, cleanup.bot("random"), "luck"))
        own = (e for e in played.log if isinstance(e, Asked) and (e.seat, e.name) == (1, "goal"))
        asked.append([(e.field, e.show, e.min_seconds, e.seconds) for e in own])
    assert asked[0] == asked[1]
    assert asked[0][1][2:] == (15 / 2.5 + 2, 15 / 2.5 + 2 + 15)


@pytest.mark.parametrize(("game", "bot"), [(harvest, "patient"), (cleanup, "oracle")])
def test_bots_play_through_goals_as_they_do_in_a_bare_world(game, bot):
    """The teams that give the normalised score are checked in both modes, elsewhere."""
    settings = SHORT | {"steps": 90} | ({"references": False} if game is harvest else {})
    played = simulate(game, [bot] * 5, **settings)
    [bare] = team_points(game.settings(**settings), 3, 5, bot)
    assert sum(played.points().values()) == bare > 0


def test_oracles_beat_greedy_teams():
    def points(game, bot):
        return float(sum(team_points(game.settings(mode="goals", trials=1), 1, 5, bot)))

    assert points(cleanup, "greedy") == 0
    assert points(cleanup, "oracle") > 50
    assert points(harvest, "oracle") > 1.3 * points(harvest, "greedy") > 0
