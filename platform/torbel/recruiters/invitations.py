"""Who may come to a later wave, and by which link."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from torbel.engine.values import Json, encode
from torbel.history.carried_vars import vars_of
from torbel.recruiters.pages import TurnedAway
from torbel.sessions.earlier import NotReady, invited, wave_before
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


def check_vars(design: Design, among: QuerySet[Session]) -> None:
    """Before a wave opens for real. An example never stands in for a person's own value."""
    if not (wave := design.study.wave) or not wave.vars:
        return
    design = design.model_copy(update={"earlier_wave": wave_before(design, among, test=False)})
    held = [vars_of(person) for person in invited(design)]
    for name in wave.vars:
        if lacking := sum(each.get(name) is None for each in held):
            raise NotReady(
                f"Of the {len(held):,} people to invite, {lacking:,} have no value for {name!r}. "
                "Check its spelling. If it may be missing, take it out of wave.vars, and read it "
                f"with table.vars(seat).get({name!r})."
            )


def invited_ids(design: Design) -> list[str]:
    ids = invited(design).values_list("identity__external_id", flat=True)
    return list(dict.fromkeys(filter(None, ids)))


def personal_link(session: Session, external_id: str) -> str:
    return f"{session.join_url}?{urlencode({'id': external_id, KEY: _key(session, external_id)})}"


def check_key(session: Session, external_id: str, given: object) -> None:
    """An id may be guessed, and must not open what its owner said in the wave before."""
    if not (session.test or constant_time_compare(str(given), _key(session, external_id))):
        raise TurnedAway.not_personal()


def _key(session: Session, external_id: str) -> str:
    return salted_hmac(f"invitation/{session.pk}", external_id, algorithm="sha256").hexdigest()[:20]
