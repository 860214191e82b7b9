"""Ends the previews that nobody has come back to."""

import time
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from torbel.sessions.interventions import Action, Refused, intervene
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.studies.preview import NAME_ENDING, is_preview

_UNSEEN_SECONDS = 3600


def end_abandoned_previews() -> None:
    old = Session.objects.filter(
        test=True,
        state__in=[Session.State.OPEN, Session.State.PAUSED],
        name__endswith=NAME_ENDING,
        created__lt=timezone.now() - timedelta(seconds=_UNSEEN_SECONDS),
    )
    unseen = old.exclude(participants__seen__gt=time.time() - _UNSEEN_SECONDS)
    for session in unseen.defer("design"):
        with suppress(Refused, Session.DoesNotExist):  # It was ended or deleted just now.
            if is_preview(design_of(session.pk)):
                intervene(session, Action.END, "server")
