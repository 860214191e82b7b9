"""Gives each person a seat to play alone as soon as one is free, which is nearly always at once."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from random import Random

from django.db.models import Count

from torbel.engine import GameError
from torbel.play.lobby import Lobby, kept_apart
from torbel.play.matching.stored_moves import seats_in_turn
from torbel.sessions.assignment import series_of
from torbel.sessions.browsers import repeats
from torbel.sessions.lifecycle import design_of, has_read_otherwise, lock
from torbel.sessions.models import Participant, Solo
from torbel.storage.database import in_database
from torbel.storage.logs import Conflict
from torbel.storage.models import NOW, Log, Session, Society

logger = logging.getLogger(__name__)


class SoloLobby(Lobby):
    async def _fill_societies(self) -> None:
        if not self._present or not self.session.running or self.session.row.full:
            return
        visits = {visit.participant: visit for visit in await self._responsive()}
        treatments = {pk: visit.treatment for pk, visit in visits.items()}
        if solos := await in_database(_draw, self.session.id, treatments):
            seatings = [(visits[s.participant_id or 0], s.society.number, s.log_id) for s in solos]
            await self._seat(seatings, partial(_start, self.session.id, solos))


class _Vacancies:
    def __init__(self, session: Session, people: Sequence[int]) -> None:
        self._session, self._design = session, design_of(session.pk)
        self._solos: dict[Society, list[Solo]] = defaultdict(list)
        waiting = session.societies.filter(seated__isnull=True, log__outcome="")
        held = Solo.objects.exclude(state=Solo.State.LEFT)
        for solo in held.filter(society__in=waiting).select_related("society"):
            self._solos[solo.society].append(solo)
        self._sizes = {t.name: t.people for t in self._design.study.treatments if t.people}
        for name in self._sizes:
            empty = waiting.filter(treatment=name).exclude(solos__in=held)
            self._solos.update({society: [] for society in empty[: len(people)]})
        ours = held.filter(society__session__in=series_of(session)).exclude(participant=None)
        counts = ours.order_by().values_list("society__treatment").annotate(Count("pk"))
        self._taken = Counter(dict(counts))
        others = [solo.participant_id or 0 for solos in self._solos.values() for solo in solos]
        self._browsers = kept_apart(session, [*people, *filter(None, others)])

    def give(self, person: int, kept: str) -> Solo | None:
        """In the treatment that is furthest behind, and in its group that is nearest to whole.
        Ties are drawn. `kept` is the treatment that they must have, if any."""
        random = Random(self._design.seed_of(f"arrival/{self._taken.total()}"))
        names = [kept] if kept else random.sample(list(self._sizes), len(self._sizes))
        names.sort(key=lambda name: self._taken[name] / self._sizes[name])

        def preference(society: Society) -> tuple[float, ...]:
            people = [solo for solo in self._solos[society] if solo.participant_id]
            finished = sum(solo.state == Solo.State.FINISHED for solo in people)
            lot = random.random() if people else society.number
            return names.index(society.treatment), -finished, -len(people), lot

        for society in sorted((s for s in self._solos if s.treatment in names), key=preference):
            if solo := self._seat_in(society, person, random):
                self._solos[society].append(solo)
                self._taken[society.treatment] += 1
                return solo
        return None

    def _seat_in(self, society: Society, person: int, random: Random) -> Solo | None:
        solos, own = self._solos[society], self._browsers.get(person, set())
        if any(own & self._browsers.get(solo.participant_id or 0, set()) for solo in solos):
            return None
        version = solos[0].version if solos else self._session.version
        done = [solo for solo in solos if solo.state == Solo.State.FINISHED]
        try:
            in_turn = seats_in_turn(society, version, done)
        except GameError as error:
            logger.error("Nobody can be seated in society %s. %s", society.number, error)
            return None
        seats = {seat for seat, occupant in in_turn.items() if occupant.kind == "person"}
        if not (free := sorted(seats - {solo.seat for solo in solos})):
            return None
        after = [] if society.treatment in self._design.sealed else [solo.pk for solo in done]
        seat = random.choice(free)
        return Solo(society=society, seat=seat, participant_id=person, version=version, after=after)


def _draw(id: str, people: Mapping[int, str]) -> list[Solo]:
    """Unsaved, but each with its log. `people` gives the treatment that each must have."""
    vacancies = _Vacancies(Session.objects.defer("design").get(pk=id), list(people))
    solos = [solo for person in people.items() if (solo := vacancies.give(*person))]
    logs = Log.objects.bulk_create(Log(session_id=id) for _ in solos)
    for solo, log in zip(solos, logs, strict=True):
        solo.log = log
    return solos


def _still_fits(solo: Solo, session: Session, beside: Iterable[Solo]) -> bool:
    """Since the draw, its seat may have gone, the wording changed, or someone's browser."""
    others = {each.pk: each for each in beside}
    if any(each.seat == solo.seat or each.version != solo.version for each in others.values()):
        return False
    people = [each.participant_id for each in (*others.values(), solo) if each.participant_id]
    return others.keys() >= {*solo.after} and not repeats(people, kept_apart(session, people))


def _start(id: str, drawn: Sequence[Solo]) -> None:
    lock(id)
    session = Session.objects.defer("design").get(pk=id)
    held = Solo.objects.exclude(state=Solo.State.LEFT)
    for solo in drawn:
        waiting = Society.objects.filter(pk=solo.society_id, seated__isnull=True, log__outcome="")
        society = waiting.filter(session__full=False).first()
        if not (society and _still_fits(solo, session, held.filter(society=society))):
            raise Conflict
        person = Participant.objects.get(pk=solo.participant_id or 0)
        rereading = [person.pk] if has_read_otherwise(person, solo.version) else []
        waiting.update(version=solo.version, rereading=[*(society.rereading or ()), *rereading])
        Participant.objects.filter(pk=person.pk).update(society=society)
        solo.pk = None  # This may have been rolled back before.
        solo.save()
    Log.objects.filter(pk__in=[solo.log_id for solo in drawn]).update(due=NOW)
