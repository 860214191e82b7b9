"""Twelve clients play the example study, and one of them vanishes."""

import asyncio
import re
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.people import finish, knowing_the_rules, reach, study, take_part, until, within
from tests.support.providers import StandIn
from tests.support.server import Torbel
from torbel.client import join

EXAMPLES = Path(__file__).parents[2] / "examples"
STEPS = [
    "consent",
    "instructions",
    "quiz",
    "lobby",
    "strategy",
    "donation",
    "contribution",
    "survey",
    "guess",
    "debrief",
]
IN_A_GAME = ("strategy", "donation", "contribution")


@pytest.fixture(scope="module")
def lab(tmp_path_factory, database):
    with (
        StandIn() as provider,
        Torbel(tmp_path_factory.mktemp("lab"), **provider.environment(), **database()) as server,
    ):
        for file in EXAMPLES.glob("*.md"):
            shutil.copy(file, server.folder)
        yield server
    assert "Traceback" not in server.log


def example(lab, policy, seed):
    """The shipped study, with fewer rounds and short time limits. Its models are stand-ins."""
    toml = (EXAMPLES / "people-among-models.toml").read_text()
    waits = "lobby_seconds = 20\npace_seconds = 0.01\ndropout_after = 1"
    for old, new in (
        ('dropout = "default"', f'dropout = "{policy}"\n{waits}'),
        (r"seconds = 45", "seconds = 6"),
        (r"rounds = \d+", "rounds = 2"),
        ("generations = 2", "generations = 1\nplays = 1"),
        ('game = "survey"', 'game = "survey"\nseconds = 6\nmodels = false'),
        ("seed = 7", f"seed = {seed}"),
    ):
        toml, changes = re.subn(old, new, toml)
        assert changes
    path = lab.folder / f"{policy}-{seed}.toml"
    path.write_text(toml)
    return path


async def vanish_at(step, path, opened, gone):
    """Whoever first reaches the step closes their page for good, and is added to `gone`."""
    knows = knowing_the_rules(path)

    async def play(id):
        async with join(f"{opened['join_url']}?id={id}") as me:
            answering = asyncio.create_task(answer(me, id))
            if step == "lobby":
                await until(lambda: answering.done() or gone or me.view["stage"] == "lobby", 240)
                if not (answering.done() or gone):
                    gone.append(id)
                    return answering.cancel()
            return await within(answering, 240)

    async def answer(me, id):
        async for ask in me:
            if ask.name == step and not gone:
                return gone.append(id)
            # A busy test machine may miss a short deadline. That must strand nobody either.
            await asyncio.gather(me.answer(ask, knows(ask)), return_exceptions=True)
        return me.view["exit"]

    exits = await asyncio.gather(*(play(f"p{n}") for n in range(12)))
    return opened["session"], gone, [page for page in exits if isinstance(page, dict)]


@pytest.mark.parametrize("policy", ["default", "substitute", "end"])
@pytest.mark.long("sqlite")
async def test_whenever_one_vanishes_everyone_else_reaches_a_paid_exit(lab, policy):
    paths = [example(lab, policy, seed) for seed in range(len(STEPS))]
    sessions = [lab.json("open", path, "--test") for path in paths]

    # Each session starts once the last has lost its person. All at once, they would miss deadlines.
    playing = []
    for step, path, opened in zip(STEPS, paths, sessions, strict=True):
        playing.append(asyncio.create_task(vanish_at(step, path, opened, gone := [])))
        await until(lambda gone=gone: gone or playing[-1].done(), 240)
    results = await asyncio.gather(*playing)
    for step, (session, gone, exits) in zip(STEPS, results, strict=True):
        assert (len(gone), len(exits)) == (1, 11), step
        assert all(page["lines"][0][1] == "£8.00" for page in exits), step
        paid = lab.sql(
            "SELECT external_id FROM payments_ledgerentry JOIN participants_identity "
            "USING (participant_id) WHERE session_id = ? AND kind = 'base'",
            session,
        )
        assert {id for (id,) in paid} >= {f"p{n}" for n in range(12)} - set(gone), step
        assert len(paid) == len(set(paid))
        if step in IN_A_GAME:
            early = [page for page in exits if "had to end early" in page["text"]]
            assert bool(early) == (policy == "end"), step
            assert (gone[0],) in paid


PART = 'game = "public_goods"\nrounds = 6\nseconds = 4\nshuffle_labels = false'


async def test_a_substitute_plays_until_the_person_comes_back(lab):
    people = 'dropout = "substitute"\nsubstitute = "cooperator"\ndropout_after = 1'
    session, url = lab.open(study("human = 2, defector = 2", PART, people=people))
    async with join(f"{url}?id=stays") as stays:
        async with join(f"{url}?id=leaves") as leaves:
            ask, _ = await asyncio.gather(
                reach(stays, "contribution"), reach(leaves, "contribution")
            )
        for _ in range(2):
            await stays.answer(ask, 1)
            ask = await reach(stays, "contribution")
        assert f"{leaves.view['you']} (bot)" in str(stays.history[-3:])
        async with join(f"{url}?id=leaves") as back:
            await stays.answer(ask, 1)
            await asyncio.gather(finish(stays), finish(back))
    assert back.outcome == "completed"
    seat = leaves.view["you"].split()[-1]
    rows = [
        (r["agent"], r["source"]) for r in lab.export(session)["decisions"] if r["seat"] == seat
    ]
    assert rows == [
        ("human", "timeout"),
        *[("cooperator", "substitute")] * 2,
        *[("human", "human")] * 3,
    ]


async def test_someone_who_leaves_after_their_own_game_ends_nobody_elses(lab):
    (lab.folder / "solo.py").write_text(
        "from torbel.engine import *\n@game(group=1)\nasync def solo(table, settings):\n"
        "    'Rules.'\n    await table.ask_all('go', Continue('Go'))\n"
    )
    toml = study(
        "human = 2", 'game = "solo.py:solo"', people='dropout = "end"\npace_seconds = 0.01'
    )
    _, url = lab.open(toml.replace('name = "only"', 'name = "only"\ndisclosure = "count"'))
    async with join(f"{url}?id=a") as done, join(f"{url}?id=b") as playing:
        _, ask = await asyncio.gather(reach(done, "guess"), reach(playing, "go"))
        await done.withdraw()
        await finish(done)
        await playing.answer(ask, True)
        assert "had to end early" not in (await finish(playing)).view["exit"]["text"]


async def test_ending_a_society_pays_those_who_stayed_for_the_part_not_played(lab):
    session, url = lab.open(study("human = 2, defector = 2", PART, people='dropout = "end"'))

    def keep_all(ask):
        return 0 if ask.name == "contribution" else True

    staying = asyncio.create_task(take_part(url, "stays", keep_all))
    async with join(f"{url}?id=leaves") as me:
        await me.answer(await reach(me, "contribution"), 0)
    await staying
    rows = {row["external_id"]: row for row in lab.export(session)["payments"]}
    earned = 3 * 20 * Decimal("0.013")  # One round played, and two missed.
    assert (rows["leaves"]["outcome"], Decimal(rows["leaves"]["bonus"])) == ("dropped", earned)
    assert (rows["stays"]["outcome"], Decimal(rows["stays"]["bonus"])) == (
        "completed",
        earned + Decimal("1.50"),
    )
