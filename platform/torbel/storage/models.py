import secrets
import time
from decimal import Decimal

from django.conf import settings
from django.db import models
from django.urls import reverse

from torbel.storage.columns import Dollars
from torbel_agents.budget import CAPPED

# No vowels, so that an id spells no word; no digits first, so that a spreadsheet keeps it as text.
_LETTERS = "bcdfghjkmnpqrstvwxz"
# As a log's `due`.
NOW = 0.0


def session_id() -> str:
    return "".join(secrets.choice(_LETTERS) for _ in range(8))


def unguessable() -> str:
    return secrets.token_urlsafe(18)


class Session(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        ENDED = "ended"

    id = models.CharField(primary_key=True, max_length=16, default=session_id)
    name = models.CharField(max_length=100)
    title = models.CharField(max_length=100)
    design = models.TextField()
    join_code = models.CharField(max_length=32, unique=True, default=unguessable)
    created = models.DateTimeField(auto_now_add=True)
    # A batch session's work belongs to its `run`, and servers leave it alone.
    batch = models.BooleanField(default=False)
    # A test session counts toward no balance of treatments.
    test = models.BooleanField(default=False)
    # The id of the study's first session, if this is a later one.
    series = models.CharField(max_length=16, blank=True, db_index=True)
    # Whether the lobby may seat people. A lab starts with this off.
    seating = models.BooleanField(default=True)
    ended = models.DateTimeField(null=True)
    state = models.CharField(max_length=8, choices=State, default=State.OPEN, db_index=True)
    # No seat is left for another person.
    full = models.BooleanField(default=False)
    # Why the session paused or ended by itself.
    alarm = models.TextField(blank=True)
    max_cost = Dollars(max_digits=18, decimal_places=8, null=True)
    spent = Dollars(max_digits=18, decimal_places=8, default=0)
    # The session's clock stands still while it is paused, and while no server is up.
    paused_at = models.FloatField(null=True)
    stood_still = models.FloatField(default=0)
    heartbeat = models.FloatField(default=time.time)
    # A fork has a parent, and the id of the decision that it changes. A reproduction has a parent.
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="offshoots")
    forked_at = models.CharField(max_length=300, blank=True, default="", db_default="")
    # Of its wording. Each amendment makes the next.
    version = models.PositiveIntegerField(default=1, db_default=1)
    # The societies for each treatment that it has beyond its study's.
    added = models.PositiveIntegerField(default=0, db_default=0)
    # Unix time from which no seat is offered.
    closes = models.FloatField(null=True)

    def __str__(self) -> str:
        return self.id

    def clock(self) -> float:
        return (self.paused_at or time.time()) - self.stood_still

    @property
    def lineage(self) -> dict[str, str | None] | None:
        if not self.parent_id:
            return None
        kind = "fork" if self.forked_at else "reproduction"
        return {"session": self.parent_id, "kind": kind, "decision": self.forked_at or None}

    @property
    def paused_by_hand(self) -> bool:
        return self.state == self.State.PAUSED and not self.alarm

    @property
    def is_capped(self) -> bool:
        return self.alarm.startswith(CAPPED)

    @property
    def reserved(self) -> Decimal:
        """The most that its calls of unknown cost can add to `spent`."""
        return sum(self.reservations.values_list("dollars", flat=True), Decimal(0))

    @property
    def cap_to_exceed(self) -> Decimal:
        """With no higher cap than this, it would pause again at once."""
        return max(self.spent, self.max_cost or self.spent) if self.is_capped else self.spent

    @property
    def join_url(self) -> str:
        return f"{settings.TORBEL_URL}{reverse('join', args=[self.join_code])}"


class Amendment(models.Model):
    """A later version of a session's design, which differs in its wording."""

    session = models.ForeignKey(Session, models.PROTECT, related_name="amendments", db_index=False)
    version = models.PositiveIntegerField()
    design = models.TextField()
    # Each a `Deviation`, from the version before.
    changes = models.JSONField()

    class Meta:
        ordering = ["version"]
        constraints = [models.UniqueConstraint(fields=["session", "version"], name="one_version")]

    def __str__(self) -> str:
        return f"version {self.version} of {self.session_id}"


class PolicyFile(models.Model):
    """A learned policy's card or weights. Designs name it by hash, so their rows stay small."""

    sha256 = models.CharField(primary_key=True, max_length=64)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.sha256


class Server(models.Model):
    """A process that serves pages and sockets. Its row goes when it is taken for dead."""

    address = models.CharField(primary_key=True, max_length=400)
    heartbeat = models.FloatField()

    def __str__(self) -> str:
        return self.address


class Worker(models.Model):
    """A `torbel worker`, to which a run may deal societies."""

    name = models.CharField(primary_key=True, max_length=300)
    heartbeat = models.FloatField()

    def __str__(self) -> str:
        return self.name


class Log(models.Model):
    """A society's or a participant's log. The entries are the truth; the rest is derived."""

    session = models.ForeignKey(Session, models.PROTECT, related_name="logs")
    length = models.PositiveIntegerField(default=0)
    # When, by the session's clock, someone must look at it again. Moving this on is the lease.
    due = models.FloatField(null=True)
    outcome = models.CharField(max_length=32, blank=True)
    # Where play stands, for the console and the progress bar.
    summary = models.JSONField(default=dict)
    fault = models.TextField(blank=True)
    fault_clock = models.FloatField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["due"], name="log_due", condition=models.Q(due__isnull=False))
        ]

    def __str__(self) -> str:
        return f"log {self.pk}"


