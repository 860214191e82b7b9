import logging
import subprocess
import sys

import psycopg
import pytest
import redis
from django.db import OperationalError
from psycopg.pq import DiagnosticField

from torbel.infra.diagnostics import Redact


def wrapped(cause):
    error = OperationalError()
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "outage"),
    [
        (psycopg.OperationalError("server closed the connection"), True),
        (wrapped(psycopg.errors.AdminShutdown()), True),
        (
            wrapped(psycopg.InternalError(info={DiagnosticField.SEVERITY_NONLOCALIZED: b"PANIC"})),
            True,
        ),
        (redis.ConnectionError(), True),
        (wrapped(psycopg.errors.DeadlockDetected()), False),
        (OperationalError("database is locked"), False),
        (ValueError(), False),
    ],
)
def test_an_outage_gets_a_line_and_a_fault_its_traceback(error, outage):
    record = logging.makeLogRecord({"msg": "It failed.", "exc_info": (type(error), error, None)})
    Redact().filter(record)
    assert ("out of reach" in record.msg, bool(record.exc_text)) == (outage, not outage)


UNWRITABLE = """
import io, logging
from torbel.infra.diagnostics import catch_strays
catch_strays()
(full := io.StringIO()).close()
logging.basicConfig(stream=full)
logging.error("/p/secret")
"""


def test_a_line_that_cannot_be_written_is_not_printed_unfiltered():
    done = subprocess.run([sys.executable, "-c", UNWRITABLE], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
