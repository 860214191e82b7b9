"""Studies that are kept in the console, with every version of each."""

import secrets

from django.conf import settings
from django.db import models


def new_id() -> str:
    return secrets.token_hex(5)


class StoredStudy(models.Model):
    id = models.CharField(max_length=20, primary_key=True, default=new_id)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    archived = models.BooleanField(default=False)
    # These three repeat the latest version, for lists and for the check that a save is not stale.
    name = models.CharField(max_length=100)
    version = models.PositiveIntegerField(default=1)
    changed = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class StudyVersion(models.Model):
    """The study file as one save left it. It always parses as TOML, but may have problems."""

    study = models.ForeignKey(StoredStudy, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    toml = models.TextField()
    # By the name that the study file gives it, the digest of each `StoredFile`.
    files = models.JSONField(default=dict)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    saved = models.DateTimeField()
    # Where it came from, if not from an edit.
    note = models.CharField(max_length=300, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_study_version")
        ]

    def __str__(self) -> str:
        return f"version {self.number} of {self.study_id}"


class StoredFile(models.Model):
    """Kept once, however many versions have it."""

    digest = models.CharField(max_length=64, primary_key=True)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.digest


class StudyShare(models.Model):
    """Lets a researcher edit the study, and into every session that was opened from it."""

    study = models.ForeignKey(StoredStudy, models.CASCADE, related_name="shares")
    researcher = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "researcher"], name="one_study_share")
        ]

    def __str__(self) -> str:
        return f"share of {self.study_id}"
