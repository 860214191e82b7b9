"""MTurk, on its last published contract. AWS announced that it would close on 2026-09-30."""

import hashlib
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import ROUND_CEILING, Decimal
from functools import cached_property, partial
from itertools import count
from typing import Any
from xml.sax.saxutils import escape

from torbel.participants.entry import participants_by_id
from torbel.participants.models import Participant
from torbel.payments import transfers
from torbel.payments.accounts import Account, account_of
from torbel.payments.models import Transfer
from torbel.payments.money import money
from torbel.payments.transfers import Kind, State
from torbel.recruiters import base, services
from torbel.recruiters.base import Arrival, Offer, Query, RecruiterError, Step, submission_of
from torbel.recruiters.models import Submission
from torbel.recruiters.pages import SendOff, Submit, TurnedAway
from torbel.studies.estimate import length
from torbel.studies.payment import NOTHING

Row = dict[str, Any]

_LIVE = "https://mturk-requester.us-east-1.amazonaws.com"
_SANDBOX = "https://mturk-requester-sandbox.us-east-1.amazonaws.com"
_SUBMIT_TO = ("https://www.mturk.com", "https://workersandbox.mturk.com")
_QUESTION = (
    '<ExternalQuestion xmlns="http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/'
    '2006-07-14/ExternalQuestion.xsd"><ExternalURL>{}</ExternalURL>'
    "<FrameHeight>600</FrameHeight></ExternalQuestion>"
)
_FEE = Decimal("0.2")


class Declined(RecruiterError):
    """MTurk's RequestError. For a bonus, it may mean that it was paid before."""


def endpoint(sandbox: bool) -> str:
    given = os.environ.get("AWS_ENDPOINT_URL_MTURK") or os.environ.get("AWS_ENDPOINT_URL")
    return given or (_SANDBOX if sandbox else _LIVE)


