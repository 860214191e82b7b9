from django.db import models

from torbel.web.console.models.studies import StudyVersion


class SavedEdit(models.Model):
    """The edit that made a version. It lets an edit that is sent twice act once, and one from an
    older page find its place."""

    version = models.OneToOneField(StudyVersion, models.CASCADE, related_name="edit")
    key = models.CharField(max_length=64, db_index=True)
    # Each is an `editor.paths.Change`. Null if the whole text was replaced.
    changes = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.key
