"""The system's Chromium, driven by Playwright's async API so that it shares pytest's loop."""

import json
import os
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import async_playwright, expect

from tests.support.needs import needs

PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1280, "height": 860}
PATIENCE_MS = 40_000

# The shell is the same engine with no window around it, and takes half the CPU time.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
_REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`CSP: ${event.violatedDirective} blocked ${event.blockedURI}`))"""
_WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
_RUN_AXE = """async (values) => {
    const { violations } = await axe.run({ runOnly: { type: "tag", values }, preload: false });
    return violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
}"""

expect.set_options(timeout=PATIENCE_MS)


class Browser:
    def __init__(self, chromium):
        self._chromium = chromium
        self._expected = []
        self._errors = []

    async def device(self, viewport=DESKTOP):
        """A page on a device of its own. `page.context.new_page()` opens a second tab there."""
        context = await self._chromium.new_context(viewport=viewport, reduced_motion="reduce")
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", self._hear)
        context.on("weberror", lambda thrown: self._errors.append(str(thrown.error)))
        await context.add_init_script(_REPORT_VIOLATIONS)
        return await context.new_page()

    def allow_error(self, text):
        """Let through console errors that hold this text, for a test that causes them."""
        self._expected.append(text)

    @property
    def errors(self):
        return [error for error in self._errors if not any(ok in error for ok in self._expected)]

    def _hear(self, message):
        if message.type == "error":
            self._errors.append(message.text)


@asynccontextmanager
async def launched():
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    needs(program, "Chromium is not on PATH")
    async with async_playwright() as playwright:
        running = await playwright.chromium.launch(executable_path=program, args=_OFFLINE)
        async with running:
            yield running


@asynccontextmanager
async def browsing(running):
    """A `Browser`. Leaving the block fails on any console error or CSP violation."""
    browser = Browser(running)
    try:
        yield browser
    finally:
        for context in running.contexts:
            await context.close()
    assert not browser.errors, f"The browser reported: {json.dumps(browser.errors, indent=2)}"


async def look(page, name):
    """Check that the page needs no sideways scrolling. With TORBEL_SHOTS=DIR, save a picture."""
    await page.wait_for_load_state()  # A click returns before the next page has its styles.
    width = page.viewport_size["width"]
    assert await page.evaluate("document.documentElement.scrollWidth") <= width, name
    if folder := os.environ.get("TORBEL_SHOTS"):
        await page.evaluate("scrollTo(0, 0)")  # Sticky parts are drawn where the scroll left them.
        await page.screenshot(path=Path(folder) / f"{name}-{width}.png", full_page=True)


def axe_source():
    """axe-core's script. An audit calls this first, so that it skips before doing any work."""
    path = Path(os.environ.get("TORBEL_TEST_AXE", ""))
    needs(path.is_file(), "TORBEL_TEST_AXE does not name axe-core's axe.min.js")
    return path.read_text(encoding="utf-8")


async def violations(page):
    """What axe-core finds against WCAG 2.2 AA on the page as it stands, one line each."""
    await page.wait_for_load_state()
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(axe_source())  # A script tag would break the page's own CSP.
    return await page.evaluate(_RUN_AXE, _WCAG_22_AA)
