"""The phases in which players write: in public, to one other, and to the researcher alone."""

from functools import partial
from typing import Any

from torbel.engine import Form, Note, Phrase, Question, Said, Seat, SeatChoice, Table, Text
from torbel_experiments.island.state import Island

Pair = tuple[Seat, Seat]


async def pitches(island: Island) -> None:
    table, final = island.table, island.round.final
    prompt = (
        "Tell the jury why you should win. Everyone will read this."
        if final
        else "Make your pitch for staying in. Everyone will read it."
    )
    for turn, seat in enumerate(table.random.sample(island.active, len(island.active)), 1):
        text = await table.ask(seat, "pitch", Text(prompt, island.settings.pitch_length))
        island.round.pitches[seat] = text
        island.step += 1
        _record(island, table, "pitch", seat, text, island.step, turn=turn)
        aside = ("final pitch" if final else "public pitch") if text else "no pitch given"
        table.tell(table.seats, Said(seat, text, aside))


async def sidebars(island: Island) -> None:
    table, prompt = island.table, "With whom do you want to talk in private?"
    picks = await table.ask_all(
        "sidebar_partner",
        {s: SeatChoice.drawn(prompt, island.others(s), table.random) for s in island.active},
    )
    pairs: list[Pair] = []
    for seat in table.random.sample(island.active, len(island.active)):
        if (partner := picks[seat]) is not None and (partner, seat) not in pairs:
            pairs.append((seat, partner))
    for sitting in _sittings(pairs):
        await table.in_groups(sitting, partial(_exchange, island))
        island.step += island.settings.sidebar_messages


def _sittings(pairs: list[Pair]) -> list[list[Pair]]:
    """Pairs that can talk at the same time, since nobody is in two of them."""
    sittings: list[list[Pair]] = [[] for _ in pairs]
    for pair in pairs:
        next(s for s in sittings if all(set(pair).isdisjoint(other) for other in s)).append(pair)
    return [sitting for sitting in sittings if sitting]


async def _exchange(island: Island, table: Table) -> None:
    settings, (seat, partner) = island.settings, table.seats
    latest: list[Said] = []
    for turn in range(1, settings.sidebar_messages + 1):
        prompt = Phrase(
            "Write in private to {who}. No other player sees it. This is message {n} of {total}.",
            who=partner,
            n=turn,
            total=settings.sidebar_messages,
        )
        text = await table.ask(
            seat, "sidebar", Question(Text(prompt, settings.sidebar_length), latest)
        )
        _record(island, table, "sidebar", seat, text, island.step + turn, to=partner, turn=turn)
        if not text:
            # Before the first line, the partner does not know of the sidebar.
            told = table.seats if turn > 1 else [seat]
            table.tell(told, Note("No message came from {who}, so the sidebar is over.", who=seat))
            return
        aside = Phrase("in private, to {who}", who=partner)
        latest = [Said(seat, text, aside, private=True)]
        table.tell(table.seats, latest[0])
        seat, partner = partner, seat


async def confessionals(island: Island) -> None:
    table = island.table

    def question(seat: Seat) -> Question[dict[str, Any]]:
        fields: dict[str, Any] = {"text": Text("What is your plan?", island.settings.note_length)}
        if island.round.out is None and (candidates := island.candidates(seat)):
            prompt = "Whom do you mean to vote out? This does not bind you."
            fields["intended"] = SeatChoice.drawn(prompt, candidates, table.random)
        form = Form("Your confessional. Only the researcher reads it.", fields)
        return Question(form, facts={"pitches": island.round.pitches})

    answers = await table.ask_all("confessional", question, island.active)
    island.step += 1
    for seat, answer in answers.items():
        text, intended = answer["text"], answer.get("intended")
        _record(island, table, "confessional", seat, text, island.step, intended=intended)
        if text:
            table.tell(seat, Said(seat, text, "confessional, hidden from the others", private=True))


def _record(
    island: Island, table: Table, kind: str, seat: Seat, text: str, step: int, **more: object
) -> None:
    row = {"step": step, "kind": kind, **island.who(seat), "final": int(island.round.final)}
    row |= {"to": None, "turn": None, "text": text, "intended": None, **more}
    table.record("island_talk", **row, source=table.decision(seat, kind))
