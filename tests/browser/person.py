"""Someone at a browser, who works the page by pointer or by keyboard alone."""

import re
from decimal import Decimal

from playwright.async_api import expect

from tests.support.browser import look

_MOST_TABS = 20


def donor_study(people, bots, rounds=6, generations=1, seconds=120):
    return f"""
        name = "Giving and reputation"
        seed = 3
        societies = 1
        payment = {{ currency = "GBP", base = "3.00", per_point = "0.01", max_bonus = "20.00" }}
        participants = {{ consent = "consent.md" }}
        agents.fair = {{ bot = "discriminator" }}
        treatments = [{{ name = "mixed", players = {{ human = {people}, fair = {bots} }} }}]

        [[parts]]
        game = "donor"
        rounds = {rounds}
        generations = {generations}
        seconds = {seconds}
    """


def number_in(text):
    return Decimal(re.search(r"\d[\d,]*(\.\d+)?", text)[0].replace(",", ""))


class Person:
    def __init__(self, page, keyboard=False):
        self.page = page
        self.keyboard = keyboard

    @property
    def box(self):
        return self.page.get_by_role("textbox")

    def ask(self, name):
        return self.page.locator(f".ask[data-name={name}]")

    async def press(self, label):
        button = self.page.get_by_role("button", name=label, exact=True)
        if not self.keyboard:
            return await button.click()
        await self._tab_to(button)
        return await self.page.keyboard.press("Enter")

    async def type(self, text):
        await (self._tab_to(self.box) if self.keyboard else self.box.click())
        await self.page.keyboard.press("ControlOrMeta+a")
        await self.page.keyboard.type(text)

    async def confirm(self, label="Confirm"):
        """Answer the open ask with this button, and wait for it to close."""
        id = await self.page.locator(".ask").get_attribute("data-ask")
        await self.press(label)
        await expect(self.page.locator(f"[data-ask='{id}']")).to_have_count(0)

    async def enter(self, url):
        """From the link to the lobby."""
        await self.page.goto(url)
        for step, label in (("consent", "I agree"), ("instructions", "Continue")):
            await expect(self.ask(step)).to_be_visible()
            await look(self.page, step)
            await self.confirm(label)

    async def reach_donation(self, url, strategy="Give half."):
        await self.enter(url)
        await expect(self.ask("strategy")).to_be_visible()
        await self.type(strategy)
        await self.confirm()
        await expect(self.ask("donation")).to_be_visible()

    async def _tab_to(self, target):
        for _ in range(_MOST_TABS):
            if await target.evaluate("node => node === document.activeElement"):
                return
            await self.page.keyboard.press("Tab")
        raise AssertionError(f"The Tab key does not reach {target}")
