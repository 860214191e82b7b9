import pytest

from tests.browser.script import Script
from tests.support.browser import PHONE, chromium


@pytest.fixture
async def browser():
    async with chromium() as launched:
        yield launched


@pytest.fixture
async def script(browser):
    return Script(await browser.device(PHONE))
