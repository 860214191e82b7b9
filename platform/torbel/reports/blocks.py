"""The pieces of the page, and how numbers are written on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from torbel.engine.findings import Chart, Listing, Outcome
from torbel.reports import inference
from torbel.reports.inference import Estimate
from torbel.reports.samples import Contrast

NOTHING = "–"
_TOO_FEW = (
    f"Too few societies: a test needs {inference.FEWEST_A_SIDE} on each side, or "
    f"{inference.FEWEST_PAIRS} if paired. Those rows have no interval and no p-value."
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


def contrast_listing(title: str, contrasts: Sequence[tuple[Outcome, Contrast]]) -> list[Listing]:
    """None or one. Its tests are one family for Holm's correction."""
    ps = [c.estimate.p for _, c in contrasts if c.estimate.p is not None]
    adjusted = iter(inference.holm(ps))
    rows = []
    for outcome, (first, second, estimate) in contrasts:
        sizes = " and ".join(map(str, estimate.societies))
        row = [
            outcome.name,
            f"{first} − {second}",
            amount(estimate.value, outcome.share, " pp"),
            sizes if len(estimate.societies) == 2 else f"{sizes}, paired",
        ]
        if estimate.p is not None:
            p = _p(estimate.p) + ("" if estimate.exact else "†")
            spread = interval(estimate, outcome.share, "") if estimate.interval else "no spread"
            row += [spread, p, _p(next(adjusted))]
        elif ps:
            row += ["too few societies", NOTHING, NOTHING]
        rows.append(row)
    notes = [_TOO_FEW] if len(ps) < len(rows) else []
    if any(outcome.share for outcome, _ in contrasts):
        notes.append("pp: percentage points.")
    if any(c.estimate.p is not None and not c.estimate.exact for _, c in contrasts):
        notes.append(f"† From {inference.DRAWS:,} seeded permutations, and not all of them.")
    if len(ps) > 1:
        notes.append(f"Holm's p allows for the {len(ps)} tests in this table.")
    columns = ["Outcome", "Contrast", "Difference", "Societies"]
    columns += ["95% interval", "p", "Holm's p"] if ps else []
    return [Listing(title, columns, rows, " ".join(notes))] if rows else []


def _p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _signed(text: str) -> str:
    return text.replace("-", "−")
