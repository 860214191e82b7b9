"""The tables that say how people are recruited: `[listing]`, and one for each recruiter."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, cast
from urllib.parse import urlsplit

import msgspec
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from torbel.engine.shown import Shown
from torbel.studies.payment import Payment
from torbel.studies.sections import OUTCOME_WORDS, Money, Outcome, Section

# Such an id is safe in an address, and in a list of bonuses.
SERVICE_ID = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}"

ServiceId = Annotated[str, StringConstraints(pattern=f"^{SERVICE_ID}$")]
Count = Annotated[int, Field(ge=1, le=1_000_000, strict=True)]


def _address(text: str) -> str:
    parts = urlsplit(text)
    plain = text.isprintable() and not {" ", "\\"} & set(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or not plain:
        raise ValueError(f"{text!r} is not an address that begins with https://")
    if "{" in parts.netloc:
        raise ValueError("{id} belongs after the host's name")
    return text


def _as_json(table: dict[str, Any]) -> Any:
    """A design would store a decimal as text, and the service wants a number."""
    return msgspec.json.decode(msgspec.json.Encoder(decimal_format="number").encode(table))


Address = Annotated[str, AfterValidator(_address)]
PassedOn = Annotated[dict[str, Any], AfterValidator(_as_json)]


class Listing(Section):
    description: Annotated[
        Annotated[str, StringConstraints(min_length=1, max_length=2000)] | None,
        Shown(first=True, holds="prose"),
    ] = None
    """What people read before they accept."""
    minutes: Annotated[
        Annotated[int, Field(ge=1, le=24 * 60, strict=True)] | None, Shown(first=True)
    ] = None
    """How long the study takes. By default, a guess from its time limits."""
    places: Annotated[Count | None, Shown(first=True)] = None
    """Places at the start. By default, one for each person's seat."""
    max_places: Annotated[Count | None, Shown("Most places")] = None
    """The cap on topping up. By default, half as many again."""
    exclude_earlier: Annotated[bool | None, Shown("Exclude earlier participants")] = None
    """Turn away those who were seated in another session of the study."""
    min_hourly: Annotated[
        Money | None,
        Shown("Least pay for an hour", help="You are warned if the base pay comes to less."),
    ] = None
    """`validate` warns if the base pay comes to less. By default, the recruiter's minimum."""

    @model_validator(mode="after")
    def _within_the_cap(self) -> Self:
        if self.places and self.max_places and self.places > self.max_places:
            raise ValueError("places is more than max_places")
        return self


class RecruiterTable(Section):
    """A recruiter's own table, with what that recruiter asks of a study."""

    def problems(self, payment: Payment) -> Iterator[tuple[str, str]]:
        """Each with its key."""
        return iter(())

    def warnings(self, payment: Payment, deceives: bool) -> Iterator[str]:
        return iter(())

    def least_hourly(self, currency: str) -> Decimal:
        return Decimal(0)


