"""All that a session did otherwise than its bundle says: at its opening, and since."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from torbel.storage.models import Intervention, Session
from torbel.studies.design import Design
from torbel.studies.registration import Deviation, Registration


def record(session: Session, design: Design) -> Registration | None:
    """None if it was not opened from a bundle."""
    if (opened := design.registration) is None:
        return None
    found = [*opened.deviations, *_later(session, design)]
    return Registration(sha256=opened.sha256, deviations=found)


def announcement(registration: Registration | None) -> list[str]:
    if registration is None:
        return []
    count = len(registration.deviations)
    verdict = {0: "No deviations.", 1: "1 DEVIATION:"}.get(count, f"{count} DEVIATIONS:")
    listed = [f"  {deviation}" for deviation in registration.deviations]
    return [f"Frozen as {registration.sha256}. {verdict}", *listed]


def _later(session: Session, design: Design) -> Iterator[Deviation]:
    if lineage := session.lineage:
        yield Deviation(what=f"This is a {lineage['kind']} of session {lineage['session']}")
    if session.max_cost != design.study.max_cost:
        diff = [f"- {_cap(design.study.max_cost)}", f"+ {_cap(session.max_cost)}"]
        yield Deviation(what="The spending cap was changed", where=["max_cost"], diff=diff)
    for amendment in session.amendments.defer("design"):
        for change in map(Deviation.model_validate, amendment.changes):
            what = f"Amended in version {amendment.version}: {change.what.lower()}"
            yield change.model_copy(update={"what": what})
    places: dict[str, list[str]] = defaultdict(list)
    # Starting a lab and settling are part of the design, and amendments are listed above.
    orders = session.interventions.exclude(action__in=["start", "settle", "amend"])
    # Nor did the researcher depart from it when someone changed their own browser.
    orders = orders.exclude(action=Intervention.Action.MOVE, author="participant")
    for intervention in orders.select_related("society"):
        aim = (
            f"participant {intervention.participant}" if intervention.participant else "the session"
        )
        places[_done(intervention)].append(
            f"{intervention.society or aim} at {intervention.at:%Y-%m-%d %H:%M} UTC"
        )
    yield from (Deviation(what=what, where=where) for what, where in places.items())


def _done(intervention: Intervention) -> str:
    """A message's words and the researcher's name stay in the table of interventions."""
    if intervention.action == Intervention.Action.EDIT:
        return f"A game was edited: {intervention.text}"
    amount = "" if intervention.amount is None else f" ({intervention.amount.normalize():f})"
    return f"An intervention: {intervention.action.replace('_', ' ')}{amount}"


def _cap(dollars: Decimal | None) -> str:
    return "no cap" if dollars is None else f"${dollars.normalize():,f}"
