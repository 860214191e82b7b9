from django.conf import settings
from django.db import models

from torbel.storage.columns import Dollars
from torbel.storage.models import Session


class Key(models.Model):
    """A researcher's own key for a provider, or their token for a recruiter."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    service = models.CharField(max_length=32)
    encrypted = models.TextField()
    entered = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "service"], name="one_key")]

    def __str__(self) -> str:
        return f"key for {self.service}"


class Allowance(models.Model):
    """What a researcher may use of the server's own accounts. With no row, nothing."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+"
    )
    # For all time. None is no limit.
    dollars = Dollars(max_digits=18, decimal_places=8, null=True, default=0)
    # Counted here and not over sessions, so that deleting one gives nothing back.
    spent = Dollars(max_digits=18, decimal_places=8, default=0)
    recruits = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"allowance of {self.dollars}"


class Hold(models.Model):
    """A worst case, set aside until the cost is known. One that a crash leaves still counts."""

    allowance = models.ForeignKey(Allowance, models.CASCADE, related_name="holds")
    dollars = Dollars(max_digits=18, decimal_places=8)
    # Unix time until which others wait for it to be settled.
    until = models.FloatField()

    def __str__(self) -> str:
        return f"${self.dollars}"


class Payer(models.Model):
    """Who opened a session. Sharing one from the command line makes an owner, but no payer."""

    class Account(models.TextChoices):
        OWN = "own"
        SERVER = "server"

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    # Whose account on the recruiter has its listing. Empty until there is one.
    listed_on = models.CharField(max_length=8, choices=Account, blank=True)

    def __str__(self) -> str:
        return f"payer of {self.session_id}"
