from django.conf import settings
from django.db import models


class SignInLink(models.Model):
    """Signs its holder in once. Only a hash of the link's secret is kept."""

    digest = models.CharField(max_length=64, primary_key=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return f"sign-in link until {self.expires}"
