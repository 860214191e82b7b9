"""What a recruiter is assumed to charge, before it has been asked."""

from decimal import Decimal

from torbel.studies.schema import Study

# Shares of all pay. MTurk's is doubled on the rewards of ten or more assignments.
_SHARES = {"prolific": Decimal(1) / 3, "mturk": Decimal("0.2")}
_MTURK_DOUBLES_AT = 10


def assumed_fee(study: Study, people: int, pay: Decimal) -> Decimal:
    """On `pay` in all, to that many people."""
    payment, recruiter = study.payment, study.participants.recruiter
    if recruiter == "mturk" and people >= _MTURK_DOUBLES_AT:
        pay += people * min([payment.base, *payment.partial.values()])
    return (pay * _SHARES.get(recruiter, 0)).quantize(payment.coin)
