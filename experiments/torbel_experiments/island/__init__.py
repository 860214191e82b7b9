"""Pitches, votes and a jury, after Connacher Murphy's Agent Island."""

from torbel_experiments.island.rules import island
from torbel_experiments.island.state import Island

__all__ = ["Island", "island"]
