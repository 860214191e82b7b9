"""What a session keeps of the pre-registration bundle that it was opened from."""

from pydantic import BaseModel

_PLACES_NAMED = 3


class Deviation(BaseModel):
    what: str
    # The bundle's files, or the keys in its design.json.
    where: list[str] = []
    # Lines that begin with "-" were frozen, and those with "+" took their place.
    diff: list[str] = []

    @property
    def places(self) -> str:
        named, more = self.where[:_PLACES_NAMED], len(self.where) - _PLACES_NAMED
        return ", ".join(named) + (f" and {more:,} more" if more > 0 else "")

    def __str__(self) -> str:
        heading = f"{self.what} ({self.places})" if self.where else self.what
        return "\n    ".join([heading, *self.diff])


class Registration(BaseModel):
    sha256: str
    deviations: list[Deviation] = []
