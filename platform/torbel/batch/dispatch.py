"""A run's side of playing on workers: it deals its societies out, and plays none itself."""

import asyncio
import math
import time
from collections import Counter

from torbel.batch.worker import play_share
from torbel.infra.celery import wake
from torbel.play.hub import Hub
from torbel.play.sweeper import MOST_AT_ONCE, SWEEP_SECONDS, Sweeper
from torbel.sessions import lifecycle
from torbel.storage.database import in_database
from torbel.storage.models import Society, Worker

NO_WORKER = (
    "No worker is running. Start `torbel worker` with this DATABASE_URL and REDIS_URL, "
    "or leave out --workers."
)
# A worker that has been silent for this long is taken for dead.
_SILENCE_SECONDS = 6
# Time for a lone worker to be restarted.
_PATIENCE_SECONDS = 5


def living_workers() -> list[str]:
    alive = Worker.objects.filter(heartbeat__gt=time.time() - _SILENCE_SECONDS)
    return list(alive.order_by("name").values_list("name", flat=True))


class Dispatcher(Sweeper):
    def __init__(self, hub: Hub, batch: str) -> None:
        super().__init__(hub, batch=batch)
        self._session = batch
        self._last_attended = time.monotonic()

    async def run(self) -> None:
        await asyncio.gather(self._repeat(self._beat), self._repeat(self._sweep))

    async def _sweep(self) -> None:
        if workers := await in_database(living_workers):
            await in_database(self._deal, workers)
            self._last_attended = time.monotonic()
        elif time.monotonic() - self._last_attended > _PATIENCE_SECONDS:
            await in_database(lifecycle.pause, self._session, NO_WORKER)
        await asyncio.sleep(SWEEP_SECONDS)

    def _deal(self, workers: list[str]) -> None:
        """A dead worker's societies are as free as those not yet dealt. Should it come back, the
        log lets only one of the two append."""
        playing = Society.objects.filter(session_id=self._session, log__outcome="", log__fault="")
        holders = dict(playing.values_list("pk", "worker"))
        free = [society for society, worker in holders.items() if worker not in workers]
        held = Counter(holders.values())
        share = min(MOST_AT_ONCE, math.ceil(len(holders) / len(workers)))
        for worker in sorted(workers, key=held.__getitem__):
            room = max(0, share - held[worker])
            dealt, free = free[:room], free[room:]
            if dealt:
                Society.objects.filter(pk__in=dealt).update(worker=worker)
                wake(play_share.name, self._session)
