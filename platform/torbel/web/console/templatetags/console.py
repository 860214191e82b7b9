"""How the console words and formats what is stored."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from django import template

from torbel.engine import Amount, Boolean, Choice, Field, Integer, Text
from torbel.engine.fields import ListField
from torbel.engine.markdown import to_html
from torbel.engine.messages import as_text
from torbel.engine.numbers import rounded, tidy
from torbel.history import wording
from torbel.sessions.intervention_kinds import KINDS
from torbel.sessions.models import Participant
from torbel.storage.database import failures
from torbel.storage.models import Intervention
from torbel.studies.money import money

register = template.Library()
register.filter("as_text", as_text)
register.filter("markdown", to_html)
register.filter("money", money)
for worded in (wording.figure, wording.plain, wording.where, wording.who):
    register.filter(worded)

_SOURCES = {
    "human": "Person",
    "model": "Model",
    "bot": "Scripted bot",
    "learned": "Learned policy",
    "recorded": "Recording",
    "fork": "Changed by the fork",
    "timeout": "Timed out",
    "silence": "Quiet in a chat",
    "model_failure": "Model failure",
}
# A badge's words and its tone. Those that need a person come first.
PAY_STATES = {
    "in_doubt": ("In doubt", "danger"),
    "failed": ("Failed", "danger"),
    "overpaid": ("Overpaid", "danger"),
    "listed": ("Listed", "warn"),
    "owed": ("Owed", "warn"),
    "sent": ("Sent", "plain"),
    "in_progress": ("Not finished", "plain"),
    "paid": ("Paid", ""),
    "nothing_owed": ("Nothing owed", "plain"),
}


@register.filter
def dollars(amount: Decimal) -> str:
    """A single call costs a fraction of a cent, so small sums keep four decimals."""
    places = 2 if amount >= 1 or amount == rounded(amount, 2) else 4
    return f"${rounded(amount, places):,f}"


@register.filter
def in_coins(amount: str | float, currency: str) -> str:
    """For an estimate that was stored as JSON."""
    return money(rounded(Decimal(str(amount)), 2), currency)


@register.filter
def how_much(intervention: Intervention) -> str:
    amount, kind = intervention.amount, KINDS.get(intervention.action)
    if amount is not None and kind and kind.quantity:
        return kind.quantity.shown.format(tidy(amount))
    if amount is not None and intervention.action == Intervention.Action.AMEND:
        return f"to version {tidy(amount)}"
    is_cap = intervention.action == Intervention.Action.RESUME
    return f"with a cap of {dollars(amount)}" if amount is not None and is_cap else ""


@register.filter
def pay_state(state: str) -> str:
    return PAY_STATES[state][0]


@register.filter
def pay_tone(state: str) -> str:
    return PAY_STATES[state][1]


@register.filter
def of(remarks: Mapping[int, str], participant: Participant) -> str:
    return remarks.get(participant.pk, "")


@register.filter
def source(name: str) -> str:
    return _SOURCES.get(name, name.capitalize())


@register.filter
def answers(field: Field[Any]) -> str:
    """What a shown field accepts."""
    match field:
        case Integer() | Amount():
            return f"A number from {tidy(field.low)} to {tidy(field.high)}"
        case Boolean():
            return f"{field.yes} / {field.no}"
        case Choice(options=dict(options)) | ListField(options=dict(options)):
            return " / ".join(map(str, options.values()))
        case Text():
            return f"Text of up to {field.max_length} characters"
    return ""


@register.inclusion_tag("console/cannot_store.html")
def storage_alarm() -> dict[str, str]:
    return {"error": failures.lasting()}


@register.simple_tag(takes_context=True)
def page_link(context: template.RequestContext, key: str, number: int) -> str:
    """Turns one list's page, and leaves the other lists where they are."""
    query = context.request.GET.copy()
    query[key or "page"] = str(number)
    return f"?{query.urlencode()}"
