"""What one socket has been shown, and so what it must be sent next.

A frame goes out only when the viewer's own view changes. Others' sealed answers send nothing.
"""

import hashlib
from typing import Any

from torbel.engine.events import Place
from torbel.engine.state import Ask, SeatState
from torbel.engine.view import AskView, View, view_of
from torbel.play.drawing import Drawing, Frame, stage_of
from torbel.play.exit_page import exit_page
from torbel.play.lobby import Lobby
from torbel.play.page_assets import alias, in_own_words
from torbel.play.society_log import SocietyLog
from torbel.play.visit import Visit
from torbel.sessions.steps import ME
from torbel.storage.database import in_database
from torbel.studies.design import Design
from torbel.studies.disclosure import hides_headcount

_NO_VIEW = View("", "", "", Place(), [], [], [])


def public_id(token: str, ask: str) -> str:
    """True ids count asks and groups. This one says nothing, and is of no use to another seat."""
    return hashlib.blake2s(ask.encode(), key=token.encode(), digest_size=8).hexdigest()


class Screen:
    def __init__(self, visit: Visit, lobby: Lobby, cursor: int) -> None:
        self._lobby = lobby
        self.visit = visit
        self.token = visit.token
        self.society: SocietyLog | None = None
        self._session = visit.session
        self._cursor = cursor
        self._shown: dict[str, Any] = {}
        self._own = 0, _NO_VIEW
        self._exit: dict[str, Any] | None = None
        self._waiting_until: float | None = None

    @property
    def _design(self) -> Design:
        return (self.society or self.visit).design

    @property
    def _drawing(self) -> Drawing:
        return Drawing(self._design, self._link)

    def _link(self, file: str) -> str:
        return f"/p/{self.token}/files/{alias(self.token, file)}"

    async def next_frame(self) -> Frame | None:
        visit, society = self.visit, self.society
        if visit.state.outcome is not None and self._exit is None:
            row, play = self._session.row, visit.result("play")
            self._exit = await in_database(
                exit_page, row, visit.participant, visit.state.outcome, play
            )
            if "result" in self._exit:
                self._exit["result"] = self._drawing.shown(self._exit["result"])
        step = (
            "exit" if self._exit else next((a.event.name for a in visit.state.open.values()), None)
        )
        seat = society.seat_of(visit.participant) if society else None
        if seat and seat.away and step != "play":
            seat = None  # They have left, and what their seat is told is no longer for them.
        broken = bool(step == "play" and society and society.fault)
        if step is None or (step == "play" and seat is None and not broken):
            return None  # Between two steps.
        if self._session.row.full and visit.society_log is None and step != "exit":
            return None  # They are about to be told that there is no seat.
        if step == "play" and society and society.ending:
            return None
        if self._own[0] != visit.length:
            self._own = visit.length, view_of(visit.state, ME) if visit.state.seats else _NO_VIEW
        own = self._own[1]
        game = _NO_VIEW
        if society and seat:
            self._cursor = min(self._cursor, len(seat.history))
            game = view_of(society.state, seat.seated.seat, self._cursor, to_person=True)
        playing = seat if step == "play" else None
        open_asks = playing.open if playing else visit.state.open
        asks = [(view, open_asks[view.id]) for view in (game if step == "play" else own).asks]
        paused = broken or (not self._session.running and step not in ("debrief", "exit"))
        frame = self._changes(
            stage=stage_of(step, (ask for _, ask in asks)),
            language=self._design.study.language,
            you=game.you,
            title=game.title,
            instructions=(game if seat else own).instructions,
            place=game.place,
            parts=len(self._design.study.parts),
            pins=game.pins,
            paused=paused,
            away=bool(playing and playing.away),
            messages=[visit.state.texts.get(id, "") for id in visit.state.messages],
            signals=self._design.study.participants.signals,
            exit=self._exit,
        )
        if "instructions" in frame:
            frame["instructions"] = self._drawing.html(frame["instructions"])
        if "pins" in frame:
            frame["pins"] = self._drawing.shown(frame["pins"])
        if "language" in frame:
            frame |= self._drawing.brand()
        writing = society.being_written(playing) if society and playing else {}
        if writing or "writing" in self._shown:
            frame |= self._changes(writing=writing)
        if single := {old: new for old, new in game.reword.items() if old.isalpha()}:
            frame |= self._changes(reword=single)
            if "reword" in frame:
                frame["wording"] = in_own_words(self._design.study.language, single)
        # Time left is sent again only when a deadline moves.
        timing = (paused, self._session.row.stood_still)
        if self._changes(asks=([(view.id, ask.due) for view, ask in asks], asks and timing)):
            frame["asks"] = [self._ask(view, ask, timed=bool(playing)) for view, ask in asks]
        frame |= self._lobby_frame(timing)
        frame |= self._history(game)
        frame |= self._waiting(playing, timing, afresh=bool(frame))
        return {"type": "view", **frame} if frame else None

    def _changes(self, **now: Any) -> Frame:
        changed = {k: v for k, v in now.items() if k not in self._shown or self._shown[k] != v}
        self._shown |= changed
        return changed

    def _ask(self, view: AskView, ask: Ask, timed: bool) -> Frame:
        """Outside a society nobody is waiting, so no countdown is shown."""
        waited = max(self._session.clock() - ask.opened, 0)
        return {
            **self._drawing.ask(view, ask),
            **self._timer(ask.due if timed else None, ask.event.seconds),
            "id": public_id(self.token, view.id),
            "locked_for": round(max(0.0, ask.event.min_seconds - waited), 1),
        }

    def _lobby_frame(self, timing: object) -> Frame:
        ask, lobby = self.visit.lobby, self._lobby
        study, starts = self._design.study, self.visit.starts
        told = ask and not (hides_headcount(study) or study.wave or starts or lobby.waits_for_seats)
        counts: Frame = {
            "present": lobby.present if told else None,
            "needed": lobby.needed if told else None,
            "held": not self._session.row.seating,
        }
        due = self.visit.deadline(ask) if ask else None
        if starts and starts > self._session.clock():
            counts["waits_for"], due = "time", starts
        elif starts or lobby.waits_for_seats:
            counts["waits_for"] = "seat"
        if not self._changes(lobby=ask and (counts, due, timing)):
            return {}
        return {"lobby": ask and counts | self._timer(due, ask.event.seconds)}

    def _history(self, game: View) -> Frame:
        if not (self._changes(history=True) or game.history):
            return {}
        start, self._cursor = self._cursor, self._cursor + len(game.history)
        for entry in game.history:
            entry.message = self._drawing.shown(entry.message)
        return {"history": {"from": start, "entries": game.history}}

    def _waiting(self, seat: SeatState | None, timing: object, afresh: bool) -> Frame:
        """The latest that the wait for others can end. It is not updated as they answer."""
        now = self._session.clock()
        asked = seat and not all(ask.event.timer for ask in seat.open.values())
        if seat is None or asked or self.society is None:
            self._waiting_until = None
        elif afresh or (self._waiting_until or 0) <= now:
            asks = [*self.society.state.open.values(), *self.society.state.held.values()]
            self._waiting_until = max((ask.due or 0 for ask in asks), default=None)
        if not self._changes(waiting=self._waiting_until and (self._waiting_until, timing)):
            return {}
        return {"waiting": self._timer(self._waiting_until, 0) if self._waiting_until else None}

    def _timer(self, due: float | None, seconds: float | None) -> dict[str, Any]:
        if due is None:
            return {"seconds": None, "seconds_left": None}
        left = round(max(0.0, due - self._session.clock()), 1)
        return {"seconds": max(seconds or 0, left), "seconds_left": left}
