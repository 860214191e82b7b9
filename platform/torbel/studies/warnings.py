"""What is allowed, but probably not meant."""

from collections.abc import Iterator

from torbel.studies.design import Design
from torbel_agents import costs


def warnings(design: Design) -> Iterator[str]:
    study = design.study
    if study.has_people and study.payment.per_point and study.payment.max_bonus is None:
        yield "There is no payment.max_bonus. Where points can multiply, so can the bill."
    sizes = {treatment.people for treatment in study.treatments} - {0}
    if len(sizes) > 1 and (study.participants.gather, study.participants.recruiter) == (
        "next",
        "link",
    ):
        yield 'Treatments with more people will wait longer. gather = "largest" evens that out.'
    if any(
        p.settings["unselected"] == "leave" for cell in design.cells.values() for p in cell[:-1]
    ):
        yield "People who are not selected leave at once, and so miss the later parts and surveys."
    unpriced = [name for name, spec in design.models.items() if not costs.is_priced(spec)]
    for name in unpriced:
        yield (
            f"The price of {name!r} is unknown, so max_cost cannot count its calls. "
            "Give input_price and output_price."
        )
    if study.max_cost is None and len(unpriced) < len(design.models):
        yield "There is no max_cost, so nothing caps what model calls may cost."
