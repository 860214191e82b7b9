"""One study of every game in the library: a person on a phone, a stand-in model and two bots."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error, expect

from tests.browser.person import Person
from tests.support.browser import PHONE, look, violations
from tests.support.people import study, until
from tests.support.providers import StandIn
from torbel.studies.games import library

# With these, the person decides in every game, whichever role is drawn.
SETTINGS = {
    "bertrand": "rounds = 1",
    "centipede": "moves = 2",
    "congestion": "rounds = 1",
    "cournot": "rounds = 1",
    "dictator": "everyone = true\nbelief_prize = 10",
    "double_auction": "rounds = 1\ntrading_seconds = 5",
    "double_or_nothing": "rounds = 1",
    "minimum_effort": "rounds = 1",
    "network_cooperation": "rounds = 2",
    "prisoners_dilemma": "rounds = 2",
    "real_effort": "task_seconds = 4",
    "trust": "strategy_method = true\nendowment = 3",
}
TYPED = {"price": "50", "claim": "50"}
IN_REAL_TIME = ("order", "task")


async def answer(ask, name):
    for group in await ask.locator(".options").all():
        await group.get_by_role("radio").last.check()
    for box in await ask.get_by_role("textbox").all():
        await box.fill(TYPED.get(name, "1"))
    await ask.locator("button.large").first.click()


async def play(page):
    """Returns the rules of the games in which something was asked."""
    seen, ask = set(), page.locator(".ask").first
    end = page.get_by_role("button", name="See my earnings")
    while True:
        await expect(ask.or_(end).first).to_be_visible(timeout=60_000)
        if await end.is_visible():
            return {rules for rules, name in seen if name != "instructions"}
        id, name = await ask.evaluate("ask => [ask.dataset.ask, ask.dataset.name]")
        rules = await page.locator("dialog").first.text_content()
        own = page.locator(f"[data-ask='{id}']")
        if (rules, name) not in seen:
            seen.add((rules, name))
            await look(page, f"library-{len(seen):02}-{name}")
            assert not await violations(page), (rules, name)
        if name in IN_REAL_TIME:
            with suppress(Error, TimeoutError):  # The time may be up at any moment.
                async with asyncio.timeout(1):
                    await answer(own, name)
            await asyncio.sleep(0.5)
        else:
            await answer(own, name)
            await expect(own).to_have_count(0)


async def test_a_person_plays_every_game_and_it_replays_and_reports(torbel, browser):
    parts = "\n[[parts]]\n".join(f'game = "{name}"\n{SETTINGS.get(name, "")}' for name in library())
    with StandIn() as provider:
        model = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"'
        torbel.start()
        toml = study("human = 1, m = 1, random = 2", parts, more=model)
        session, url = torbel.open(toml)
        person = Person(await browser.device(PHONE))
        await person.page.goto(f"{url}?id=reader")
        await person.confirm("I agree")
        assert len(await play(person.page)) == len(library())
        await person.press("See my earnings")
        await until(lambda: torbel.sql("SELECT 1 FROM live_session WHERE ended IS NOT NULL"))
    tables = torbel.export(session)
    assert {row["source"] for row in tables["decisions"]} == {"human", "model", "bot"}
    assert torbel.json("run", "--reproduce", session, "--out", "again")["same"]
    torbel.json("report", session, "--out", "report.html")
    report = (torbel.folder / "report.html").read_text()
    assert "There are no results" not in report and "Traceback" not in torbel.log
