"""The donor game with cultural evolution, after Vallinder and Hughes 2024."""

from torbel_experiments.donor.rules import donor

__all__ = ["donor"]
