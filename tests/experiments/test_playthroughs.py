"""One society of each game, as its first seat's model reads it. A change of rules or prompts is a
diff in `playthroughs/`. To accept one, run this with TORBEL_REWRITE=1."""

import os
from pathlib import Path
from random import Random

import pytest

from tests.languages.playing import design_of
from torbel.engine import answers
from torbel.engine.events import Occupant
from torbel.engine.simulation import Simulation
from torbel.engine.view import ask_view
from torbel.studies.games import find_game, library, registered
from torbel_agents.prompts import prompt_for
from torbel_agents.spec import ModelSpec

SPEC = ModelSpec(model="openai-chat:none", memory="full")
SETTINGS = {
    "bargaining": "offers = true\nmax_turns = 4",
    "cleanup": 'mode = "steps"\ntrials = 1\nsteps = 2',
    "donor": "generations = 2\nrounds = 2\nplays = 1",
    "harvest": 'mode = "steps"\ntrials = 1\nsteps = 2',
    "double_auction": "rounds = 1\ntrading_seconds = 12",
    "public_goods": "rounds = 2\npunishment = true",
    "real_effort": "task_seconds = 30",
}


def playthrough(plan):
    society, random, prompts, moves = Simulation(plan), Random(1), {}, []

    def answer(ask):
        value = ask_view(ask).field.sample(random)
        if not ask.event.aside:
            moves.append(f"Seat {ask.event.seat}, {ask.event.name}: {value}")
            if ask.event.seat == 1:
                prompts[ask.event.name] = prompt_for(plan, society.state, ask, SPEC)
        return answers.chosen(ask, value, "model")

    points = society.finish(answer).points()
    sections = {
        "The rules": next(iter(prompts.values())).system,
        **{f"Seat 1 is asked {name!r} for the last time": p.user for name, p in prompts.items()},
        "Every answer, drawn at random": "\n".join(moves),
        "Points": "\n".join(f"Seat {seat}: {total}" for seat, total in points.items()),
    }
    return "\n".join(f"==== {title} ====\n\n{text}\n" for title, text in sections.items())


@pytest.mark.parametrize("game", sorted(registered()))
def test_a_game_plays_as_it_is_checked_in(tmp_path, game):
    is_long = getattr(find_game(game, tmp_path).settings(), "rounds", 0) > 2 and game in library()
    settings = SETTINGS.get(game, "rounds = 2" * is_long)
    design = design_of(tmp_path, "en", f'game = "{game}"\n{settings}')
    played = playthrough(design.plan("only", 1, [Occupant("m", "model")] * 4))
    file = Path(__file__).with_name("playthroughs") / f"{game}.txt"
    if os.environ.get("TORBEL_REWRITE"):
        file.write_text(played, encoding="utf-8")
    assert played == file.read_text(encoding="utf-8")
