"""Who may come to a later wave, and by which link."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from torbel.engine.values import Json, encode
from torbel.history.carried_vars import vars_of
from torbel.recruiters.pages import TurnedAway
from torbel.sessions.earlier import invited
from torbel.sessions.entry import with_id
from torbel.sessions.models import Participant
from torbel.storage.models import Session
from torbel.studies.design import EARLIER_TREATMENT, Design
from torbel.studies.timing import in_utc

KEY = "key"


@dataclass(frozen=True)
class Invitation:
    earlier: Participant | None = None
    # Empty if they are assigned anew.
    treatment: str = ""
    vars: dict[str, Json] = field(default_factory=dict)


def invitation(session: Session, design: Design, external_id: str) -> Invitation:
    """For someone new. Raises `TurnedAway`. A test session lets anyone in, at any time."""
    if not (wave := design.study.wave):
        return Invitation()
    known = with_id(external_id, Session.objects.filter(pk__in=design.earlier_wave))
    earlier = invited(design).filter(pk__in=[person.pk for person in known]).first()
    if not (earlier and earlier.society):
        if not session.test:
            raise TurnedAway.unlisted()
        examples = {EARLIER_TREATMENT: design.study.treatments[0].name, **wave.vars}
        return Invitation(vars=encode(examples))
    if not session.test and wave.opens and timezone.now() < wave.opens:
        raise TurnedAway.too_early(in_utc(wave.opens))
    if not session.test and wave.closes and timezone.now() > wave.closes:
        raise TurnedAway.too_late()
    name = earlier.society.treatment
    kept = name in design.cells and design.study.treatment(name).people
    return Invitation(earlier, name if kept else "", vars_of(earlier))


def invited_ids(design: Design) -> list[str]:
    ids = invited(design).values_list("identity__external_id", flat=True)
    return list(dict.fromkeys(filter(None, ids)))


def personal_link(session: Session, external_id: str) -> str:
    return f"{session.join_url}?{urlencode({'id': external_id, KEY: _key(session, external_id)})}"


def check_key(session: Session, external_id: str, given: object) -> None:
    """An id may be guessed, and must not open what its owner said in the wave before."""
    if not (session.test or constant_time_compare(str(given), _key(session, external_id))):
        raise TurnedAway.unlisted()


def _key(session: Session, external_id: str) -> str:
    return salted_hmac(f"invitation/{session.pk}", external_id, algorithm="sha256").hexdigest()[:20]
