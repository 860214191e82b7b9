"""Pages that are kept as files, and so carry their styles with them."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import timezone

from torbel.storage.models import Session


def static_text(name: str) -> str:
    return Path(settings.STATICFILES_DIRS[0], name).read_text(encoding="utf-8")


def one_file(template: str, sessions: Sequence[Session], context: Mapping[str, object]) -> str:
    """The template extends standalone.html."""
    head = {
        "name": ", ".join(dict.fromkeys(session.name for session in sessions)),
        "sessions": sessions,
        "colours": re.findall(r":root \{.*?\}", static_text("torbel.css"), re.S)[0],
        "made": f"{timezone.now():%Y-%m-%d %H:%M} UTC",
        "version": version("torbel"),
    }
    return render_to_string(template, {**head, **context})
