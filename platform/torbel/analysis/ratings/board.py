"""The leaderboard of some sessions: who is rated how, what was left out, and why."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from torbel.analysis.ratings import skill
from torbel.analysis.ratings.contests import CAUSES, Contest, connected, contests_in
from torbel.analysis.ratings.entrants import Entrants
from torbel.analysis.ratings.skill import Skill
from torbel.history.society import SocietyRows
from torbel.history.stored import slim_events
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.studies.problems import suggestion


class BadChoice(Exception):
    """An option names what the sessions do not have."""


@dataclass
class Rating:
    agent: str
    kind: str
    definition: str
    mu: float = Skill().mu
    sigma: float = Skill().sigma
    # Rated games, and those in which one of its seats had more points than any other agent's.
    games: int = 0
    wins: int = 0
    # Its games that were not rated, and by cause, those that it spoiled itself.
    spoiled: int = 0
    caused: dict[str, int] = field(default_factory=dict)
    unfinished: int = 0
    # The kinds of game behind the rating.
    played: list[str] = field(default_factory=list)


class Board:
    def __init__(
        self,
        sessions: Iterable[Session],
        game: str | None = None,
        without: Collection[str] = (),
        tolerate: float = 0,
    ) -> None:
        """`tolerate` is the largest share of a player's decisions that may lapse in a game."""
        self.game, self.tolerate = game, tolerate
        self.warnings: list[str] = []
        self.rated = self.spoiled = self.unfinished = self.unopposed = 0
        ordered = sorted(set(sessions), key=lambda session: (session.created, session.pk))
        self.sessions = sorted(self._originals(ordered), key=ordered.index)
        designs = {session.pk: design_of(session.pk) for session in self.sessions}
        parts = [part for d in designs.values() for cell in d.cells.values() for part in cell]
        self.games = sorted({_short(part.game) for part in parts} - {"survey"})
        if game is not None and game not in self.games:
            raise BadChoice(f"No game {game!r} is played here." + suggestion(game, self.games))
        self._entrants = Entrants(designs)
        self._ratings: dict[str, Rating] = {}
        self._skills: dict[str, Skill] = {}
        self._met: set[tuple[str, str]] = set()
        for session in self.sessions:
            for contest in contests_of(session):
                if game in (None, _short(contest.game)):
                    self._add(contest, self._entrants.names[session.pk])
        for name, (mu, sigma) in self._skills.items():
            self._ratings[name].mu, self._ratings[name].sigma = mu, sigma
        self.hidden = self._named(without)
        self.ratings = sorted(
            (rating for name, rating in self._ratings.items() if name not in self.hidden),
            key=lambda rating: (not rating.games, -rating.mu, rating.agent),
        )
        self.warnings += [*self._entrants.warnings, *self._cautions()]

    def _originals(self, sessions: list[Session]) -> Iterator[Session]:
        """Leaves out whatever would count the same games twice."""
        scripted: dict[tuple[str, int], str] = {}
        # A run that got further begins with the games of a shorter or an interrupted one.
        for session in sorted(sessions, key=lambda s: -s.logs.filter(outcome="completed").count()):
            design = design_of(session.pk)
            if lineage := session.lineage:
                repeats = f"is a {lineage['kind']} of {lineage['session']}"
            elif first := scripted.get(key := (_script(design), design.seed)):
                repeats = f"repeats {first}, with the same bots and seed"
            else:
                if not (design.models or design.study.has_people):
                    scripted[key] = session.pk
                yield session
                continue
            self.warnings.append(f"Session {session.pk} {repeats}, and is not rated.")

    def _add(self, contest: Contest, names: dict[str, str]) -> None:
        # A seat that nobody took has no agent, and leaves the game unfinished.
        results = [result for result in contest.results.values() if result.agent in names]
        present = {name: self._rating(names[name]) for name in {r.agent for r in results}}
        lapsed = {
            (result.agent, cause)
            for result in results
            if result.lapses.total() > self.tolerate * result.decisions
            for cause in result.lapses
        }
        if lapsed:
            self.spoiled += 1
            for rating in present.values():
                rating.spoiled += 1
            for name, cause in sorted(lapsed):
                present[name].caused[cause] = present[name].caused.get(cause, 0) + 1
        elif not contest.finished or len(results) < len(contest.results):
            self.unfinished += 1
            for rating in present.values():
                rating.unfinished += 1
        elif wins := skill.meetings(contest, names):
            self.rated += 1
            self._met.update(wins)
            skill.update(self._skills, wins)
            best = max(result.points for result in results)
            leaders = {result.agent for result in results if result.points == best}
            for name, rating in present.items():
                rating.games += 1
                rating.wins += leaders == {name}
                rating.played = sorted({*rating.played, _short(contest.game)})
        else:
            self.unopposed += 1

    def _rating(self, name: str) -> Rating:
        entrant = self._entrants.by_name[name]
        return self._ratings.setdefault(name, Rating(name, entrant.kind, entrant.definition))

    def _named(self, names: Collection[str]) -> list[str]:
        known = {label: entrant.name for label, entrant in self._entrants.by_name.items()}
        for name in names:
            if name not in {*known, *known.values()}:
                raise BadChoice(f"There is no agent {name!r} here." + suggestion(name, known))
        return sorted(label for label, name in known.items() if label in names or name in names)

    def _cautions(self) -> Iterator[str]:
        played = sorted({game for rating in self._ratings.values() for game in rating.played})
        if len(played) > 1:
            yield f"These ratings mix different games: {', '.join(played)}. Rate each alone too."
        if len({session.test for session in self.sessions}) > 1:
            yield "These ratings mix test sessions with real ones."
        circles = sorted(sorted(circle) for circle in connected(self._met))
        if len(circles) > 1:
            listed = "; ".join(", ".join(circle) for circle in circles)
            yield f"These groups never met, so their ratings cannot be compared: {listed}."
        if unrated := [rating.agent for rating in self.ratings if not rating.games]:
            yield f"With no rated game against another agent: {', '.join(unrated)}."
        if self.spoiled:
            causes = Counter(cause for r in self._ratings.values() for cause in r.caused)
            yield (
                f"Spoiled, and not rated: {self.spoiled:,} of {self.spoiled + self.rated:,} games "
                f"({', '.join(words for cause, words in CAUSES.items() if causes[cause])})."
            )


def _script(design: Design) -> str:
    """The fingerprint, whatever the study is called and however many societies it has."""
    study = design.study.model_copy(update={"name": "", "title": "", "societies": 1})
    return design.model_copy(update={"study": study}).fingerprint


def _short(game: str) -> str:
    return game.rpartition(":")[2]


def contests_of(session: Session) -> Iterator[Contest]:
    begun = session.societies.filter(log__length__gt=0).order_by("number")
    for number, log, length in list(begun.values_list("number", "log", "log__length")):
        yield from _stored(session.pk, number, log, length)


@lru_cache(maxsize=5000)
def _stored(session: str, number: int, log: int, length: int) -> list[Contest]:
    """A log only grows, so the console reads it again only when its length has changed."""
    return list(contests_in(SocietyRows(number, slim_events(log), {})))
