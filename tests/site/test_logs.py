import logging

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
