import time
from collections.abc import Iterable

from django.db import models, transaction
from django.dispatch import Signal

from torbel.storage.columns import Dollars
from torbel.storage.models import Log, Session, Society, unguessable

# Sent inside the transaction that erases someone, with `participant` (a number) and `external_id`.
erased = Signal()

PRESENT_SECONDS = 5


class Participant(models.Model):
    session = models.ForeignKey(Session, models.PROTECT, related_name="participants")
    token = models.CharField(max_length=32, unique=True, default=unguessable)
    log = models.OneToOneField(Log, models.PROTECT, related_name="participant")
    society = models.ForeignKey(Society, models.PROTECT, null=True, related_name="participants")
    arrived = models.DateTimeField(auto_now_add=True)
    # Unix time at which a server last saw their page connected. It is renewed every few seconds.
    seen = models.FloatField(default=0)
    # Among several servers, the Unix time of the lobby's latest roll call that they answered.
    ready = models.FloatField(default=0)
    # Set once, together with the ledger's entries.
    outcome = models.CharField(max_length=32, blank=True)
    # The outcome whose pay they got, if it was another's, as for someone who left a wait.
    paid_as = models.CharField(max_length=32, blank=True, default="", db_default="")
    # The session's version when they arrived.
    version = models.PositiveIntegerField(default=1, db_default=1)
    # Who they were in the wave before, and the treatment that they keep from it.
    earlier = models.ForeignKey("self", models.PROTECT, null=True, related_name="later")
    treatment = models.CharField(max_length=100, blank=True, default="", db_default="")
    # The Unix time that they have booked.
    appointment = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"participant {self.pk}"

    @classmethod
    def note(cls, people: Iterable[int], **values: float) -> None:
        """For what is renewed in a moment anyway, and so is not worth waiting for a lock."""
        with transaction.atomic():
            free = cls.objects.filter(pk__in=people).select_for_update(
                skip_locked=True, no_key=True
            )
            cls.objects.filter(pk__in=free.values("pk")).update(**values)

    @property
    def terms(self) -> str:
        """The outcome that decides their base, and their way back to the recruiter."""
        return self.paid_as or self.outcome

    @property
    def present(self) -> bool:
        return time.time() - self.seen < PRESENT_SECONDS


class Solo(models.Model):
    """One person's or model's play alone, in a seat of a society that is matched afterwards."""

    class State(models.TextChoices):
        PLAYING = "playing"
        FINISHED = "finished"
        # Its seat is offered again.
        LEFT = "left"

    society = models.ForeignKey(Society, models.PROTECT, related_name="solos")
    seat = models.PositiveIntegerField()
    participant = models.OneToOneField(Participant, models.PROTECT, null=True, related_name="solo")
    log = models.OneToOneField(Log, models.PROTECT, related_name="solo")
    version = models.PositiveIntegerField()
    # The ids of the solos whose moves it may be shown.
    after = models.JSONField(default=list)
    state = models.CharField(max_length=8, choices=State, default=State.PLAYING)
    # Unix time.
    ended = models.FloatField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["society", "seat"], condition=~models.Q(state="left"), name="one_solo"
            )
        ]

    def __str__(self) -> str:
        return f"solo in seat {self.seat}"


class Identity(models.Model):
    """Who a participant is outside the study. Nothing else in the database says so."""

    participant = models.OneToOneField(Participant, models.PROTECT, related_name="identity")
    session = models.ForeignKey(Session, models.PROTECT, db_index=False)
    # A keyed hash, by which the same id finds the same participant once the id itself is gone.
    digest = models.CharField(max_length=64)
    external_id = models.CharField(max_length=200, blank=True)
    # Once the id is gone, a keyed hash that it shares with ids that differ only in case.
    caseless = models.CharField(max_length=64, blank=True, default="", db_default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "digest"], name="one_person")]
        indexes = [models.Index(fields=["session", "external_id"], name="identity_by_id")]

    def __str__(self) -> str:
        return f"identity of participant {self.participant_id}"


