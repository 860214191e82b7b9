"""A dilemma with one's neighbours, in a drawn network whose ties can change."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations
from random import Random

from pydantic import Field

from torbel.engine import (
    AskView,
    Boolean,
    GameSettings,
    Network,
    Question,
    QuizItem,
    Seat,
    SeatChoice,
    Table,
    game,
)
from torbel.engine.findings import Evidence, Finding
from torbel_experiments.library.common import (
    Count,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(GameSettings):
    rounds: int = Field(10, ge=1, le=1000)
    """How many times it is played."""
    cost: Count = 5
    """What helping costs, for each neighbour."""
    benefit: Count = 10
    """What each neighbour gains."""
    density: Decimal = Field(Decimal("0.4"), ge=0, le=1, decimal_places=2)
    """The share of all pairs that are tied at the start."""
    rewiring: bool = True
    """Between rounds, each may cut one tie and propose one."""

    def asks_per_player(self, players: int) -> int:
        return 1 + 2 * self.rewiring

    def problem(self, players: int) -> str | None:
        return None if 3 <= players <= 50 else "it needs 3 to 50 players"


def conditional(ask: AskView, random: Random) -> object:
    """I help if at least half of my neighbours did, and keep my ties."""
    if ask.name != "help":
        return "nobody"
    return (helped := ask.facts["helped_you"]) is None or 2 * helped >= ask.facts["neighbours"]


def defector(ask: AskView, random: Random) -> object:
    """I never help, and keep my ties."""
    return False if ask.name == "help" else "nobody"


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    rates = {"cost": settings.cost, "benefit": settings.benefit}
    return [
        worked(
            "You have 2 neighbours. Both of them help, and so do you. How many points do you earn?",
            2 * (settings.benefit - settings.cost),
            "2 × ({benefit} − {cost})",
            **rates,
        ),
        worked(
            "You have 2 neighbours. Both of them help, but you do not. How many points do you "
            "earn?",
            2 * settings.benefit,
            "2 × {benefit}",
            **rates,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=6,
    title="Choices in a network",
    bots=named(conditional, defector),
)
async def network_cooperation(table: Table, settings: Settings) -> None:
    """The {{ players }} players are joined by ties, which are drawn at the start. Those tied to you
    are your neighbours. In each round, you choose whether to help all of them. That **costs you
    {{ cost }} points for each**, and **gives each {{ benefit }}**. Then everyone sees who helped.

    {% if rewiring %}
    Between rounds, you may cut one tie and propose one. A tie is made if both propose it.
    {% endif %}
    The number of rounds is {{ rounds }}, and your points add up.{% if people %} If time runs out,
    nothing is done.{% endif %}
    """
    pairs = list(combinations(table.seats, 2))
    ties = set(table.random.sample(pairs, round(len(pairs) * settings.density)))
    helps, remarks = dict.fromkeys(table.seats, True), dict.fromkeys(table.seats, "")
    field = Boolean("Do you help your neighbours?", default=False)
    for number in table.rounds(settings.rounds):
        near = {s: [o for o in table.others(s) if _tie(s, o) in ties] for s in table.seats}
        table.tell(table.seats, Network("The network", sorted(ties), remarks), pin="network")
        facts = {
            s: {
                "neighbours": len(near[s]),
                "helped_you": sum(helps[o] for o in near[s]) if number > 1 else None,
            }
            for s in near
        }
        helps = await table.ask_all("help", {s: Question(field, facts=facts[s]) for s in near})
        for seat, helped in helps.items():
            record(table, "helping", seat, "help", helped=helped, neighbours=len(near[seat]))
            unchosen = table.decision(seat, "help").defaulted
            remarks[seat] = "no choice made" if unchosen else "helped" if helped else "did not help"
        for one, other in sorted(ties):
            table.record("ties", one=one, other=other)
        table.tell(table.seats, Network("The network", sorted(ties), remarks), pin="network")
        settle(
            table,
            {
                s: sum(settings.benefit * helps[o] - settings.cost * helps[s] for o in near[s])
                for s in near
            },
        )
        if settings.rewiring and number < settings.rounds:
            ties = await rewire(table, ties, near)


async def rewire(
    table: Table, ties: set[tuple[Seat, Seat]], near: dict[Seat, list[Seat]]
) -> set[tuple[Seat, Seat]]:
    async def choose(name: str, prompt: str, among: dict[Seat, list[Seat]]) -> dict[Seat, Seat]:
        asks = {s: SeatChoice(prompt, others, nobody=True) for s, others in among.items() if others}
        return {seat: other for seat, other in (await table.ask_all(name, asks)).items() if other}

    far = {
        seat: [other for other in table.others(seat) if other not in near[seat]] for seat in near
    }
    cuts = await choose("cut", "Which tie do you cut?", near)
    offers = await choose("propose", "To whom do you propose a tie?", far)
    made = {_tie(seat, other) for seat, other in offers.items() if offers.get(other) == seat}
    return (ties - {_tie(*cut) for cut in cuts.items()}) | made


def _tie(one: Seat, other: Seat) -> tuple[Seat, Seat]:
    return min(one, other), max(one, other)


def findings(evidence: Evidence) -> Iterator[Finding]:
    of = Measures(evidence, "helping")
    yield of.own(
        "Cooperation",
        lambda r: r["helped"] if r["neighbours"] else None,
        "Of the choices of players who had a neighbour.",
        share=True,
    )
    yield of.own("Neighbours", "neighbours", "A player's number of ties.")
