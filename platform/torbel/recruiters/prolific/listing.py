"""The study on Prolific: drafting it, and publishing it."""

import math
import secrets
import time
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, get_args

from django.db import transaction

from torbel.recruiters import services
from torbel.recruiters.base import Offer, Recruiter, RecruiterError
from torbel.recruiters.models import Listing
from torbel.recruiters.prolific import api
from torbel.sessions.assignment import series_of
from torbel.studies.estimate import Length, length
from torbel.studies.money import money
from torbel.studies.sections import Outcome
from torbel.studies.timing import in_utc

# For someone who is owed less than the reward, though their outcome's code would ask for it.
UNPAID = "unpaid"

_PARAMETERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
_CODE_TYPES = {
    "completed": "COMPLETED",
    "declined": "NO_CONSENT",
    "failed_quiz": "FAILED_ATTENTION_CHECK",
}
RETURN_REASON = "You did not earn the full reward. Anything that you earned is paid as a bonus."


def codes(prolific: Recruiter) -> dict[str, str]:
    """Drawn at the first need, and then kept."""
    if not prolific.listing.codes:
        possible = [o for o in get_args(Outcome) if o != "screened_out" or prolific.study.screening]
        drawn = {name: f"C{secrets.token_hex(4).upper()}" for name in (*possible, UNPAID)}
        with transaction.atomic():
            row = Listing.objects.select_for_update().get(pk=prolific.session.pk)
            prolific.note(codes=row.codes or drawn | prolific.study.prolific.codes)
    return dict(prolific.listing.codes)


def asks_to_return(prolific: Recruiter, code_name: str) -> bool:
    """Approval pays the whole reward, so whoever gets less must return, and is paid by bonus."""
    payment = prolific.study.payment
    return code_name in ("declined", UNPAID) or payment.base_for(code_name) < payment.base


def recruit(prolific: Recruiter, confirmed: bool) -> Offer:
    timing = length(prolific.design)
    services.check_publishable(prolific.session, api.base_url())
    workspace, balance = find_workspace(prolific)
    if not prolific.listing.remote_id:
        draft = _draft(prolific, timing) | {"project": _project(prolific, workspace.id)}
        made = api.Api(prolific).once("POST", "/studies/", api.Study, draft)
        prolific.note(remote_id=made.id, group=workspace.id)
    study = fetch(prolific)
    offer = _offer(prolific, study, timing, workspace, balance)
    if study.status != "UNPUBLISHED":
        offer.lines.append(f"It is {study.status.lower()} already. Nothing more was spent.")
    elif study.reward != prolific.study.payment.base * 100 or (
        study.total_available_places > prolific.max_places
    ):
        raise RecruiterError(
            "On Prolific, the draft's reward is no longer the study's base, or it has more places "
            "than max_places. Change it back. Nothing was spent."
        )
    elif not confirmed:
        offer.lines.append("It is a draft, and nothing was spent.")
        offer.awaits_yes = True
    elif (wave := prolific.study.wave) and wave.opens and wave.opens.timestamp() > time.time():
        raise RecruiterError(
            f"Those who came now would be turned away. Publish it from {in_utc(wave.opens)}."
        )
    elif max(study.total_cost or 0, study.reward * study.total_available_places) > balance * 100:
        raise RecruiterError(
            "\n".join([*offer.lines, "The balance is too low. Nothing was spent."])
        )
    else:
        prolific.note(confirmed=True, due=time.time())
        transition(prolific, "PUBLISH")
        offer.lines.append("It is published.")
    offer.facts |= {"status": prolific.listing.status}
    offer.facts["published"] = prolific.listing.status != "UNPUBLISHED"
    return offer


def instructions(prolific: Recruiter) -> Offer:
    """For a researcher who has no token, and makes the study on Prolific's site."""
    draft = _draft(prolific, length(prolific.design))
    by_code = {code: name for name, code in codes(prolific).items()}
    lack = (
        "PROLIFIC_API_TOKEN is not set" if prolific.listed_on else "Account has no Prolific token"
    )
    return Offer(
        {"published": False, "url": draft["external_study_url"], "codes": codes(prolific)},
        [
            f"{lack}, so nothing was posted. Make the study by hand, with:",
            f"  Link: {draft['external_study_url']}",
            f"  Reward: {money(prolific.study.payment.base, prolific.currency)}",
            f"  Places: {prolific.places}",
            f"  Minutes: {draft['estimated_completion_time']}, "
            f"and at most {draft['maximum_allowed_time']}",
            *(
                f"  Code {code} ({name}): "
                + ("request a return" if asks_to_return(prolific, name) else "review manually")
                for code, name in by_code.items()
            ),
            *([f"  Custom allowlist: {','.join(prolific.invited)}"] if prolific.invited else []),
        ],
    )


def fetch(prolific: Recruiter) -> api.Study:
    study = api.Api(prolific).get(f"/studies/{prolific.listing.remote_id}/", api.Study)
    prolific.note(
        status=study.status, places=study.total_available_places, reward=study.reward / 100
    )
    return study


def adopt(prolific: Recruiter, study_id: str, wait: float) -> bool:
    """Take as this session's a study that was made on Prolific's site, if it links here."""
    study = api.Api(prolific).once("GET", f"/studies/{study_id}/", api.Study, wait=wait)
    if study.external_study_url.partition("?")[0] != prolific.session.join_url:
        return False
    prolific.note(remote_id=study.id, due=time.time())
    return True


