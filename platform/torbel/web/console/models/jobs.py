"""The long work that is done for a stored study, and the bundles that freezing leaves."""

import time

from django.conf import settings
from django.db import models

from torbel.storage.columns import Dollars
from torbel.storage.models import Session
from torbel.web.console.models.studies import StoredStudy, StudyVersion


class StudyJob(models.Model):
    class Kind(models.TextChoices):
        REHEARSAL = "rehearsal"
        FREEZE = "freeze"
        PILOT = "pilot"
        RUN = "run"
        # These two are made while the researcher waits, and are stored only once they are done.
        REPORT = "report"
        EXPORT = "export"

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        STOPPED = "stopped"
        FAILED = "failed"

    study = models.ForeignKey(StoredStudy, models.CASCADE, related_name="jobs")
    version = models.ForeignKey(StudyVersion, models.RESTRICT, related_name="jobs")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=8, choices=State, default=State.RUNNING)
    # What its author agreed to spend on models. With none, it calls no model.
    max_cost = Dollars(max_digits=18, decimal_places=8, null=True)
    # The session that it plays.
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="+")
    started = models.DateTimeField(auto_now_add=True)
    # Unix time of its process's last sign of life.
    heartbeat = models.FloatField(default=time.time)
    progress = models.FloatField(default=0)
    told_to_stop = models.BooleanField(default=False)
    result = models.JSONField(default=dict)
    trouble = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.kind} of {self.study_id}"


class StoredBundle(models.Model):
    """A version as it was frozen. The study's latest is the one that its sessions are held to."""

    study = models.ForeignKey(StoredStudy, models.CASCADE, related_name="bundles")
    version = models.ForeignKey(StudyVersion, models.RESTRICT, related_name="bundles")
    sha256 = models.CharField(max_length=64)
    zipped = models.BinaryField()
    frozen = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.sha256
