"""Statistics over plain numbers. Nothing here knows of sessions or games."""

from torbel.engine.findings import FEWEST_SOCIETIES
from torbel.stats.contrasts import Estimate, across, compare, holm, mean
from torbel.stats.mixed import mixed_effect, mixed_subjects, plan_mixed

__all__ = [
    "FEWEST_SOCIETIES",
    "Estimate",
    "across",
    "compare",
    "holm",
    "mean",
    "mixed_effect",
    "mixed_subjects",
    "plan_mixed",
]
