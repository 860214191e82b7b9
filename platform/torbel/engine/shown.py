"""How the console's editor shows a key of the study file. It changes nothing that is validated."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import GetJsonSchemaHandler

Holds = Literal[
    # The name of a file.
    "markdown",
    "csv",
    "picture",
    # The name of something else in the study. A player is an agent or `human`, and a sample is
    # those whom an outcome is of.
    "agent",
    "player",
    "sample",
    "part",
    "factor",
    "game",
    "bot",
    "outcome",
    # Several lines of text.
    "prose",
    # What only a study in the server's own folder may have. It is shown only where it is set.
    "trusted",
]


@dataclass(frozen=True, eq=False)
class Shown:
    """Goes in `Annotated`. A key without it is labelled by its name."""

    label: str = ""
    # A table that has some keys `first` has its other optional keys folded away.
    first: bool = False
    # What its text, its list's items or its table's keys are.
    holds: Holds | None = None
    # By each value that it can have, the words for it. For free text, these are suggestions.
    words: Mapping[str, str] = field(default_factory=dict)
    # In place of a docstring that speaks of how the file is written.
    help: str | None = None

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        return {**handler(schema), "shown": vars(self)}
