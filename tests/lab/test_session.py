"""A whole lab session, driven from the console in Chromium."""

import asyncio
import os
import re
from contextlib import AsyncExitStack
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.async_api import expect

from tests.browser.person import Person, number_in
from tests.console.researcher import PASSWORD, USERNAME, look_twice
from tests.lab.staff import LAN_NAME, Lab, lab_study, seat_links
from tests.support import browser as support
from tests.support.browser import PHONE, axe_source, violations
from tests.support.people import finish, until
from torbel.client import join

# Two seats are spare: one for a no-show, and one to move to.
LABELS = [f"{row}{number}" for row in "AB" for number in range(1, 14)]


@pytest.fixture
async def browser(monkeypatch):
    """Only the LAN's name resolves. Unlike 127.x, it gives pages no secure context."""
    flags = [flag for flag in support._OFFLINE if "resolver" not in flag]
    flags.append(f"--host-resolver-rules=MAP {LAN_NAME} 127.0.0.1, MAP * ~NOTFOUND")
    monkeypatch.setattr(support, "_OFFLINE", flags)
    async with support.launched() as running, support.browsing(running) as browser:
        yield browser


async def sheets(page, name):
    """How many pages it prints on."""
    pdf = await page.pdf(format="A4")
    if folder := os.environ.get("TORBEL_SHOTS"):
        (Path(folder) / f"lab-{name}.pdf").write_bytes(pdf)
    return len(re.findall(rb"/Type\s*/Page\b", pdf))


async def press(page, name, role="button"):
    await page.get_by_role(role, name=name, exact=True).click()


