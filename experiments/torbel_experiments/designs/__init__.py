"""Whole designs for the console's gallery, in the order in which it shows them."""

from pathlib import Path

DESIGNS = [
    Path(__file__).with_name(name)
    for name in (
        "people_among_models",
        "adviser",
        "matched_afterwards",
        "lab_session",
        "questionnaire",
        "models_only",
    )
]
