import asyncio
from collections import Counter

import pytest

from tests.support.people import enter_lobby, finish, knowing_the_rules, study, take_part, until
from torbel.client import join

SHORT = 'game = "donor"\ngenerations = 1\nrounds = 1\nplays = 1\nstrategies = false'
ARMS = "".join(
    f'[[treatments]]\nname = "{name}"\nplayers = {{ human = 1, random = 1 }}\n' for name in "bc"
)


def started(server, *sessions):
    """The treatments in the order that people were seated."""
    query = "SELECT s.treatment FROM live_society s "
    query += "JOIN participants_participant p ON society_id = s.id "
    query += "WHERE s.session_id = ? ORDER BY p.id"
    return [name for session in sessions for (name,) in server.sql(query, session)]


def assert_balanced(order):
    for assigned in range(1, len(order) + 1):
        counts = Counter(order[:assigned])
        sizes = [counts[name] for name in ("only", "b", "c")]
        assert max(sizes) - min(sizes) <= 1


@pytest.mark.long("sqlite")
async def test_sixty_societies_stay_balanced_in_an_order_that_the_seed_decides(server):
    toml = study("human = 1, random = 1", SHORT, top="societies = 20", more=ARMS)
    session, url = server.open(toml)
    for number in range(60):
        await take_part(url, number)
        await take_part(url, f"declines-{number}", lambda ask: False)
    order = started(server, session)
    assert len(order) == 60
    assert_balanced(order)

    def planned(seed):
        test = server.json(
            "open", server.study(toml.replace("seed = 1", f"seed = {seed}")), "--test"
        )
        query = "SELECT treatment FROM live_society WHERE session_id = ? ORDER BY number"
        return [name for (name,) in server.sql(query, test["session"])]

    assert planned(1) == order != planned(2)


async def test_balance_runs_across_sessions_and_test_sessions_never_count(server):
    path = server.study(study("human = 1, random = 1", SHORT, top="societies = 5", more=ARMS))
    # As a lab prepares its week: all are opened before any is run.
    plan = [((), 2), (("--test",), 1), ((), 2), ((), 1), ((), 4)]
    opened = [server.json("open", path, *flags) for flags, _ in plan]
    for session, (_, people) in zip(opened, plan, strict=True):
        for number in range(people):
            await take_part(session["join_url"], number)
    del opened[1]
    order = started(server, *(session["session"] for session in opened))
    assert len(order) == 9
    assert_balanced(order)


async def test_those_who_fail_the_quiz_take_no_place_in_a_treatment(server):
    path = server.study(study("human = 1, random = 1", SHORT, people="quiz = true", more=ARMS))
    opened, knows = server.json("open", path), knowing_the_rules(path)

    def wrongly(ask):
        return {"a": "b"}.get(knows(ask), "a") if ask.name == "quiz" else True

    assert (await take_part(opened["join_url"], "x", wrongly)).outcome == "failed_quiz"
    assert started(server, opened["session"]) == []


async def test_gathering_for_the_largest_treatment_makes_all_wait_alike(server):
    large = '[[treatments]]\nname = "large"\nplayers = { human = 2 }'
    toml = study("human = 1, random = 1", SHORT, "societies = 4", 'gather = "largest"', large)
    for seed in (1, 2, 3, 4):
        session, url = server.open(
            toml.replace("seed = 1", f"seed = {seed}").replace('"test-', f'"{seed}-')
        )
        async with join(f"{url}?id=a") as a:
            await enter_lobby(a)
            await until(lambda: (a.view["lobby"] or {}).get("needed") == 2)
            assert started(server, session) == []
            async with join(f"{url}?id=b") as b:
                playing = [asyncio.create_task(finish(me)) for me in (a, b)]
                await asyncio.wait(playing, return_when=asyncio.FIRST_COMPLETED)
                for task in playing:
                    task.cancel()
        assert started(server, session) in (["only"], ["large", "large"])