class MTurk(base.Recruiter):
    name = "MTurk"
    frame_origins = (*_SUBMIT_TO, "https://worker.mturk.com")
    moves_money = True
    # By participant, their assignment as `reconcile` last saw it.
    _own: dict[int, Row]

    @property
    def reward(self) -> Decimal:
        """Approval pays all of it, and a bonus needs an assignment, so it is the least pay."""
        return min([self.study.payment.base, *self.study.payment.partial.values()])

    def read(self, query: Query) -> Arrival:
        if query.get("assignmentId") == "ASSIGNMENT_ID_NOT_AVAILABLE":
            raise TurnedAway(self.study.title, self.description, 200)
        hit, *ids = (base.service_id(query, key) for key in ("hitId", "workerId", "assignmentId"))
        site = str(query.get("turkSubmitTo", "")).removesuffix("/")
        if site not in _SUBMIT_TO or self.listing.remote_id not in ("", hit):
            raise TurnedAway.unknown()
        return Arrival(ids[0], ids[1], site)

    def other_submission(self, known: Participant, arrival: Arrival) -> TurnedAway:
        if account_of(known.pk).due > 0:
            return TurnedAway.started_before(_form(arrival.return_to, arrival.submission))
        return TurnedAway.took_part()

    def send_off(self, account: Account) -> SendOff:
        came = submission_of(account.participant)
        if account.earned > 0 and came.remote_id:
            return SendOff(submit=_form(came.return_to, came.remote_id), note=SendOff.GO_BACK)
        return SendOff(note="" if account.earned > 0 else SendOff.RETURN_THE_HIT)

    def recruit(self, confirmed: bool) -> Offer:
        if not self._hit():
            address = endpoint(self.study.mturk.sandbox)
            services.check_publishable(self.session, address, address == _SANDBOX)
        payment, shown = self.study.payment, partial(money, currency=self.currency)
        balance = Decimal(self._call("get_account_balance", "AvailableBalance")["AvailableBalance"])
        rewards = self.places * self.reward * (1 + _FEE * (2 if self.places >= 10 else 1))
        cost = rewards.quantize(payment.coin, ROUND_CEILING)
        if (most := payment.most(self.study.participants.lobby_seconds)) is not None:
            bonuses = self.places * (most - self.reward) * (1 + _FEE)
            most = cost + bonuses.quantize(payment.coin, ROUND_CEILING)
        lines = [
            f"{self.places} assignments at {shown(self.reward)} cost {shown(cost)} with fees.",
            "With bonuses, " + ("there is no limit." if most is None else f"up to {shown(most)}."),
            f"The {'sandbox ' * self.study.mturk.sandbox}balance is {shown(balance)}.",
        ]
        if most is None or most > balance:
            lines.append("Warning: the balance may not cover everyone's bonus.")
        if self.listing.remote_id:
            lines.append(f"HIT {self.listing.remote_id} exists already. Nothing more was spent.")
        elif not confirmed:
            lines.append("Nothing was created or spent. To publish the HIT, add --yes.")
        elif cost > balance:
            raise RecruiterError("\n".join([*lines, "The balance is too low. Nothing was spent."]))
        else:
            self._create_hit()
            lines.append(f"HIT {self.listing.remote_id} is published.")
        facts = {"hit": self.listing.remote_id, "published": bool(self.listing.remote_id)}
        facts |= {"places": self.places, "currency": self.currency, "balance": balance}
        return Offer(facts | {"cost": cost, "worst_cost": most}, lines)

    def _create_hit(self) -> None:
        required = list(self.study.mturk.qualifications)
        if self.excludes_earlier:
            self.note(group=self._qualification())
            barred = {"Comparator": "DoesNotExist", "ActionsGuarded": "DiscoverPreviewAndAccept"}
            required.append({"QualificationTypeId": self.listing.group, **barred})
        self.note(confirmed=True, due=time.time(), places=self.places)
        made = self._call(
            "create_hit",
            "HIT",
            Title=self.study.title,
            Description=self.description,
            Keywords=self.study.mturk.keywords,
            Reward=f"{self.reward:.2f}",
            MaxAssignments=self.places,
            LifetimeInSeconds=self.study.mturk.hours * 3600,
            AssignmentDurationInSeconds=length(self.design).most_minutes * 60,
            Question=_QUESTION.format(escape(self.session.join_url)),
            QualificationRequirements=required,
            RequesterAnnotation=f"torbel-{self.session.pk}",
            UniqueRequestToken=f"torbel-{self.session.pk}",
        )
        self.note(remote_id=made["HIT"]["HITId"], status="Published")

    def _hit(self) -> str:
        """Its id, even if the reply to its creation was lost. A request token lasts only a day."""
        if self.listing.confirmed and not self.listing.remote_id:
            for hit in self._all("list_hits", "HITs"):
                if hit.get("RequesterAnnotation") == f"torbel-{self.session.pk}":
                    self.note(remote_id=hit["HITId"], status="Published")
        return self.listing.remote_id

    def _qualification(self) -> str:
        """Found by name, since the sandbox and the live service each have their own."""
        name = f"Torbel {self.session.series or self.session.pk}"
        ours = {"Query": name, "MustBeRequestable": False, "MustBeOwnedByCaller": True}
        for each in self._all("list_qualification_types", "QualificationTypes", **ours):
            if each["Name"] == name:
                return str(each["QualificationTypeId"])
        new = {"Name": name, "Description": "Has taken part.", "QualificationTypeStatus": "Active"}
        made = self._call("create_qualification_type", "QualificationType", **new)
        return str(made["QualificationType"]["QualificationTypeId"])

    def keep_places(self) -> None:
        """Whoever holds an assignment can still submit it once the HIT has expired."""
        self.session.refresh_from_db(fields=["full"])
        if self.session.full and self.listing.status != "Expired":
            self._call("update_expiration_for_hit", HITId=self.listing.remote_id, ExpireAt=0)
            self.note(status="Expired")
        if not (group := self.listing.group):
            return
        # A submission's `code` is the qualification that its worker has been given.
        seated = self.session.identity_set.filter(participant__society__isnull=False)
        for who in seated.exclude(participant__submission__code=group).exclude(external_id=""):
            grant = {"QualificationTypeId": group, "IntegerValue": 1, "SendNotification": False}
            with suppress(Declined):  # A made-up id. The door keeps repeats out as well.
                self._call("associate_qualification_with_worker", WorkerId=who.external_id, **grant)
            Submission.objects.filter(pk=who.participant_id).update(code=group)

    def reconcile(self) -> None:
        if not (hit := self._hit()):
            raise RecruiterError("No HIT on MTurk is known for this session yet.")
        rows = list(self._all("list_assignments_for_hit", "Assignments", HITId=hit))
        bonuses = list(self._all("list_bonus_payments", "BonusPayments", HITId=hit))
        # An abandoned assignment's id goes to the next worker, so only MTurk can pair the two.
        people = participants_by_id(self.session, {row["WorkerId"] for row in rows})
        self._own = {people[row["WorkerId"]]: row for row in rows if row["WorkerId"] in people}
        for account in self.accounts():
            row = self._own.get(account.participant.pk)
            status = row["AssignmentStatus"] if row else ""
            if submission_of(account.participant).status != status:
                Submission.objects.filter(pk=account.participant.pk).update(status=status)
            if status == "Approved" and account.reward:
                transfers.turn_up(account.reward, self.name)
            elif status == "Approved" and self.reward:
                self._store(account, Kind.REWARD, self.reward, State.PAID, self.name)
            if row:
                self._record_bonuses(account, _stem(row), bonuses)
        known = {row["AssignmentId"] for row in self._own.values()}
        waiting = (row["AssignmentId"] for row in rows if row["AssignmentStatus"] == "Submitted")
        self.note(strays=[id for id in waiting if id not in known])

    def _record_bonuses(self, account: Account, stem: str, bonuses: Sequence[Row]) -> None:
        """Each one that shows our reference is one paid transfer, even if we have lost it."""
        unmatched = sorted(account.transfers, key=lambda t: (t.state != State.PAID, not t.open))
        for bonus in bonuses:
            if not (found := re.search(rf"{stem}\d+", bonus.get("Reason", ""))):
                continue
            token, amount = found[0], Decimal(bonus["BonusAmount"])
            ours = next((t for t in unmatched if (t.reference, t.amount) == (token, amount)), None)
            if ours is None:
                self._store(account, Kind.BONUS, amount, State.PAID, self.name, reference=token)
                continue
            unmatched.remove(ours)
            if ours.state != State.PAID:
                transfers.turn_up(ours, self.name)

    def step(self, account: Account) -> Step:
        status, due = submission_of(account.participant).status, account.due
        reward = self.reward if status == "Submitted" and not account.reward else NOTHING
        if not account.participant.outcome or (due <= 0 and not reward):
            return Step(account)
        if not status:
            why = "They have not submitted the HIT, and MTurk can pay nothing until they do."
        elif status not in ("Submitted", "Approved"):
            why = f"MTurk has their assignment as {status}, so nothing is sent. Settle it by hand."
        elif due < reward:
            why = "They are owed less than the reward, which MTurk pays unless you reject the work."
        else:
            return Step(account, reward, NOTHING if account.open else due - reward)
        return Step(account, note=why)

    def pay(self, steps: Sequence[Step], author: str) -> None:
        """Raises `RecruiterError` if MTurk stops working. Whoever is left is still owed."""
        try:
            for step in (step for step in steps if step.amount):
                row = self._own[step.account.participant.pk]
                approved = row["AssignmentStatus"] == "Approved" or self._approve(step, row, author)
                if approved and step.bonus:
                    self._send_bonus(step, row, author)
        finally:
            base.look_soon(self.session.pk)

    def _approve(self, step: Step, row: Row, author: str) -> bool:
        """A second approval is refused. It counts as paid when MTurk lists it as approved."""
        try:
            self._call("approve_assignment", AssignmentId=row["AssignmentId"])
        except RecruiterError as error:
            note = f"It could not be approved. {error}"
            self._store(step.account, Kind.REWARD, step.reward, State.FAILED, author, note=note)
            if isinstance(error, Declined):
                return False
            raise
        if step.reward:
            self._store(step.account, Kind.REWARD, step.reward, State.SENT, author)
        return True

    def _send_bonus(self, step: Step, row: Row, author: str) -> None:
        paid = {t.reference for t in step.account.transfers if t.state == State.PAID}
        token = next(each for n in count(1) if (each := f"{_stem(row)}{n}") not in paid)
        more = {"reference": token, "note": "It was asked for, and no answer is on record."}
        tried = self._store(step.account, Kind.BONUS, step.bonus, State.IN_DOUBT, author, **more)
        bonus = {"BonusAmount": f"{step.bonus:.2f}", "Reason": f"{self.study.title} ({token})"}
        to = {key: row[key] for key in ("WorkerId", "AssignmentId")}
        try:
            self._call("send_bonus", UniqueRequestToken=token, **to, **bonus)
        except RecruiterError as error:
            # No error is known to mean unpaid: a repeated token is refused too.
            transfers.settle([tried], State.IN_DOUBT, note=f"It may have been paid. {error}")
            raise
        transfers.settle([tried], State.SENT, note="MTurk accepted it, and does not show it yet.")

    def _store(
        self, account: Account, kind: Kind, amount: Decimal, state: State, author: str, **more: str
    ) -> Transfer:
        made = transfers.draft(account, kind, amount, self.currency, state, author=author, **more)
        transfers.store([made])
        return made

    def _all(self, operation: str, key: str, **given: object) -> Iterator[Row]:
        while True:
            page = self._call(operation, key, MaxResults=100, **given)
            yield from page[key]
            if not page.get("NextToken"):
                return
            given["NextToken"] = page["NextToken"]

    def _call(self, operation: str, needs: str = "", /, **given: object) -> Row:
        """One attempt. AWS's own words about a signature can quote a key, so they are dropped."""
        try:
            from botocore import exceptions as aws

            reply: Row = getattr(self._client, operation)(**given)
        except ImportError:
            raise RecruiterError("MTurk needs boto3. Install Torbel's extra `mturk`.") from None
        except (aws.NoCredentialsError, aws.PartialCredentialsError):
            raise RecruiterError("Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.") from None
        except aws.ParamValidationError as error:
            raise RecruiterError(f"MTurk was not asked. {error}") from None
        except aws.ClientError as error:
            if (code := error.response["Error"].get("Code")) == "RequestError":
                raise Declined(f"MTurk said: {error.response['Error'].get('Message')}") from None
            raise RecruiterError(f"MTurk answered {operation} with {code}.") from None
        except (aws.BotoCoreError, ValueError) as error:
            raise RecruiterError(f"MTurk did not answer ({type(error).__name__}).") from None
        if needs and needs not in reply:
            raise RecruiterError(f"MTurk's answer to {operation} has no {needs}.")
        return reply

    @cached_property
    def _client(self) -> object:
        import boto3
        from botocore.config import Config

        wait, address = services.timeout(), endpoint(self.study.mturk.sandbox)
        once = Config(retries={"total_max_attempts": 1}, connect_timeout=wait, read_timeout=wait)
        return boto3.Session().client("mturk", "us-east-1", endpoint_url=address, config=once)


def _form(site: str, assignment: str) -> Submit:
    """MTurk wants a field beside the id."""
    return Submit(f"{site}/mturk/externalSubmit", {"assignmentId": assignment, "finished": "yes"})


def _stem(row: Row) -> str:
    """Followed by a count, it is a bonus's reference and its request token."""
    pair = f"{row['AssignmentId']}/{row['WorkerId']}"
    return f"torbel-{hashlib.sha256(pair.encode()).hexdigest()[:24]}-"
