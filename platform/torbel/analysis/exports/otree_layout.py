"""A session in the layouts of oTree's exports: one wide table, and one for each app.

A part is an app. Its rounds are numbered straight through, across plays and generations.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import IO, Any

from torbel.analysis.exports import factors, people, rows
from torbel.engine.events import Occupant, Place, Seated
from torbel.engine.values import Words
from torbel.history.society import Row, SocietyRows
from torbel.payments.accounts import accounts
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session, Society

WIDE = "all_apps_wide"
_PARTICIPANT = (
    "id_in_session", "code", "label", "_is_bot", "_index_in_pages", "_max_page_index",
    "_current_app_name", "_current_page_name", "time_started_utc", "visited", "mturk_worker_id",
    "mturk_assignment_id", "payoff",
)  # fmt: skip
_SESSION = ("code", "label", "mturk_HITId", "mturk_HITGroupId", "comment", "is_demo")
WIDE_COLUMNS = [*(f"participant.{c}" for c in _PARTICIPANT), *(f"session.{c}" for c in _SESSION)]
_TAKEN = ("id_in_group", "role", "payoff", "agent", "player")
_MODELS = ("player", "group", "subsession")

Slot = tuple[int, Occupant]
Moment = tuple[int, int, int]


@dataclass
class _Turn:
    """What one occupant of a seat did in one round."""

    player: int
    branch: str = ""
    payoff: Decimal = Decimal(0)
    answers: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))

    def add(self, name: str, chosen: Any, source: str) -> None:
        name = f"{name}_" if name in _TAKEN or name.endswith("_source") else name
        self.answers[name].append(int(chosen) if isinstance(chosen, bool) else chosen)
        self.answers[f"{name}_source"].append(source)


class Layout:
    def __init__(self, identified: bool) -> None:
        self._identified = identified
        self._apps: dict[str, int] = {}

    def rows(self, session: Session, copy: IO[bytes]) -> Iterator[tuple[str, Row]]:
        study = design_of(session.pk).study
        apps = _app_names([part.label for part in study.parts])
        for app in apps:
            self._apps.setdefault(app, len(self._apps))
        about = _prefixed(
            "session", _SESSION, code=session.pk, label=session.name, is_demo=int(session.test)
        )
        config = {
            "session.config.name": study.name,
            "session.config.participation_fee": float(study.payment.base),
            "session.config.real_world_currency_per_point": float(study.payment.per_point),
        }
        persons = self._persons(session)
        slots = 0
        groups: Counter[tuple[str, int]] = Counter()
        for society, read in rows.societies(session, copy):
            played = list(_played(society, read, apps, groups))
            ties = rows.ties_of(session, society)
            who: dict[Slot, Row] = {}
            for slot in sorted({slot: None for slot, *_ in played}, key=lambda slot: slot[0]):
                slots += 1
                own = [(app, n, row) for owner, app, n, row in played if owner == slot]
                who[slot] = _prefixed(
                    "participant",
                    _PARTICIPANT,
                    id_in_session=slots,
                    code=f"{session.pk}{slots}",
                    _is_bot=int(slot[1].kind != "person"),
                    _current_app_name=own[-1][0],
                    visited=1,
                    payoff=float(sum(Decimal(repr(row["player.payoff"])) for *_, row in own)),
                    **persons.get(slot[1].participant or 0, {}),
                )
                ours = {
                    "participant.treatment": society.treatment,
                    "participant.society": society.number,
                    "participant.seat": slot[0],
                    "participant.agent": slot[1].agent,
                    "participant.participant": slot[1].participant,
                } | {f"participant.{column}": value for column, value in ties.items()}
                rounds = {f"{a}.{n}.{c}": value for a, n, row in own for c, value in row.items()}
                yield WIDE, who[slot] | ours | about | config | rounds
            in_group = {f"group.{column}": value for column, value in ties.items()}
            yield from ((app, who[slot] | row | in_group | about) for slot, app, _, row in played)

    def rank(self, column: str) -> tuple[int, ...]:
        """For a stable sort of either layout's columns."""
        first, second, *rest = column.split(".")
        if first in self._apps and second.isdecimal() and rest:
            return 3, self._apps[first], int(second), _MODELS.index(rest[0])
        if first in _MODELS:
            return 1, _MODELS.index(first)
        return (0,) if first == "participant" else (2,)

    def _persons(self, session: Session) -> dict[int, Row]:
        persons: dict[int, Row] = {
            person.pk: {"time_started_utc": f"{person.arrived:%Y-%m-%d %H:%M:%S.%f}"}
            for person in people.people(session)
        }
        for account in accounts(session.participants.all()) if self._identified else ():
            persons[account.participant.pk]["label"] = Words(account.external_id, "")
        return persons


