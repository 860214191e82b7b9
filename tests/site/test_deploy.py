"""The commands in deploy/ and the Procfile, as plain processes behind the real Caddy."""

import asyncio
import json
import re
import shutil
import ssl
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPSConnection
from pathlib import Path

import httpx2

from tests.support.needs import needs
from tests.support.people import finish, reach, study, within
from tests.support.ports import free_port
from tests.support.providers import StandIn
from tests.support.server import Torbel, clean_environment, eventually
from tests.support.services import Redis
from torbel import client

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def shipped(command, port=0):
    """Its arguments, on loopback. Every file that starts it must start it in the same way."""
    patterns = {
        "deploy/Dockerfile": r"^CMD (\[.*\])",
        "deploy/compose.yaml": r"command: (\[.*\])",
        "deploy/systemd/torbel-server@.service": r"^ExecStart=\S+/torbel (.*)",
        "deploy/systemd/torbel-worker.service": r"^ExecStart=\S+/torbel (.*)",
        "Procfile": r"^\w+: torbel (.*)",
    }
    local = {"0.0.0.0": "127.0.0.1"} | dict.fromkeys(["8000", "%i", "$PORT"], str(port))
    found = [
        [local.get(word, word) for word in (json.loads(line) if line[0] == "[" else line.split())]
        for file, pattern in patterns.items()
        for line in re.findall(pattern, (ROOT / file).read_text(), re.M)
    ]
    found = [words for words in found if words[0] == command]
    assert len(found) >= 3 and all(words == found[0] for words in found)
    return found[0]


@contextmanager
def running(arguments, log, environment):
    with log.open("w") as output:
        process = subprocess.Popen(
            arguments, env=environment, cwd=log.parent, stdout=output, stderr=output
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def caddy_environment(folder, url, ports):
    options = "local_certs\nskip_install_trust\nauto_https disable_redirects\nocsp_stapling off"
    return clean_environment() | {
        **dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder)),
        "TORBEL_URL": url,
        "TORBEL_SERVERS": " ".join(f"127.0.0.1:{port}" for port in ports),
        "TORBEL_CADDY_OPTIONS": f"{options}\ndefault_bind 127.0.0.1",
    }


def status(url, **options):
    with suppress(httpx2.TransportError):
        return httpx2.get(url, timeout=60, **options).status_code


def break_a_request(page, referrer, trusted):
    """A garbled body, which Caddy logs as an error."""
    url = httpx2.URL(page)
    with closing(HTTPSConnection(url.host, url.port, timeout=60, context=trusted)) as http:
        headers = {"Referer": referrer, "Transfer-Encoding": "chunked"}
        http.request("POST", url.path, b"garbled\r\n", headers)
        http.getresponse()


async def test_people_play_through_caddy_while_a_server_is_stopped(
    tmp_path, postgresql, monkeypatch
):
    caddy = needs(shutil.which("caddy"), "caddy is not installed")
    url, ports = f"https://127.0.0.1:{free_port()}", [free_port(), free_port()]
    token = {"Authorization": "Bearer the-metrics-token"}
    with ExitStack() as stack:
        start = stack.enter_context
        provider = start(StandIn())
        torbel = Torbel(
            tmp_path,
            **postgresql.environment(),
            **start(Redis()).environment(),
            **provider.environment(),
            TORBEL_URL=url,
            TORBEL_LOG_FORMAT="json",
            TORBEL_METRICS_TOKEN="the-metrics-token",
        )
        commands = [*(shipped("serve", port) for port in ports), shipped("worker")]
        logs = [tmp_path / f"{name}.log" for name in ("one", "two", "worker", "caddy")]
        one, two, worker = (
            start(running([*torbel.program, *command], log, torbel.environment))
            for command, log in zip(commands, logs, strict=False)
        )
        eventually(lambda: all(log.read_text() for log in logs[:3]), 120)
        proxy = [caddy, "run", "--config", DEPLOY / "Caddyfile"]
        start(running(proxy, logs[3], caddy_environment(tmp_path, url, ports)))
        root = tmp_path / "caddy/pki/authorities/local/root.crt"
        eventually(lambda: root.exists() and "END CERTIFICATE" in root.read_text())
        trusted = ssl.create_default_context(cafile=root)
        monkeypatch.setenv("SSL_CERT_FILE", str(root))
        monkeypatch.setattr(client, "_certificates", lambda: trusted)
        eventually(lambda: status(f"{url}/healthz", verify=trusted) == 200)
        for path in ("metrics", "%6detrics"):
            assert status(f"{url}/{path}", verify=trusted, headers=token) == 404

        part = 'game = "donor"\ngenerations = 1\nrounds = 2'
        model = '[agents.m]\nmodel = "openai-chat:m"'
        session, link = torbel.open(study("human = 3, m = 1", part, more=model))
        held, go_on = asyncio.Semaphore(0), asyncio.Event()

        async def play(id):
            async with client.join(f"{link}?id={id}") as me:
                ask = await reach(me, "strategy")
                held.release()
                await go_on.wait()
                await me.answer(ask, "Give half.")
                return await finish(me)

        def has_sockets(port):
            figures = httpx2.get(f"http://127.0.0.1:{port}/metrics", headers=token, timeout=60)
            return "\ntorbel_sockets 0.0" not in figures.raise_for_status().text

        def post_until_gone(server):
            """What an unsigned webhook gets, while it drains and just afterwards."""
            with httpx2.Client(verify=trusted, timeout=60) as http:
                seen = []

                def post():
                    seen.append(http.post(f"{url}/hooks/prolific", content=b"{}").status_code)

                eventually(lambda: post() or server.poll() is not None, 60)
                post()
                post()
            return set(seen)

        playing = asyncio.gather(*map(play, "abc"))
        for _ in "abc":
            await within(held.acquire())
        first, last = (one, two) if has_sockets(ports[0]) else (two, one)
        go_on.set()
        first.terminate()
        assert await asyncio.to_thread(post_until_gone, first) == {403}
        people = await within(playing, 120)
        assert [me.outcome for me in people] == ["completed"] * 3
        assert {row["source"] for row in torbel.export(session)["decisions"]} == {"human", "model"}

        break_a_request(people[0].url, link, trusted)
        eventually(lambda: "http.log.error" in logs[3].read_text())
        last.terminate()
        worker.terminate()
        assert [process.wait(60) for process in (first, last, worker)] == [0, 0, 0]

    secrets = [link.split("/")[-1], *(me.url.split("/")[-2] for me in people)]
    assert [s for s in secrets for log in logs if s in log.read_text()] == []
    lines = [json.loads(line) for log in logs[:3] for line in log.read_text().splitlines()]
    assert [line for line in lines if "traceback" in line or "unfinished" in str(line)] == []


def test_systemd_accepts_the_units(tmp_path):
    analyze = needs(shutil.which("systemd-analyze"), "systemd-analyze is not installed")
    for unit in (DEPLOY / "systemd").iterdir():
        # It wants the program to be there.
        text = unit.read_text().replace("/opt/torbel/bin/torbel", sys.executable)
        (tmp_path / unit.name.replace("@", "@8001")).write_text(text)
    units = sorted(tmp_path.iterdir())
    done = subprocess.run([analyze, "verify", *units], capture_output=True, text=True)
    assert (len(units), done.returncode) == (2, 0), done.stderr
    assert "torbel-" not in done.stderr
