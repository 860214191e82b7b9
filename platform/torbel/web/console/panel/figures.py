"""How long a study takes, and what it costs."""

from dataclasses import dataclass
from decimal import ROUND_UP, Decimal

from torbel.analysis.reports.declared.checks import check_outcomes
from torbel.studies.design import Design
from torbel.studies.estimate import Length, Totals, cells_of, length
from torbel.studies.fees import assumed_fee
from torbel.studies.problems import StudyError
from torbel.studies.warnings import warnings


@dataclass(frozen=True)
class Bill:
    pay: Decimal
    fee: Decimal

    @property
    def total(self) -> Decimal:
        return self.pay + self.fee


@dataclass(frozen=True)
class Figures:
    people: int
    length: Length | None
    # With the base pay alone, and with the most that each can earn, if that has a limit.
    least: Bill
    most: Bill | None
    model_asks: int
    # The most, in US dollars. None if a model has no known price.
    model_cost: Decimal | None
    warnings: list[str]


def figures_of(design: Design) -> Figures:
    """Raises `GameError`."""
    study = design.study
    people = study.societies * design.seats

    def bill(each: Decimal) -> Bill:
        return Bill(people * each, assumed_fee(study, people, people * each))

    most = study.payment.most(study.participants.lobby_seconds)
    totals = Totals.of(cells_of(design) if design.models else [])
    worst = totals.worst_model_cost
    return Figures(
        people,
        length(design) if people else None,
        bill(study.payment.base),
        None if most is None else bill(most),
        totals.model_asks,
        worst and worst.quantize(Decimal("0.01"), ROUND_UP),
        [*_of_outcomes(design), *warnings(design)],
    )


def _of_outcomes(design: Design) -> list[str]:
    """The reader cannot check a game's outcomes, which are known only from play."""
    try:
        return check_outcomes(design, "The study")
    except StudyError as error:
        return [f"Until the analysis is mended, only a test opens. {p}" for _, p in error.problems]
