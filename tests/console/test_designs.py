"""All that reads a log takes one with assistants, timers, variables and pictures."""

import shutil

import pytest

from tests.browser.test_designs import DESIGNS
from tests.support.people import finish, study, until
from torbel.client import join

GAMES = ["market:market", "assisted_trust:assisted_trust", "effort:effort", "dots:dots"]
SHORT = {"market": "rounds = 1\ntrading_seconds = 2", "effort": "task_seconds = 1"}
AGENTS = '[agents.assistant]\nbot = "random"\n[agents.quick]\nbot = "random"\npace = 0.3'


def parts(folder):
    shutil.copytree(DESIGNS, folder / "designs", dirs_exist_ok=True)
    names = (game.split(":") for game in GAMES)
    listed = [f'game = "designs/{file}.py:{name}"\n{SHORT.get(name, "")}' for file, name in names]
    return "\n[[parts]]\n".join([*listed, 'game = "designs/network.py:network"\nrounds = 1'])


@pytest.mark.parametrize("players", ["human = 1, quick = 3", "quick = 4"])
async def test_every_page_and_file_of_such_a_session(server, http, players):
    top = 'shuffle_parts = ["market", "dots"]\nshuffle_seats = false'
    delegate = (
        'assistants = [{ agent = "assistant", role = "delegate", asks = ["help"] }]\n[[parts]]'
    )
    toml = study(players, parts(server.folder), top, 'parameters = ["from"]', AGENTS)
    session, url = server.open(toml.replace("[[parts]]", delegate, 1))
    if "human" in players:
        async with join(f"{url}?id=ada&from=elsewhere") as me:
            async for ask in me:
                if ask.name not in ("order", "count"):
                    await me.answer(ask, ask.sample())
            assert (await finish(me)).outcome == "completed"
    base = f"/console/sessions/{session}/"
    await until(lambda: "Ended" in http.get(base).text)

    decisions = server.export(session)["decisions"]
    assert {"order", "send", "picture", "help"} <= {row["name"] for row in decisions}
    steps = [f"societies/1/replay/?step={n}" for n in range(1, len(decisions) + 2)]
    seats = [f"{page}&seat={seat}" for page in steps[::5] for seat in (0, 1)]
    for page in ("live/", "leaderboard/", "societies/1/", "societies/1/seats/1/", *steps, *seats):
        assert http.get(base + page).status_code in ((200, 404) if "seat=0" in page else (200,)), (
            page
        )
    out = server.folder / session
    for format in ("stata", "parquet", "otree"):
        server.json("export", session, "--format", format, "--out", out / format)
    server.json("report", session, "--out", out / "report.html")
    assert "Left to the delegate" in (out / "report.html").read_text("utf-8")
    assert server.json("run", "--reproduce", session, "--out", out / "again")["same"]
    first = next(row for row in decisions if row["name"] == "picture" and row["source"] == "bot")
    other = "more" if first["chosen"] == "fewer" else "fewer"
    change = ("--decision", first["decision"], "--answer", f'"{other}"')
    forked = server.command("fork", session, *change, "--out", out / "fork")
    assert "in real time" in forked.stderr if "human" in players else forked.returncode == 0, forked
    if "human" not in players:
        server.json("publish", session, "--out", out / "site")
        assert "Offers to buy" in "".join(f.read_text("utf-8") for f in out.glob("site/**/*.html"))
