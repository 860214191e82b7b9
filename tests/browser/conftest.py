import pytest

from tests.browser.script import Script
from tests.support.browser import PHONE


@pytest.fixture
async def script(browser):
    return Script(await browser.device(PHONE))