class Browser(models.Model):
    """A browser that was given a participant's page. Their latest one has it now."""

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="browsers")
    # A hash of the key that it made up, which differs between sessions. Empty for a program.
    digest = models.CharField(max_length=64, blank=True)
    # Unix time.
    since = models.FloatField(default=time.time, db_index=True)

    def __str__(self) -> str:
        return f"browser of participant {self.participant_id}"


class Takeover(models.Model):
    """Another browser's request for a participant's page, which the one that has it may grant."""

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="takeovers")
    digest = models.CharField(max_length=64, blank=True)
    # Unix time. It is renewed for as long as that browser waits.
    asked = models.FloatField()
    refused = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"request for the page of participant {self.participant_id}"


class Draft(models.Model):
    """What they have filled in of a survey, in case its time runs out. It goes when they finish."""

    participant = models.OneToOneField(Participant, models.PROTECT, primary_key=True)
    ask = models.CharField(max_length=255)
    # JSON, as the page sent it.
    value = models.TextField()

    def __str__(self) -> str:
        return f"draft of participant {self.participant_id}"


class StartingVars(models.Model):
    """What a person brings to their society: their row of the study's data, and their link's
    parameters. It goes when they are erased."""

    session = models.ForeignKey(Session, models.PROTECT, db_index=False)
    # As in their `Identity`.
    digest = models.CharField(max_length=64)
    # JSON, as the log has values.
    values = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "digest"], name="one_start")]

    def __str__(self) -> str:
        return f"starting variables in {self.session_id}"


class Twin(models.Model):
    """A model that is put, afterwards, in the place of each of a session's people."""

    session = models.ForeignKey(Session, models.PROTECT, related_name="twins", db_index=False)
    agent = models.CharField(max_length=100)
    # A `ModelAgent`, as JSON.
    spec = models.TextField()
    max_cost = Dollars(max_digits=18, decimal_places=8, null=True)
    # The table of its model-only cases, as CSV.
    personas = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["session", "agent"], name="one_twin")]

    def __str__(self) -> str:
        return f"twin {self.agent} in {self.session_id}"


class Prediction(models.Model):
    """How a twin answered one of a person's decisions, or why it did not."""

    twin = models.ForeignKey(Twin, models.PROTECT, related_name="predictions", db_index=False)
    society = models.ForeignKey(Society, models.PROTECT)
    ask = models.CharField(max_length=255)
    # For a model-only case, the row that was put in the person's place.
    persona = models.CharField(max_length=255, blank=True)
    name = models.TextField()
    # Nothing that any player chose had been shown before the ask.
    first = models.BooleanField()
    # JSON, as a log has values, and apart from it the free text by its ids.
    value = models.TextField()
    texts = models.TextField()
    failure = models.CharField(max_length=16, blank=True)
    served_by = models.CharField(max_length=255, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["twin", "society", "ask", "persona"], name="one_prediction"
            )
        ]

    def __str__(self) -> str:
        return f"prediction of {self.ask}"


class TwinCall(models.Model):
    """One request for a twin. It is stored before it is sent, so that even one which a crash cuts
    off counts toward the cap. It is no `ModelCall`, since it had no part in play."""

    twin = models.ForeignKey(Twin, models.PROTECT, related_name="calls")
    society = models.ForeignKey(Society, models.PROTECT)
    ask = models.CharField(max_length=255)
    persona = models.CharField(max_length=255, blank=True)
    at = models.DateTimeField(auto_now_add=True)
    cost = Dollars(max_digits=18, decimal_places=8, null=True)
    worst_cost = Dollars(max_digits=18, decimal_places=8, null=True)
    # A `torbel_agents.calls.Call`, as JSON. Empty until it is over.
    call = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"twin's call on {self.ask}"