class Prolific(RecruiterTable):
    workspace: ServiceId | None = None
    """Whose balance pays. By default, the first in the study's currency."""
    project: ServiceId | None = None
    """By default, the workspace's first."""
    filters: Annotated[
        list[PassedOn],
        Shown(
            "Prescreeners",
            first=True,
            help="As Prolific names them: a filter_id, and selected_values or a selected_range.",
        ),
    ] = []
    """Prolific's own prescreeners, passed on as they are."""
    exclude_studies: list[ServiceId] = []
    """Other Prolific studies whose participants may not take part."""
    signed_link: bool = False
    """Check Prolific's signature on each link. Only some workspaces have this."""
    codes: Annotated[
        dict[Outcome | Literal["unpaid"], ServiceId],
        Shown("Completion codes", words=OUTCOME_WORDS, help="Those left out are drawn."),
    ] = {}
    """Completion codes. Those left out are drawn."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.codes.values())) < len(self.codes):
            raise ValueError("Each outcome needs a code of its own")
        if not all(isinstance(each.get("filter_id"), str) for each in self.filters):
            raise ValueError("Each filter needs a filter_id")
        return self

    def problems(self, payment: Payment) -> Iterator[tuple[str, str]]:
        if not payment.base:
            yield "payment.base", "Prolific needs a base pay, which is the study's reward"

    def warnings(self, payment: Payment, deceives: bool) -> Iterator[str]:
        if not self.least_hourly(payment.currency):
            yield f"Prolific's minimum pay is known for GBP and USD, and not {payment.currency}."
        if deceives:
            yield "For deception, Prolific requires its prescreener. Add it to prolific.filters."

    def least_hourly(self, currency: str) -> Decimal:
        return Decimal({"GBP": 6, "USD": 8}.get(currency, 0))


class MTurk(RecruiterTable):
    sandbox: bool = False
    """Use the sandbox, where no money moves."""
    keywords: str = "research, decisions, game, bonus"
    """What workers can search for."""
    hours: Annotated[int, Field(ge=1, le=365 * 24, strict=True)] = 24
    """How long the HIT is on offer."""
    qualifications: list[PassedOn] = []
    """MTurk's own QualificationRequirements, passed on as they are."""

    def problems(self, payment: Payment) -> Iterator[tuple[str, str]]:
        if payment.currency != "USD":
            yield "payment.currency", "MTurk pays only in USD"

    def warnings(self, payment: Payment, deceives: bool) -> Iterator[str]:
        yield (
            "AWS announced that MTurk would close for good on 2026-09-30. Torbel follows its last "
            "published contract, and has never been tried against it. Expect it not to answer."
        )


class Link(RecruiterTable):
    panel: Annotated[
        Literal["connect", "sona"] | None,
        Shown(first=True, words={"connect": "CloudResearch Connect", "sona": "Sona"}),
    ] = None
    """A preset for CloudResearch Connect or Sona."""
    id_parameter: ServiceId | None = None
    """The parameter that holds a person's id. With it, nobody enters without one."""
    expect: Annotated[dict[str, str], Shown("Expected parameters")] = {}
    """Parameters that the link must have, such as the panel's id for this study."""
    returns: Annotated[
        dict[Outcome | Literal["other"], Address], Shown("Return addresses", words=OUTCOME_WORDS)
    ] = {}
    """Where the last page sends people, by outcome. `{id}` stands for their id."""
    return_parameter: ServiceId | None = None
    """The parameter in which a panel sends a return address of its own."""
    allowed_returns: list[Address] = []
    """Such an address is used only if it is one of these, its query aside."""
    pays_base: bool | None = None
    """Whether the panel pays the base, so that only the rest is listed. True for the presets."""
    code: ServiceId | None = None
    """For Connect: the project's completion code."""
    site: ServiceId | None = None
    """For Sona: the name before .sona-systems.com."""
    experiment_id: Count | None = None
    """For Sona."""
    credit_token: ServiceId | None = None
    """For Sona."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        presets = {"connect": ["code"], "sona": ["site", "experiment_id", "credit_token"]}
        for panel, keys in presets.items():
            given = [key for key in keys if getattr(self, key)]
            if panel == self.panel and given != keys:
                raise ValueError(f'panel = "{panel}" needs {", ".join(keys)}')
            if panel != self.panel and given:
                raise ValueError(f'{given[0]} needs panel = "{panel}"')
        if bool(self.return_parameter) != bool(self.allowed_returns):
            raise ValueError("return_parameter and allowed_returns go together")
        return self


RECRUITMENT: dict[str, type[Section]] = {
    "listing": Listing,
    "prolific": Prolific,
    "mturk": MTurk,
    "link": Link,
}


def recruitment_problems(
    recruiter: str, tables: set[str], payment: Payment | None
) -> Iterator[tuple[str, str]]:
    """Keys and their problems. `tables` are those that the file has."""
    for table in sorted(tables & RECRUITMENT.keys() - {"listing", recruiter}):
        yield table, f'This table needs participants.recruiter = "{table}"'
    if payment:
        yield from table_of(recruiter).problems(payment)


def table_of(recruiter: str) -> RecruiterTable:
    """With its defaults. A lab has no table of its own."""
    return cast(RecruiterTable, RECRUITMENT.get(recruiter, Link)())
