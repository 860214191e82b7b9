"""What every recruiter does. As it stands here, the researcher recruits and pays by hand."""

import math
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property

from django.db import transaction

from torbel.funding import recruiter_accounts
from torbel.payments import transfers
from torbel.payments.accounts import Account, accounts
from torbel.payments.transfers import Kind, State
from torbel.recruiters.invitations import invitation, invited_ids
from torbel.recruiters.models import Listing, Submission
from torbel.recruiters.pages import SendOff, TurnedAway
from torbel.sessions import starting_vars
from torbel.sessions.assignment import series_of
from torbel.sessions.entry import admit, claim_code, door, find_participant
from torbel.sessions.models import Participant
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.studies.payment import NOTHING
from torbel.studies.recruitment import SERVICE_ID

Query = Mapping[str, object]

_SPARE_PLACES = 1.5


class RecruiterError(Exception):
    """Says what went wrong with the recruiter. It holds no token."""


@dataclass(frozen=True)
class Arrival:
    external_id: str
    submission: str = ""
    return_to: str = ""


@dataclass(frozen=True)
class Step:
    """What paying would do for one person now."""

    account: Account
    # Paid by approving their submission.
    reward: Decimal = NOTHING
    bonus: Decimal = NOTHING
    # What the researcher should know, such as why something that is owed is not sent.
    note: str = ""
    asks_return: bool = False

    @property
    def amount(self) -> Decimal:
        return self.reward + self.bonus

    @property
    def acts(self) -> bool:
        return bool(self.amount or self.asks_return)

    def within(self, most: Decimal, may_ask: bool) -> "Step":
        """No more than was confirmed."""
        reward = self.reward if self.reward <= most else NOTHING
        bonus = min(self.bonus, most - reward)
        return replace(self, reward=reward, bonus=bonus, asks_return=self.asks_return and may_ask)


@dataclass
class Offer:
    """What `recruit` found or did: `facts` for programs, and `lines` for people."""

    facts: dict[str, object] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    # Whether nothing is published yet, and confirming would publish it.
    awaits_yes: bool = False

    @property
    def terms(self) -> str:
        """What someone agrees to by confirming."""
        agreed = ("places", "max_places", "cost", "cost_with_fees", "worst_cost")
        return " ".join(str(self.facts.get(key)) for key in agreed)


