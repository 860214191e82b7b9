"""Plays a group's game from its solos, and books its bonuses in the same transaction."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, partial
from typing import Any

from django.db import transaction

from torbel.engine import GameError, events
from torbel.engine.state import State
from torbel.payments.claims import usual_bonus
from torbel.payments.earnings import Claim, earnings
from torbel.payments.models import LedgerEntry
from torbel.payments.result import result_of
from torbel.play.matching.stored_moves import Lenders, mended_if_broken, moves_of, seats_in_turn
from torbel.play.summary import summary_of
from torbel.sessions import lifecycle
from torbel.sessions.models import Solo
from torbel.storage import writer
from torbel.storage.database import in_turn
from torbel.storage.logs import Append
from torbel.storage.models import NOW, Log, ModelCall, Session, Society
from torbel.studies.afterwards.moves import StoredPlay, lacks_a_move
from torbel.studies.design import Design

_GROUPS_A_COMMIT = 100
_DAY = 24 * 3600
_RETRY_SECONDS = 10
_RANDOM_PLAYS = 50


def attend(log: int) -> bool:
    """Do what is due for the group with this log. False if the log is no group's."""
    if found := Society.objects.filter(log=log, people__gt=0).values_list("session", "pk").first():
        Matcher(found[0]).attend([found[1]])
    return bool(found)


def settle(session: str) -> None:
    """Attend to every group, as a server would in time."""
    matcher = Matcher(session)
    waiting = Society.objects.filter(session=session, seated__isnull=True, log__outcome="")
    ids = list(waiting.values_list("pk", flat=True))
    for start in range(0, len(ids), _GROUPS_A_COMMIT):
        matcher.attend(ids[start : start + _GROUPS_A_COMMIT])


@dataclass
class _Played:
    society: Society
    log: Sequence[events.Event]
    state: State
    is_whole: bool


class Matcher:
    def __init__(self, session: str) -> None:
        self._id = session
        self._lenders = cache(partial(Lenders, session))

    def attend(self, societies: Iterable[int]) -> None:
        with in_turn(), transaction.atomic():
            lifecycle.lock(self._id)
            session = Session.objects.defer("design").get(pk=self._id)
            waiting = session.societies.filter(seated__isnull=True)
            groups = waiting.filter(pk__in=societies).select_related("log")
            played: list[_Played] = []
            for society in groups.prefetch_related("solos"):
                played += filter(None, [self._attend(session, society)])
            self._store(session, played)
            if not (session.full or waiting.filter(log__outcome="").exists()):
                lifecycle.close_seating(self._id)

    def _attend(self, session: Session, society: Society) -> _Played | None:
        """Plays it if it is whole, or if it must close. Otherwise says when to look again."""
        design, log = lifecycle.design_of(self._id, society.version), society.log
        solos = [solo for solo in society.solos.all() if solo.state != Solo.State.LEFT]
        done = [solo for solo in solos if solo.state == Solo.State.FINISHED]
        since = min((solo.ended or 0 for solo in done if solo.participant_id), default=None)
        until = since and since + design.study.participants.settle_days * _DAY
        closing = session.full or bool(until and until <= time.time())
        look = partial(_look_again, log, due=until and until - session.stood_still)
        if log.outcome or _is_hopeless(session, society, solos):
            return look(outcome="unfilled")
        try:
            wanted = since or not (society.treatment in design.sealed or session.full)
            started = wanted and not session.ended and _start_models(session, society, solos, done)
            if started or len(done) < len(solos):
                return look(due=None)
            seats = [each.kind in ("person", "model") for each in _lineup(design, society)]
            if not (since and (closing or len(done) == sum(seats))):
                return look(fault="")
            return mended_if_broken(design, partial(self._play, society, done))
        except GameError as error:
            log.fault = str(error)
        if not (closing and since):
            return look(fault=log.fault, due=session.clock() + _RETRY_SECONDS)
        _look_again(log, fault=log.fault)
        society.seated = _seated(design, society, done)
        (state := State()).apply(stopped := events.Stopped("fault"))
        return _Played(society, [stopped], state, is_whole=False)

    def _play(self, society: Society, done: Sequence[Solo], design: Design) -> _Played:
        society.seated = _seated(design, society, done)
        game = StoredPlay(
            design, lifecycle.plan_of(design, society), society.number, moves_of(done)
        )
        lend = partial(self._lenders(society.treatment, society.version).lend, society)
        game.together((solo.seat for solo in done), lend)
        return _Played(society, game.log, game.state, not lacks_a_move(game.log))

    def _store(self, session: Session, played: Sequence[_Played]) -> None:
        if not played:
            return
        writer.insert([_whole_log(session, each) for each in played])
        societies = [each.society for each in played]
        Society.objects.bulk_update(societies, ["seated"])
        Log.objects.filter(society__in=societies, outcome="completed").update(fault="")
        for society in societies if lifecycle.design_of(self._id).models else ():
            solos = society.solos.filter(state=Solo.State.FINISHED)
            ModelCall.objects.filter(log__solo__in=solos).update(log=society.log)
        usual = cache(partial(usual_bonus, session))
        by_chance = cache(partial(_points_by_chance, lifecycle.design_of(self._id)))
        # The usual bonus is the mean of the others, so those come first.
        for is_whole in (True, False):
            groups = (each for each in played if each.is_whole == is_whole)
            LedgerEntry.objects.bulk_create(
                [entry for group in groups for entry in _bonuses(group, usual, by_chance)]
            )


