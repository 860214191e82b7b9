"""A worker inside a cross-site frame. MTurk's pages are answered here, and never fetched."""

from contextlib import suppress
from html import escape
from urllib.parse import parse_qsl

from playwright.async_api import Error, expect

from tests.browser.person import Person
from tests.support.browser import DESKTOP, PHONE, look
from tests.support.crowd import crowd_study
from tests.support.mturk import SITE, MTurk

PARENT = """<!doctype html><meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,"><body style="margin: 0">
<iframe src="{}" style="width: 100%; height: 600px; border: 0"></iframe>"""


async def test_a_worker_previews_plays_and_submits_in_the_frame(browser, tmp_path):
    page = await browser.device(PHONE)
    # Newer browsers ask before a public page frames a loopback one. Older ones know no such thing.
    with suppress(Error):
        await page.context.grant_permissions(["local-network-access"])
    frame, posted = page.frame_locator("iframe"), []

    async def show(link):
        parent = PARENT.format(escape(link))
        await page.route(
            f"{SITE}/task", lambda to: to.fulfill(content_type="text/html", body=parent)
        )
        await page.goto(f"{SITE}/task")

    async def take(route):
        fields = dict(parse_qsl(route.request.post_data))
        posted.append((route.request.method, {"action": route.request.url, "fields": fields}))
        await route.fulfill(content_type="text/html", body="<h1>Submitted</h1>")

    async def look_at_both_sizes(name):
        for size in (DESKTOP, PHONE):
            await page.set_viewport_size(size)
            await look(page, name)
            assert await frame.locator("html").evaluate("node => node.scrollWidth <= innerWidth")

    await page.context.route(f"{SITE}/mturk/externalSubmit", take)
    with MTurk() as mturk, mturk.torbel(tmp_path) as torbel:
        session, _ = torbel.open(
            crowd_study("mturk", currency="USD", top='title = "Sharing a pot"')
        )
        worker = mturk.accept(torbel.json("recruit", session, "--yes")["hit"])
        await show(worker.link(assignmentId="ASSIGNMENT_ID_NOT_AVAILABLE", workerId=""))
        await expect(frame.get_by_role("heading")).to_have_text("Sharing a pot")
        await look_at_both_sizes("mturk-preview")

        await show(worker.link())
        person = Person(frame)
        for step, label in (("consent", "I agree"), ("instructions", "Continue")):
            await expect(person.ask(step)).to_be_visible()
            await person.confirm(label)
        await person.box.fill("5")
        await expect(frame.get_by_role("heading", level=1)).to_have_text("Sharing a pot")
        await person.confirm()
        await expect(person.ask("debrief")).to_be_visible()
        await person.confirm("See my earnings")
        await expect(frame.get_by_role("button", name="Submit the HIT")).to_be_visible()
        await look_at_both_sizes("mturk-last-page")
        await person.press("Submit the HIT")
        await expect(frame.get_by_role("heading")).to_have_text(["Submitted"])
    [(method, form)] = posted
    worker.submit(form)
    assert method == "POST" and await page.context.cookies() == []
