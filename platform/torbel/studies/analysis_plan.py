"""The `[analysis]` table: what is tested, declared before there are any data."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from torbel.engine.shown import Shown
from torbel.studies.sections import Name, Section

# What `of` may be, besides an agent's name.
PEOPLE, AGENTS, SOCIETY = "people", "agents", "society"
# The one factor of a study that declares none.
TREATMENT = "treatment"

Names = Annotated[list[Name], Field(max_length=20)]


class PrimaryOutcome(Section):
    name: Annotated[Name, Shown("Outcome", holds="outcome")]
    """As the report calls it, such as `"Contribution"`, or a questionnaire's item."""
    part: Annotated[
        Name | int | None,
        Shown(first=True, holds="part", help="Needed where the study has several games."),
    ] = None
    """By its name or number. It can be left out where the study has one game."""
    of: Annotated[
        Name | None,
        Shown(
            "Whose",
            first=True,
            holds="sample",
            help="Needed where the study has both people and agents.",
        ),
    ] = None
    """Whose it is: `"people"`, an agent's name, `"agents"`, or `"society"` for what only a whole
    society has. It is required where a study has both people and agents."""
    covariates: Annotated[Names | None, Shown(help="In place of those of the whole analysis.")] = (
        None
    )
    """In place of those of `[analysis]`, for this outcome."""


class Analysis(Section):
    outcomes: list[PrimaryOutcome] = Field(min_length=1, max_length=20)
    """The primary outcomes."""
    factors: Annotated[Names | None, Shown("Main effects", first=True, holds="factor")] = None
    """The factors whose main effects are tested. By default, all, or else the treatments."""
    interactions: Annotated[
        list[Annotated[list[Name], Field(min_length=2, max_length=4)]],
        Shown(first=True, holds="factor", help="Tick the factors of each."),
    ] = []
    """Each is a list of factors, such as `[["frame", "return"]]`."""
    covariates: Names = []
    """Questionnaire items, columns of the participants' data, or other variables, to adjust for."""
    unaffected: Names = []
    """Covariates that are measured after treatment, and that you hold it cannot change."""
    session_effects: bool = False
    """Give each session a level of its own."""

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if self.factors == [] and not self.interactions:
            raise ValueError("It tests nothing. Name a factor or an interaction")
        return self

    def covariates_of(self, outcome: PrimaryOutcome) -> list[str]:
        named = self.covariates if outcome.covariates is None else outcome.covariates
        return list(dict.fromkeys(named))
