from django.db import models

from torbel.sessions.models import Participant
from torbel.storage.models import Session


class LedgerEntry(models.Model):
    """Money that a participant has earned. The database refuses to change or delete an entry,
    except to erase from its reason, or if it is `Deletable`."""

    class Kind(models.TextChoices):
        BASE = "base"
        WAITING = "waiting"
        BONUS = "bonus"
        ADJUSTMENT = "adjustment"

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="ledger")
    kind = models.CharField(max_length=16, choices=Kind)
    amount = models.DecimalField(max_digits=15, decimal_places=4)
    currency = models.CharField(max_length=3)
    # How the amount was worked out: in English, and as the participant reads it.
    reason = models.TextField()
    wording = models.TextField(blank=True)
    # Who made an adjustment.
    author = models.CharField(max_length=150, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["participant", "kind"],
                condition=~models.Q(kind="adjustment"),
                name="earned_once",
            )
        ]

    def __str__(self) -> str:
        return f"{self.amount} {self.currency}"


class Deletable(models.Model):
    """Lets someone's ledger entries go. It exists only while their test session is deleted."""

    participant = models.BigIntegerField(primary_key=True)

    def __str__(self) -> str:
        return f"participant {self.participant}"


class Transfer(models.Model):
    """One attempt to get money to a participant, stored before the money can move. With a negative
    amount, it takes back a researcher's mark."""

    class Kind(models.TextChoices):
        # What a recruiter pays on approving a submission.
        REWARD = "reward"
        BONUS = "bonus"
        BY_HAND = "by_hand"

    class State(models.TextChoices):
        # Handed to the researcher, who is to pay it.
        LISTED = "listed"
        # The recruiter accepted it, and does not show it yet.
        SENT = "sent"
        IN_DOUBT = "in_doubt"
        PAID = "paid"
        FAILED = "failed"

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="transfers")
    # Counts the participant's transfers, so that of two payers who saw one balance, one fails.
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=16, choices=Kind)
    amount = models.DecimalField(max_digits=15, decimal_places=4)
    currency = models.CharField(max_length=3)
    state = models.CharField(max_length=16, choices=State)
    # The recruiter's batch, or our request token.
    reference = models.CharField(max_length=100, blank=True)
    # Whether the recruiter shows it. Whatever else is paid rests on a researcher's mark.
    shown = models.BooleanField(default=False)
    # The number of the marked transfer that it takes back.
    reverses = models.PositiveIntegerField(null=True)
    note = models.TextField(blank=True)
    author = models.CharField(max_length=150)
    created = models.DateTimeField(auto_now_add=True)
    # The recruiter or researcher who said how it ended.
    settled_by = models.CharField(max_length=150, blank=True)
    settled = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["state"], name="transfer_state")]
        constraints = [
            models.UniqueConstraint(fields=["participant", "number"], name="one_payer"),
        ]

    def __str__(self) -> str:
        return f"{self.amount} {self.currency}, {self.state}"

    @property
    def open(self) -> bool:
        return self.state not in (self.State.PAID, self.State.FAILED)


class Restored(models.Model):
    """Someone who was unpaid in a restored backup. It goes when the recruiter or a researcher says
    what they got since."""

    participant = models.OneToOneField(Participant, models.PROTECT, primary_key=True)

    def __str__(self) -> str:
        return f"restored account of participant {self.participant_id}"


class PayOrder(models.Model):
    """A preview that a researcher confirmed, for a worker to carry out."""

    session = models.ForeignKey(Session, models.PROTECT, related_name="pay_orders")
    author = models.CharField(max_length=150)
    # By participant, the amount that was confirmed. Nobody else is paid, and nobody more.
    amounts = models.JSONField()
    # The participants who may be asked to return their submission.
    returns = models.JSONField(default=list)
    created = models.DateTimeField(auto_now_add=True)
    # Unix time at which a worker should take it. None once it has been carried out.
    due = models.FloatField(null=True, default=0, db_index=True)
    trouble = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"order by {self.author}"