class Entry(models.Model):
    pk = models.CompositePrimaryKey("log_id", "sequence")
    log = models.ForeignKey(Log, models.PROTECT, related_name="entries", db_index=False)
    sequence = models.PositiveIntegerField()
    # Unix time, and the session's clock.
    at = models.FloatField()
    clock = models.FloatField()
    event = models.TextField()

    def __str__(self) -> str:
        return self.event


class Text(models.Model):
    """Free text, kept apart from the entries so that it can be erased."""

    pk = models.CompositePrimaryKey("log_id", "key")
    log = models.ForeignKey(Log, models.PROTECT, related_name="texts", db_index=False)
    key = models.CharField(max_length=255)
    sequence = models.PositiveIntegerField()
    body = models.TextField()

    def __str__(self) -> str:
        return self.key


class Society(models.Model):
    session = models.ForeignKey(Session, models.PROTECT, related_name="societies")
    number = models.PositiveIntegerField()
    treatment = models.CharField(max_length=100)
    people = models.PositiveIntegerField()
    log = models.OneToOneField(Log, models.PROTECT, related_name="society")
    # The participants in the order that they were seated. None until the society starts.
    # If they were matched afterwards, a seat that nobody took has None.
    seated = models.JSONField(null=True)
    # In a run that is spread over workers, the one that it was last dealt to.
    worker = models.CharField(max_length=300, blank=True, default="", db_default="")
    # The session's version when it began, and those of its people who had read other instructions.
    version = models.PositiveIntegerField(default=1, db_default=1)
    rereading = models.JSONField(null=True)
    # In a chain, the number of its first society.
    chain = models.PositiveIntegerField(null=True)
    # Its first generation, and the society that played the one before.
    generation = models.PositiveIntegerField(default=1, db_default=1)
    follows = models.ForeignKey("self", models.PROTECT, null=True, related_name="followers")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["session", "number"], name="one_society")]

    def __str__(self) -> str:
        return f"society {self.number}"


class Intervention(models.Model):
    """Something that a researcher did to a session. Rows are kept, and exported."""

    class Action(models.TextChoices):
        START = "start"
        PAUSE = "pause"
        RESUME = "resume"
        END = "end"
        EXTEND = "extend"
        ADVANCE = "advance"
        EXTRA_TIME = "extra_time"
        REMOVE = "remove"
        MESSAGE = "message"
        MOVE = "move"
        NO_SHOW = "no_show"
        CLEAR_SEAT = "clear_seat"
        ERASE = "erase"
        # A society was played on game code other than what the session was opened with.
        EDIT = "edit"
        ADD_SOCIETIES = "add_societies"
        ADD_PLACES = "add_places"
        AMEND = "amend"
        SETTLE = "settle"

    session = models.ForeignKey(Session, models.PROTECT, related_name="interventions")
    action = models.CharField(max_length=16, choices=Action)
    society = models.ForeignKey(Society, models.PROTECT, null=True)
    # The id alone, as in the logs.
    participant = models.BigIntegerField(null=True)
    # Seconds for extend, a factor for extra_time, a new spending cap for resume, how many are
    # added, or an amendment's version.
    amount = models.DecimalField(max_digits=18, decimal_places=8, null=True)
    text = models.TextField(blank=True)
    author = models.CharField(max_length=150)
    at = models.DateTimeField(auto_now_add=True)
    # False until a server has carried it into the logs.
    done = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["id"], name="to_do", condition=models.Q(done=False))]

    def __str__(self) -> str:
        return f"{self.action} by {self.author}"


class Job(models.Model):
    """An ask that a model must answer. It lives until the answer is in the log."""

    session = models.ForeignKey(Session, models.PROTECT, related_name="jobs")
    log = models.ForeignKey(Log, models.PROTECT, db_index=False)
    ask = models.CharField(max_length=255)
    agent = models.CharField(max_length=255)
    work = models.TextField()
    # The ask's time limit. It starts when a worker takes the job, and again if that worker dies.
    seconds = models.FloatField(null=True)
    due = models.FloatField(null=True)
    leased_until = models.FloatField(default=0)
    reply = models.TextField(blank=True)
    # An assistant's message to a person, as far as it is written.
    written = models.TextField(blank=True, default="", db_default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["log", "ask"], name="one_job")]

    def __str__(self) -> str:
        return self.ask


class ModelCall(models.Model):
    """One request to a provider. The check before a session opens has no log and no ask."""

    session = models.ForeignKey(Session, models.PROTECT, related_name="calls")
    log = models.ForeignKey(Log, models.PROTECT, null=True, related_name="calls")
    ask = models.CharField(max_length=255, blank=True)
    agent = models.CharField(max_length=255)
    at = models.DateTimeField(auto_now_add=True)
    failure = models.CharField(max_length=16, blank=True)
    cost = Dollars(max_digits=18, decimal_places=8, null=True)
    # The model that replied, where it is not the one that the study names.
    served_by = models.CharField(max_length=255, blank=True, default="", db_default="")
    # Copied from the session's parent, and so not bought.
    reused = models.BooleanField(default=False, db_default=False)
    # A `torbel_agents.calls.Call`, as JSON.
    call = models.TextField()

    class Meta:
        indexes = [
            models.Index(fields=["session"], name="other_model", condition=~models.Q(served_by=""))
        ]

    def __str__(self) -> str:
        return f"{self.agent} on {self.ask}"


class Reservation(models.Model):
    """A call's worst case, set aside under the spending cap until its true cost is stored. That of
    a call that was cut off stays, since the provider may have billed it."""

    session = models.ForeignKey(Session, models.PROTECT, related_name="reservations")
    dollars = Dollars(max_digits=18, decimal_places=8)
    # Its worker moves this on while the call is in flight.
    leased_until = models.FloatField()

    def __str__(self) -> str:
        return f"${self.dollars}"
