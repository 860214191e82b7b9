"""The exported tables: `bargaining` by player and negotiation, and `bargaining_turns` by turn."""

from collections.abc import Iterator

from torbel_experiments.bargaining import measures
from torbel_experiments.bargaining.negotiation import SIDES, Negotiation
from torbel_experiments.bargaining.reading import Reading
from torbel_experiments.bargaining.splits import KINDS, PLURALS, Counts, Values, by_kind
from torbel_experiments.bargaining.talk import MISSED

Row = dict[str, object]


def record(negotiation: Negotiation, reading: Reading | None = None) -> None:
    turns = list(_turns(negotiation, reading))
    # Tactics are unknown, rather than absent, unless every message's offer is known.
    read = reading and all(label.action for label in reading.labels.values())
    for side in sorted(SIDES, key=negotiation.seats.__getitem__):
        row = _side(negotiation, side)
        for tactic in (measures.feigned_interest, measures.stubbornness):
            known = negotiation.settings.offers or read
            row[tactic.__name__] = int(tactic(turns, row["player"])) if known else None
        negotiation.table.record("bargaining", **row, labelled=reading and reading.labelled)
    for turn in turns:
        negotiation.table.record("bargaining_turns", **turn)


def scenario_columns(pool: Counts, mine: Values, theirs: Values) -> Row:
    return {**by_kind(pool), **_values("value", mine), **_values("partner_value", theirs)}


def take_columns(take: Counts | None) -> Row:
    return {f"take_{plural}": take and take[kind] for kind, plural in enumerate(PLURALS)}


def _values(name: str, values: Values) -> Row:
    return {f"{name}_{kind}": value for kind, value in zip(KINDS, values, strict=True)}


def _who(negotiation: Negotiation, side: int) -> Row:
    table, seat, other = negotiation.table, negotiation.seats[side], negotiation.seats[1 - side]
    return {
        "pair": int(min(seat, other)),
        "seat": int(seat),
        "player": table.player(seat),
        "agent": table.occupant(seat).agent,
        "kind": table.occupant(seat).kind,
        "partner": table.player(other),
        "partner_agent": table.occupant(other).agent,
        "partner_kind": table.occupant(other).kind,
    }


def _side(negotiation: Negotiation, side: int) -> Row:
    talk, values = negotiation.talk, negotiation.values
    made = [move for move in talk.moves if move.action != MISSED]
    closer = talk.moves[-1].side if negotiation.ending in ("accept", "end", "no_deal") else None
    row = {
        **_who(negotiation, side),
        **scenario_columns(talk.pool, values[side], values[1 - side]),
        "spoke_first": int(bool(made) and made[0].side == side),
        "turns": len(made),
        "missed_turns": sum(m.action == MISSED and m.side == side for m in talk.moves),
        "ending": negotiation.ending,
        "ended_talk": int(closer == side),
        "walked_away": int(closer == side and negotiation.ending == "no_deal"),
        "outcome": negotiation.outcome,
        **take_columns(negotiation.takes.get(side)),
        "selection_source": negotiation.selections.get(side),
        "score": negotiation.score(side),
        "partner_score": negotiation.score(1 - side),
        "won": int(negotiation.won(side)),
        "bonus": negotiation.bonus(side),
    }
    return row | {"pareto": int(measures.is_optimal(row)) if measures.is_deal(row) else None}


def _turns(negotiation: Negotiation, reading: Reading | None) -> Iterator[Row]:
    for index, move in enumerate(negotiation.talk.moves):
        label = reading.labels.get(index) if reading else None
        structured = move.action if move.take else None
        yield {
            **_who(negotiation, move.side),
            **_values("value", negotiation.values[move.side]),
            "turn": index + 1,
            "action": move.action,
            "message": move.words,
            "source": negotiation.decisions[index],
            "proposal": label.action if label else structured,
            **take_columns(label.take if label else move.take),
            "labelled": reading.labelled if reading and label else None,
            "label_source": label and label.decision,
        }
