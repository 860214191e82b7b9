"""The stored sessions that a study builds on: an earlier wave, or societies that it continues."""

import math
from collections import Counter
from collections.abc import Callable

from django.db.models import QuerySet

from torbel.sessions.models import Participant
from torbel.storage.models import Intervention, Session, Society
from torbel.studies.design import Design, FrozenPart
from torbel.studies.schema import HUMAN


class NotReady(Exception):
    """Says what a study still needs before it can be opened."""


def wave_before(design: Design, among: QuerySet[Session], test: bool) -> list[str]:
    """The ids of its sessions. A test session invites from tests, and needs none."""
    if not (wave := design.study.wave):
        return []
    named = among.filter(name=wave.after, test=test, batch=False).order_by("created")
    if test:
        return list(named.exclude(ended=None).values_list("pk", flat=True))
    if not named.exists():
        raise NotReady(
            f"No session of a study named {wave.after!r} has been run here. As wave.after, give "
            "the name in its study file."
        )
    waiting = named.filter(societies__log__outcome="", societies__solos__state="finished")
    if unfinished := named.filter(ended=None).first() or waiting.first():
        raise NotReady(
            f"Session {unfinished.pk} of {wave.after!r} is still going on. End it first, so that "
            "all who finish it are invited."
        )
    return list(named.values_list("pk", flat=True))


def invited(design: Design, session: Session | None = None) -> QuerySet[Participant]:
    """Those who finished the wave before, and had not been erased when `session` opened."""
    erased = Intervention.objects.filter(
        session__in=design.earlier_wave, action=Intervention.Action.ERASE
    )
    erased = erased.filter(at__lt=session.created) if session else erased
    finishers = Participant.objects.filter(session__in=design.earlier_wave, outcome="completed")
    return finishers.exclude(pk__in=erased.values("participant")).order_by("pk")


def blocks_for_invited(design: Design) -> int:
    """How many societies of each treatment can seat them all."""
    counts = Counter(invited(design).values_list("society__treatment", flat=True))
    if not counts:
        raise NotReady("Nobody finished the earlier wave, so there is nobody to invite.")
    own = {t.name: t.people * design.links(t.name) for t in design.study.treatments if t.people}
    if own.keys().isdisjoint(counts):
        return math.ceil(counts.total() / design.seats)
    if missing := sorted(counts.keys() - own.keys()):
        raise NotReady(
            f"People keep their treatment, and this study has none named {missing[0]!r} with "
            "people. Add it. To assign them anew, give every treatment a new name."
        )
    return max(math.ceil(count / own[name]) for name, count in counts.items())


def sources(
    design: Design, among: QuerySet[Session], blocks: int, design_of: Callable[[str], Design]
) -> list[Society]:
    """The stored societies that it continues, one for each block."""
    if not (wanted := design.study.continues):
        return []
    if not (session := among.filter(pk=wanted.session).defer("design").first()):
        raise NotReady(f"There is no session {wanted.session!r} here to continue.")
    source = design_of(session.pk)
    names = list(source.cells)
    name = wanted.treatment or (names[0] if len(names) == 1 else "")
    if name not in names:
        raise NotReady(f"As continues.treatment, name one of: {', '.join(names)}.")
    _check_fits(design, source, name, wanted.generation)
    finished = session.societies.filter(treatment=name, log__outcome="completed")
    if len(found := list(finished[:blocks])) < blocks:
        raise NotReady(
            f"Each stored society is continued once in a treatment, and session {session.pk} "
            f"has {len(found)} that finished, not {blocks}."
        )
    return found


def _check_fits(design: Design, source: Design, name: str, generation: int) -> None:
    stored, games = source.study.treatment(name), _games(source, name)
    if stored.people or source.study.continues or len(games) != 1:
        raise NotReady("Only a society of agents alone, from its start in one game, can go on.")
    if (played := games[0].settings["generations"]) < max(generation - 1, 2):
        raise NotReady(
            f"Generation {generation} cannot follow. The stored societies played {played}, and "
            "need to have played the one before it, and at least two."
        )
    for agent in (*stored.cast, *games[0].agents):
        kept, was = design.agents_in_use.get(agent), source.study.agents[agent]
        other = design.policies.get(getattr(kept, "learned", "")) != source.policies.get(
            getattr(was, "learned", "")
        )
        if other or any(getattr(kept, key, 0) != getattr(was, key, 0) for key in ("model", "bot")):
            raise NotReady(f"The stored societies have the agent {agent!r}. Seat the same one.")
        before, now = (each.personas.get(agent) for each in (source, design))
        if bool(before) != bool(now) or (before and now and {*before.ids} - {*now.ids}):
            raise NotReady(f"Survivors keep their personas. Give {agent!r} the same as it had.")
    for treatment in design.study.treatments:
        [game] = _games(design, treatment.name)
        if (game.game, treatment.size) != (games[0].game, stored.size):
            raise NotReady(f"The stored societies are of {stored.size}, in {games[0].game}.")
        if treatment.people > (room := _room(games[0], game, stored.size, generation)):
            raise NotReady(f"People take newcomers' seats, so give {HUMAN} at most {room}.")


def _games(design: Design, treatment: str) -> list[FrozenPart]:
    return [part for part in design.cells[treatment] if part.instructions]


def _room(before: FrozenPart, now: FrozenPart, size: int, generation: int) -> int:
    rivals = before.settings["subsocieties"] if before.settings["selection"] == "groups" else size
    changes = (c for c in now.settings["schedule"] if c["generation"] == generation)
    return int(rivals // 2 * (size // rivals) - sum(sum(c["invaders"].values()) for c in changes))
