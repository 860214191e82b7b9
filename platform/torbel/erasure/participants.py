"""Erases who a person was and what they wrote. Decisions and the ledger stay, under a number."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from torbel.batch.session_copies import copies_of
from torbel.erasure.free_text import (
    ERASED,
    erase_from_chain,
    erase_from_solos,
    erase_mentions,
    erase_words,
)
from torbel.erasure.twins import erase_twins
from torbel.history.exposure import trace_in
from torbel.payments.accounts import account_of
from torbel.payments.by_hand import between_payments
from torbel.recruiters.base import forget_submission
from torbel.sessions import entry, journal
from torbel.sessions.interventions import Action, Refused, intervene
from torbel.sessions.lifecycle import OUTAGE_SECONDS, design_of, lock
from torbel.sessions.models import Participant, erased
from torbel.storage.models import Log, Session, Society, Text, unguessable

logger = logging.getLogger(__name__)

_SCRUB_WAIT_MILLISECONDS = 2000


def erase(participant: Participant, author: str, all_waves: bool = True) -> None:
    """Raises `Refused` with the `obstacle`, if there is one."""
    waves = in_all_waves(participant) if all_waves else [participant]
    for other in waves:
        if other != participant and (reason := obstacle(other)):
            raise Refused(f"They are also in session {other.session_id}. {reason}")
    for each in sorted(waves, key=lambda each: each != participant):
        _erase(each, author)
    scrub_files()


def in_all_waves(participant: Participant) -> list[Participant]:
    while participant.earlier:
        participant = participant.earlier
    found = [participant]
    for each in found:
        found += each.later.all()
    return found


def erase_expired() -> None:
    """Erase everyone who has been kept for longer than their study's `retention_days`."""
    due = [person for person in expired() if not obstacle(person)]
    for person in due:
        with suppress(Refused):
            _erase(person, "retention")
    if due:
        scrub_files()


def expired() -> Iterator[Participant]:
    for session in Session.objects.filter(batch=False).only("pk"):
        try:
            days = design_of(session.pk).study.ethics.retention_days
        except ValueError:
            logger.error("The design of session %s cannot be read. It is passed over.", session.pk)
            continue
        if days is not None:
            erased = entry.erasures(session.pk).values("participant")
            old = session.participants.filter(arrived__lt=timezone.now() - timedelta(days=days))
            yield from old.exclude(pk__in=erased)


def obstacle(participant: Participant) -> str | None:
    participant.refresh_from_db()
    # Someone who never got past the consent form has no visit to finish.
    if not participant.outcome and participant.log.summary.get("consented"):
        return "They are still taking part. Remove them first, or wait until they finish."
    account, society = account_of(participant.pk), participant.society
    if account.awaits_bonus:
        return "They are still to be matched. Wait for that, or settle the session."
    if society and not hasattr(participant, "solo") and _is_playing(society):
        return "Their society is still playing. Try again when it has ended."
    for copy in copies_of(participant.society, participant.pk) if participant.society else ():
        if not copy.log.outcome and copy.session.heartbeat > time.time() - OUTAGE_SECONDS:
            return "A fork of their society is playing. Try again when it has stopped."
    if account.external_id and (account.earned > account.paid or account.open):
        return "They are still owed money, which could not reach them with no id. Pay them first."
    return None


def _is_playing(society: Society) -> bool:
    """Or a later generation of its chain is."""
    chain = Society.objects.filter(session=society.session_id, chain=society.chain or 0)
    later = chain.filter(generation__gt=society.generation, seated__isnull=False, log__outcome="")
    return not society.log.outcome or later.exists()


def _erase(participant: Participant, author: str) -> None:
    with between_payments(participant.session):
        if reason := obstacle(participant):
            raise Refused(reason)
        erase_rows(participant, author)
        paid = account_of(participant.pk).paid
        journal.write([journal.Erasure(journal.key(participant), author, paid)])


def erase_rows(participant: Participant, author: str) -> None:
    """Inside a transaction, and whatever stands in the way."""
    session, society = participant.session, participant.society
    if entry.is_erased(participant):
        return
    societies = [society, *copies_of(society, participant.pk)] if society else []
    traces = [trace_in(each, participant.pk) for each in societies]
    # Texts are read, edited and written back, so two erasures at once would undo each other.
    lock(session.pk)
    for each, (own, exposed) in zip(societies, traces, strict=True):
        words = erase_words(each.log_id, own, exposed)
        if each.chain:
            erase_from_chain(each, own, words)
        if each == society:
            erase_from_solos(participant, own, exposed, words)
            erase_twins(each, own | exposed)
    for copy in societies[1:]:
        copy.session.jobs.all().delete()  # An unfinished fork writes its prompts again.
    Text.objects.filter(log_id=participant.log_id).update(body=ERASED)
    erase_mentions(participant)
    external_id = account_of(participant.pk).external_id
    entry.forget(participant.pk)
    forget_submission(participant.pk)
    erased.send(Participant, participant=participant.pk, external_id=external_id)
    Participant.objects.filter(pk=participant.pk).update(token=unguessable())
    if participant.log.length and not participant.outcome and not session.ended:
        # Their page may still be open, and must not lead on to play with no id.
        intervene(session, Action.REMOVE, author, participant=participant)
    intervene(session, Action.ERASE, author, participant=participant)


def scrub_files() -> None:
    """Old copies of a row linger in SQLite's write-ahead log, and in the gaps of its pages."""
    if connection.vendor != "sqlite":
        return  # PostgreSQL's autovacuum reclaims them, and its log is the operator's to keep.
    in_play = Log.objects.filter(due__isnull=False, session__state=Session.State.OPEN).exists()
    with connection.cursor() as cursor:
        if not in_play:  # Rebuilding the file would hold up every answer meanwhile.
            cursor.execute("VACUUM")
        [patience] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {_SCRUB_WAIT_MILLISECONDS}")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        cursor.execute(f"PRAGMA busy_timeout = {patience}")
