"""Counts arrivals by session and address. Each process keeps its own count."""

import time
from collections import Counter
from functools import lru_cache

from django.conf import settings
from django.http import HttpRequest

from torbel.web.middleware import address_of

_HOUR = 3600


def count_join(request: HttpRequest, session: str) -> None:
    _joins_in(time.time() // _HOUR)[session, address_of(request)] += 1


def too_many_joins(request: HttpRequest, session: str) -> bool:
    return _joins_in(time.time() // _HOUR)[session, address_of(request)] >= settings.JOINS_AN_HOUR


@lru_cache(maxsize=1)
def _joins_in(hour: float) -> Counter[tuple[str, str]]:
    return Counter()
