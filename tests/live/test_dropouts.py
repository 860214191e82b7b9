"""Twelve clients play the example study, and one of them vanishes."""

import asyncio
import re
import shutil
from decimal import Decimal
from functools import partial
from pathlib import Path

import pytest

from tests.support.clock import LIMIT, miss, progress, skip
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
# A policy for dropouts applies only here, so the other steps are tried under one.
IN_A_SOCIETY = (*IN_A_GAME, "survey", "guess")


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
    """The shipped study, with fewer rounds. Its models are stand-ins."""
    toml = (EXAMPLES / "people-among-models.toml").read_text()
    waits = f"lobby_seconds = {LIMIT}\npace_seconds = 0.01\ndropout_after = 1"
    for old, new in (
        ('dropout = "default"', f'dropout = "{policy}"\n{waits}'),
        (r"seconds = 45", f"seconds = {LIMIT}"),
        (r"rounds = \d+", "rounds = 2"),
        ("generations = 2", "generations = 1\nplays = 1"),
        ('game = "survey"', f'game = "survey"\nseconds = {LIMIT}\nmodels = false'),
        ("seed = 7", f"seed = {seed}"),
    ):
        toml, changes = re.subn(old, new, toml)
        assert changes
    path = lab.folder / f"{policy}-{seed}.toml"
    path.write_text(toml)
    return path


async def vanish_at(lab, step, path, opened):
    """Whoever first reaches the step closes their page for good, and is added to `gone`."""
    knows, session, gone, people = knowing_the_rules(path), opened["session"], [], {}

    async def play(id):
        async with join(f"{opened['join_url']}?id={id}") as me:
            people[id] = me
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
            # The society may have ended meanwhile.
            await asyncio.gather(me.answer(ask, knows(ask)), return_exceptions=True)
        return me.view["exit"]

    playing, before = asyncio.gather(*(play(f"p{n}") for n in range(12))), None
    while not playing.done():
        # Time runs out only when nothing moves, and nobody who is still there has anything to do.
        now = await asyncio.to_thread(progress, lab, session)
        busy = len(people) < 12 or any(
            me.view["asks"] for id, me in people.items() if id not in gone
        )
        if gone and not busy and now == before and now[1] <= set(gone):
            await asyncio.to_thread(skip, lab, session)
            now = None
        before = now
        await asyncio.wait([playing], timeout=1)
    return session, gone, [page for page in await playing if isinstance(page, dict)]


def paid_base(lab, session):
    return lab.sql(
        "SELECT external_id FROM payments_ledgerentry JOIN participants_identity "
        "USING (participant_id) WHERE session_id = ? AND kind = 'base'",
        session,
    )


@pytest.mark.parametrize("policy", ["default", "substitute", "end"])
@pytest.mark.long("sqlite")
async def test_whenever_one_vanishes_everyone_else_reaches_a_paid_exit(lab, policy):
    steps = STEPS if policy == "end" else IN_A_SOCIETY
    paths = [example(lab, policy, STEPS.index(step)) for step in steps]
    sessions = [lab.json("open", path, "--test") for path in paths]

    results = await asyncio.gather(*map(partial(vanish_at, lab), steps, paths, sessions))
    for step, (session, gone, exits) in zip(steps, results, strict=True):
        assert (len(gone), len(exits)) == (1, 11), step
        assert all(page["lines"][0][1] == "£8.00" for page in exits), step
        paid = paid_base(lab, session)
        assert {id for (id,) in paid} >= {f"p{n}" for n in range(12)} - set(gone), step
        assert len(paid) == len(set(paid))
        if step in IN_A_GAME:
            early = [page for page in exits if "had to end early" in page["text"]]
            assert bool(early) == (policy == "end"), step
            await until(lambda id=gone[0], session=session: (id,) in paid_base(lab, session))


PART = f'game = "public_goods"\nrounds = 6\nseconds = {LIMIT}\nshuffle_labels = false'


