"""What is done with nobody at the keyboard: polling recruiters, and confirmed payments."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from torbel.infra.celery import app, wake
from torbel.infra.locks import Busy, exclusive
from torbel.payments.models import PayOrder
from torbel.recruiters import paying
from torbel.recruiters.base import Recruiter, RecruiterError
from torbel.recruiters.models import Listing
from torbel.recruiters.registry import recruiter_for

logger = logging.getLogger(__name__)

_POLL_SECONDS = 20
_POLL_SECONDS_AFTER_THE_END = 600
# Prolific approves what is unreviewed after 21 days, and that belongs in the accounts.
_WATCHED_AFTER_THE_END = timedelta(days=30)
_ORDER_LEASE_SECONDS = 30

# A slow recruiter must not keep the worker from waking model calls.
_threads = ThreadPoolExecutor(4, thread_name_prefix="recruiters")


def wake_due() -> None:
    """In a server: have a worker look, if anything is due."""
    now = time.time()
    if any(rows.objects.filter(due__lte=now).exists() for rows in (Listing, PayOrder)):
        wake(start_due.name, "")


@app.task(name="torbel.recruit_and_pay")
def start_due(_: str = "") -> None:
    """In a worker: claim what is due by moving it on, and start on it."""
    try:
        _start(Listing.objects.all(), _poll, _POLL_SECONDS)
        _start(PayOrder.objects.all(), _carry_out, _ORDER_LEASE_SECONDS)
    finally:
        connection.close()


def _start(rows: QuerySet[Any], work: Callable[[str], None], seconds: float) -> None:
    now = time.time()
    for pk, due in list(rows.filter(due__lte=now).values_list("pk", "due")):
        if rows.filter(pk=pk, due=due).update(due=now + seconds):
            _threads.submit(_apart, work, str(pk))


def finish() -> None:
    """Start no more, and return when what is under way is done."""
    _threads.shutdown(cancel_futures=True)


def _apart(work: Callable[[str], None], id: str) -> None:
    try:
        with suppress(Busy):
            work(id)
    except Exception:
        logger.exception("Work with a recruiter failed. It is taken again when it is next due.")
    finally:
        connection.close()


def _poll(session: str) -> None:
    with exclusive(f"pay-{session}", _POLL_SECONDS / 2):
        recruiter = recruiter_for(Listing.objects.get(pk=session).session)
        trouble = paying.reconcile(recruiter)
        if not trouble and recruiter.moves_money and recruiter.listing.confirmed:
            try:
                recruiter.keep_places()
            except RecruiterError as error:
                recruiter.note(trouble=str(error))
        _slow_down(recruiter)


def _slow_down(recruiter: Recruiter) -> None:
    ended = recruiter.session.ended
    if ended is None:
        return
    if ended < timezone.now() - _WATCHED_AFTER_THE_END:
        recruiter.note(due=None)
    elif not (recruiter.listing.trouble or any(a.state == "sent" for a in recruiter.accounts())):
        # Unless someone has asked for a look meanwhile.
        untouched = Listing.objects.filter(pk=recruiter.listing.pk, due__gt=time.time() + 1)
        untouched.update(due=time.time() + _POLL_SECONDS_AFTER_THE_END)


def _carry_out(id: str) -> None:
    """Taking an order again after a crash sends nothing twice: its attempts are on record."""
    with exclusive(f"carry-out-{id}", 0):
        if order := PayOrder.objects.filter(pk=id, due__isnull=False).first():
            order.trouble = paying.pay(order.session, order.author, order)
            order.due = None
            order.save(update_fields=["trouble", "due"])
