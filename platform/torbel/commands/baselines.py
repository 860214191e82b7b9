"""Published human data, measured by the game that knows it."""

from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from torbel.engine.text_files import UnreadableFile

_BASELINES = entry_points(group="torbel.baselines")
NAMES = sorted(_BASELINES.names)


def measure(name: str, file: Path) -> dict[str, Any]:
    try:
        return dict(_BASELINES[name].load()(file.read_bytes()))
    except UnreadableFile as error:
        raise CommandError(f"{file}: {error}") from None
