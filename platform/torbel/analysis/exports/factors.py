"""The table that gives each society's levels, in a study with factors."""

from collections.abc import Iterable, Iterator

from torbel.analysis.exports.people import placed
from torbel.history.society import Row
from torbel.storage.models import Session
from torbel.studies.codebook import Codebook, TableNotes
from torbel.studies.design import Design

TABLE = "factor_levels"


def level_rows(session: Session, design: Design) -> Iterator[tuple[str, Row]]:
    for society in session.societies.all() if design.levels else ():
        yield TABLE, placed(session.pk, society) | design.levels[society.treatment]


def level_notes(designs: Iterable[Design]) -> Codebook:
    factors: dict[str, dict[str, None]] = {}
    for design in designs:
        for factor, levels in design.factors.items():
            factors.setdefault(factor, {}).update(dict.fromkeys(levels))
    columns = {
        factor: f"text: The society's level of this factor: {', '.join(levels)}"
        for factor, levels in factors.items()
    }
    return {TABLE: TableNotes(row="society", columns=columns)} if columns else {}
