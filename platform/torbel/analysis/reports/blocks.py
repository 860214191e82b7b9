"""The pieces of the page, and how numbers are written on it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from torbel import stats
from torbel.analysis.reports.samples import Contrast
from torbel.engine.findings import Chart, Listing, Outcome
from torbel.stats import Estimate

NOTHING = "–"
_TOO_FEW = (
    f"Too few societies: a test needs {stats.FEWEST_SOCIETIES} on each side. Those rows have no "
    "interval and no p-value."
)


@dataclass
class Topic:
    title: str = ""
    notes: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.notes or self.charts or self.listings)


@dataclass
class Section:
    title: str
    topics: list[Topic]
    exploratory: bool = False


def written(value: str | float | Decimal | None) -> str:
    if value is None or isinstance(value, str):
        return NOTHING if value is None else value
    return _signed(f"{value:,d}") if isinstance(value, int) else amount(float(value), False)


def amount(value: float, share: bool, unit: str = "%", beside: float = 0) -> str:
    """It has as many decimals as a larger number that it stands `beside`."""
    if share:
        return _signed(f"{100 * value:z.1f}{unit}")
    size = max(abs(value), abs(beside))
    decimals = 0 if size >= 1000 else 3 if 0 < size < 0.1 else 2
    return _signed(f"{value:z,.{decimals}f}")


def rate(count: int, of: int) -> str:
    return f"{count:,} ({count / of:.1%})" if of else NOTHING


def interval(estimate: Estimate, share: bool, unit: str = "%") -> str:
    if estimate.interval is None:
        return NOTHING
    low, high = estimate.interval
    return f"{amount(low, share, unit, high)} to {amount(high, share, unit, low)}"


def contrast_listing(
    title: str,
    contrasts: Sequence[tuple[Outcome, Contrast]],
    note: str = "",
    headings: tuple[str, str] = ("Contrast", "Difference"),
) -> list[Listing]:
    """None or one. Each outcome's tests are one family for Holm's correction."""
    families: dict[str, dict[int, float]] = defaultdict(dict)
    for index, (outcome, (_, _, estimate)) in enumerate(contrasts):
        if estimate.p is not None and not estimate.is_all_alike:
            families[outcome.name][index] = estimate.p
    adjusted = {
        index: p
        for family in families.values()
        for index, p in zip(family, stats.holm([*family.values()]), strict=True)
    }
    tested = [contrast.estimate.p is not None for _, contrast in contrasts]
    rows = []
    for index, (outcome, (first, second, estimate)) in enumerate(contrasts):
        sizes = " and ".join(map(str, estimate.societies))
        row = [
            outcome.name,
            f"{first} − {second}" if second else first,
            amount(estimate.value, outcome.share, " pp"),
            f"{sizes}, paired" if second and len(estimate.societies) == 1 else sizes,
        ]
        if estimate.p is not None:
            spread = interval(estimate, outcome.share, "") if estimate.interval else "no spread"
            row += [spread, p_value(estimate.p), p_value(adjusted.get(index, 1))]
        elif any(tested):
            row += ["too few societies", NOTHING, NOTHING]
        rows.append(row)
    notes = [note] if note else []
    if not all(tested):
        notes.append(_TOO_FEW)
    if any(outcome.share for outcome, _ in contrasts):
        notes.append("pp: percentage points.")
    if any(tested):
        notes.append("Holm's p allows for the other contrasts of the same outcome.")
    columns = ["Outcome", *headings, "Societies"]
    columns += ["95% interval", "p", "Holm's p"] if any(tested) else []
    return [Listing(title, columns, rows, " ".join(notes))] if rows else []


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _signed(text: str) -> str:
    return text.replace("-", "−")
