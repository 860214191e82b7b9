"""Walks through a whole study in any language, stopping at each new screen."""

from playwright.async_api import expect

from tests.browser.partner import partner

# The second part differs by treatment, so its instructions and quiz come in the middle of play.
_STUDY = """
    name = "Giving and sharing"
    seed = 3
    language = "{language}"
    payment = {{ currency = "GBP", base = "3.00", per_point = "0.01", max_bonus = "6.00" }}
    ethics.retention_days = 90
    agents.fair.bot = "cooperator"

    [participants]
    consent = "consent.md"
    quiz = true
    quiz_failure = "continue"
    signals = true
    pace_seconds = 0.01

    [[treatments]]
    name = "low"
    players = {{ human = 2, fair = 10 }}
    disclosure = "count"
    parts.public_goods.endowment = 10

    [[treatments]]
    name = "high"
    players = {{ human = 2, fair = 10 }}
    disclosure = "count"

    [[parts]]
    game = "donor"
    seconds = 120
    generations = 1
    plays = 1
    rounds = 6

    [[parts]]
    game = "public_goods"
    seconds = 120
    rounds = 2
    punishment = true
    chat = true

    [[parts]]
    game = "survey"
    questions = [
        {{ name = "trust", text = "How much did you trust the others?", low = 0, high = 10 }},
        {{ name = "age", text = "How old are you?", low = 18, high = 99 }},
        {{ name = "ai", text = "How often do you use AI?", options = ["Never", "Weekly"] }},
        {{ name = "comments", text = "Was anything unclear?" }},
    ]
"""
_WHICH_SCREEN = """(card) => {
    const { ask, name } = card.dataset;
    const has = (selector) => card.querySelector(selector);
    const kind = {
        instructions: has(".clock:not([hidden])") && "in-play",
        quiz: has(".note + .note") ? "explained" : has(".clock:not([hidden])") && "in-play",
        donation: has(".chain li + li") && "chain",
        contribution: document.querySelector(".history .figures") && "after-chat",
    }[name];
    return [ask, name, kind ? `${name}-${kind}` : name];
}"""


class Tour:
    """`stop(name)` is awaited the first time that each screen shows."""

    def __init__(self, page, stop=None):
        self.page = page
        self.seen = []
        self._stop = stop
        self._card = page.locator(".ask")

    async def take(self, server, language="en"):
        """Returns the session's id."""
        session, link = server.open(_STUDY.format(language=language))
        await self.page.goto(link)
        await self._see("enter")
        await self.page.get_by_role("button").click()
        await self.answer_until(".lobby")
        await self._see("lobby")
        async with partner(link, stops_at="strategy") as go_on:
            await self._card.wait_for()
            await self.answer_until(".waiting .elapsed")
            await self._see("waiting")
            go_on.set()
            await self.answer_until(".exit")
        await self._see("completed")
        return session

    async def answer_until(self, selector):
        """A quiz always gets its first option, which is sometimes wrong."""
        goal = self.page.locator(selector).filter(visible=True)
        while True:
            await self._card.or_(goal).first.wait_for()
            if await goal.count():
                return
            id, name, screen = await self._card.evaluate(_WHICH_SCREEN)
            await (self._chat() if name == "chat" else self._answer(name, screen))
            await expect(self.page.locator(f"[data-ask='{id}']")).to_have_count(0)

    async def _see(self, screen):
        if self._stop and screen not in self.seen:
            self.seen.append(screen)
            await self._stop(screen)

    async def _answer(self, name, screen):
        await self._see(screen)
        for options in await self._card.locator(".options, .segments").all():
            await options.get_by_role("radio").first.check()
        for box in await self._card.get_by_role("textbox").all():
            await box.fill({"survey": "30", "strategy": "Give half."}.get(name, "1"))
        if name in ("survey", "guess"):
            await self._see(f"{name}-filled")
        await self._card.locator(".actions button").first.click()

    async def _chat(self):
        await self._card.get_by_role("textbox").fill("All in?")
        await self.page.keyboard.press("Enter")
        await expect(self.page.locator(".talk .own")).to_be_visible()
        await self._see("chat")
        await self._card.locator(".actions button").last.click()
        await expect(self.page.locator(".ask[data-name=chat]")).to_have_count(0)
