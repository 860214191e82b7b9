"""The HIT: publishing it, expiring it, and keeping earlier workers out."""

import time
from contextlib import suppress
from decimal import ROUND_CEILING, Decimal
from functools import partial
from xml.sax.saxutils import escape

from torbel.recruiters import services
from torbel.recruiters.base import Offer, Recruiter, RecruiterError
from torbel.recruiters.models import Submission
from torbel.recruiters.mturk.api import SANDBOX, Api, Declined
from torbel.studies.estimate import length
from torbel.studies.money import money
from torbel.studies.payment import Payment

_QUESTION = (
    '<ExternalQuestion xmlns="http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/'
    '2006-07-14/ExternalQuestion.xsd"><ExternalURL>{}</ExternalURL>'
    "<FrameHeight>600</FrameHeight></ExternalQuestion>"
)
_FEE = Decimal("0.2")


def reward_of(payment: Payment) -> Decimal:
    """Approval pays all of it, and a bonus needs an assignment, so it is the least pay."""
    return min([payment.base, *payment.partial.values()])


def recruit(mturk: Recruiter, api: Api, confirmed: bool) -> Offer:
    if not find(mturk, api):
        address = api.endpoint
        services.check_publishable(mturk.session, address, address == SANDBOX)
    reward = reward_of(mturk.study.payment)
    payment, shown = mturk.study.payment, partial(money, currency=mturk.currency)
    balance = Decimal(api.call("get_account_balance", "AvailableBalance")["AvailableBalance"])
    rewards = mturk.places * reward * (1 + _FEE * (2 if mturk.places >= 10 else 1))
    cost = rewards.quantize(payment.coin, ROUND_CEILING)
    if (most := payment.most(mturk.study.participants.lobby_seconds)) is not None:
        bonuses = mturk.places * (most - reward) * (1 + _FEE)
        most = cost + bonuses.quantize(payment.coin, ROUND_CEILING)
    lines = [
        f"{mturk.places} assignments at {shown(reward)} cost {shown(cost)} with fees.",
        "With bonuses, " + ("there is no limit." if most is None else f"up to {shown(most)}."),
        f"The {'sandbox ' * mturk.study.mturk.sandbox}balance is {shown(balance)}.",
    ]
    if most is None or most > balance:
        lines.append("Warning: the balance may not cover everyone's bonus.")
    if mturk.listing.remote_id:
        lines.append(f"HIT {mturk.listing.remote_id} exists already. Nothing more was spent.")
    elif not confirmed:
        lines.append("Nothing was created or spent.")
    elif cost > balance:
        raise RecruiterError("\n".join([*lines, "The balance is too low. Nothing was spent."]))
    else:
        _create(mturk, api)
        lines.append(f"HIT {mturk.listing.remote_id} is published.")
    facts = {"hit": mturk.listing.remote_id, "published": bool(mturk.listing.remote_id)}
    facts |= {"places": mturk.places, "currency": mturk.currency, "balance": balance}
    facts |= {"cost": cost, "cost_with_fees": cost, "worst_cost": most}
    return Offer(facts, lines, awaits_yes=not mturk.listing.remote_id)


def _create(mturk: Recruiter, api: Api) -> None:
    required = list(mturk.study.mturk.qualifications)
    if mturk.excludes_earlier:
        mturk.note(group=_qualification(mturk, api))
        barred = {"Comparator": "DoesNotExist", "ActionsGuarded": "DiscoverPreviewAndAccept"}
        required.append({"QualificationTypeId": mturk.listing.group, **barred})
    mturk.note(confirmed=True, due=time.time(), places=mturk.places)
    made = api.call(
        "create_hit",
        "HIT",
        Title=mturk.study.shown_title,
        Description=mturk.description,
        Keywords=mturk.study.mturk.keywords,
        Reward=f"{reward_of(mturk.study.payment):.2f}",
        MaxAssignments=mturk.places,
        LifetimeInSeconds=mturk.study.mturk.hours * 3600,
        AssignmentDurationInSeconds=length(mturk.design).most_minutes * 60,
        Question=_QUESTION.format(escape(mturk.session.join_url)),
        QualificationRequirements=required,
        RequesterAnnotation=f"torbel-{mturk.session.pk}",
        UniqueRequestToken=f"torbel-{mturk.session.pk}",
    )
    mturk.note(remote_id=made["HIT"]["HITId"], status="Published")


def find(mturk: Recruiter, api: Api) -> str:
    """Its id, even if the reply to its creation was lost. A request token lasts only a day."""
    if mturk.listing.confirmed and not mturk.listing.remote_id:
        for hit in api.all("list_hits", "HITs"):
            if hit.get("RequesterAnnotation") == f"torbel-{mturk.session.pk}":
                mturk.note(remote_id=hit["HITId"], status="Published")
    return mturk.listing.remote_id


def _qualification(mturk: Recruiter, api: Api) -> str:
    """Found by name, since the sandbox and the live service each have their own."""
    name = f"Torbel {mturk.session.series or mturk.session.pk}"
    ours = {"Query": name, "MustBeRequestable": False, "MustBeOwnedByCaller": True}
    for each in api.all("list_qualification_types", "QualificationTypes", **ours):
        if each["Name"] == name:
            return str(each["QualificationTypeId"])
    new = {"Name": name, "Description": "Has taken part.", "QualificationTypeStatus": "Active"}
    made = api.call("create_qualification_type", "QualificationType", **new)
    return str(made["QualificationType"]["QualificationTypeId"])


def keep_places(mturk: Recruiter, api: Api) -> None:
    """Whoever holds an assignment can still submit it once the HIT has expired."""
    mturk.session.refresh_from_db(fields=["full"])
    if mturk.session.full and mturk.listing.status != "Expired":
        api.call("update_expiration_for_hit", HITId=mturk.listing.remote_id, ExpireAt=0)
        mturk.note(status="Expired")
    if not (group := mturk.listing.group):
        return
    # A submission's `code` is the qualification that its worker has been given.
    seated = mturk.session.identity_set.filter(participant__society__isnull=False)
    for who in seated.exclude(participant__submission__code=group).exclude(external_id=""):
        grant = {"QualificationTypeId": group, "IntegerValue": 1, "SendNotification": False}
        with suppress(Declined):  # A made-up id. The door keeps repeats out as well.
            api.call("associate_qualification_with_worker", WorkerId=who.external_id, **grant)
        Submission.objects.filter(pk=who.participant_id).update(code=group)
