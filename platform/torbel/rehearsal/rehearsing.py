"""From a design to its rehearsal's figures, for the command and the console alike."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from torbel.rehearsal.figures import figures
from torbel.rehearsal.isolated_process import rehearse
from torbel.rehearsal.protocol import Order
from torbel.studies.design import Design
from torbel.studies.warnings import warnings

# How much faster time goes, unless real models play.
SPEED = 20
SECONDS = 3600


def rehearsed(
    design: Design,
    order: Order,
    models: bool,
    fee: Decimal | None = None,
    watch: Callable[[float], None] = lambda _: None,
) -> dict[str, Any]:
    """`design` is the study's own, and `order` has the copy that is played."""
    result = rehearse(order, models, watch)
    unfilled = result.societies.get("unfilled")
    return {
        "name": design.study.name,
        **figures(design, result, fee),
        "replaced_by_bots": [] if models else list(design.models),
        "speed": order.speed,
        "seed": order.seed,
        "assumed": order.habits,
        "warnings": [
            *result.warnings,
            *warnings(design),
            *([f"Societies that never filled: {unfilled}."] if unfilled else []),
        ],
    }
