"""The Design tab, as a researcher uses it. A field is named by its key, as in `parts[1].rounds`."""

import json

from playwright.async_api import expect


class Editor:
    def __init__(self, page):
        self.page = page
        self.status = page.locator("#saving")

    async def saved(self):
        """Waits until every edit is stored, and the form is drawn anew."""
        await expect(self.status).to_have_attribute("data-state", "saved")

    async def go(self, section):
        """To "Basics", "Parts", "Players", "Treatments", "Consent", "Recruiting" and so on."""
        await self.saved()
        sections = self.page.get_by_role("navigation", name="Sections of the design")
        await sections.get_by_role("link", name=section).click()
        await self.saved()

    def field(self, key):
        """The field for the name of an agent, a factor or a level is `agents.model:name`."""
        return self.page.locator(f"#editor [name={json.dumps(key, ensure_ascii=False)}]")

    def group(self, *labels):
        """Such as ("Part 2", "Question 1"), or a factor's name."""
        found = self.page.locator("#editor")
        for label in labels:
            found = found.get_by_role("group", name=label, exact=True).last
        return found

    async def unfold(self, key):
        field = self.field(key)
        closed = field.locator("xpath=ancestor::details[not(@open)]/summary")
        while await closed.count():
            await closed.first.click()
        return field

    async def set(self, key, value):
        """Text, an option's value, True or False for a tick, or the values to tick in a list."""
        await expect(self.field(key)).to_be_attached()
        field = await self.unfold(key)
        kind = await field.evaluate("field => field.type")
        if kind == "checkbox":
            await field.set_checked(value)
        elif kind == "fieldset":
            for box in await field.get_by_role("checkbox").all():
                await box.set_checked(await box.get_attribute("value") in value)
        elif kind == "select-one":
            await field.select_option(json.dumps(value) if isinstance(value, bool) else str(value))
        else:
            await field.fill(str(value))
            await field.blur()
        await self.saved()

    async def rename(self, key, name):
        await self.set(f"{key}:name", name)

    async def press(self, button, *within):
        await self.group(*within).get_by_role("button", name=button, exact=True).click()
        await self.saved()

    async def add(self, noun, kind=None, *within):
        """Such as ("part", "survey"), ("question", "choice", "Part 2"), ("model") or ("factor")."""
        if kind:
            await self.group(*within).get_by_label(f"Kind of {noun} to add").select_option(kind)
        await self.press(f"Add {noun}", *within)

    async def vary(self, grid, *path):
        """Gives a factor's grid, or "Treatments", a row such as ("parts", "trust", "rounds")."""
        table = ["treatments"] if grid == "Treatments" else ["factors", grid]
        rows = self.group(grid).get_by_label("What else differs")
        await rows.select_option(json.dumps([*table, *path]))
        await self.press("Vary this", grid)

    async def problems(self):
        listed = await self.page.locator("#problems li").all_text_contents()
        return [" ".join(text.split()) for text in listed]
