"""How large any study may be. An upload has lower limits."""

from pathlib import Path

from torbel.engine.text_files import UnreadableFile
from torbel.studies.design import Design
from torbel.studies.schema import Treatment

TEXT_MB = 1
TABLE_MB = 100
# Providers take no larger picture.
PICTURE_MB = 5
MEDIA_MB = 20
ALL_MEDIA_MB = 50
TURNS_A_SOCIETY = 500_000


def read_at_most(path: Path, megabytes: int) -> bytes:
    with path.open("rb") as file:
        data = file.read(megabytes * 2**20 + 1)
    if len(data) > megabytes * 2**20:
        raise UnreadableFile(f"{path.name} is larger than {megabytes} MB, which is the limit")
    return data


def read_file(path: Path, megabytes: int) -> bytes:
    try:
        return read_at_most(path, megabytes)
    except OSError as error:
        raise UnreadableFile(f"Cannot read {path}: {error.strerror}") from None


def turns_of_a_society(design: Design, treatment: Treatment) -> int:
    """As if a schedule's longest generation were every one."""
    size = treatment.size
    return size * sum(
        part.settings.generations
        * max(era.asks_in_generation(era.together(size)) for _, era in part.settings.eras())
        for part in design.plan(treatment.name, 1, ()).parts
    )
