"""`torbel ratings` and the leaderboard, over stored runs. The provider is a loopback stand-in."""

import asyncio
import json
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.console.researcher import audit, new_researcher, signed_in, visit, with_superuser
from tests.ratings.studies import bots, model, run, study
from tests.support import people
from tests.support.browser import axe_source
from tests.support.providers import Say, StandIn
from tests.support.server import Torbel, eventually, read_tables
from torbel.client import join

ORATORS = [f"orator_{strength}" for strength in (5, 4, 3, 2, 1)]
ODD = "<b>saint</b>"


def test_300_island_games_recover_the_planted_order(torbel):
    session = run(torbel, study(bots(*ORATORS), "pool = 5", ORATORS, 'game = "island"', 300))
    ratings = torbel.json("ratings", session)
    assert [rating["agent"] for rating in ratings] == ORATORS
    assert {(r["games"], r["kind"]) for r in ratings} == {(300, "bot")}
    assert sum(rating["wins"] for rating in ratings) == 300
    best, *_, worst = ratings
    assert best["mu"] - 2 * best["sigma"] > worst["mu"] + 2 * worst["sigma"]
    seats = Counter((r["agent"], r["seat"]) for r in read_tables(torbel.folder / "out")["scores"])
    assert len(seats) == 25 and all(58 <= count <= 62 for count in seats.values())


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    """In `second` a model joins, and fails once. In `apart`, `defector` is another bot."""
    with Torbel(tmp_path_factory.mktemp("league")) as torbel, StandIn() as provider:
        pool = [ODD, "defector", "conditional"]
        agents = bots("defector", "conditional", **{ODD: "cooperator"})
        first = run(torbel, study(agents, "pool = 4", pool, societies=6))
        decision = read_tables(torbel.folder / "out")["decisions"][0]["decision"]
        fork = torbel.json("fork", first, "--decision", decision, "--answer", 3, "--out", "fork")
        # The first call is the check before the session opens.
        provider.script += [None, Say("Not an answer.")]
        part = 'game = "public_goods"\nrounds = 2'
        second = run(torbel, study(agents + model(provider), "model = 1, pool = 3", pool, part, 4))
        agents = bots("random", defector="random")
        part = 'game = "bargaining"\noffers = true'
        apart = run(torbel, study(agents, "defector = 1, random = 1", part=part, societies=2))
        yield SimpleNamespace(
            torbel=torbel, first=first, second=second, apart=apart, fork=fork["session"]
        )


