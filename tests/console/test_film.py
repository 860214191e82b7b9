"""The animated replay, against the world that was played, and the same run's report."""

import pytest
from playwright.async_api import expect

from tests.console.researcher import audit, visit, words
from tests.reports.reading import Report
from tests.support.server import read_tables
from torbel_experiments.commons.worlds import Harvest, policies

STEPS = 60
HARVEST = f"""
name = "orchard"
seed = 1
[agents]
seer = {{ bot = "oracle" }}
[[treatments]]
name = "<b>seers</b>"
players = {{ seer = 3 }}
[[parts]]
game = "harvest"
world = 7
trials = 2
steps = {STEPS}
references = false
"""
OWN_GAME = """
from torbel.engine import GameSettings, Integer, Note, Question, game

class Settings(GameSettings):
    cells: str = "0:1:<i"

@game(settings=Settings, instructions="own.md")
async def own(table, settings):
    for round in table.rounds(2):
        show = [Note(f"Shown in round {round}.")] * 2600
        await table.ask_all("n", Question(Integer("A number", 0, 1, default=0), show))
    frame = dict(trial=1, step=0, height=2, width=2, players="1:0:0:e:0:0", beams="")
    table.record("own_frames", cells=settings.cells, **frame)
"""
OWN_STUDY = """
name = "own"
[agents]
dice = { bot = "random" }
[[treatments]]
name = "sound"
players = { dice = 2 }
[[treatments]]
name = "spoiled"
players = { dice = 2 }
parts.1.cells = "0:1"
[[parts]]
game = "own.py:own"
"""
DRAWN = """() => ({
    cells: [...document.querySelectorAll("#board [data-code]")].map((cell) => cell.dataset.code),
    players: [...document.querySelectorAll("#board [data-player]")].map((it) => it.dataset.cell),
    points: [...document.querySelectorAll("#players td")].map((cell) => Number(cell.textContent)),
})"""
IN_VIEW = """(edge) => ["y", "x", "height", "width"].map((side) => edge.getAttribute(side) / 24)"""


@pytest.fixture(scope="module")
def run(server):
    out = server.folder / "orchard"
    return server.json("run", server.study(HARVEST), "--out", out)["session"], read_tables(out)


def world_after(trial, steps):
    world = Harvest(7, 3, steps=STEPS)
    world.reset(trial - 1)
    for _ in range(steps):
        world.step([policies.oracle(world, player) for player in range(3)])
    return world


async def shows(page, trial, step):
    await expect(page.locator("#position")).to_have_text(f"Step {step} of {STEPS}")
    world = world_after(trial, step)
    assert await page.evaluate(DRAWN) == {
        "cells": [code for _, code in sorted(world.grid.items())],
        "players": ["{},{}".format(*body.cell) for body in world.bodies],
        "points": world.scores,
    }
    return world


async def test_the_board_is_the_world_as_it_was_played(browser, server, run):
    page = await visit(browser, server, f"/console/sessions/{run[0]}/societies/1/")
    await page.get_by_role("link", name="Animated replay").click()
    await shows(page, 1, 0)
    await page.keyboard.press("Shift+ArrowRight")
    await page.keyboard.press("ArrowLeft")
    await shows(page, 1, 9)
    await page.locator("#slider").fill("53")
    world = await shows(page, 1, 53)
    for player in range(3):
        await page.get_by_label("Field of view").select_option(index=player + 1)
        edge = page.locator("#board rect[fill=none]")
        top, left, height, width = await edge.evaluate(IN_VIEW)
        cells = {(top + down, left + right) for down in range(height) for right in range(width)}
        assert cells == world.view(player).cells.keys()
    await expect(page.locator("#players .own")).to_contain_text("seer (oracle bot)")
    await audit(page, "film")
    await page.wait_for_url("**#trial=1&frame=53&seat=3")
    await page.reload()
    await shows(page, 1, 53)
    await page.get_by_label("Steps a second").select_option("60")
    await page.keyboard.press("Space")
    await page.wait_for_url(f"**#trial=2&frame={STEPS}&seat=3")
    await shows(page, 2, STEPS)
    await page.get_by_role("link", name="decisions, one at a time").click()
    await expect(page.locator("#position")).to_contain_text("Trial 2 of 2, round 1")
    await expect(page.get_by_label("Trial")).to_have_value("2")


def test_the_report_agrees_with_the_export(server, run):
    session, tables = run
    report = Report(server, session)
    points = sum(float(row["points"]) for row in tables["commons"])
    assert float(report.means("Team points")["<b>seers</b>"]) == pytest.approx(points / 2, abs=0.01)
    assert report.table("Points, by agent and trial")[0]["Agent"] == "seer (oracle)"
    assert len(tables["commons_frames"]) == 2 * (STEPS + 1)


def test_a_game_of_ones_own_with_frames_and_long_questions(server, http):
    (server.folder / "own.py").write_text(OWN_GAME)
    (server.folder / "own.md").write_text("Name a number.")
    session = server.json("run", server.study(OWN_STUDY), "--out", server.folder / "own")["session"]
    listed = "SELECT treatment, number FROM live_society WHERE session_id = ?"
    pages = {
        treatment: http.get(f"/console/sessions/{session}/societies/{number}/animation/")
        for treatment, number in server.sql(listed, session)
    }
    assert "0:1:\\u003Ci" in pages["sound"].text
    assert "A row of own_frames has a missing or malformed cells." in words(pages["spoiled"])
    server.json("publish", session, "--out", server.folder / "long")
    published = (server.folder / "long" / "society-1.html").read_text(encoding="utf-8")
    assert "This game is long." in published
    assert published.count("Private answer") == 4
    assert published.count("Shown in round 2.") == 2600
