"""A person plays public goods with punishment, and the export says what they saw."""

from decimal import Decimal

import pytest
from playwright.async_api import expect

from tests.browser.person import Person, number_in
from tests.experiments.public_goods.playing import study
from tests.support.browser import DESKTOP, PHONE, look

BOTS = """
    agents.saint.bot = "cooperator"
    agents.rider.bot = "defector"
    agents.sheriff.bot = "enforcer"
"""
PLAYERS = "human = 1, saint = 1, rider = 1, sheriff = 1"


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
async def test_a_person_punishes_the_free_rider(server, browser, viewport):
    session, link = server.open(study(PLAYERS, BOTS, "rounds = 3\npunishment = true"))
    person = Person(page := await browser.device(viewport))
    await person.enter(f"{link}?id=me")
    earned = []
    for tokens in (4, 12, 20):
        await expect(person.ask("contribution")).to_be_visible()
        await person.type(str(tokens))
        gain = f"{(tokens * Decimal('0.4')).normalize():f}"
        await expect(page.locator(".preview dd")).to_have_text([str(20 - tokens), gain])
        await look(page, "public-goods-contribution")
        await person.confirm()

        rows = person.ask("punishment").locator("tbody tr")
        await expect(rows.locator("th")).to_have_text(["You", "Player A", "Player B", "Player C"])
        for row in (await rows.all())[1:]:
            name, given = await row.locator("th, td").all_inner_texts()
            await page.get_by_role("textbox", name=name).fill("2" if given == "0" else "0")
        await look(page, "public-goods-punishment")
        await person.confirm()
        figures = page.locator(".history .figures")
        await expect(figures).to_have_count(len(earned) + 1)
        earned.append(number_in(await figures.first.locator("dd").first.text_content()))

    await person.confirm("See my earnings")
    await expect(page.locator(".receipt")).to_be_visible()
    tables = server.export(session)
    mine = [row for row in tables["public_goods"] if row["source"] == "human"]
    assert [(row["contribution"], Decimal(row["earned"])) for row in mine] == list(
        zip(("4", "12", "20"), earned, strict=True)
    )
    assert int(mine[0]["points_received"]) > 0
    given = [r for r in tables["punishments"] if r["source"] == "human" and r["points"] != "0"]
    assert [(row["target_seat"], row["points"]) for row in given] == [("3", "2")] * 3


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
async def test_a_person_votes_chats_and_reads_the_summary(server, browser, viewport):
    rules = 'punishment = true\nvote = true\nchat = true\nmediator = "saint"\nthreshold = 40'
    _, link = server.open(study(PLAYERS, BOTS, rules))
    person = Person(page := await browser.device(viewport))
    await person.enter(f"{link}?id=me")
    await expect(person.ask("vote")).to_be_visible()
    await look(page, "public-goods-vote")
    await person.confirm("Allow it")
    await expect(person.ask("chat")).to_be_visible()
    await person.type("<b>All in?</b>")
    await person.confirm("Send")
    await look(page, "public-goods-chat")
    await page.get_by_role("button", name="Leave").filter(has_text="chat").click()
    await expect(person.ask("contribution")).to_contain_text("This round has no punishment")
    await expect(page.locator(".talk .speaker")).to_have_text(["You", "The mediator · bot"])
    await expect(page.locator(".talk .words").first).to_have_text("<b>All in?</b>")
    await look(page, "public-goods-summary")
