"""What a player is told. The partner's score stays out of it, as it would give values away."""

from torbel.engine import Items, Message, Note, Phrase, Said, Seat, Table
from torbel_experiments.bargaining.negotiation import SIDES, Negotiation
from torbel_experiments.bargaining.phrases import listed
from torbel_experiments.bargaining.splits import KINDS, PLURALS, Counts, rest, worth
from torbel_experiments.bargaining.talk import MISSED, Move

_DEEDS = {"accept": "accepted the offer", "end": "ended the talk", "no_deal": "declared no deal"}
_ENDINGS = {
    "end": "{who} ended the talk.",
    "cap": "The talk has reached its limit.",
    "time": "The time for talking is over.",
    "silence": "The talk has stopped, because answers did not arrive.",
}


class Offer(Items, kind="items"):
    """Items that the viewer can accept. Being marked lets the widget follow a talk without turns,
    where an offer arrives while the viewer's ask stays as it was."""

    def __init__(self, title: Phrase, take: Counts) -> None:
        Message.__init__(self, title=title, rows=item_rows(take), offered=take)


def item_rows(counts: Counts) -> list[tuple[str, str, int, str]]:
    return [(k, p.capitalize(), n, "") for k, p, n in zip(KINDS, PLURALS, counts, strict=True)]


def show_pool(negotiation: Negotiation, side: int) -> Items:
    rows = zip(item_rows(negotiation.talk.pool), negotiation.values[side], strict=True)
    return Items(
        "The pool, and your values",
        [(*row[:3], Phrase("{points} each", points=_points(value))) for row, value in rows],
    )


def tell_start(negotiation: Negotiation) -> None:
    table, seats = negotiation.table, negotiation.seats
    for side, seat in enumerate(seats):
        table.tell(seat, Note("You are bargaining with {who}.", who=seats[1 - side]))
        table.tell(seat, show_pool(negotiation, side), pin="pool")
    _pin_no_offer(negotiation)


def tell_move(negotiation: Negotiation, move: Move) -> None:
    table, mover = negotiation.table, negotiation.seats[move.side]
    if move.action == MISSED:
        table.tell(table.seats, Note("No answer came from {who}.", who=mover))
    elif move.action == "offer" and move.take:
        _tell_offer(negotiation, move, move.take)
    else:
        deed = _DEEDS.get(move.action, "" if move.words else "chose to say nothing")
        table.tell(table.seats, Said(mover, move.words, deed))


def _tell_offer(negotiation: Negotiation, move: Move, take: Counts) -> None:
    table, left = negotiation.table, rest(negotiation.talk.pool, take)
    mover, other = negotiation.seats[move.side], negotiation.seats[1 - move.side]
    table.tell(mover, Said(mover, move.words, Phrase("asked for {own}", own=listed(take))))
    table.tell(other, Said(mover, move.words, Phrase("offered you {own}", own=listed(left))))
    table.tell(mover, Items("Your offer stands. You would get", item_rows(take)), pin="offer")
    table.tell(other, Offer(Phrase("{who} offers you", who=mover), left), pin="offer")


def tell_ending(negotiation: Negotiation) -> None:
    _pin_no_offer(negotiation)
    if news := _ENDINGS.get(negotiation.ending):
        who = negotiation.seats[negotiation.talk.moves[-1].side]
        negotiation.table.tell(negotiation.seats, Note(news, who=who))


def tell_result(negotiation: Negotiation) -> None:
    table = negotiation.table
    for side in SIDES:
        seat = negotiation.seats[side]
        table.tell(seat, _result(negotiation, side))
        if bonus := negotiation.bonus(side):
            news = "Yours is the higher score, which earns a bonus of {bonus}."
            table.tell(seat, Note(news, bonus=bonus))
        if negotiation.settings.negotiations > 1:
            table.tell(seat, Note("Your points so far: {n}", n=table.points(seat)), pin="points")


def tell_partner_left(table: Table, seat: Seat) -> None:
    [partner] = table.others(seat)
    news = "{who} has left, so this negotiation is called off. It does not count against your pay."
    table.tell(seat, Note(news, who=partner))


def _result(negotiation: Negotiation, side: int) -> Note:
    seats, takes = negotiation.seats, negotiation.takes
    if negotiation.outcome == "deal":
        points = _points(worth(takes[side], negotiation.values[side]))
        return Note(
            "Deal. You get {own}, and score {points}.", own=listed(takes[side]), points=points
        )
    if negotiation.outcome == "no_deal":
        who = seats[negotiation.talk.moves[-1].side]
        return Note("{who} declared no deal, so you both score 0.", who=who)
    if absent := [seats[each] for each in (side, 1 - side) if each not in takes]:
        return Note("No entry came from {who}, so you both score 0.", who=absent[0])
    return Note(
        "You entered {own}, and {who} entered {other}. That does not add up to the pool, so you "
        "both score 0.",
        own=listed(takes[side]),
        who=seats[1 - side],
        other=listed(takes[1 - side]),
    )


def _pin_no_offer(negotiation: Negotiation) -> None:
    if negotiation.settings.offers:
        negotiation.table.tell(negotiation.seats, Note("No offer stands."), pin="offer")


def _points(number: int) -> Phrase:
    return Phrase("{n} point" if number == 1 else "{n} points", n=number)
