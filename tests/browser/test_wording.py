"""A person gets their treatment's wording, and the truth about it afterwards."""

from pathlib import Path

from playwright.async_api import expect

from tests.browser.person import Person
from tests.support.browser import PHONE, look

EXAMPLES = Path(__file__).parents[2] / "examples"
STUDY = """
name = "worded"
payment = { currency = "GBP", base = "3.00" }
participants = { consent = "consent.md", debrief = "consent.md" }
ethics = { deception = true, reference = "A-1" }
agents.saint.bot = "cooperator"
parts = [{ game = "public_goods", rounds = 2, seconds = 300 }]

[factors.frame.task]
players = { human = 1, saint = 3 }
cover_story = "task-story.md"
cover_story_untrue = true
instructions.public_goods = "task-instructions.md"
reword = { player = "team", round = "week", tokens = "hours", pot = "cache" }
"""


async def test_a_person_reads_the_treatments_wording(server, browser):
    for file in EXAMPLES.glob("task-*.md"):
        (server.folder / file.name).write_bytes(file.read_bytes())
    _, link = server.open(STUDY)
    me = Person(await browser.device(PHONE))
    await me.page.goto(f"{link}?id=me")
    await expect(me.ask("consent")).to_be_visible()
    await me.confirm("I agree")
    await expect(me.ask("instructions")).to_contain_text("share one build cache")
    await expect(me.ask("instructions")).to_contain_text("runs for 2 weeks")
    await me.confirm("Continue")
    for week in (1, 2):
        await expect(me.page.locator(".progress")).to_contain_text(f"Week {week} of 2")
        await expect(me.ask("contribution")).to_contain_text("20 hours do you put in the cache")
        await look(me.page, f"worded-{week}")
        await me.type("5")
        await me.confirm()
    await expect(me.ask("debrief")).to_contain_text("The story that you were told")
