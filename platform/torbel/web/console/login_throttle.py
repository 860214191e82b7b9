"""Slows the guessing of passwords and sign-in links. Every process counts in the same table."""

from dataclasses import dataclass
from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from torbel.infra import limits
from torbel.storage.models import unguessable
from torbel.web.console.models.accounts import Guess
from torbel.web.middleware import address_of
from torbel.web.notices import notice

_COOKIE = "torbel_browser"
_A_YEAR = 365 * 24 * 3600


@dataclass
class Guesser:
    """A browser that has signed in to an account before has a count of its own there, which no
    stranger can use up. Everyone else is known only by their address."""

    request: HttpRequest
    # None for a sign-in link, which names no account.
    username: str | None

    def may_try(self) -> bool:
        """A try counts as wrong before it is checked, so many at once gain nothing."""
        window = timedelta(minutes=limits.GUESS_MINUTES)
        Guess.objects.filter(made__lt=timezone.now() - window).delete()
        account, source = self._account, self._source
        guess = Guess.objects.create(account=account, source=source)
        caps = [({"account": account, "source": source}, limits.GUESSES_AT_ACCOUNT_FROM_ADDRESS)]
        if not self._browser:
            caps.append(({"source": source}, limits.GUESSES_FROM_ADDRESS))
        if not self._browser and self.username is not None:
            caps.append(({"account": account}, limits.GUESSES_AT_ACCOUNT))
        if all(Guess.objects.filter(**those).count() <= cap for those, cap in caps):
            return True
        guess.delete()  # A refused try does not make the wait longer.
        return False

    def was_right(self) -> None:
        Guess.objects.filter(account=self._account, source=self._source).delete()

    def remember_browser(self, response: HttpResponse) -> None:
        response.set_signed_cookie(
            self._cookie,
            unguessable(),
            max_age=_A_YEAR,
            path="/console/",
            secure=self.request.is_secure(),
            httponly=True,
            samesite="Strict",
        )

    def refusal(self) -> HttpResponse:
        text = f"Wait {limits.GUESS_MINUTES} minutes, then try again."
        response = notice(self.request, "Too many wrong tries", text, 429)
        response["Retry-After"] = limits.GUESS_MINUTES * 60
        return response

    @property
    def _account(self) -> str:
        # People sometimes type a password as their name, so it is not stored as it is.
        return _hidden(repr(self.username))

    @property
    def _cookie(self) -> str:
        """Its name is signed with its value, so it is good for one account only."""
        return f"{_COOKIE}_{self._account[:16]}"

    @property
    def _browser(self) -> str:
        return self.request.get_signed_cookie(self._cookie, "", max_age=_A_YEAR) or ""

    @property
    def _source(self) -> str:
        return _hidden(self._browser or address_of(self.request))


def _hidden(text: str) -> str:
    return salted_hmac("guess", text, algorithm="sha256").hexdigest()
