"""Studies and people for tests of recruiting and paying."""

import asyncio
import json
from decimal import Decimal
from itertools import count

from tests.support.people import enter_lobby, finish
from torbel.client import join

_NUMBERS = count(1)
ONE_ROUND = 'game = "public_goods"\nrounds = 1\ngroup_size = 2'


def crowd_study(
    recruiter,
    tables="",
    *,
    people=1,
    societies=1,
    currency="GBP",
    payment='per_point = "0.013"\nmax_bonus = "6.00"',
    participants="",
    part=ONE_ROUND,
    top="",
    name=None,
):
    """By default each person plays one round with a bot, and earns 3.00 and a bonus."""
    return f"""
name = "{name or f"crowd-{next(_NUMBERS)}"}"
seed = 1
societies = {societies}
{top}
[payment]
currency = "{currency}"
base = "3.00"
{payment}
[participants]
recruiter = "{recruiter}"
consent = "consent.md"
{participants}
{tables}
[agents.bot]
bot = "random"
[[treatments]]
name = "only"
players = {{ human = {people}, bot = {people % 2} }}
[[parts]]
{part}
"""


async def play(link, choose=lambda ask: ask.sample()):
    """Returns their last page."""
    async with join(link) as me:
        return (await finish(me, choose)).view["exit"]


async def play_all(links):
    return await asyncio.gather(*map(play, links))


async def decline(link):
    return await play(link, lambda ask: False)


async def leave_lobby(link):
    async with join(link) as me:
        await enter_lobby(me)
        await me.withdraw()
        return me.view["exit"]


def pay(torbel, session, *flags):
    """What `torbel pay` reports, whether or not all went well, with `people` by outside id."""
    done = torbel.command("pay", session, *flags, "--json")
    assert "Traceback" not in done.stderr, done.stderr
    report = json.loads(done.stdout)
    people = {person["external_id"]: person for person in report.get("people", ())}
    return report | {"people": people, "ok": done.returncode == 0}


def pay_by_hand(torbel, session):
    """Nobody can be erased while they are owed money."""
    people = torbel.json("pay", session)["people"]
    owed = [person["participant"] for person in people if person["state"] == "owed"]
    torbel.json("pay", session, "--paid-by-hand", *owed)


def cents(amount):
    return int(Decimal(amount) * 100)