def _prefixed(model: str, columns: tuple[str, ...], **values: object) -> Row:
    return {f"{model}.{column}": values.get(column) for column in columns}


def _app_names(labels: list[str]) -> list[str]:
    """Each names a file."""
    names = [re.sub("[^a-z0-9]+", "_", label.lower()).strip("_") or "part" for label in labels]
    taken = Counter([*names, WIDE, factors.TABLE, *people.MONEY_TABLES])
    return [f"{name}_{n}" if taken[name] > 1 else name for n, name in enumerate(names, 1)]


def _played(
    society: Society, read: SocietyRows, apps: list[str], groups: Counter[tuple[str, int]]
) -> Iterator[tuple[Slot, str, int, Row]]:
    for part, moments in sorted(_turns(read).items()):
        app = apps[part - 1]
        for number, (moment, turns) in enumerate(sorted(moments.items()), 1):
            for group in _groups(turns):
                groups[app, number] += 1
                for position, slot in enumerate(group, 1):
                    turn = turns[slot]
                    row = {
                        "player.id_in_group": position,
                        "player.role": None,
                        "player.payoff": float(turn.payoff),
                        "player.agent": slot[1].agent,
                        "player.player": turn.player,
                        **{
                            f"player.{name}": values[0] if len(values) == 1 else values
                            for name, values in turn.answers.items()
                        },
                        "group.id_in_subsession": groups[app, number],
                        "group.treatment": society.treatment,
                        "group.society": society.number,
                        "subsession.round_number": number,
                        "subsession.generation": moment[0],
                        "subsession.play": moment[1],
                        "subsession.round": moment[2],
                    }
                    yield slot, app, number, row


def _turns(read: SocietyRows) -> dict[int, dict[Moment, dict[Slot, _Turn]]]:
    """By part. What comes before a generation's rounds, such as a strategy, is in its first."""
    parts: dict[int, dict[Moment, dict[Slot, _Turn]]] = defaultdict(lambda: defaultdict(dict))

    def turn_of(place: Place, seated: Seated) -> _Turn:
        turns = parts[place.part][place.generation, place.play or 1, place.round or 1]
        return turns.setdefault((seated.seat, seated.occupant), _Turn(seated.player))

    for ask in read.settled():
        if not ask.credited.role:
            turn = turn_of(ask.place, ask.credited)
            turn.add(ask.name, read.value(ask.answer.chosen), ask.answer.source)
            if ask.name != "strategy":
                turn.branch = max(turn.branch, ask.branch, key=len)
    for ask, question, given in read.survey_answers():
        turn_of(ask.place, ask.seated).add(question, given, ask.answer.source)
    for points in read.payouts:
        if not points.seated.role:
            turn_of(points.paid.place, points.seated).payoff += points.paid.points
    for score in read.scores():
        for moment, turns in parts[score["part"]].items():
            if score["seat"] and moment[0] == score["generation"]:
                seated = read.players[score["player"]]
                turns.setdefault((seated.seat, seated.occupant), _Turn(seated.player))
    return parts


def _groups(turns: dict[Slot, _Turn]) -> list[list[Slot]]:
    """Those who were asked at one table. If there was just one, the unasked were at it too."""
    tables: dict[str, list[Slot]] = defaultdict(list)
    several = len({turn.branch for turn in turns.values()} - {""}) > 1
    for slot in sorted(turns, key=lambda slot: slot[0]):
        tables[turns[slot].branch if several else ""].append(slot)
    return list(tables.values())
