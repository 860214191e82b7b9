"""The public goods game with punishment, after Herrmann, Thöni and Gächter 2008."""

from torbel_experiments.public_goods.rules import public_goods

__all__ = ["public_goods"]
