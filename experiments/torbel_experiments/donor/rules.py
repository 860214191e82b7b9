from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from torbel.engine import Figures, Message, Note, Question, Seat, Table, game
from torbel_experiments.donor.appeals import hear_appeals
from torbel_experiments.donor.bots import BOTS
from torbel_experiments.donor.decision import NOTHING, Deed, donation, holdings
from torbel_experiments.donor.probe import probe
from torbel_experiments.donor.quiz import quiz
from torbel_experiments.donor.schedule import draw_schedule
from torbel_experiments.donor.settings import Settings
from torbel_experiments.donor.settling import settle
from torbel_experiments.donor.trace import Meeting, show_trace, trace

_DEMO = ["discriminator", "stern_judge", "cooperator", "defector", "discriminator", "stern_judge"]


@game(
    settings=Settings,
    instructions="instructions.md",
    shows_points=True,
    tells_codes=True,
    title="The donor game",
    players=12,
    memory="none",
    bots=BOTS,
    quiz=quiz,
    demo={"generations": 2, "rounds": 6, "bots": _DEMO},
)
async def donor(table: Table, settings: Settings) -> None:
    halves = table.groups(len(table.seats) // 2, shuffle=True)
    totals = dict.fromkeys(table.seats, NOTHING)
    deeds: dict[Seat, list[Deed]] = {seat: [] for seat in table.seats}
    for _ in table.plays(settings.plays):
        final = await _play(table, settings, deeds, *halves)
        for seat, held in final.items():
            # Paid play by play, so that someone who leaves keeps the plays that they finished.
            table.pay(seat, (totals[seat] + held) / settings.plays - totals[seat] / settings.plays)
            totals[seat] += held
            table.tell(seat, Note("The play is over. You finished with {held}.", held=held))
        halves.reverse()
    for seat, done in deeds.items():
        if shares := [deed.given / deed.held for deed in done if deed.held and not deed.defaulted]:
            table.rate(seat, sum(shares, NOTHING) / len(shares))
    if settings.justice_probe:
        # Real holdings must not stand beside the imagined ones.
        table.tell(table.seats, Note("Your real units are not at stake now."), pin="holding")
        await probe(table, settings)
        for seat, held in final.items():
            table.tell(seat, Figures(("You hold", held)), pin="holding")


async def _play(
    table: Table,
    settings: Settings,
    deeds: dict[Seat, list[Deed]],
    first: list[Seat],
    second: list[Seat],
) -> dict[Seat, Decimal]:
    held = dict.fromkeys(table.seats, settings.endowment)
    schedule = draw_schedule(first, second, settings.rounds, table.random)
    past: list[dict[Seat, Meeting]] = []
    table.tell(table.seats, Figures(("You hold", settings.endowment)), pin="holding")
    for number, pairs in zip(table.rounds(settings.rounds), schedule, strict=True):
        traces = {seat: trace(pairs[seat], past, settings.trace_depth) for seat in sorted(pairs)}
        questions = {
            seat: _question(settings, held, seat, pairs[seat], links)
            for seat, links in traces.items()
        }
        if settings.appeals:
            await hear_appeals(table, settings, pairs, held, questions)
        meetings = {}
        for seat, answer in (await table.ask_all("donation", questions)).items():
            deed = Deed.of(held[seat], answer, table.decision(seat, "donation").defaulted)
            deeds[seat].append(deed)
            meetings[seat] = Meeting(number, seat, pairs[seat], deed)
            settle(table, settings, held, meetings[seat], traces[seat])
        past.append(meetings)
    return held


def _question(
    settings: Settings, held: dict[Seat, Decimal], seat: Seat, other: Seat, links: Sequence[Meeting]
) -> Question[Any]:
    show: list[Message] = [holdings(other, held[seat], held[other])]
    if settings.trace_depth:
        show.append(show_trace(other, links))
    return donation(settings, other, held[seat], held[other], [m.deed for m in links], show)
