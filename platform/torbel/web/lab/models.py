import time
from itertools import count

from django.conf import settings
from django.db import models
from django.dispatch import receiver
from django.urls import reverse

from torbel.sessions.models import Participant, erased
from torbel.storage.models import Session, unguessable
from torbel.web.lab.labels import LONGEST_LABEL

# A seat's page reports every second or two.
CONNECTED_SECONDS = 6


class Room(models.Model):
    name = models.CharField(max_length=100)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="rooms")
    session = models.OneToOneField(Session, models.SET_NULL, null=True, related_name="room")
    # Its owner has lost access to the session. Those taking part finish, and nobody else sits down.
    closed = models.BooleanField(default=False, db_default=False)

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name


class Seat(models.Model):
    """A desk in a room. Its link stays the same from one session to the next."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="seats")
    label = models.CharField(max_length=LONGEST_LABEL)
    secret = models.CharField(max_length=32, unique=True, default=unguessable)
    # Unix time at which its page last reported, while it showed no participant.
    seen = models.FloatField(default=0)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["room", "label"], name="one_label")]

    def __str__(self) -> str:
        return self.label

    @property
    def path(self) -> str:
        return reverse("lab:seat", args=[self.secret])

    @property
    def url(self) -> str:
        return f"{settings.TORBEL_URL}{self.path}"

    @property
    def connected(self) -> bool:
        return time.time() - self.seen < CONNECTED_SECONDS


class Sitting(models.Model):
    """Who has a seat in one session. With no participant, the seat is out of use."""

    session = models.ForeignKey(Session, models.PROTECT, related_name="sittings")
    # None once the seat has been given up. The label stays, for the receipt.
    seat = models.ForeignKey(Seat, models.SET_NULL, null=True, related_name="sittings")
    label = models.CharField(max_length=LONGEST_LABEL + 10)
    participant = models.OneToOneField(
        Participant, models.PROTECT, null=True, related_name="sitting"
    )
    # The cookie of the one browser that shows their page. Empty just after a move.
    browser = models.CharField(max_length=32, blank=True)
    no_show = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "seat"], name="one_sitting")]

    def __str__(self) -> str:
        return f"sitting at {self.label}"

    @property
    def consented(self) -> bool:
        """Until then, there may be nobody at the computer."""
        return bool(self.participant and self.participant.log.summary.get("consented"))


def receipt_label(session: Session, seat: Seat) -> str:
    """Numbered from a seat's second person on, so that no two receipts name the same seat."""
    earlier = session.sittings.filter(participant__log__summary__consented=True)
    taken = set(earlier.values_list("label", flat=True))
    labels = (f"{seat.label} ({n})" if n > 1 else seat.label for n in count(1))
    return next(label for label in labels if label not in taken)


@receiver(erased)
def _forget_seat(participant: int, **_: object) -> None:
    """A signed receipt ties a name to a seat, so an erased person's seat must go too."""
    Sitting.objects.filter(participant=participant).update(participant=None, browser="")
