import json
import subprocess

import httpx2
import pytest

from tests.support.server import eventually
from torbel.web.lab.addresses import advice


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("", "TORBEL_URL is not set"),
        ("http://localhost:8000", "work only on this one"),
        ("http://192.168.1.20", "leads to port 80, but the server is on port 8000"),
    ],
)
def test_serving_a_network_warns_of_links_that_cannot_work(url, words):
    assert words in advice("0.0.0.0", 8000, url)


def test_serving_this_computer_warns_only_of_links_to_another_port():
    assert "leads to port 8001" in advice("127.0.0.1", 8000, "http://127.0.0.1:8001")
    assert advice("127.0.0.1", 8000, "http://127.0.0.1:8000") == advice("127.0.0.1", 8001, "") == ""


def test_a_server_on_another_port_says_what_other_commands_need(torbel):
    del torbel.environment["TORBEL_URL"]
    torbel.process = torbel.launch(["serve", "--port", torbel.port], "server")
    printed = (torbel.folder / "server.out").read_text
    eventually(lambda: f"set TORBEL_URL={torbel.url}," in printed(), 60)


@pytest.mark.parametrize("url", ["http://192.168.1.20:8000", "https://lab.example.org"])
def test_a_usable_address_needs_no_warning(url):
    assert advice("0.0.0.0", 8000, url) == ""


@pytest.mark.parametrize("url", ["192.168.1.20:8000", "http://0.0.0.0:8000"])
def test_an_address_that_nobody_could_type_is_refused(torbel, url):
    torbel.environment["TORBEL_URL"] = url
    done = torbel.command("serve", "--port", torbel.port, timeout=60)
    assert done.returncode and f"TORBEL_URL is {url!r}" in done.stderr


def test_links_lead_to_the_one_address_that_is_served(torbel):
    del torbel.environment["TORBEL_URL"]
    command = [*torbel.program, "serve", "--host", "127.0.0.2", "--port", "0", "--json"]
    torbel.process = subprocess.Popen(command, env=torbel.environment, stdout=subprocess.PIPE)
    url = json.loads(torbel.process.stdout.readline())["url"]
    assert url.startswith("http://127.0.0.2:")
    assert httpx2.get(f"{url}/console/setup/", timeout=60).status_code == 200
