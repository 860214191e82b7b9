"""What the program writes to standard error. Every line passes one filter, which hides secrets."""

import json
import logging
import os
import re
import sys
import threading
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ImproperlyConfigured

HIDDEN = "[hidden]"

_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD")
# Anything shorter would match ordinary words.
_SHORTEST_SECRET = 8
# What follows each first group is hidden.
_PLACES = [
    re.compile(pattern)
    for pattern in (
        # With its query, which holds a recruiter's ids.
        r"((?:/|%2[Ff])(?:p|join|seat|enter|setup|welcome)(?:/|%2[Ff]))[^\s'\"]+",
        r"(torbel_)[\w-]{43}",
        r"(\b(?:Bearer|Token) )[\w.~+/=-]{16,}",
        r"(://[^\s/:@]*:)[^\s/]+(?=@)",
        # PostgreSQL quotes the row that it refuses.
        r"(DETAIL: +(?:Key \(.*?\)=|Failing row contains )).*",
    )
]
# A link's secret on its own has this shape, and so has the odd name in a traceback.
_BARE_SECRET = re.compile(r"(?<![\w-])[\w-]{24}(?![\w-])", re.ASCII)
_NAME = re.compile(r"[a-z_-]+|[A-Z_]+|_?(?:[A-Z][a-z]{2,})+")
_read_secrets: set[str] = set()
OUT_OF_REACH = "The database is out of reach."
# With how PostgreSQL's and SQLite's codes for each begin.
_OUTAGES = {
    OUT_OF_REACH: ("08", "57P"),
    "The database is locked.": ("55P03", "SQLITE_BUSY"),
    "The database's disk is full.": ("53100", "SQLITE_FULL"),
    "The database's disk is full or failing.": ("58030", "SQLITE_IOERR"),
}


def hide(secret: str) -> None:
    """For a secret that is not in the environment."""
    _read_secrets.add(secret)


def redact(text: str) -> str:
    named = (value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    for secret in sorted([*_read_secrets, *named], key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, HIDDEN)
    for place in _PLACES:
        text = place.sub(rf"\1{HIDDEN}", text)
    return _BARE_SECRET.sub(lambda word: word[0] if _NAME.fullmatch(word[0]) else HIDDEN, text)


def outage(error: BaseException | None) -> str:
    """A sentence, if a service's failure is all that went wrong. Then a traceback adds nothing."""
    psycopg, redis = sys.modules.get("psycopg"), sys.modules.get("redis")
    for each in (error, error and error.__cause__):
        code = getattr(each, "sqlstate", None) or str(getattr(each, "sqlite_errorname", ""))
        for sentence, codes in _OUTAGES.items():
            if code.startswith(codes):
                return sentence
        if psycopg and isinstance(each, psycopg.Error):
            # A broken connection may have no code, and one that the server ends may have any.
            broken = not code and isinstance(each, psycopg.OperationalError)
            if broken or each.diag.severity_nonlocalized in ("FATAL", "PANIC"):
                return OUT_OF_REACH
        if redis and isinstance(each, redis.ConnectionError | redis.TimeoutError):
            return "Redis is out of reach."
    return ""


class Redact(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        try:
            message = record.getMessage()
        except Exception:  # Or else `logging` would print the arguments as they are.
            message = str(record.msg)
        if record.exc_info and (lost := outage(record.exc_info[1])):
            message, record.exc_text = f"{message} ({lost})", None
        elif record.exc_info:
            record.exc_text = logging.Formatter().formatException(record.exc_info)
        record.msg, record.args, record.exc_info = redact(message), None, None
        record.exc_text = record.exc_text and redact(record.exc_text)
        record.stack_info = record.stack_info and redact(record.stack_info)
        return True


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
        }
        if traceback := record.exc_text or record.stack_info:
            line["traceback"] = traceback
        return json.dumps(line)


def log_format() -> str:
    chosen = os.environ.get("TORBEL_LOG_FORMAT") or "plain"
    if chosen not in ("plain", "json"):
        raise ImproperlyConfigured(f"TORBEL_LOG_FORMAT is {chosen!r}. It must be plain or json.")
    return chosen


def logging_settings() -> dict[str, Any]:
    stderr = {"class": "logging.StreamHandler", "formatter": log_format(), "filters": ["redact"]}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "filters": {"redact": {"()": Redact}},
        "formatters": {
            "plain": {"format": "{asctime} {levelname} {message}", "style": "{"},
            "json": {"()": JsonLines},
        },
        "handlers": {"stderr": stderr},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        # Anyone can ask for a wrong address, and so fill the log with warnings.
        "loggers": {"django.request": {"level": "ERROR"}},
    }


def catch_strays() -> None:
    """Log what Python would print by itself, so that it too is filtered and formatted."""

    def log(error: BaseException | None) -> None:
        logging.getLogger(__name__).critical("Nothing caught this error.", exc_info=error)

    logging.captureWarnings(True)
    # A line that cannot be written, as on a full disk, would later be followed by a raw traceback.
    logging.raiseExceptions = False
    sys.excepthook = lambda _, error, __: log(error)
    threading.excepthook = lambda caught: log(caught.exc_value)
    sys.unraisablehook = lambda caught: log(caught.exc_value)
