"""Every connection to a rediss:// address checks the certificate, against a real Redis."""

import json
import subprocess
import sys

import pytest

from tests.support.server import clean_environment
from tests.support.services import Redis

# For each address, whether the queue and the hints get through.
_CONNECT = """
import asyncio, json, os, sys
from django.conf import settings
from torbel.play.hints import Hints
from torbel.site import environment
from torbel.infra.celery import app

def works(connect):
    try:
        connect()
    except Exception as error:
        return "refused" if "CERTIFICATE_VERIFY_FAILED" in str(error) else repr(error)
    return "connected"

found = []
for os.environ["REDIS_URL"] in sys.argv[1:]:
    settings.REDIS_URL = environment.redis_url()
    queue = works(app.connection_for_write(settings.REDIS_URL).connect)
    found.append([queue, works(lambda: asyncio.run(Hints()._redis().ping()))])
print(json.dumps(found))
"""


class TlsRedis(Redis):
    """Its certificate is signed by itself, for 127.0.0.1."""

    def prepare(self):
        key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
        name = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        command = f"openssl req -x509 {key} {name} -out cert.pem".split()
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        tls = [
            "--tls-cert-file",
            "cert.pem",
            "--tls-key-file",
            "key.pem",
            "--tls-auth-clients",
            "no",
        ]
        ports = ["--port", 0, "--tls-port", self.port, "--bind", "127.0.0.1"]
        self._run(["redis-server", *ports, *tls, "--save", ""], self._is_ready)


@pytest.fixture
def redis():
    with TlsRedis() as running:
        yield running


def test_only_a_trusted_certificate_for_that_host_is_accepted(redis, tmp_path):
    url, trust = f"rediss://127.0.0.1:{redis.port}/0", f"?ssl_ca_certs={redis.folder}/cert.pem"
    expected = {
        url: "refused",
        url + trust: "connected",
        url.replace("127.0.0.1", "localhost") + trust: "refused",
        url + "?ssl_cert_reqs=none": "connected",
    }
    own = {"DJANGO_SETTINGS_MODULE": "torbel.site.settings", "TORBEL_HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", _CONNECT, *expected],
        env=clean_environment() | own | {"REDIS_URL": url},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [[both, both] for both in expected.values()]
