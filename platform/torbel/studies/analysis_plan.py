"""The `[analysis]` table: what is tested, declared before there are any data."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from torbel.studies.sections import Name, Section

# What `of` may be, besides an agent's name.
PEOPLE, AGENTS, SOCIETY = "people", "agents", "society"
# The one factor of a study that declares none.
TREATMENT = "treatment"

Names = Annotated[list[Name], Field(max_length=20)]


class PrimaryOutcome(Section):
    name: Name
    """As the report calls it, such as `"Contribution"`, or a questionnaire's item."""
    part: Name | int | None = None
    """By its name or number. It can be left out where the study has one game."""
    of: Name | None = None
    """Whose it is: `"people"`, an agent's name, `"agents"`, or `"society"` for what only a whole
    society has. It is required where a study has both people and agents."""
    covariates: Names | None = None
    """In place of those of `[analysis]`, for this outcome."""


class Analysis(Section):
    outcomes: list[PrimaryOutcome] = Field(min_length=1, max_length=20)
    """The primary outcomes."""
    factors: Names | None = None
    """The factors whose main effects are tested. By default, all, or else the treatments."""
    interactions: list[Annotated[list[Name], Field(min_length=2, max_length=4)]] = []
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