class Recruiter:
    name = "the researcher"
    # Origins that may show the study's pages in a frame, and take a form from them.
    frame_origins: Sequence[str] = ()

    def __init__(self, session: Session, design: Design) -> None:
        self.session = session
        self.design = design
        self.study = design.study
        self.currency = design.study.payment.currency

    # The way in, and out.

    def read(self, query: Query) -> Arrival | None:
        """Who the link says that they are. None lets them in with a code of their own."""
        raise NotImplementedError

    def verify(self, arrival: Arrival, query: Query) -> bool:
        """Whether the recruiter vouches for them. Raises `TurnedAway` if it denies them."""
        return False

    def enter(self, query: Query) -> Participant | None:
        """Raises `TurnedAway`."""
        if (arrival := self.read(query)) is None:
            return None
        known = find_participant(self.session, arrival.external_id)
        if known and submission_of(known).remote_id in ("", arrival.submission):
            return known
        if not self.verify(arrival, query) and known:
            raise self.other_submission(known, arrival)
        if not known and self._took_part(arrival.external_id):
            raise TurnedAway.took_part()
        columns = {} if known else self.note_arrival(arrival.external_id, query)
        if not (arrival.submission or arrival.return_to):
            with door():
                return known or admit(self.session, arrival.external_id, **columns)
        with door(), transaction.atomic():
            participant = known or admit(self.session, arrival.external_id, **columns)
            Submission.objects.update_or_create(
                participant=participant,
                defaults={"remote_id": arrival.submission, "return_to": arrival.return_to},
            )
        return participant

    def note_arrival(self, id: str, query: Query) -> dict[str, object]:
        """Returns the columns that their row starts with."""
        invited = invitation(self.session, self.design, id)
        try:
            starting_vars.store_arrival(self.session, self.design, id, query, invited.vars)
        except starting_vars.Unlisted:
            raise TurnedAway.unlisted() from None
        return {"earlier": invited.earlier, "treatment": invited.treatment}

    def other_submission(self, known: Participant, arrival: Arrival) -> TurnedAway:
        """An id alone, which others may know, must not open a person's page."""
        return TurnedAway.unknown()

    def send_off(self, account: Account) -> SendOff:
        return SendOff(code=claim_code(account.participant.pk) if account.entries else "")

    @property
    def needs_id_of_decliner(self) -> bool:
        return False

    @property
    def excludes_by_default(self) -> bool:
        return True

    @property
    def excludes_earlier(self) -> bool:
        chosen = self.study.listing.exclude_earlier
        return not self.session.test and (self.excludes_by_default if chosen is None else chosen)

    def _took_part(self, external_id: str) -> bool:
        if not self.excludes_earlier:
            return False
        others = series_of(self.session).exclude(pk=self.session.pk).only("pk")
        found = (find_participant(other, external_id) for other in others)
        return any(person and person.society_id for person in found)

    # The listing.

    @cached_property
    def listing(self) -> Listing:
        return Listing.objects.get_or_create(session=self.session)[0]

    @cached_property
    def listed_on(self) -> str:
        """Whose account on the recruiter it uses: its payer's own, the server's, or none."""
        return recruiter_accounts.account_for(self.session.pk, self.study.participants.recruiter)

    def note(self, **changes: object) -> None:
        """Store only these fields of the listing, since others may be changing the rest."""
        if changes.get("remote_id") or changes.get("confirmed"):
            recruiter_accounts.fix_account(self.session.pk, self.listed_on)
        for key, value in changes.items():
            setattr(self.listing, key, value)
        self.listing.save(update_fields=list(changes))

    @cached_property
    def invited(self) -> list[str]:
        """The ids of those who may come, if it is a later wave."""
        return invited_ids(self.design)

    @cached_property
    def _added_seats(self) -> int:
        added = Session.objects.values_list("added", flat=True).get(pk=self.session.pk)
        return added * self.design.seats

    @property
    def _first_places(self) -> int:
        seats = self.study.societies * self.design.seats
        return self.study.listing.places or min(seats, self.study.listing.max_places or seats)

    @property
    def places(self) -> int:
        if self.invited:
            return min(self.study.listing.places or len(self.invited), self.max_places)
        # A chain's later seats are offered as they come up.
        at_once = sum(each.people for each in self.study.treatments) / (self.design.seats or 1)
        return math.ceil(round((self._first_places + self._added_seats) * at_once, 6))

    @property
    def max_places(self) -> int:
        if self.invited:
            return self.study.listing.max_places or len(self.invited)
        cap = self.study.listing.max_places or math.ceil(self._first_places * _SPARE_PLACES)
        return cap + math.ceil(self._added_seats * _SPARE_PLACES)

    @property
    def description(self) -> str:
        usual = TurnedAway.DESCRIPTION_ALONE if self.design.afterwards else TurnedAway.DESCRIPTION
        return self.study.listing.description or self.design.language.say(usual)

    def recruit(self, confirmed: bool) -> Offer:
        """Spends nothing unless `confirmed`. Safe to repeat."""
        raise NotImplementedError

    def reconcile(self, thorough: bool) -> None:
        """Bring submissions and transfers up to date with the recruiter's. Spends nothing.

        Unless it is `thorough`, it may miss a bonus that was paid on the recruiter's site.
        """

    def keep_places(self) -> None:
        """After `reconcile`: have as many places on offer as the session can seat."""

    # Paying.

    @property
    def moves_money(self) -> bool:
        return False

    @property
    def records(self) -> str:
        """Where to look a payment up."""
        return f"on {self.name}" if self.moves_money else "in your own records"

    def accounts(self) -> list[Account]:
        return accounts(self.session.participants.all())

    def step(self, account: Account) -> Step:
        """From stored rows alone."""
        waits = account.restored or not account.participant.outcome
        return Step(account) if waits else self.next_payment(account)

    def next_payment(self, account: Account) -> Step:
        """For someone who has finished."""
        if account.due > 0 and not account.external_id:
            return Step(account, note="Their id has been erased.")
        if account.open and account.due > 0:
            return Step(account, note="More is owed, and follows once this payment is settled.")
        due, base = max(account.due, NOTHING), self.study.payment.base
        unapproved = self.approves(account) and not account.has_base
        reward = base if due >= base and unapproved else NOTHING
        return Step(account, reward, due - reward)

    def approves(self, account: Account) -> bool:
        """Whether their base is paid by approving them on the recruiter's site, and so must stay
        off the list of bonuses."""
        return False

    def pay(self, steps: Sequence[Step], author: str) -> None:
        """After `reconcile`. Here it only lists each amount, once, for the researcher to pay."""
        unmarked = any(account.listed for account in self.accounts())
        if unmarked and any(step.amount for step in steps):
            # Added to a list that has been paid already, they would have it paid again.
            raise RecruiterError("First mark the last list as paid or unpaid. Nothing was added.")
        transfers.store(
            [
                transfers.draft(
                    step.account, kind, amount, self.currency, State.LISTED, author=author
                )
                for step in steps
                for kind, amount in ((Kind.REWARD, step.reward), (Kind.BONUS, step.bonus))
                if amount
            ]
        )


def submission_of(participant: Participant) -> Submission:
    """A blank one, if they came with none."""
    return getattr(participant, "submission", None) or Submission()


def service_id(query: Query, parameter: str) -> str:
    value = str(query.get(parameter, "")).strip()
    if not re.fullmatch(SERVICE_ID, value):
        raise TurnedAway.incomplete()
    return value


def look_soon(session: str) -> None:
    """Something has happened that the recruiter's next poll should not wait for."""
    soon = time.time() + 1
    listed = Listing.objects.filter(session_id=session).exclude(remote_id="")
    listed.exclude(due__lte=soon).update(due=soon)


def forget_submission(participant: int) -> None:
    Submission.objects.filter(pk=participant).update(remote_id="", return_to="")
