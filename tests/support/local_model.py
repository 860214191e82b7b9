"""A real, tiny language model on loopback."""

import os
import shlex
import signal
import subprocess
import time
from contextlib import suppress

import httpx2
import pytest

from tests.support.needs import needs
from tests.support.ports import free_port

# A first run installs the server and the model.
START_SECONDS = 600


@pytest.fixture(scope="session")
def local_model(tmp_path_factory):
    """The base URL of the server that TORBEL_TEST_MODEL starts when it is given a port."""
    command = needs(
        os.environ.get("TORBEL_TEST_MODEL"),
        "Set TORBEL_TEST_MODEL to a command that serves a model on the port that it is given",
    )
    words = [command] if os.access(command, os.X_OK) else shlex.split(command)
    port = free_port()
    log = tmp_path_factory.mktemp("local-model") / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            [*words, str(port)],
            stdout=output,
            stderr=output,
            start_new_session=True,
            # Its threads wait for each other by spinning, which starves the other tests.
            env=os.environ | {"LLAMA_ARG_THREADS": "1"},
        )
    try:
        give_up = time.monotonic() + START_SECONDS
        while not _healthy(port):
            if server.poll() is not None or time.monotonic() > give_up:
                pytest.fail(f"The model did not start:\n{log.read_text(errors='replace')[-2000:]}")
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _healthy(port):
    try:
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).status_code == 200
    except httpx2.TransportError:
        return False