def _is_hopeless(session: Session, society: Society, solos: Sequence[Solo]) -> bool:
    """No person is in it, and none can come: entry is over, or a model's play broke down."""
    if any(solo.participant_id for solo in solos):
        return False
    if session.full:
        return all(solo.state == Solo.State.FINISHED for solo in solos)
    return any(s.state == Solo.State.LEFT for s in _of_models(society, session.version))


def _of_models(society: Society, version: int) -> list[Solo]:
    return [s for s in society.solos.all() if not s.participant_id and s.version == version]


def _look_again(log: Log, **columns: object) -> None:
    Log.objects.filter(pk=log.pk).update(**columns)


def _lineup(design: Design, society: Society) -> list[events.Occupant]:
    """In place of a participant, each person's seat has its index in `seated`."""
    return design.lineup(society.treatment, society.number, range(society.people))


def _seated(design: Design, society: Society, done: Sequence[Solo]) -> list[int | None]:
    lineup = _lineup(design, society)
    people = {lineup[solo.seat - 1].participant: solo.participant_id for solo in done}
    return [people.get(index) for index in range(society.people)]


def _start_models(
    session: Session, society: Society, solos: Sequence[Solo], done: Sequence[Solo]
) -> bool:
    """Those whose turn it is. Each is tried once on a version."""
    design = lifecycle.design_of(session.pk)
    if not design.models:
        return False
    version = society.version if solos else session.version
    tried = {solo.seat for solo in _of_models(society, version)}
    in_turn = seats_in_turn(society, version, done).items()
    seats = [seat for seat, occupant in in_turn if occupant.kind == "model" and seat not in tried]
    after = [] if society.treatment in design.sealed else [solo.pk for solo in done]
    for seat in seats:
        log = Log.objects.create(session=session, due=NOW)
        society.solos.create(seat=seat, log=log, version=version, after=after)
        Society.objects.filter(pk=society.pk).update(version=version)
    return bool(seats)


def _whole_log(session: Session, played: _Played) -> Append:
    summary = summary_of(played.state, [])
    outcome, texts = played.state.outcome or "", played.state.texts
    return Append(
        played.society.log_id, 0, session.clock(), None, outcome, summary, played.log, texts
    )


def _points_by_chance(design: Design, treatment: str) -> Decimal:
    """What a person earns on average if everyone chooses at random."""
    plan = design.dry_plan(treatment, number := design.assignment().index(treatment) + 1)
    people = [occupant for occupant in plan.lineup if occupant.kind == "person"]
    points = Decimal(0)
    for trial in range(_RANDOM_PLAYS):
        game = StoredPlay(design, plan, number, {})
        with suppress(GameError):  # The group may have closed because its game is broken.
            game.finish(partial(game.known_or_made_up, seed=f"usual {trial}"))
        points += sum(map(game.state.earned, set(people)))
    return points / _RANDOM_PLAYS / len(people)


def _bonuses(
    played: _Played, usual: Callable[[], Decimal], by_chance: Callable[[str], Decimal]
) -> Iterable[LedgerEntry]:
    society = played.society
    design = lifecycle.design_of(society.session_id, society.version)
    payment = design.study.payment
    for person in filter(None, society.seated or ()):
        play: dict[str, Any] = result_of(design, society, played.state, person, "completed")
        if not played.is_whole:
            # Their points would rest on a default.
            nothing = dict.fromkeys(("points", "played"), Decimal(0))
            play |= nothing | {
                "unplayed": Decimal(1),
                "gets_usual": True,
                "usual_points": Decimal(0) if usual() else by_chance(society.treatment),
                "draw": {"won": False} if payment.prize else {},
            }
        claim = Claim("completed", 0, play, usual() if play["unplayed"] else Decimal(0))
        entries = earnings(payment, person, claim, design.language)
        yield from (entry for entry in entries if entry.kind == LedgerEntry.Kind.BONUS)
