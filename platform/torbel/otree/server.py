"""An oTree server: its REST API, and its pages as a participant's browser gets them.

An export bypasses its lock, and can crash someone's request. Never ask for one during play.
"""

import asyncio
import csv
import io
import os
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

import httpx2

from torbel.otree.controls import Pairs
from torbel.otree.errors import BridgeError, Crashed, Unplayable
from torbel.otree.pages import Address, Page, read_page

KEY_VARIABLE = "OTREE_REST_KEY"
# oTree serves one request at a time, so people would queue behind any more.
_IN_FLIGHT = 4
_TRIES_AFTER_CRASH = 2
_PAUSE = 0.5
_GATEWAY_ERRORS = (502, 503, 504)


class Server:
    """`reconnect` is how many seconds to keep trying for, once the server stops answering."""

    def __init__(self, url: str, tell: Callable[[str], None]) -> None:
        self.url, self._key, self._tell = _origin(url), _key(), tell
        self.reconnect = 0.0
        self.has_lost_session = self._is_down = False
        self._turn = asyncio.Semaphore(_IN_FLIGHT)
        # With no proxy and no redirects, the key can reach no other host.
        self._http = httpx2.AsyncClient(
            base_url=self.url,
            trust_env=False,
            verify=httpx2.create_ssl_context(),
            timeout=httpx2.Timeout(300, connect=10),
            limits=httpx2.Limits(keepalive_expiry=2),
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def api(self, route: str, **arguments: object) -> Any:
        """A POST if there are arguments."""
        response = await self._rest("POST" if arguments else "GET", route, json=arguments or None)
        try:
            return response.json()
        except ValueError:
            raise self._not_otree() from None

    async def page_count(self, session: str) -> int | None:
        """Only an export says."""
        export = await self._rest("GET", "export_wide", params={"session_code": session})
        first = next(csv.DictReader(io.StringIO(export.text)), {})
        count = first.get("participant._max_page_index", "")
        return int(count) if count.isdecimal() else None

    def link(self, participant: str) -> str:
        return f"{self.url}/InitializeParticipant/{participant}"

    async def where(self, participant: str, label: str = "") -> Address:
        """This draws no page and starts no timer. The first time, it takes the seat."""
        query = {"participant_label": label} if label else {}
        found = await self._page("GET", self.link(participant), params=query)
        if isinstance(found, Page):
            raise self._not_otree()
        return found

    async def join(self, session_wide_url: str, label: str) -> str | None:
        """Take the next free seat, if there is one, and return its participant's code."""
        path = urlsplit(session_wide_url).path
        response = await self._send("GET", path, params={"participant_label": label})
        if response.status_code == 404:
            return None
        if not response.has_redirect_location:
            raise Crashed(response.status_code)
        return response.headers["location"].rpartition("/")[2]

    async def peek(self, participant: str, any_page: Address) -> Address | None:
        """Where a person is, if they have come. A stale address tells, and takes no seat."""
        stale = f"/p/{participant}/{any_page.app}/{any_page.name}/0"
        path = _target(await self._send("GET", stale))
        return None if path.startswith("/InitializeParticipant/") else Address.of(path)

    async def get(self, address: Address) -> Page | Address:
        return await self._page("GET", address.path)

    async def post(self, address: Address, pairs: Pairs) -> Page | Address:
        """A page, if oTree refuses the form. It ignores a repeat, so trying again is safe."""
        headers = {"content-type": "application/x-www-form-urlencoded"}
        return await self._page("POST", address.path, content=urlencode(pairs), headers=headers)

    async def _page(self, method: str, path: str, **request: Any) -> Page | Address:
        response = await self._send(method, path, **request)
        for _ in range(_TRIES_AFTER_CRASH):  # A locked database passes.
            if response.is_server_error:
                await asyncio.sleep(_PAUSE)
                response = await self._send(method, path, **request)
        if response.has_redirect_location:
            return Address.of(_target(response))
        if response.status_code == 404:
            self.has_lost_session = True
            raise BridgeError(
                "oTree no longer knows this session. It was deleted, or the server restarted "
                "with an empty database, as `otree devserver` may."
            )
        if response.is_server_error:
            raise Crashed(response.status_code)
        if not response.is_success:
            raise Unplayable(f"oTree answered with HTTP {response.status_code}.")
        return read_page(response.text, "otree-wait-page" in response.headers)

    async def _rest(self, method: str, route: str, **request: Any) -> httpx2.Response:
        headers = {"otree-rest-key": self._key} if self._key else {}
        response = await self._send(method, f"/api/{route}", headers=headers, **request)
        if response.is_success:
            return response
        said = response.text.replace(self._key, "[key]") if self._key else response.text
        said = " ".join(said.split())[:300]
        match response.status_code:
            case 403 if "rest-key" in said.lower().replace("_", "-"):
                fault = "refused the key in" if self._key else "wants a key in"
                problem = f"oTree {fault} {KEY_VARIABLE}. Give it the value that the server has."
            case 400 | 403:
                problem = f"oTree refused: {said}"
            case 404 if "/" in route:
                problem = f"oTree does not know {route.partition('/')[2]}. Was its database reset?"
            case status if status >= 500:
                problem = f"oTree crashed at /api/{route} (HTTP {status}). Its own log says why."
            case _ if response.has_redirect_location:
                problem = f"{self.url} redirects elsewhere. Give oTree's own address (https?)."
            case _:
                raise self._not_otree()
        raise BridgeError(problem)

    async def _send(self, method: str, path: str, **request: Any) -> httpx2.Response:
        give_up = None
        while True:
            try:
                async with self._turn:
                    response = await self._http.request(method, path, **request)
                if response.status_code not in _GATEWAY_ERRORS:
                    self._is_down = False
                    return response
                problem = f"HTTP {response.status_code}"
            except httpx2.RequestError as error:
                problem = str(error).rstrip(".") or type(error).__name__
            if give_up is None:
                give_up = time.monotonic() + self.reconnect
            elif not self._is_down:
                self._is_down = True
                self._tell(f"oTree does not answer. Trying for {self.reconnect:g} seconds.")
            if time.monotonic() >= give_up:
                raise BridgeError(f"Cannot reach oTree at {self.url} ({problem}). Is it running?")
            await asyncio.sleep(_PAUSE)

    def _not_otree(self) -> BridgeError:
        return BridgeError(f"{self.url} does not answer as oTree 6 does. Check the address.")


def _target(response: httpx2.Response) -> str:
    return unquote(urlsplit(response.headers.get("location", "")).path)


def _origin(url: str) -> str:
    """oTree is always at the root, so the address of any of its pages will do."""
    try:
        parts = httpx2.URL(url)
        is_valid = parts.scheme in ("http", "https") and parts.host and (parts.port or 1) < 2**16
    except (httpx2.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        raise BridgeError("Give oTree's full address, such as http://localhost:8000.")
    if parts.userinfo:
        raise BridgeError(f"Leave the password out of the address, and set {KEY_VARIABLE}.")
    return f"{parts.scheme}://{parts.netloc.decode()}"


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise BridgeError(f"{KEY_VARIABLE} holds a character that no key has. Copy it again.")
    return key
