from decimal import Decimal
from functools import partial

from torbel.engine import Amount, Effect, Figures, Note, Phrase, Question, Seat, Table, game
from torbel.engine.numbers import rounded
from torbel_experiments.donor.bots import BOTS
from torbel_experiments.donor.quiz import quiz
from torbel_experiments.donor.schedule import draw_schedule
from torbel_experiments.donor.settings import Settings
from torbel_experiments.donor.trace import Gift, show_trace, trace

NOTHING = Decimal(0)


@game(
    settings=Settings,
    instructions="instructions.md",
    title="The donor game",
    players=12,
    memory="none",
    bots=BOTS,
    quiz=quiz,
    demo={"generations": 2, "rounds": 6, "bots": ["discriminator", "stern_judge", *BOTS]},
)
async def donor(table: Table, settings: Settings) -> None:
    halves = table.groups(len(table.seats) // 2, shuffle=True)
    totals = dict.fromkeys(table.seats, NOTHING)
    for _ in table.plays(settings.plays):
        for seat, held in (await _play(table, settings, *halves)).items():
            # Paid play by play, so that someone who leaves keeps the plays that they finished.
            table.pay(seat, (totals[seat] + held) / settings.plays - totals[seat] / settings.plays)
            totals[seat] += held
            table.tell(seat, Note("The play is over. You finished with {held}.", held=held))
        halves.reverse()


async def _play(
    table: Table, settings: Settings, first: list[Seat], second: list[Seat]
) -> dict[Seat, Decimal]:
    held = dict.fromkeys(table.seats, settings.endowment)
    schedule = draw_schedule(first, second, settings.rounds, table.random)
    past: list[dict[Seat, Gift]] = []
    table.tell(table.seats, Figures(("You hold", settings.endowment)), pin="holding")
    for number, pairs in zip(table.rounds(settings.rounds), schedule, strict=True):
        question = partial(_question, settings, held, pairs, past)
        given = await table.ask_all("donation", question, sorted(pairs))
        gifts = {}
        for seat, amount in given.items():
            defaulted = table.decision(seat, "donation").defaulted
            gift = gifts[seat] = Gift(number, seat, pairs[seat], held[seat], amount, defaulted)
            _record(table, gift, held[pairs[seat]], trace(pairs[seat], past, settings.trace_depth))
            _settle(table, settings, held, gift)
        past.append(gifts)
    return held


def _question(
    settings: Settings,
    held: dict[Seat, Decimal],
    pairs: dict[Seat, Seat],
    past: list[dict[Seat, Gift]],
    seat: Seat,
) -> Question[Decimal]:
    other = pairs[seat]
    links = trace(other, past, settings.trace_depth)
    preview = [
        Effect("You would hold", held[seat], Decimal(-1)),
        Effect(Phrase("{who} would hold", who=other), held[other], settings.multiplier),
    ]
    prompt = Phrase("How much do you give to {who}?", who=other)
    holdings = Figures(("You hold", held[seat]), (Phrase("{who} holds", who=other), held[other]))
    return Question(
        Amount(prompt, NOTHING, held[seat], default=NOTHING, preview=preview),
        show=[holdings, show_trace(other, links)] if settings.trace_depth else [holdings],
        facts={
            "held": held[seat],
            "recipient_held": held[other],
            "trace": [g.share for g in links],
        },
    )


def _settle(table: Table, settings: Settings, held: dict[Seat, Decimal], gift: Gift) -> None:
    giver, other = gift.donor, gift.recipient
    gain = rounded(gift.given * settings.multiplier, 2)
    held[giver] -= gift.given
    held[other] += gain
    if gift.defaulted:
        gave = "You made no choice, so {who} got nothing. You hold {held}."
        got = "{who} made no choice, so you got nothing. You hold {held}."
    else:
        gave = "You gave {given} to {who}, who gained {gain}. You hold {held}."
        got = "{who} gave you {given}, so you gained {gain}. You hold {held}."
    for seat, news, who in ((giver, gave, other), (other, got, giver)):
        table.tell(seat, Note(news, who=who, given=gift.given, gain=gain, held=held[seat]))
        table.tell(seat, Figures(("You hold", held[seat])), pin="holding")


def _record(table: Table, gift: Gift, recipient_held: Decimal, links: list[Gift]) -> None:
    shown: dict[str, object] = {}
    for number, link in enumerate(links, 1):
        shown[f"trace_{number}_deed"] = link.kind
        shown[f"trace_{number}_share"] = link.share
        shown[f"trace_{number}_to"] = table.player(link.recipient)
    table.record(
        "donor",
        donor=table.player(gift.donor),
        recipient=table.player(gift.recipient),
        held=gift.held,
        given=gift.given,
        source=table.decision(gift.donor, "donation"),
        recipient_held=recipient_held,
        **shown,
    )
