from django.db import models


class SigningKey(models.Model):
    """With PostgreSQL the key is kept here, so that processes on any host have the same one."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    value = models.TextField()

    def __str__(self) -> str:
        return "the signing key"
