from django.db import models

from torbel.participants.models import Participant


class LedgerEntry(models.Model):
    """Money owed to a participant. Entries are added, and never changed."""

    class Kind(models.TextChoices):
        BASE = "base"
        BONUS = "bonus"

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="ledger")
    kind = models.CharField(max_length=16, choices=Kind)
    amount = models.DecimalField(max_digits=15, decimal_places=4)
    currency = models.CharField(max_length=3)
    # How the amount was worked out, as the participant reads it.
    reason = models.TextField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["participant", "kind"],
                condition=models.Q(kind__in=["base", "bonus"]),
                name="earned_once",
            )
        ]

    def __str__(self) -> str:
        return f"{self.amount} {self.currency}"
