"""What one socket has been shown, and so what it must be sent next.

A frame goes out only when the viewer's own view changes. Others' sealed answers send nothing.
"""

import hashlib
from typing import Any

import msgspec

from torbel.engine.events import Place
from torbel.engine.messages import Shown
from torbel.engine.state import Ask
from torbel.engine.view import AskView, View, view_of
from torbel.live.log import LiveLog
from torbel.live.society import SocietyLog
from torbel.live.store import in_database
from torbel.participants.exit_page import exit_page
from torbel.participants.markdown import to_html
from torbel.participants.steps import ME
from torbel.participants.visit import Visit

_NO_VIEW = View("", "", "", Place(), [], [], [])


def public_id(token: str, ask: str) -> str:
    """True ids count asks and groups. This one says nothing, and is of no use to another seat."""
    return hashlib.blake2s(ask.encode(), key=token.encode(), digest_size=8).hexdigest()


class Screen:
    def __init__(self, visit: Visit, cursor: int) -> None:
        self.visit = visit
        self.society: SocietyLog | None = None
        self._cursor = cursor
        self._shown: dict[str, Any] = {}
        self._exit: dict[str, Any] | None = None

    async def next_frame(self) -> dict[str, Any] | None:
        visit, society = self.visit, self.society
        if visit.state.outcome is not None and self._exit is None:
            cut_short = (visit.result("play") or {}).get("society") not in (None, "completed")
            self._exit = await in_database(
                exit_page, visit.participant, visit.state.outcome, cut_short
            )
        stage = (
            "exit" if self._exit else next((a.event.name for a in visit.state.open.values()), None)
        )
        seat = society.seat_of(visit.participant) if society else None
        if stage is None or (stage == "play" and seat is None and not (society and society.fault)):
            return None  # Between two steps.
        if seat:
            self._cursor = min(self._cursor, len(seat.history))
        game = (
            view_of(society.state, seat.seated.seat, self._cursor) if society and seat else _NO_VIEW
        )
        log: LiveLog = society if society and stage == "play" else visit
        asks = game.asks if stage == "play" else view_of(visit.state, ME).asks
        paused = stage != "exit" and (not visit.session.running and stage != "debrief")
        paused = paused or bool(stage == "play" and society and society.fault)
        frame = self._changes(
            stage=stage,
            you=game.you,
            title=game.title,
            instructions=to_html(game.instructions),
            place=game.place,
            pins=[_drawn(pin) for pin in game.pins],
            paused=paused,
            away=bool(seat and seat.away and stage == "play"),
            exit=self._exit,
        )
        # Time left is sent again only when a deadline moves.
        timing = (paused, visit.session.row.stood_still)
        if self._changes(asks=([(a.id, log.state.open[a.id].due) for a in asks], asks and timing)):
            frame["asks"] = [self._ask(view, log.state.open[view.id]) for view in asks]
        lobby = visit.session.lobby
        if self._changes(
            lobby=visit.lobby and (lobby.present, lobby.needed, visit.lobby.due, timing)
        ):
            counts = {"present": lobby.present, "needed": lobby.needed}
            frame["lobby"] = visit.lobby and {**counts, **self._timer(visit.lobby)}
        if self._changes(history=True) or game.history:
            frame["history"] = {"from": self._cursor, "entries": game.history}
            self._cursor += len(game.history)
            for entry in game.history:
                _drawn(entry.message)
        return {"type": "view", **frame} if frame else None

    def _changes(self, **now: Any) -> dict[str, Any]:
        changed = {k: v for k, v in now.items() if k not in self._shown or self._shown[k] != v}
        self._shown |= changed
        return changed

    def _ask(self, view: AskView, ask: Ask) -> dict[str, Any]:
        waited = self.visit.session.clock() - ask.opened
        return {
            **msgspec.structs.asdict(view),
            **self._timer(ask),
            "id": public_id(self.visit.token, view.id),
            "show": [_drawn(message) for message in view.show],
            "locked_for": round(max(0.0, ask.event.min_seconds - waited), 1),
            "live": bool(ask.event.race),
        }

    def _timer(self, ask: Ask) -> dict[str, float | None]:
        if ask.due is None:
            return {"seconds": None, "seconds_left": None}
        left = round(max(0.0, ask.due - self.visit.session.clock()), 1)
        return {"seconds": max(ask.event.seconds or 0, left), "seconds_left": left}


def _drawn(message: Shown) -> Shown:
    if message["kind"] == "page":
        message["html"] = to_html(message["markdown"])
    return message
