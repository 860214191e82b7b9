"""Prints the tables of docs/calibration.md: `python -m tests.calibration`."""

from tests.calibration import contrasts, declared, likeness

STUDIES = 4000


def table(title, columns, rows):
    print(f"\n## {title}\n\n| Simulated study | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for name, *rates in rows:
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


table(
    "Contrasts",
    ["Covers", "False positives"],
    ((name, *contrasts.rates(name, STUDIES)) for name in contrasts.SCENARIOS),
)
table(
    "The declared analysis",
    ["Covers", "False positives"],
    ((f"{name}, {sizes}", *rates) for name, sizes, *rates in declared.rows(STUDIES)),
)
table(
    "Likeness",
    ["Covers", "False `like`", "False `unlike`"],
    ((name, *likeness.likeness_rates(name, STUDIES)) for name in likeness.LIKENESS),
)
table(
    "Mixed subjects",
    ["Covers", "Width, against people alone"],
    ((name, *likeness.mixed_rates(name, STUDIES)) for name in likeness.MIXED),
)
