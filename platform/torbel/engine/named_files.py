"""Loads a table that a setting names."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import ValidationInfo

from torbel.engine.text_files import UnreadableFile

T = TypeVar("T")


def load_table(name: object, info: ValidationInfo, read: Callable[[bytes], T]) -> tuple[str, T]:
    """For a validator: the file's name, and what `read` makes of it."""
    if not isinstance(name, str) or info.context is None:
        raise ValueError("Give the name of a CSV file beside the study file")
    data = info.context(name)
    try:
        return name, read(data)
    except UnreadableFile as error:
        raise ValueError(f"{name}: {error}") from None
