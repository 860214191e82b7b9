"""Plays the demo in Firefox or WebKit, which Playwright drives only in builds of its own.

No test runs this. CONTRIBUTING.md says what it needs.
"""

import shutil
import sys
import tempfile

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import staleness_of
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.server import Torbel

PATIENCE_SECONDS = 60


def program(name):
    """Selenium would download a driver that it is not given."""
    return shutil.which(name) or sys.exit(f"{name} is not on PATH.")


def firefox(options=None):
    options = options or webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # The server needs no name.
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit():
    return webdriver.WebKitGTK(service=webdriver.WebKitGTKService(program("WebKitWebDriver")))


def find(within, selector):
    return within.find_elements(By.CSS_SELECTOR, selector)


def click(browser, element):
    # WebKit's driver does not scroll far enough by itself.
    browser.execute_script("arguments[0].scrollIntoView({ block: 'center' })", element)
    element.click()


def play(browser):
    """Answers until the last page. Yields each screen's name before it is answered."""
    wait = WebDriverWait(browser, PATIENCE_SECONDS, poll_frequency=0.1)
    while True:
        card = wait.until(lambda _: find(browser, ".ask, .exit:not([hidden])"))[0]
        name = card.get_attribute("data-name")
        yield name or "exit"
        if not name:
            return
        for options in find(card, ".options, .segments"):
            click(browser, find(options, "input")[0])
        for box in find(card, "textarea, [type=text]"):
            box.send_keys("Give half." if name == "strategy" else "1")
        click(browser, find(card, ".actions button")[0])
        wait.until(staleness_of(card))


if __name__ == "__main__":
    browsers = {"firefox": firefox, "webkit": webkit}
    if len(sys.argv) != 2 or sys.argv[1] not in browsers:
        sys.exit("Name one browser: firefox or webkit.")
    with tempfile.TemporaryDirectory() as folder, browsers[sys.argv[1]]() as browser:
        print(sys.argv[1], browser.capabilities["browserVersion"])
        server = Torbel(folder)
        try:
            browser.get(server.start("demo")["player_url"])
            print(*play(browser), sep="\n")
            assert find(browser, ".receipt"), "The last page shows no earnings."
        finally:
            server.kill()
