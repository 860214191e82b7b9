"""Prolific's signature on a participant's link."""

import time
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx2
import jwt
from django.conf import settings

from torbel.recruiters.base import Arrival
from torbel.recruiters.pages import TurnedAway
from torbel.recruiters.prolific import api

_ISSUER = "https://www.prolific.com"
_KEEP_SECONDS = 24 * 3600
# A link that names an unknown key may be forged, and must not make us fetch every time.
_REFETCH_SECONDS = 60
_CLOCK_SKEW_SECONDS = 30


class _Keys:
    def __init__(self) -> None:
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._fetched = 0.0

    def find(self, id: str, wait: float) -> jwt.PyJWK | None:
        """Raises `ProlificError` if the key is unknown and Prolific cannot be asked."""
        age = time.time() - self._fetched
        if age > (_KEEP_SECONDS if id in self._keys else _REFETCH_SECONDS):
            url = urljoin(api.base_url(), "/.well-known/study/jwks.json")
            try:
                found = jwt.PyJWKSet.from_json(api.client().get(url, timeout=wait).text)
                self._keys, self._fetched = {key.key_id: key for key in found.keys}, time.time()
            except (httpx2.HTTPError, jwt.PyJWTError, ValueError, AttributeError):
                if id not in self._keys:
                    raise api.ProlificError("Prolific's keys could not be fetched.") from None
        return self._keys.get(id)


_keys = _Keys()


def check(token: str, arrival: Arrival, study: str, wait: float) -> None:
    """Raises `TurnedAway`, unless Prolific signed just this arrival for this server."""
    try:
        key = _keys.find(str(jwt.get_unverified_header(token).get("kid")), wait)
        if key is None:
            raise TurnedAway.unknown()
        claims: dict[str, Any] = jwt.decode(
            token,
            key.key,
            algorithms=["RS256"],
            issuer=_ISSUER,
            subject=arrival.submission,
            leeway=_CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "aud", "sub", "prolific"], "verify_aud": False},
        )
        host = urlsplit(str(claims["aud"])).hostname
        signed = (host, claims["prolific"]["PROLIFIC_PID"], claims["prolific"]["STUDY_ID"])
    except (jwt.PyJWTError, ValueError, LookupError, TypeError):
        raise TurnedAway.unknown() from None
    if signed != (urlsplit(settings.TORBEL_URL).hostname, arrival.external_id, study):
        raise TurnedAway.unknown()
