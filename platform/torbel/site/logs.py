"""What the program writes to standard error."""

from typing import Any


def logging_settings() -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"plain": {"format": "{asctime} {levelname} {message}", "style": "{"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        # A warning for a wrong address would write out the participant's link.
        "loggers": {"django.request": {"level": "ERROR"}},
    }
