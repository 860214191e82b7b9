"""What is allowed, but probably not meant."""

from collections.abc import Iterator
from decimal import Decimal
from math import comb

from torbel.engine import GameError
from torbel.engine.conformance import check_lengths
from torbel.engine.findings import FEWEST_SOCIETIES, compared_pairs
from torbel.studies.design import Design
from torbel.studies.estimate import length
from torbel.studies.money import money
from torbel.studies.recruitment import table_of
from torbel.studies.schema import POOL
from torbel_agents import costs

# How the consent forms of the gallery, and of `torbel new`, mark what is left to the researcher.
_BLANKS = ("[Fill in:", "Replace this text with the form that your ethics board approved")


def blank_in_consent(design: Design) -> str | None:
    text = " ".join(design.consent.split()) if design.study.has_people else ""
    return next((blank for blank in _BLANKS if blank in text), None)


def _first_alike(design: Design) -> tuple[str, str] | None:
    first: dict[str, str] = {}
    for treatment in design.study.treatments:
        played = repr(
            (treatment.model_dump(exclude={"name", "parts"}), design.cells[treatment.name])
        )
        if first.setdefault(played, treatment.name) != treatment.name:
            return first[played], treatment.name
    return None


def warnings(design: Design) -> Iterator[str]:
    study = design.study
    if blank := blank_in_consent(design):
        yield f"The consent form is not finished. While it says “{blank}”, only a test can open."
    if study.has_people and study.payment.per_point and study.payment.max_bonus is None:
        yield "There is no payment.max_bonus. Where points can multiply, so can the bill."
    if alike := _first_alike(design):
        yield "The treatments {!r} and {!r} differ in nothing.".format(*alike)
    sizes = {treatment.people for treatment in study.treatments} - {0}
    people = study.participants
    together = people.recruiter != "lab" and not design.afterwards
    if len(sizes) > 1 and people.gather == "next" and together:
        yield 'Treatments with more people will wait longer. gather = "largest" evens that out.'
    if any(
        p.settings["unselected"] == "leave" for cell in design.cells.values() for p in cell[:-1]
    ):
        yield "People who are not selected leave at once, and so miss the later parts and surveys."
    for treatment in study.treatments:
        leaving = any(
            part.settings["unselected"] == "leave" for part in design.cells[treatment.name]
        )
        if leaving and treatment.people and treatment.disclosure != "labelled":
            yield f"In {treatment.name!r}, people can work out that every newcomer is a program."
    if study.has_people:
        yield from recruitment_warnings(design)
    if study.payment.rule == "round" and any(
        part.settings.get("plays") for cell in design.cells.values() for part in cell
    ):
        yield (
            "A game in plays gives its points in each play's last round, so most drawn rounds "
            'would pay nothing. Use payment.rule = "play".'
        )
    for treatment in study.treatments:
        if treatment.pool and study.societies * treatment.players[POOL] < len(treatment.pool):
            yield f"{treatment.name!r} has too few societies for all of its pool to play."
    for name, agent in design.models.items():
        if "{{" in agent.persona and agent.personas is None:
            yield (
                f"agents.{name}.persona has {{{{, but there is no table of personas to fill it. "
                "Players get it as it stands."
            )
    if design.models:
        from torbel_agents import vetting  # Slow to import.

        yield from dict.fromkeys(d for spec in design.models.values() for d in vetting.doubts(spec))
    if study.max_cost is None and any(map(costs.is_priced, design.models.values())):
        yield "There is no spending cap (max_cost), so nothing limits what model calls may cost."
    yield from _drawn_lengths(design)
    yield from analysis_warnings(design)


def _drawn_lengths(design: Design) -> Iterator[str]:
    """For a game of the researcher's own, which may never have met `check_game`."""
    treatment = design.study.treatments[0]
    if any(":" in part.game for part in design.cells[treatment.name]):
        try:
            check_lengths(design.dry_plan(treatment.name))
        except GameError as error:
            yield str(error)


def analysis_warnings(design: Design) -> Iterator[str]:
    """A single society of a single treatment is a try-out, and aims at no test."""
    study = design.study
    mixed = any(0 < treatment.people < treatment.size for treatment in study.treatments)
    compares = len(study.treatments) > 1 or (mixed and study.societies > 1)
    each = f"{study.societies} {'society' if study.societies == 1 else 'societies'}"
    if compares and study.societies < FEWEST_SOCIETIES:
        yield (
            f"With {each} in each treatment, the report can find no difference between "
            f"{'treatments' if len(study.treatments) > 1 else 'people and agents'}, however large. "
            f"A test needs {FEWEST_SOCIETIES} in each, over all the sessions that you pool."
        )
    elif compares and not study.has_people:
        pairs = len(compared_pairs(study.treatments))
        if pairs * 2 / comb(2 * study.societies, study.societies) > 0.05:
            yield (
                f"With {each} in each treatment, a difference cannot pass Holm's correction "
                "if each treatment's societies all give the same number, as those of bots or of "
                "models at temperature 0 can. Add a society."
            )


def recruitment_warnings(design: Design) -> Iterator[str]:
    study = design.study
    payment, recruiter = study.payment, table_of(study.participants.recruiter)
    yield from recruiter.warnings(payment, any(each.deceives for each in study.treatments))
    least = max(study.listing.min_hourly or Decimal(0), recruiter.least_hourly(payment.currency))
    if not least:
        return
    lobby = study.participants.lobby_seconds
    minutes = length(design).minutes
    for what, pay, seconds in (
        (f"The base pay, over {minutes} minutes,", payment.base, minutes * 60),
        (
            "The pay of someone who waits out the lobby",
            payment.base_for("unmatched") + payment.waiting(lobby),
            lobby,
        ),
    ):
        if (hourly := pay * 3600 / Decimal(seconds)) < least:
            yield (
                f"{what} comes to {money(hourly.quantize(payment.coin), payment.currency)} an "
                f"hour. That is under the minimum of {money(least, payment.currency)}."
            )
