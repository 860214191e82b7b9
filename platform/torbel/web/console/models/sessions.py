"""Whose each session is."""

from django.conf import settings
from django.db import models

from torbel.storage.models import Session
from torbel.web.console.models.studies import StudyVersion


class Ownership(models.Model):
    """Whose a session is. One that was opened from the command line has no such row."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    # What it was opened from, unless that was a file.
    version = models.ForeignKey(StudyVersion, models.PROTECT, null=True, related_name="ownerships")

    def __str__(self) -> str:
        return f"ownership of {self.session_id}"


class Share(models.Model):
    """Lets a researcher into every session that this owner has of the study of this name."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    study = models.CharField(max_length=100)
    researcher = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["researcher", "owner", "study"], name="one_share")
        ]

    def __str__(self) -> str:
        return f"share of {self.study}"
