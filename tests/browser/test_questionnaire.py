"""Every kind of question, answered in Chromium."""

from playwright.async_api import expect

from tests.browser.person import Person
from tests.support.browser import DESKTOP, PHONE, axe_source, look, violations
from tests.support.manual import ROOT


async def test_the_example_is_answered_on_a_phone(server, browser):
    axe_source()
    session, link = server.open((ROOT / "examples" / "questionnaire.toml").read_text("utf-8"))
    person = Person(page := await browser.device(PHONE))

    async def turn(name):
        assert await violations(page) == [], name
        for size in (DESKTOP, PHONE):
            await page.set_viewport_size(size)
            await look(page, f"questionnaire-{name}")
        await person.confirm()

    def box(label):
        return page.get_by_label(label, exact=True)

    await page.goto(f"{link}?id=ann")
    await person.confirm("I agree")
    await box("How old are you?").fill("34")
    await box("Other").check()
    await page.get_by_label("If other, please say").fill("A boat")
    await turn("screening")

    await expect(box("Agree")).to_have_count(8)
    await box("Agree").first.check()
    await person.press("Confirm")
    await expect(page.get_by_text("Choose one of the options.")).to_be_visible()
    await page.reload()
    await expect(box("Agree").first).to_be_checked()
    for step in await box("Agree").all():
        await step.check()
    await turn("matrix")

    for label in ("Rarely", "Money", "Tools"):
        await box(label).check()
    await turn("several")

    await page.get_by_role("textbox", name="What is the most").fill("12.5")
    await turn("decimal")

    await page.get_by_label("When did you move").fill("2019-03-14")
    await expect(page.get_by_role("slider").first).to_have_attribute(
        "aria-valuetext", "Nothing chosen"
    )
    await page.get_by_role("slider", name="How close").press("End")
    for label in ("Quiet", "Tidy", "Friendly", "Quiet", "Helpful", "Quiet"):
        await page.get_by_role("checkbox", name=label).click()
    for label, share in (("Trees", "50"), ("A party", "30"), ("A tool shed", "5")):
        await page.get_by_role("textbox", name=label).fill(share)
    await expect(page.get_by_text("Still to share: 15 of 100")).to_be_visible()
    await person.press("Confirm")
    await expect(page.get_by_text("These must add up to 100, not 85.")).to_be_visible()
    await page.get_by_role("textbox", name="A tool shed").fill("20")
    await turn("mixed")

    await box("Likely").check()
    await turn("vignette")
    await box("Option 2").check()
    await turn("conjoint")
    await box("Option 1").check()
    await person.confirm()
    await expect(page.get_by_text("neighbours at 100 of 100")).to_be_visible()
    await turn("text")

    [row] = server.export(session)["questionnaire"]
    wanted = {"home_other": "A boat", "trust_total": "26", "lent_3": "1", "sum_lent": "12.5"}
    wanted |= {"moved": "2019-03-14", "virtues_1": "4", "virtues_4": "1", "budget_3": "20"}
    assert {name: row[name] for name in wanted} == wanted