def find_workspace(prolific: Recruiter) -> tuple[api.Named, Decimal]:
    """With its balance. Amounts carry no currency, so the workspace's must be the study's."""
    wanted = prolific.listing.group or prolific.study.prolific.workspace
    currencies = []
    for workspace in api.Api(prolific).workspaces():
        if wanted in (None, workspace.id):
            balance = api.Api(prolific).balance(workspace.id)
            if balance.currency_code == prolific.currency:
                return workspace, balance.available_balance / 100
            currencies.append(balance.currency_code)
    if not currencies:
        raise RecruiterError(f"This token has no workspace {wanted or 'at all'}.")
    raise RecruiterError(
        f"The study pays in {prolific.currency}, and Prolific would pay the same numbers in "
        f"{' or '.join(sorted(set(currencies)))}. Change payment.currency, and open a new session."
    )


def transition(prolific: Recruiter, action: str) -> None:
    path = f"/studies/{prolific.listing.remote_id}/transition/"
    api.Api(prolific).request("POST", path, {"action": action})
    fetch(prolific)


def _project(prolific: Recruiter, workspace: str) -> str:
    wanted, projects = prolific.study.prolific.project, api.Api(prolific).projects(workspace)
    if found := next((each for each in projects if wanted in (None, each.id)), None):
        return found.id
    if wanted:
        raise RecruiterError(f"Workspace {workspace} has no project {wanted}. Name its workspace.")
    path = f"/workspaces/{workspace}/projects/"
    return api.Api(prolific).once("POST", path, api.Named, {"title": "Torbel"}).id


def _draft(prolific: Recruiter, timing: Length) -> dict[str, Any]:
    study, minutes = prolific.study, timing.minutes
    least_limit = math.ceil(2 + 2 * minutes + 2 * math.sqrt(minutes))
    return {
        "name": study.shown_title,
        "description": prolific.description,
        "external_study_url": f"{prolific.session.join_url}?{_PARAMETERS}",
        "prolific_id_option": "url_parameters",
        "total_available_places": prolific.places,
        "estimated_completion_time": minutes,
        "maximum_allowed_time": max(least_limit, timing.most_minutes),
        "reward": int(study.payment.base * 100),
        "completion_codes": [
            {
                "code": code,
                "code_type": _CODE_TYPES.get(name, "OTHER"),
                "actions": [
                    {"action": "REQUEST_RETURN", "return_reason": RETURN_REASON}
                    if asks_to_return(prolific, name)
                    else {"action": "MANUALLY_REVIEW"}
                ],
            }
            for name, code in codes(prolific).items()
        ],
        "filters": list(_filters(prolific)),
        **({"is_external_study_url_secure": True} if study.prolific.signed_link else {}),
    }


def _filters(prolific: Recruiter) -> Iterator[dict[str, Any]]:
    blocklist = "previous_studies_blocklist"
    excluded = list(prolific.study.prolific.exclude_studies)
    for each in prolific.study.prolific.filters:
        if each["filter_id"] == blocklist:
            excluded += each.get("selected_values", [])
        else:
            yield each
    if prolific.invited:
        yield {"filter_id": "custom_allowlist", "selected_values": prolific.invited}
    if prolific.excludes_earlier:
        earlier = Listing.objects.filter(session__in=series_of(prolific.session))
        earlier = earlier.exclude(pk=prolific.session.pk).exclude(status__in=["", "UNPUBLISHED"])
        excluded += earlier.filter(codes__has_key=UNPAID).values_list("remote_id", flat=True)
    if excluded:
        yield {"filter_id": blocklist, "selected_values": list(dict.fromkeys(excluded))}


def _offer(
    prolific: Recruiter, study: api.Study, timing: Length, workspace: api.Named, balance: Decimal
) -> Offer:
    def shown(amount: Decimal) -> str:
        return money(amount, prolific.currency)

    payment, places = prolific.study.payment, study.total_available_places
    rewards = study.reward * places / 100
    each = payment.most(prolific.study.participants.lobby_seconds)
    most = None if each is None else each * max(prolific.max_places, places)
    lines = [
        f"Study {study.id} in the workspace {workspace.title or workspace.id}: {places} places at "
        f"{shown(study.reward / 100)}, for about {timing.minutes} minutes.",
        f"Rewards come to {shown(rewards)}"
        + (
            f", or {shown(study.total_cost / 100)} with fees." if study.total_cost else " and fees."
        ),
        f"With bonuses, for the {prolific.max_places} people at which recruiting stops, the cost "
        + ("has no upper limit." if most is None else f"is at most {shown(most)} and fees."),
        f"The balance is {shown(balance)}.",
    ]
    if most is None or most > balance:
        lines.append("Warning: the balance may not cover everyone's bonus.")
    facts = {
        "study": study.id,
        "places": places,
        "max_places": prolific.max_places,
        "minutes": timing.minutes,
        "currency": prolific.currency,
        "cost": rewards.quantize(payment.coin),
        "cost_with_fees": study.total_cost and (study.total_cost / 100).quantize(payment.coin),
        "worst_cost": most,
        "balance": balance.quantize(payment.coin),
    }
    return Offer(dict(facts), lines)
