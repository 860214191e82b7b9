"""With hidden seats, when an answer takes effect must not show who gave it.

Every answer, in every treatment, is held for a drawn least time, which hides how fast a model is.
An agent's is also held for as long as some person in this session took over the same kind of ask.
"""

import math
from collections import defaultdict, deque
from random import Random

from torbel.engine.fields import Hold
from torbel.engine.state import Ask

_REMEMBERED = 200
_SPREAD = 0.4
# An answer held to the very deadline would look like a time-out.
_LATEST_SHARE = 0.95


class Pace:
    def __init__(self, typical: float | None) -> None:
        self._typical = typical
        self._times: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))

    def observe(self, name: str, seconds: float) -> None:
        self._times[name].append(seconds)

    def hold(self, ask: Ask, by_person: bool, seed: str) -> float:
        """Seconds from the ask to its reveal."""
        event = ask.event
        # A person's own chat line must appear at once. For an aside, an agent idles instead.
        prompt = (by_person and event.race) or (event.aside and not isinstance(event.field, Hold))
        if event.seconds is None or ask.due is None or prompt:
            return 0.0
        random = Random(f"{seed}/pace/{event.id}")
        typical = self._typical or (event.seconds / 6 if not event.race else event.seconds / 20)
        seconds = random.lognormvariate(math.log(typical), _SPREAD)
        if not by_person and (times := self._times.get(event.name)):
            # Where people are not held, an agent takes just a person's time.
            unheld = event.race or event.aside
            seconds = random.choice(times) if unheld else max(seconds, random.choice(times))
        return round(
            min(max(seconds, event.min_seconds), (ask.due - ask.opened) * _LATEST_SHARE), 3
        )
