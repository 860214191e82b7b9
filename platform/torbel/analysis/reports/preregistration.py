"""The bundles that the sessions were opened from, and every deviation from them."""

from collections.abc import Iterator, Mapping

from torbel.analysis.reports.blocks import Section, Topic
from torbel.engine.findings import Listing
from torbel.studies.registration import Registration

TITLE = "Pre-registration"

# By session. None for one that was not opened from a bundle.
Records = Mapping[str, Registration | None]


def sections(records: Records) -> list[Section]:
    """None if no session was frozen."""
    topics = [_topic(session, record) for session, record in records.items()]
    return [Section(TITLE, topics)] if any(records.values()) else []


def cautions(records: Records) -> Iterator[str]:
    if not any(records.values()):
        return
    if deviating := [session for session, r in records.items() if r is None or r.deviations]:
        yield f"Sessions that did not run just as frozen: {', '.join(deviating)}. See {TITLE}."
    if len({record.sha256 for record in records.values() if record}) > 1:
        yield f"These sessions were opened from different bundles. See {TITLE}."


def _topic(session: str, record: Registration | None) -> Topic:
    if record is None:
        return Topic(notes=[f"Session {session} was not opened from a bundle."])
    opened = f"Session {session} was opened from the bundle with the hash {record.sha256}."
    if not record.deviations:
        return Topic(notes=[f"{opened} There were no deviations."])
    rows = [
        (each.what, each.places or None, "\n".join(each.diff) or None) for each in record.deviations
    ]
    note = "− is what was frozen, and + is what was played. An export's manifest names every place."
    columns = ("Deviation", "Where", "Change")
    return Topic(
        notes=[opened], listings=[Listing(f"Deviations in {session}", columns, rows, note)]
    )
