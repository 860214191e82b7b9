"""What `torbel serve` does with a connection, whatever the page."""

import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from urllib.error import HTTPError

import pytest

SERVER = """
import time, django
django.setup()
from torbel.infra import limits
limits.SILENT_SECONDS = 1
from torbel.site import server
from torbel.site.wsgi_bridge import Pages

def page(environ, start):
    time.sleep(float(environ["QUERY_STRING"] or 0))
    start("200 OK", [])
    yield b"Done"

class Application(Pages):
    async def begun(self): pass
    def stop_chores(self): pass

bound = server.listen("127.0.0.1", 0)
server._Server(Application(page), lambda: print(bound.getsockname()[1], flush=True)).run([bound])
"""
HALF_A_FORM = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nx"


@pytest.fixture
def bare(tmp_path, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "torbel.site.settings")
    monkeypatch.setenv("TORBEL_HOME", str(tmp_path))
    command = [sys.executable, "-c", SERVER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            server.port = int(server.stdout.readline())
            yield server
        finally:
            server.kill()


@contextmanager
def sent(server, data):
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(data)
        with connection.makefile("rb") as replies:
            yield replies


def test_a_request_that_stalls_is_dropped_but_a_slow_page_is_waited_for(bare):
    with (
        sent(bare, b"") as nothing,
        sent(bare, b"GET / HT") as half_a_line,
        sent(bare, HALF_A_FORM) as half_a_form,
        sent(bare, b"GET / HTTP/1.1\r\nHost: a\r\n\r\n" + HALF_A_FORM) as kept,
        sent(bare, b"GET /?1.5 HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n") as slow,
    ):
        assert nothing.read() == half_a_line.read() == half_a_form.read() == b""
        assert b"Done" in kept.read() and b"Done" in slow.read()


def test_a_refusal_reaches_a_sender_that_reads_only_when_it_has_sent_all(bare):
    with pytest.raises(HTTPError) as raised:
        urllib.request.urlopen(f"http://127.0.0.1:{bare.port}/", bytes(30 * 2**20), timeout=30)
    with raised.value as refusal:
        assert refusal.code == 413 and b"2 MB" in refusal.read()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_during_a_request_prints_nothing(bare):
    with sent(bare, HALF_A_FORM), sent(bare, b"GET /?1 HTTP/1.1\r\nHost: a\r\n\r\n"):
        time.sleep(0.3)
        bare.send_signal(signal.SIGINT)
        assert bare.communicate(timeout=30) == (b"", b"") and bare.returncode == 0
