"""Two people and ten bots play from consent to earnings, and the export says what they saw."""

import asyncio
import re
from decimal import Decimal

from playwright.async_api import expect

from tests.browser.person import Person, donor_study, number_in
from tests.support.browser import DESKTOP, PHONE, look

ROUNDS, PLAYS, GENERATIONS = 6, 2, 2
DONATION = ("generation", "play", "round", "donor", "recipient", "held", "given")


class Donor(Person):
    """Gives a fixed share, and notes down only what the screen shows."""

    def __init__(self, page, share, interruption, keyboard=False):
        super().__init__(page, keyboard)
        self.share = Decimal(share)
        self.interruption = interruption
        self.donations = []
        self.players = {}
        self.scores = {}
        self.longest_chain = 0

    async def play(self):
        while (name := await self.page.locator(".ask").get_attribute("data-name")) != "debrief":
            await self._read_score()
            await (self._donate() if name == "donation" else self._write_strategy())
        await self._read_score()
        await look(self.page, "debrief")
        await self.confirm("See my earnings")
        await expect(self.page.locator(".receipt")).to_be_visible()
        await look(self.page, "earnings")
        self.earnings = await self._numbers(".receipt dd")

    async def _write_strategy(self):
        await self.type("Give more to those who were generous last time.")
        await look(self.page, "strategy-newcomer" if self.scores else "strategy")
        await self.confirm()

    async def _donate(self):
        generation, play, round = await self._numbers(".progress li")
        [me] = await self._numbers(".you")
        [recipient] = await self._numbers(".ask .prompt")
        held, theirs = await self._numbers(".ask .figures dd")
        given = (held * self.share).quantize(Decimal("0.01"))
        await self.type(str(given).replace(".", ","))
        if len(self.donations) == 2:
            await self.interruption(self)
        assert await self._numbers(".preview dd") == [held - given, theirs + 2 * given]

        chain = await self.page.locator(".chain .name").all_inner_texts()
        assert len(chain) == (min(round, 4) if round > 1 else 0)
        if chain:
            assert number_in(chain[0]) == recipient
        if len(chain) > self.longest_chain:
            self.longest_chain = len(chain)
            await look(self.page, "donation")
        await self.confirm()
        self.players[generation] = me
        self.donations.append((generation, play, round, me, recipient, held, given))

    async def _read_score(self):
        news = self.page.locator(".recent .note").filter(has_text="You scored", visible=True)
        if await news.count():
            self.scores[max(self.players)] = number_in(await news.inner_text())

    async def _numbers(self, selector):
        return [number_in(text) for text in await self.page.locator(selector).all_inner_texts()]


async def refresh(person):
    typed = await person.box.input_value()
    history = await person.page.locator(".history").inner_text()
    await person.page.reload()
    await expect(person.box).to_have_value(typed)
    assert await person.page.locator(".history").inner_text() == history


async def second_tab(person):
    typed = await person.box.input_value()
    person.first_tab = person.page
    person.page = await person.page.context.new_page()
    await person.page.goto(person.first_tab.url)
    await person.type(typed)


async def test_two_people_and_ten_bots_play_two_generations(server, browser):
    session, link = server.open(donor_study(2, 10, ROUNDS, GENERATIONS))
    people = {
        "phone": Donor(await browser.device(PHONE), "0.35", refresh, keyboard=True),
        "desktop": Donor(await browser.device(DESKTOP), "0.6", second_tab),
    }
    phone, desktop = people.values()
    await phone.enter(f"{link}?id=phone")
    await expect(phone.page.get_by_text("1 of 2 people are here")).to_be_visible()
    await look(phone.page, "lobby")
    await desktop.enter(f"{link}?id=desktop")
    await asyncio.gather(phone.play(), desktop.play())

    total = await desktop.page.locator(".total dd").inner_text()
    assert re.fullmatch(r"£\d+\.\d\d", total)
    await expect(desktop.first_tab.locator(".total dd")).to_have_text(total)

    tables = server.export(session)
    assert len(tables["donor"]) == GENERATIONS * PLAYS * ROUNDS * 6
    by_people = [row for row in tables["donor"] if row["source"] == "human"]
    assert len(by_people) == GENERATIONS * PLAYS * ROUNDS
    exported = [tuple(Decimal(row[column]) for column in DONATION) for row in by_people]
    assert sorted(exported) == sorted(phone.donations + desktop.donations)

    scores = {(int(row["generation"]), int(row["player"])): row for row in tables["scores"]}
    payments = {row["external_id"]: row for row in tables["payments"]}
    for id, person in people.items():
        assert person.longest_chain == 4
        points = {g: Decimal(scores[g, player]["points"]) for g, player in person.players.items()}
        assert len(points) == GENERATIONS
        assert person.scores == {g: to_cents(p, "ROUND_HALF_UP") for g, p in points.items()}
        paid = payments[id]
        assert paid["outcome"] == "completed"
        assert person.earnings == [Decimal(paid[column]) for column in ("base", "bonus", "total")]
        assert Decimal(paid["bonus"]) == to_cents(sum(points.values()) / 100, "ROUND_UP")


def to_cents(number, rounding):
    return number.quantize(Decimal("0.01"), rounding)
