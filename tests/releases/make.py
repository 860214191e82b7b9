"""Stores today's formats as a fixture: `python -m tests.releases.make NUMBER`."""

import asyncio
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.people import reach, study, take_part
from tests.support.providers import StandIn
from tests.support.server import Torbel
from torbel.client import join

GAMES = """game = "donor"
generations = 2
rounds = 2
plays = 1
[[parts]]
game = "public_goods"
rounds = 1
punishment = true
[[parts]]
game = "bargaining"
[[parts]]
game = "survey"
questions = [{ name = "comments", text = "Any comments?" }]"""
HALF_PLAYED = 'game = "public_goods"\nrounds = 2\nseconds = 600'


async def play(torbel, provider):
    """One session that is over and partly paid, and one that stops in its second round."""
    agent = f'[agents.stand-in]\nmodel = "openai-chat:stand-in"\nbase_url = "{provider.url()}"'
    finished, url = torbel.open(study("human = 2, random = 1, stand-in = 1", GAMES, more=agent))
    await asyncio.gather(take_part(url, "first"), take_part(url, "second"))
    torbel.json("adjust", finished, 1, "0.25", "--reason", "For the fixture")
    torbel.json("pay", finished, "--paid-by-hand", 1)
    _, url = torbel.open(study("human = 1, cooperator = 3", HALF_PLAYED))
    async with join(f"{url}?id=third") as me:
        await me.answer(await reach(me, "contribution"), 7)
        await reach(me, "contribution")
    return finished


def make(folder):
    with tempfile.TemporaryDirectory() as scratch, StandIn() as provider:
        with Torbel(scratch, USER="fixture", LOGNAME="fixture") as torbel:
            finished = asyncio.run(play(torbel, provider))
        # Nothing of the computer that made it.
        torbel.sql("DELETE FROM live_server")
        torbel.sql("UPDATE live_session SET design = replace(design, ?, '.')", scratch)
        torbel.json("export", finished, "--out", folder / "export", "--identified")
        torbel.json("backup", folder / "backup.zip")
        shutil.copyfile(torbel.home / "secret_key", folder / "secret_key")
        with closing(sqlite3.connect(torbel.home / "torbel.sqlite3")) as database:
            (folder / "sqlite.sql").write_text("\n".join(database.iterdump()) + "\n", "utf-8")


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name(sys.argv[1])
    target.mkdir()
    make(target)
