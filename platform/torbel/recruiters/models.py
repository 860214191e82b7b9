from django.db import models

from torbel.sessions.models import Participant
from torbel.storage.models import Session


class Listing(models.Model):
    """A session's study on Prolific, or its HIT on MTurk."""

    session = models.OneToOneField(Session, models.PROTECT, primary_key=True)
    remote_id = models.CharField(max_length=100, blank=True)
    # Prolific's workspace, or the qualification by which MTurk keeps earlier workers out.
    group = models.CharField(max_length=100, blank=True)
    # Set before we ask to publish. Only then may places be added or paused without asking.
    confirmed = models.BooleanField(default=False)
    # Whether the pause that it is in is ours, and so ours to end.
    held = models.BooleanField(default=False)
    codes = models.JSONField(default=dict)
    # As the recruiter last said.
    status = models.CharField(max_length=32, blank=True)
    places = models.PositiveIntegerField(default=0)
    reward = models.DecimalField(max_digits=15, decimal_places=4, null=True)
    # Submissions that await review, by people who never arrived here.
    strays = models.JSONField(default=list)
    polled = models.DateTimeField(null=True)
    # When everyone's payments were last read. A poll reads only those that we expect to change.
    audited = models.DateTimeField(null=True)
    trouble = models.TextField(blank=True)
    # Unix time at which to ask the recruiter again. None when nothing is left to learn.
    due = models.FloatField(null=True, db_index=True)

    def __str__(self) -> str:
        return f"listing of {self.session_id}"

    @property
    def is_published(self) -> bool:
        return bool(self.remote_id) and self.status != "UNPUBLISHED"


class Submission(models.Model):
    """A participant's submission or assignment. It can identify them, so erasure blanks it."""

    participant = models.OneToOneField(Participant, models.PROTECT, primary_key=True)
    remote_id = models.CharField(max_length=100, blank=True)
    # An address that came with them, and was found on the allowed list.
    return_to = models.TextField(blank=True)
    # In the recruiter's own words. Empty while it does not list them.
    status = models.CharField(max_length=32, blank=True)
    # Which of our codes they entered on Prolific, or the qualification that MTurk has given them.
    code = models.CharField(max_length=100, blank=True)
    return_asked = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"submission of participant {self.participant_id}"


class WebhookSecret(models.Model):
    """A Prolific workspace has one, and shows it only when it is made."""

    workspace = models.CharField(max_length=100, primary_key=True)
    value = models.TextField()

    def __str__(self) -> str:
        return f"secret of {self.workspace}"