def rate(league, *arguments):
    done = league.torbel.command("ratings", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return {rating["agent"]: rating for rating in json.loads(done.stdout)}, done.stderr


def test_a_model_joins_another_retires_and_a_failure_is_shown_not_rated(league):
    both, warnings = rate(league, league.first, league.second)
    assert list(both)[::3] == ["defector", ODD]
    assert (both["model"]["games"], both["model"]["caused"]) == (3, {"model_failure": 1})
    assert [both["defector"][key] for key in ("games", "spoiled", "caused")] == [9, 1, {}]
    assert "Spoiled, and not rated: 1 of 10 games" in warnings
    named = league.second, league.fork, league.first, league.second
    others, warnings = rate(league, *named, "--without", "defector")
    assert others == {name: rating for name, rating in both.items() if name != "defector"}
    assert f"{league.fork} is a fork of {league.first}" in warnings
    assert rate(league, league.second, "--tolerate", "0.5")[0]["model"]["games"] == 4


def test_nothing_is_merged_or_mixed_in_silence(league):
    ratings, warnings = rate(league, league.first, league.apart)
    assert ratings[f"defector@{league.first}"]["played"] == ["public_goods"]
    assert ratings[f"defector@{league.apart}"]["definition"] == "random"
    for words in ("means different agents", "mix different games", "never met"):
        assert words in warnings
    ratings, warnings = rate(league, league.first, "--study", "--game", "bargaining")
    assert len(ratings) == 2 and "mix different" not in warnings


def test_of_runs_with_the_same_bots_and_seed_only_the_furthest_is_rated(league):
    agents = bots("defector", "conditional", **{ODD: "cooperator"})
    pool = [ODD, "defector", "conditional"]
    longer = run(league.torbel, study(agents, "pool = 4", pool, societies=7))
    ratings, warnings = rate(league, league.first, longer)
    assert {rating["games"] for rating in ratings.values()} == {7}
    assert f"{league.first} repeats {longer}" in warnings
    # As if the longer run had been interrupted.
    later = "SELECT log_id FROM live_society WHERE session_id = ? AND number > 2"
    league.torbel.sql(f"UPDATE live_log SET length = 0, outcome = '' WHERE id IN ({later})", longer)
    ratings, warnings = rate(league, league.first, longer)
    assert {rating["games"] for rating in ratings.values()} == {6}
    assert f"{longer} repeats {league.first}" in warnings


def test_the_same_games_under_another_name_are_rated_once(torbel):
    toml = study(bots("defector", "cooperator"), "defector = 2, cooperator = 2", societies=2)
    sessions = [run(torbel, toml.replace("league", name)) for name in ("draft", "final")]
    assert {rating["games"] for rating in torbel.json("ratings", *sessions)} == {2}


@pytest.mark.parametrize(
    ("option", "value", "problem"),
    [
        ("--without", "defecter", "Did you mean 'defector'"),
        ("--game", "chess", "No game 'chess'"),
        ("--tolerate", "nan", "not a number from 0 to 1"),
    ],
)
def test_a_wrong_option_is_explained(league, option, value, problem):
    done = league.torbel.command("ratings", league.first, option, value)
    assert done.returncode and problem in done.stderr and "Traceback" not in done.stderr


@pytest.fixture(scope="module")
def console(league):
    return with_superuser(league.torbel)


async def test_people_are_one_group_and_a_researcher_rates_only_their_own(console):
    top = 'seed = 1\n[payment]\nbase = "1"\n[participants]\nconsent = "consent.md"'
    pool = ["defector", "cooperator"]
    with signed_in(console) as boss, new_researcher(console, boss, "guest") as guest:
        session, link = guest.open(study(bots(*pool), "human = 2, pool = 2", pool, top=top))
        path = f"/sessions/{session}/ratings"
        assert guest.get(path)["ratings"] == []

        async def play(name):
            async with join(f"{link}?id={name}") as me:
                async for ask in me:
                    await me.answer(ask, 10 if ask.name == "contribution" else ask.sample())

        await asyncio.gather(play("one"), play("two"))
        eventually(lambda: guest.get(path)["rated"])
        board = guest.get(f"{path}?scope=study")
        assert board["sessions"] == [session]
        ranked = [(rating["agent"], rating["kind"], rating["games"]) for rating in board["ratings"]]
        assert ranked == [("defector", "bot", 1), ("human", "person", 1), ("cooperator", "bot", 1)]
        assert len(guest.get(f"{path}?without=human&without=defector")["ratings"]) == 1
        assert guest.api.get(f"{path}?game=chess").status_code == 422
        assert guest.http.get(f"/console{path[:-7]}leaderboard/?tolerate=2").status_code == 400


@pytest.mark.parametrize("cause", ["timeout", "substitute"])
async def test_an_island_game_that_a_person_did_not_finish_is_shown_not_rated(console, cause):
    policy = 'dropout = "substitute"'
    toml = people.study("human = 2, random = 1", 'game = "island"\nseconds = 600', people=policy)
    with signed_in(console) as boss, new_researcher(console, boss, cause) as owner:
        session, link = owner.open(toml)
        async with join(f"{link}?id=one") as one, join(f"{link}?id=two") as two:
            _, vote = await asyncio.gather(people.reach(one, "vote"), people.reach(two, "vote"))
            if cause == "substitute":
                await one.withdraw()
                await two.answer(vote, vote.sample())
            else:
                order = {"action": "advance", "society": 1}
                owner.api.post(f"/sessions/{session}/interventions", json=order).raise_for_status()
                await people.until(lambda: owner.get(f"/sessions/{session}/ratings")["spoiled"])
            await asyncio.gather(people.finish(one), people.finish(two))
        path = f"/sessions/{session}/ratings"
        await people.until(lambda: owner.get(f"{path}?tolerate=1")["rated"])
        board = owner.get(path)
    assert (board["rated"], board["spoiled"]) == (0, 1)
    assert {r["agent"]: (r["mu"], r["spoiled"], r["caused"]) for r in board["ratings"]} == {
        "human": (25, 1, {cause: 1}),
        "random": (25, 1, {}),
    }


async def test_the_leaderboard_in_the_console_and_as_a_file(browser, league, console):
    axe_source()
    rate(league, league.first, league.second, "--out", "board.html")
    page = await visit(browser, console, f"/console/sessions/{league.second}/")
    await page.get_by_role("link", name="Leaderboard").click()
    await page.get_by_text("Hide retired agents").click()
    await page.get_by_label("conditional").check()
    await page.get_by_role("button", name="Show").click()
    await page.get_by_text("Hidden, though their games count: conditional.").wait_for()
    await audit(page, "leaderboard")
    await page.goto((console.folder / "board.html").as_uri())
    await audit(page, "leaderboard-file")
    rows = await page.locator(".ranks li").all_inner_texts()
    assert len(rows) == await page.locator(".range .likely").count() == 4
    assert f"{ODD} bot" in rows[-1] and "Its own: model failure 1" in "".join(rows)
