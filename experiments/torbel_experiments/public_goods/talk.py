"""The chat before a contribution, and the mediator's summary of it."""

from torbel.engine import Note, Phrase, Question, Said, Seat, Table, Text, chat
from torbel_experiments.public_goods.settings import Settings

_BRIEF = (
    "You are the mediator, not a player. This is the chat of one group, which is about to "
    "contribute to its pot:"
)
_REQUEST = (
    "Summarise this chat for the group in one or two sentences: what was proposed, and whether "
    "they agree. Take no side, and do not say who said what."
)
_KINDS = {"model": "AI", "bot": "bot", "recording": "recording"}


async def talk(table: Table, settings: Settings, group: int) -> None:
    lines = await chat(table, settings.chat_messages, settings.chat_length, settings.chat_seconds)
    if settings.mediator and lines:
        await _mediate(table, table.guest("mediator", settings.mediator), settings, group, lines)


async def _mediate(
    table: Table, mediator: Seat, settings: Settings, group: int, lines: list[tuple[Seat, str]]
) -> None:
    # A guest would see seats under their lasting names, and could repeat those to the group.
    speakers = list(dict.fromkeys(seat for seat, _ in lines))
    shown = [Said(Phrase("Speaker {n}", n=speakers.index(seat) + 1), said) for seat, said in lines]
    question = Question(
        Text(_REQUEST, settings.summary_length),
        show=[Note(_BRIEF), *shown],
        facts={"messages": len(lines), "speakers": len(speakers)},
    )
    summary = await table.ask(mediator, "summary", question)
    decision = table.decision(mediator, "summary")
    kind = _KINDS[table.occupant(mediator).kind]
    if decision.defaulted:
        news = Note("The mediator ({kind}) failed to answer, so there is no summary.", kind=kind)
        table.tell(table.seats, news)
    else:
        table.tell(table.seats, Said("The mediator", summary, kind))
    table.record("summaries", group=group, text=summary, source=decision)
