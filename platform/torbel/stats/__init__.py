"""Statistics over plain numbers. Nothing here knows of sessions or games."""

from torbel.engine.findings import FEWEST_SOCIETIES
from torbel.stats.contrasts import Estimate, across, compare, holm, mean

__all__ = ["FEWEST_SOCIETIES", "Estimate", "across", "compare", "holm", "mean"]
