"""The page's own words and numbers, in each language."""

from decimal import Decimal

import pytest
from playwright.async_api import expect

from tests.browser.script import ask, told
from tests.browser.tour import Tour
from tests.support.browser import PHONE, look
from torbel.engine import Rejected
from torbel.engine.numbers import read_number

TYPED = [
    *("2,5", " 7 ", "2.", ",5", "-3", "\u22123", "+4", "0.125", "1e3", "lots", ""),
    *("1,250", "1.250", "1,250.5", "1.250,5", "1.250.000", "1,250,000", "12,34.5", "1 250"),
    *("\uff11\uff12\uff0e\uff15", "\uff12\uff0c\uff15", "\uff0b1", "2\u30025"),
    *("\u0663", "\U0001d7d9", "\u00b2"),
]


async def test_typed_numbers_are_read_as_the_server_reads_them(script):
    def by_server(text, language):
        try:
            return read_number(text, language)
        except Rejected:
            return None

    await script.start()
    for language in ("en", "de", "zh"):
        read = await script.page.evaluate(
            """async ([language, texts]) => {
                document.documentElement.lang = language;
                return texts.map((await import("/play/numbers.js")).readNumber).map(String);
            }""",
            [language, TYPED],
        )
        by_page = [None if each == "NaN" else Decimal(each) for each in read]
        assert by_page == [by_server(text, language) for text in TYPED], language


async def test_german_numbers_in_the_box_and_the_preview(script):
    preview = [{"label": "Danach", "base": "1000", "per_unit": "1"}]
    field = {"kind": "amount", "prompt": "Wie viel?", "low": 0, "high": "2500.5"}
    line = {"kind": "said", "speaker": "Sie", "words": "Hallo"}
    asks = [ask("a", field | {"preview": preview})]
    await script.start(language="de", asks=asks, history=told(0, line))
    page = script.page
    await expect(page.locator(".talk .own .words")).to_have_text("Hallo")
    await expect(page.get_by_text("von 0 bis 2.500,5")).to_be_visible()
    await page.get_by_role("slider").fill("50")
    await expect(page.get_by_role("textbox")).to_have_value("1250,25")
    await expect(page.locator(".preview dd")).to_have_text("2.250,25")
    await page.get_by_role("slider").press("End")
    await page.get_by_role("button", name="Bestätigen").click()
    assert (await script.heard())["value"] == "2500,5"


@pytest.mark.parametrize(("language", "you"), [("de", "Sie"), ("zh", "你")])
async def test_a_whole_study(server, browser, language, you):
    page = await browser.device(PHONE)

    async def stop(name):
        await expect(page.locator("html")).to_have_attribute("lang", language)
        await look(page, f"{language}-{name}")
        if name == "punishment":
            await expect(page.locator(".ask tr.own th")).to_have_text(you)

    tour = Tour(page, stop)
    await tour.take(server, language)
    assert {"punishment", "completed"} <= set(tour.seen)
