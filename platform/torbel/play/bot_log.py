"""A society of bots and recordings in a batch run."""

from torbel.engine.events import Event
from torbel.play.log import Batch
from torbel.play.society_log import SocietyLog

_EVENTS_A_COMMIT = 500


class BotLog(SocietyLog):
    """Nobody sees it play and nothing is bought, so it may play many rounds for one commit. If
    that fails, it forgets them, and starts again from what is stored."""

    async def _turn(self) -> bool:
        ordinary = (
            self._stale or self._society.follows_id or self._inbox or self._stored > self.length
        )
        if ordinary or self._row.fault_clock is not None or not self.session.running:
            return await super()._turn()
        after, clock = self.length, self.session.clock()
        events: list[Event] = []
        texts: dict[str, str] = {}
        while len(events) < _EVENTS_A_COMMIT and (batch := self._next(clock)).events:
            self.state.texts |= batch.texts
            for event in batch.events:
                self._follow(event, clock)
            events += batch.events
            texts |= batch.texts
        if not events:
            return False
        append = self.prepare([], texts)
        append.after, append.clock, append.events = after, clock, events
        try:
            await self.session.host.writer.write(append)
        except Exception:
            self.start_afresh()
            raise
        self._due = append.due
        return True

    def _next(self, clock: float) -> Batch:
        batch = Batch(self.state)
        if self.driver and self.driver.owes_events:
            batch.events += self.driver.unlogged
        elif self.state.outcome is None:
            for submission in self.automatic(clock):
                batch.add(submission)
        return batch
