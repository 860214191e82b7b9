"""What people bring to their society, kept under a keyed hash of their id."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from torbel.engine.values import UNSTORABLE, decode
from torbel.sessions.entry import digest_of
from torbel.sessions.models import Identity, StartingVars
from torbel.storage.models import Session
from torbel.studies.design import Design

_LONGEST_PARAMETER = 200


class Unlisted(Exception):
    """The study is only for those in its data."""


def store_data(session: Session, design: Design) -> None:
    rows = design.participant_data.rows if design.participant_data else {}
    StartingVars.objects.bulk_create(
        StartingVars(session=session, digest=digest_of(session, id), values=json.dumps(values))
        for id, values in rows.items()
    )


def store_arrival(
    session: Session, design: Design, id: str, query: Mapping[str, Any], carried: Mapping[str, Any]
) -> None:
    """Before someone new is admitted, with what they `carried` from an earlier wave. A test
    session gives the unlisted typical values."""
    if design.typical_vars is None:
        return
    people, data = design.study.participants, design.participant_data
    theirs = {"session": session, "digest": digest_of(session, id)}
    if row := StartingVars.objects.filter(**theirs).first():
        values = json.loads(row.values)
    elif data and not people.admit_unlisted and not session.test:
        raise Unlisted
    else:
        values = {} if not data or people.admit_unlisted else dict(data.typical)
    values = {**carried, **values}
    for name in people.parameters:
        if len(value := str(query.get(name, ""))) > _LONGEST_PARAMETER or UNSTORABLE.search(value):
            raise Unlisted
        values[name] = value
    if row:
        StartingVars.objects.filter(pk=row.pk).update(values=json.dumps(values))
    else:
        new = StartingVars(**theirs, values=json.dumps(values))
        StartingVars.objects.bulk_create([new], ignore_conflicts=True)


def of(session: str, participants: Iterable[int]) -> dict[int, dict[str, Any]]:
    people = Identity.objects.filter(participant__in=participants)
    by_digest = dict(people.values_list("digest", "participant"))
    rows = StartingVars.objects.filter(session=session, digest__in=by_digest)
    return {by_digest[row.digest]: decode(json.loads(row.values), {}) for row in rows}


def add(session: str, participant: int, values: Mapping[str, Any]) -> None:
    """`values` are as a log has them."""
    digest = Identity.objects.values_list("digest", flat=True).get(participant=participant)
    row, _ = StartingVars.objects.get_or_create(
        session_id=session, digest=digest, defaults={"values": "{}"}
    )
    row.values = json.dumps(json.loads(row.values) | {**values})
    row.save(update_fields=["values"])
