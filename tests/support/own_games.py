"""Games that are written out in a test, and played in memory."""

import tomllib
from textwrap import dedent

from torbel.engine.simulation import Simulation
from torbel.studies.players import scripted
from torbel.studies.reader import design_from

_HEAD = """
from torbel.engine import *

@game({options})
async def own(table, settings):
    "Rules."
"""


def write_game(folder, body, options="", more="", file="own.py"):
    lines = "".join(f"    {line}\n" for line in dedent(body).strip().splitlines())
    (folder / file).write_text(_HEAD.format(options=options) + lines + dedent(more))


def design(folder, players="bot = 2", top="", treatment="", parts='game = "own.py:own"', more=""):
    (folder / "consent.md").write_text("You may leave.")
    text = f"""
        name = "own"
        seed = 1
        shuffle_seats = false
        {top}
        payment = {{ currency = "GBP", base = "3.00", per_point = "0.01" }}
        [agents]
        bot = {{ bot = "random" }}
        m = {{ model = "openai-chat:m", base_url = "http://127.0.0.1:9/v1" }}
        {more}
        [[treatments]]
        name = "only"
        players = {{ {players} }}
        {treatment}
        [[parts]]
        {parts}
    """
    raw = tomllib.loads(text)
    raw["participants"] = {"consent": "consent.md", **raw.get("participants", {})}
    return design_from(raw, folder, "study")


def played(design, society=1, watch=lambda society, ask: None):
    """People and models answer at random, unless `watch` gives an answer."""
    game = Simulation(design.dry_plan("only", society))

    def answer(ask):
        if given := watch(game, ask):
            return given
        if ask.seated.occupant.kind != "bot":
            return game.at_random(ask)
        seat = game.state.seats[ask.event.seat]
        return scripted(design, game.plan, society, seat, ask, game.driver)

    return game.finish(answer)
