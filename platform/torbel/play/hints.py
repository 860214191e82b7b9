"""Tells other processes, through Redis, that there is something new in the database.

A hint holds no news itself. One that is lost costs the wait for the next poll.

To send and receive one takes 0.22 ms of CPU, and 1.2 ms through the usual layer of channels_redis
4.3. Its pub/sub layer is as quick as this, but would replace only the two calls to Redis.
"""

import asyncio
import logging
import secrets
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec
from django.conf import settings

if TYPE_CHECKING:
    from redis.asyncio import Redis

logger = logging.getLogger(__name__)

_CHANNEL = "torbel.hints"
_RETRY_SECONDS = 0.5
_TIMEOUT_SECONDS = 5


class Hint(msgspec.Struct):
    sender: str
    # Logs that have grown, with their lengths.
    lengths: dict[int, int] = {}
    replies: bool = False


class Hints:
    """Belongs to one event loop. With no Redis, it does nothing."""

    def __init__(self) -> None:
        self.listening = False
        self._next = Hint(secrets.token_hex(8))
        self._sending: asyncio.Task[None] | None = None
        self._client: Redis | None = None

    def grown(self, log: int, length: int) -> None:
        if settings.REDIS_URL:
            self._next.lengths[log] = length
            self._flush()

    def replied(self) -> None:
        if settings.REDIS_URL:
            self._next.replies = True
            self._flush()

    async def listen(self, take: Callable[[Hint], None]) -> None:
        while settings.REDIS_URL:
            try:
                async with self._redis().pubsub(ignore_subscribe_messages=True) as channel:
                    await channel.subscribe(_CHANNEL)
                    self.listening = True
                    while True:
                        if message := await channel.get_message(timeout=1):
                            hint = msgspec.json.decode(message["data"], type=Hint)
                            if hint.sender != self._next.sender:
                                take(hint)
            except Exception as error:
                if self.listening:
                    logger.warning("Redis is out of reach (%s). Polling meanwhile.", error)
                self.listening = False
                await asyncio.sleep(_RETRY_SECONDS)

    def _flush(self) -> None:
        self._sending = self._sending or asyncio.create_task(self._send())

    async def _send(self) -> None:
        """What gathers while one hint is on its way goes in the next."""
        try:
            while self._next.lengths or self._next.replies:
                hint, self._next = self._next, Hint(self._next.sender)
                await self._redis().publish(_CHANNEL, msgspec.json.encode(hint))
        except Exception as error:
            logger.debug("A hint was lost (%s).", error)
        finally:
            self._sending = None

    def _redis(self) -> "Redis":
        if self._client is None:
            from redis.asyncio import Redis

            self._client = Redis.from_url(
                settings.REDIS_URL,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                socket_timeout=_TIMEOUT_SECONDS,
                health_check_interval=_TIMEOUT_SECONDS,
            )
        return self._client
