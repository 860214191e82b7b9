"""Prolific's HTTP API, with no policy."""

import os
import re
import time
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from itertools import count
from typing import Any, TypeVar

import httpx2
import msgspec

from torbel.funding import keys, recruiter_accounts
from torbel.funding.credit import payer_of
from torbel.infra.addresses import is_loopback
from torbel.recruiters import services
from torbel.recruiters.base import Recruiter, RecruiterError
from torbel_agents.keys import UnusableKey

T = TypeVar("T")

_ID = re.compile(r"\b[0-9a-f]{24}\b")
_PAGE_SIZE = 100
_BACK_OFF_SECONDS = (0.25, 1, 4)
_LONGEST_BACK_OFF_SECONDS = 60


class ProlificError(RecruiterError):
    def __init__(self, message: str, status: int | None = None, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after

    @property
    def refused(self) -> bool:
        """Whether Prolific said no to this very request, and is otherwise working."""
        return self.status in (400, 404, 409, 422)


class Row(msgspec.Struct):
    """A submission as the list has it."""

    id: str
    participant_id: str
    status: str
    study_code: str | None = None


class Detail(msgspec.Struct):
    """A submission as it comes alone."""

    participant: str
    study_id: str
    status: str
    bonus_payments: list[Decimal] | None = None

    @property
    def bonuses(self) -> list[Decimal]:
        return [Decimal(round(cents)) / 100 for cents in self.bonus_payments or ()]


class Study(msgspec.Struct):
    id: str
    status: str
    total_available_places: int
    reward: Decimal
    external_study_url: str = ""
    total_cost: Decimal | None = None


class Named(msgspec.Struct):
    id: str
    title: str = ""


class Balance(msgspec.Struct):
    currency_code: str
    available_balance: Decimal


class Batch(msgspec.Struct):
    id: str
    amount: Decimal
    total_amount: Decimal


class _Link(msgspec.Struct):
    href: str | None = None


class _Links(msgspec.Struct):
    next: _Link | None = None


class _Page(msgspec.Struct):
    results: list[Row]
    links: _Links = msgspec.field(name="_links")


class _List(msgspec.Struct):
    results: list[Named]


def base_url() -> str:
    return (os.environ.get("PROLIFIC_API_URL") or "https://api.prolific.com/api/v1").rstrip("/")


class Api:
    """With the token of the account that a session is listed on."""

    def __init__(self, prolific: Recruiter) -> None:
        self._session, self._account = prolific.session.pk, prolific.listed_on
        self.is_own = self._account == recruiter_accounts.OWN
        self._name = "the token under Account" if self.is_own else "PROLIFIC_API_TOKEN"

    @property
    def has_token(self) -> bool:
        return self.is_own or bool(self._account and _servers_token())

    def workspaces(self) -> list[Named]:
        return self._every("/workspaces/")

    def balance(self, workspace: str) -> Balance:
        return self.get(f"/workspaces/{workspace}/balance/", Balance)

    def projects(self, workspace: str) -> list[Named]:
        return self._every(f"/workspaces/{workspace}/projects/")

    def _every(self, path: str) -> list[Named]:
        """Until a page brings nothing new, since a page may be shorter than was asked for."""
        found: dict[str, Named] = {}
        while True:
            page = self.get(f"{path}?limit={_PAGE_SIZE}&offset={len(found)}", _List).results
            if not {each.id for each in page} - found.keys():
                return list(found.values())
            found |= {each.id: each for each in page}

    def submissions(self, study: str) -> Iterator[Row]:
        """Pages are asked for by number, so that the token never follows a link to elsewhere."""
        for number in count(1):
            query = f"study={study}&page={number}&page_size={_PAGE_SIZE}&ordering=started_at"
            page = self.get(f"/submissions/?{query}", _Page)
            yield from page.results
            if not (page.results and page.links.next and page.links.next.href):
                return

    def get(self, path: str, shape: type[T]) -> T:
        return self.repeat("GET", path, shape)

    def repeat(self, method: str, path: str, shape: type[T], body: object = None) -> T:
        """For requests that do no harm if they arrive twice."""
        for pause in _BACK_OFF_SECONDS:
            try:
                return self.once(method, path, shape, body)
            except ProlificError as error:
                if error.status and error.status < 500 and error.status != 429:
                    raise
                time.sleep(max(pause, error.retry_after))
        return self.once(method, path, shape, body)

    def once(
        self, method: str, path: str, shape: type[T], body: object = None, wait: float = 3600
    ) -> T:
        response = self.request(method, path, body, wait)
        try:
            return msgspec.json.decode(response.content, type=shape, strict=False)
        except msgspec.MsgspecError as error:
            raise ProlificError(f"Prolific's reply could not be read: {error}.") from None

    def request(
        self, method: str, path: str, body: object = None, wait: float = 3600
    ) -> httpx2.Response:
        """Sent exactly once."""
        url = base_url()
        if not (url.startswith("https://") or is_loopback(url)):
            raise ProlificError("PROLIFIC_API_URL must begin with https://.", 403)
        token = self._token()
        headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
        content = None if body is None else msgspec.json.encode(body)
        seconds = min(wait, services.timeout())
        try:
            response = client().request(
                method, url + path, content=content, headers=headers, timeout=seconds
            )
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ProlificError(f"Prolific did not answer ({type(error).__name__}).") from None
        if not response.is_success:
            raise _failure(response, token, self._name)
        return response

    def _token(self) -> str:
        payer = payer_of(self._session) if self.is_own else None
        try:
            token = keys.own_key(payer, "prolific") if payer else self._account and _servers_token()
        except UnusableKey as error:
            raise ProlificError(str(error), 401) from None
        if not token:
            raise ProlificError(f"This study is on Prolific, and {self._name} is not set.", 401)
        if not (token.isascii() and token.isprintable()):
            raise ProlificError(f"{self._name} has characters that no token has.", 401)
        return token


def _servers_token() -> str:
    return os.environ.get("PROLIFIC_API_TOKEN", "").strip()


@cache
def client() -> httpx2.Client:
    return httpx2.Client(trust_env=not is_loopback(base_url()))


def _failure(response: httpx2.Response, token: str, name: str) -> ProlificError:
    try:
        body: Any = response.json()
        body = body.get("error") or body
        detail = str(body.get("detail") or body.get("message") or body.get("title") or "")
    except (ValueError, AttributeError):
        detail = ""
    # It is stored and shown, and would outlast the erasure of anyone whom it names.
    detail = _ID.sub("[id]", detail.replace(token, "[token]"))[:300].rstrip(".")
    if response.status_code == 401:
        detail = f"it does not accept {name}"
    status = response.status_code
    asked = response.headers.get("Retry-After", "")
    pause = min(int(asked), _LONGEST_BACK_OFF_SECONDS) if asked.isdecimal() else 0
    return ProlificError(
        f"Prolific answered {status}{': ' if detail else ''}{detail}.", status, pause
    )
