"""Deal or No Deal, after Lewis, Yarats, Dauphin, Parikh and Batra 2017."""

from torbel_experiments.bargaining.rules import bargaining

__all__ = ["bargaining"]
