import subprocess
import sys

import httpx2

from tests.support.ports import free_port
from tests.support.server import eventually

MEGABYTES = 200
SERVER = f"""
import sys, django, uvicorn
django.setup()
from torbel.site.wsgi_bridge import Pages
from torbel.site.server import configured, listen

def download(environ, start):
    def pieces():
        for number in range({MEGABYTES}):
            print(number, flush=True)
            yield bytes(2**20)

    start("200 OK", [])
    return pieces()

bound = listen("127.0.0.1", int(sys.argv[1]))
print("ready", flush=True)
uvicorn.Server(configured(Pages(download))).run([bound])
"""


def test_a_download_is_made_no_faster_than_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "torbel.site.settings")
    monkeypatch.setenv("TORBEL_HOME", str(tmp_path))
    port, said = free_port(), tmp_path / "said"
    command = [sys.executable, "-c", SERVER, str(port)]
    with said.open("w") as out, subprocess.Popen(command, stdout=out) as server:
        try:
            eventually(said.read_text, 60)
            with httpx2.stream("GET", f"http://127.0.0.1:{port}/", timeout=60) as response:
                read = ahead = 0
                for piece in response.iter_bytes(2**20):
                    read += len(piece) // 2**20
                    ahead = max(ahead, len(said.read_text().split()) - read)
        finally:
            server.kill()
    assert read == MEGABYTES and ahead < MEGABYTES / 2