async def test_a_substitute_plays_until_the_person_comes_back(lab):
    people = 'dropout = "substitute"\nsubstitute = "cooperator"\ndropout_after = 1'
    session, url = lab.open(study("human = 2, defector = 2", PART, people=people))
    async with join(f"{url}?id=stays") as stays:
        async with join(f"{url}?id=leaves") as leaves:
            ask, _ = await asyncio.gather(
                reach(stays, "contribution"), reach(leaves, "contribution")
            )
        await stays.answer(ask, 1)
        await miss(lab, session, "leaves")
        await stays.answer(await reach(stays, "contribution"), 1)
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


async def test_someone_who_has_left_is_shown_no_more_of_the_game(lab):
    _, url = lab.open(study("human = 2, defector = 2", PART))
    async with join(f"{url}?id=stays") as stays, join(f"{url}?id=leaves") as leaves:
        ask, _ = await asyncio.gather(reach(stays, "contribution"), reach(leaves, "contribution"))
        await leaves.withdraw()
        seen = list(leaves.history)
        await stays.answer(ask, 1)
        await finish(stays)
        assert (await finish(leaves)).history == seen


async def test_someone_who_leaves_after_their_own_game_ends_nobody_elses(lab):
    (lab.folder / "solo.py").write_text(
        "from torbel.engine import *\n@game(group=1)\nasync def solo(table, settings):\n"
        "    'Rules.'\n    table.tell(table.seats, Note('{who}', who=[Seat(1), Seat(2)]))\n"
        "    await table.ask_all('go', Continue('Go'))\n"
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
    for _ in range(2):
        await miss(lab, session, "leaves")
    await staying
    rows = {row["external_id"]: row for row in lab.export(session)["payments"]}
    earned = 3 * 20 * Decimal("0.013")  # One round played, and two missed.
    assert (rows["leaves"]["outcome"], Decimal(rows["leaves"]["bonus"])) == ("dropped", earned)
    assert (rows["stays"]["outcome"], Decimal(rows["stays"]["bonus"])) == (
        "completed",
        2 * earned,  # The other half, at the same rate.
    )


async def test_when_all_vanish_together_none_is_paid_as_one_who_stayed(lab):
    people = 'dropout = "end"\ndropout_after = 1'
    session, url = lab.open(study("human = 2, defector = 2", PART, people=people))
    async with join(f"{url}?id=a") as a, join(f"{url}?id=b") as b:
        await asyncio.gather(reach(a, "contribution"), reach(b, "contribution"))
        skip(lab, session)
        await until(lambda: a.view["stage"] == b.view["stage"] == "debrief")
        await asyncio.gather(finish(a), finish(b))
    assert (a.outcome, b.outcome) == ("dropped", "dropped")
    assert a.view["exit"]["total"] == b.view["exit"]["total"]


# Over sockets, nothing could make the two arrive in the same turn of the log.
VANISH_AS_ANOTHER_ANSWERS = """
import asyncio
from torbel.engine import answers
from torbel.play.hub import Hub
from torbel.storage.models import Society

async def race(row):
    society = await Hub().society(row.log_id)
    await society.settled()
    leaves, stays = row.seated
    [ask] = society.seat_of(stays).open.values()
    answering = society.submit(lambda: answers.chosen(ask, 5, "human"))
    await asyncio.gather(society.set_away(leaves, True), answering)
    await society.settled()
    print(society.state.outcome)

asyncio.run(race(Society.objects.get()))
"""


async def test_no_default_slips_in_while_a_dropout_ends_the_society(torbel):
    with torbel:
        session, url = torbel.open(study("human = 2, defector = 2", PART, people='dropout = "end"'))
        async with join(f"{url}?id=a") as a, join(f"{url}?id=b") as b:
            await asyncio.gather(reach(a, "contribution"), reach(b, "contribution"))
    done = torbel.command("shell", "-v", 0, "-c", VANISH_AS_ANOTHER_ANSWERS)
    assert done.stdout.split() == ["dropout"], done.stderr
    sources = [row["source"] for row in torbel.export(session)["decisions"]]
    assert sorted(sources) == ["bot", "bot", "human"]
