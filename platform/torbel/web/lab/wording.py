"""What participants read on a seat's page and on a receipt."""

from django.http import HttpRequest

from torbel.engine.language import translate
from torbel.storage.models import Session
from torbel.web.lab.seat_claim import Showing
from torbel.web.notices import preferred_language
from torbel.web.participant_views import language_of

_WELCOME = ("Welcome", "Please wait. This page goes on by itself when the study begins.")
_SCREENS = {
    Showing.WAITING: _WELCOME,
    Showing.FREE: _WELCOME,
    Showing.RESUMABLE: (
        "This seat is open in another browser",
        "If it is your seat, you can continue here.",
    ),
    Showing.TAKEN: ("This seat is taken", "If it is your seat, please tell the researcher."),
    Showing.UNUSED: ("This seat is not in use", "Please ask the researcher where to sit."),
}
_SEAT = {
    "seat_word": "Seat",
    "resume": "Continue here",
    "offline": "No connection. Trying again.",
    "needs": "This page needs JavaScript and cookies. Please tell the researcher.",
}
_RECEIPT = {
    "receipt": "Receipt",
    "seat": "Seat",
    "amount": "Amount",
    "study": "Study",
    "date": "Date",
    "reference": "Reference",
    "received": "I have received this amount for taking part.",
    "name": "Name",
    "signature": "Signature",
}


def language_at(request: HttpRequest, session: Session | None) -> str:
    """Between sessions there is no study to follow, so the browser's own language counts."""
    return language_of(session.pk) if session else preferred_language(request)


def for_seat(showing: Showing, language: str) -> dict[str, str]:
    heading, text = _SCREENS[showing]
    return _in(language, _SEAT | {"heading": heading, "text": text}) | {"language": language}


def for_receipt(language: str) -> dict[str, str]:
    return _in(language, _RECEIPT)


def _in(language: str, words: dict[str, str]) -> dict[str, str]:
    return {key: translate(text, language, __file__) for key, text in words.items()}