async def test_24_people_play_with_a_pause_and_a_change_of_computer(server, http, browser):
    hosts = set()

    async def computer(url):
        page = await browser.device()
        page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
        page.on("websocket", lambda socket: hosts.add(urlsplit(socket.url).netloc))
        await page.goto(url.replace(server.url, server.public))
        return page

    console = await computer(f"{server.url}/console/lab/")
    assert not await console.evaluate("isSecureContext")
    await console.get_by_label("Username").fill(USERNAME)
    await console.get_by_label("Password").fill(PASSWORD)
    await press(console, "Sign in")
    await console.get_by_label("Name", exact=True).fill("Basement lab")
    file = {"name": "lab.txt", "mimeType": "text/plain", "buffer": "\r\n".join(LABELS).encode()}
    await console.get_by_label("Or a label file").set_input_files(file)
    await look_twice(console, "lab-rooms")
    await press(console, "Make the room")
    await press(console, "QR cards", "link")
    await expect(console.get_by_role("img", name="QR code")).to_have_count(26)
    await look_twice(console, "lab-cards")
    assert await sheets(console, "cards") <= 3
    room = urlsplit(console.url).path.removesuffix("cards/")
    links = seat_links(server, http, room)

    pages = {label: await computer(links[label]) for label in ("A1", "A2", "A3", "B13")}
    await expect(pages["A1"].locator("h1")).to_have_text(["Welcome"])
    await look_twice(pages["A1"], "lab-seat-waiting")
    toml = lab_study(6, players="human = 4")
    session, _ = await asyncio.to_thread(server.open, toml)
    await console.goto(server.public + room)
    await look_twice(console, "lab-room")
    await console.get_by_label("Next session").select_option(session)
    await press(console, "Put it in this room")

    def tile(label):
        return console.locator(f".place[data-label={label}]")

    async with AsyncExitStack() as stack:
        others = [await stack.enter_async_context(join(links[label])) for label in LABELS[3:24]]
        playing = asyncio.gather(*(finish(me, patience=600) for me in others))
        people = [Person(pages[label]) for label in ("A1", "A2", "A3")]
        for person in people:
            for step, button in (("consent", "I agree"), ("instructions", "Continue")):
                await expect(person.ask(step)).to_be_visible()
                await person.confirm(button)
        await press(console, "No-show at seat B12")
        await expect(tile("B12")).to_contain_text("No-show")
        await expect(console.locator("#next")).to_contain_text("fill 6 of 6 societies")
        await expect(tile("B13")).to_contain_text(re.compile(r"Connected\s+At consent"))
        await look_twice(console, "lab-board-ready")
        await look_twice(pages["A1"], "lab-seat-lobby")

        # The spare computer has a consent form open, and nobody at it.
        await press(console, "Start together…", "link")
        await look_twice(console, "lab-start")
        await press(console, "Start")
        await expect(tile("A1")).to_contain_text("Society")
        await expect(people[0].ask("contribution")).to_be_visible()
        question = await people[0].page.locator(".ask .prompt").inner_text()

        await press(console, "Pause")
        await expect(pages["A2"].get_by_text("paused").first).to_be_visible()
        await press(console, "Move from seat A1", "link")
        await console.get_by_label("To seat").select_option("B13")
        await look_twice(console, "lab-move")
        await press(console, "Move")
        await expect(pages["A1"].locator("h1")).to_have_text(["This seat is not in use"])
        assert "/p/" not in await pages["A1"].content()
        await look_twice(pages["A1"], "lab-seat-unused")
        people[0] = Person(pages["B13"])
        await expect(pages["B13"].locator(".ask .prompt")).to_have_text(question)
        await expect(tile("B13")).to_contain_text(re.compile(r"Connected\s+Playing"))
        await look_twice(console, "lab-board-paused")
        await press(console, "Resume")

        for person in people:
            await expect(person.page.get_by_text("paused").first).to_be_hidden()
            await person.type("7")
            await person.confirm()
        await expect(tile("B13")).to_contain_text("Debrief")
        for person in people:
            await person.press("See my earnings")
        await playing
    assert {me.outcome for me in others} == {"completed"}
    shown = number_in(await pages["B13"].locator(".receipt .total").inner_text())

    await expect(console.locator("#owed")).to_have_text("24")
    await press(console, "Receipts", "link")
    await expect(console.locator(".slip")).to_have_count(24)
    await look_twice(console, "lab-receipts")
    assert await sheets(console, "receipts") == 24
    sums = await console.locator(".slip .sum").all_inner_texts()
    receipts = dict(zip(sums[::2], map(number_in, sums[1::2]), strict=True))
    assert list(receipts) == [*LABELS[1:24], "B13"] and receipts["B13"] == shown
    assert not re.search("point|contribut", await console.locator("main").inner_text(), re.I)
    tables = await asyncio.to_thread(server.export, session)
    paid = [Decimal(row["total"]) for row in tables["payments"] if row["outcome"] == "completed"]
    assert sorted(paid) == sorted(receipts.values()) and min(paid) > 3
    assert {row["source"] for row in tables["decisions"]} == {"human"}
    actions = server.sql("SELECT action FROM live_intervention WHERE session_id = ?", session)
    assert {"no_show", "start", "pause", "move", "resume"} <= {action for (action,) in actions}

    await console.goto(server.public + room)
    await press(console, "Clear the room")
    await expect(pages["B13"].locator("h1")).to_have_text(["Welcome"])
    assert "£" not in await pages["B13"].content()
    assert hosts - {""} == {urlsplit(server.public).netloc}


async def test_seat_pages_meet_wcag(server, http, browser):
    axe_source()
    lab = Lab(server, http, 3)
    page = await browser.device(PHONE)

    async def visit(label, heading):
        await page.goto(lab.links[label].replace(server.url, server.public))
        await expect(page.get_by_role("heading", name=heading)).to_be_visible()

    async def audit(label, heading, name):
        await visit(label, heading)
        assert await violations(page) == []
        await look_twice(page, f"lab-{name}")
        # A seat's page reloads when the seat changes, which would cut across the next visit.
        await page.goto("about:blank")

    await audit("1", "Welcome", "seat-waiting")
    lab.open(lab_study(top='language = "de"'))
    lab.do("no_show", seat="2")
    await audit("2", "Dieser Platz wird nicht verwendet", "seat-unused-de")
    # Taken for good, where a person in play holds a seat only while the server hears from them.
    async with join(lab.links["3"]) as declines:
        await finish(declines, lambda ask: False)
    await audit("3", "Dieser Platz ist besetzt", "seat-taken-de")
    async with join(lab.links["1"]) as me:
        await audit("1", "Dieser Platz ist in einem anderen Browser", "seat-resumable-de")
        await me.answer(await anext(me), True)
        await until(lambda: lab.shows("1 Connected Reading"))
        await visit("1", "Dieser Platz ist besetzt")
    await press(page, "Hier weitermachen")
    await expect(Person(page).ask("instructions")).to_be_visible()
    assert await violations(page) == []
