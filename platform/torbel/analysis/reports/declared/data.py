"""From a declared outcome to the cases of its regression, each with its covariates."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from torbel.analysis.reports import generic
from torbel.analysis.reports.dataset import Dataset, Part, counts, registered, unit_of
from torbel.engine.findings import UNCHOSEN, Evidence, Outcome, Row, observed, society_of
from torbel.engine.questionnaire.questions import DECLINED
from torbel.engine.survey import survey
from torbel.studies.analysis_checks import includes, items_of, untreated_parts
from torbel.studies.analysis_plan import SOCIETY
from torbel.studies.design import Design
from torbel.studies.schema import HUMAN

# What erasure leaves of a text is among them.
_NO_VALUE = (None, "", DECLINED, "[erased]")
_PLAIN_QUOTES = str.maketrans('“”"’', "''''")


class Key(NamedTuple):
    unit: tuple[str, int]
    session: str
    treatment: str
    # Those whom it is of: one, or a society's members.
    who: tuple[Hashable, ...]


@dataclass
class Case:
    """A player's mean, or a society's own value."""

    key: Key
    total: float = 0
    weight: float = 0
    # By covariate, the values that its players have.
    covariates: dict[str, list[float | str]] = field(default_factory=dict)


def outcomes_of(dataset: Dataset, design: Design, number: int) -> list[Outcome]:
    """With those that have no observations."""
    part = Part(number, design.study.parts[number - 1].game)
    evidence = Evidence(dataset.parts[part], dataset.settings)
    if part.game == survey.name:
        return list(_items(evidence, design, number))
    find = registered()[part.game].load() if part.game in registered() else generic.findings
    return [finding for finding in find(evidence) if isinstance(finding, Outcome)]


def _items(evidence: Evidence, design: Design, number: int) -> Iterator[Outcome]:
    answers = [row for row in evidence.rows("surveys") if _is_own(row, "answer")]
    for item in items_of(design, number).values():
        if item.kind not in ("text", "date"):
            seen = observed(
                (r for r in answers if r["question"] == item.name), lambda r: r["answer"]
            )
            yield Outcome(item.name, seen, item.label, item.kind == "boolean", own_choice=True)


def named(outcomes: Sequence[Outcome], name: str) -> Outcome | None:
    """Whatever its capitals and kind of quotation marks, unless another differs only in those."""
    alike = [outcome for outcome in outcomes if _plain(outcome.name) == _plain(name)]
    return min(alike, key=lambda outcome: outcome.name != name, default=None)


def _plain(name: str) -> str:
    return name.translate(_PLAIN_QUOTES).casefold()


def _is_own(row: Row, column: str) -> bool:
    return row.get("source") not in (*UNCHOSEN, "substitute") and row[column] not in _NO_VALUE


class Players:
    """Who each player is, and what is known of them."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._societies: dict[tuple[str, int], dict[int, tuple[str, Hashable]]] = defaultdict(dict)
        # By who and name: the first value, and whether it came before treatment.
        self._values: dict[tuple[Hashable, str], tuple[Any, bool]] = {}
        untreated = {session: untreated_parts(d) for session, d in dataset.designs.items()}
        tables = [
            (t, of.get(t, ()))
            for of in dataset.parts.values()
            for t in ("scores", "vars", "surveys")
        ]
        rows = [(table, row) for table, rows in tables for row in rows if row.get("player")]
        for table, row in sorted(rows, key=lambda r: (bool(r[1]["generation"]), r[1]["part"])):
            # A person has another player's number in each generation that they come into anew.
            person = row.get("participant")
            who = (row["session"], person) if person else (*society_of(row), row["player"])
            self._societies[society_of(row)].setdefault(row["player"], (row["agent"], who))
            name, value = ("name", "value") if table == "vars" else ("question", "answer")
            if table != "scores" and _is_own(row, value):
                brought = table == "vars" and not row["generation"]
                before = brought or row["part"] in untreated[row["session"]]
                self._values.setdefault((who, row[name]), (row[value], before))

    def cases(
        self, outcome: Outcome, of: str, covariates: Sequence[str], unaffected: Sequence[str]
    ) -> list[Case]:
        found: dict[Key, Case] = {}
        for seen in filter(counts, self._dataset.as_designed(outcome).observations):
            row, members = seen.row, self._societies[society_of(seen.row)]
            if seen.player is None:
                who = self._whole(row, of)
            elif of == SOCIETY or seen.player not in members:
                continue
            else:
                agent, one = members[seen.player]
                # A questionnaire has no scores, by which the dataset knows its players.
                stood_in = self._dataset.player(row, seen.player) and not self._dataset.actor(seen)
                who = (one,) if includes(of, agent) and not stood_in else ()
            if who:
                key = Key(unit_of(seen), row["session"], row["treatment"], who)
                case = found.setdefault(key, Case(key))
                case.total += float(seen.value) * seen.weight
                case.weight += seen.weight
        for case in found.values():
            for name in covariates:
                known = filter(None, (self._values.get((who, name)) for who in case.key.who))
                case.covariates[name] = [
                    float(value) if isinstance(value, int | float | Decimal) else str(value)
                    for value, before in known
                    if before or name in unaffected
                ]
        return list(found.values())

    def _whole(self, row: Row, of: str) -> tuple[Hashable, ...]:
        """A society's value is that of `of` only if nobody else played in it. Its covariates are
        its people's, or with none its agents'."""
        members = self._societies[society_of(row)]
        for player, (agent, _) in members.items() if of != SOCIETY else ():
            if not includes(of, agent) or self._dataset.had_substitute(row, player):
                return ()
        people = [who for agent, who in members.values() if agent == HUMAN]
        return tuple(dict.fromkeys(people or [who for _, who in members.values()]))
