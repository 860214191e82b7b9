"""How researchers sign in."""

from django.conf import settings
from django.db import models
from django.utils import timezone


class SignInLink(models.Model):
    """Signs its holder in once. Only a hash of the link's secret is kept."""

    digest = models.CharField(max_length=64, primary_key=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return f"sign-in link until {self.expires}"


class ApiToken(models.Model):
    """Acts as its researcher in the API. Only a hash of the token is kept."""

    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= timezone.now()


class Guess(models.Model):
    """A recent wrong password or sign-in link. Whose it was, and from where, are keyed hashes."""

    account = models.CharField(max_length=64, db_index=True)
    source = models.CharField(max_length=64, db_index=True)
    made = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"guess at {self.made}"


class SentForm(models.Model):
    """A form that has acted, or is acting. What it held is known only by a keyed hash."""

    key = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(auto_now_add=True, db_index=True)
    # The page to show if it is sent again. Empty while it is acting.
    led_to = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"form sent at {self.at}"
