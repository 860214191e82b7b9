from torbel.engine import Boolean, GameSettings, Network, Note, SeatChoice, Table, game

HELP = Boolean("Do you help your neighbours?", default=False)


class Settings(GameSettings):
    rounds: int = 5


@game(settings=Settings, title="Helping in a network", players=6, shows_points=True)
async def network(table: Table, settings: Settings) -> None:
    """You are tied to some of the others, your neighbours. There are {{ rounds }} rounds.

    In each, you may help all your neighbours. That costs you 1 point for each, and gives each 2.
    Then you may cut one tie, and propose one. A tie is made if both propose it.
    """
    seats = table.seats
    ties = {frozenset(pair) for pair in zip(seats, seats[1:] + seats[:1], strict=True)}

    def others(seat, tied):
        return [other for other in table.others(seat) if ({seat, other} in ties) == tied]

    async def choose(name, prompt, tied):
        asks = {seat: SeatChoice(prompt, others(seat, tied), nobody=True) for seat in seats}
        return await table.ask_all(name, asks)

    def show(remarks):
        table.tell(seats, Network("The network", sorted(map(sorted, ties)), remarks), pin="network")

    remarks = dict.fromkeys(seats, "")
    for _ in table.rounds(settings.rounds):
        show(remarks)
        helps = await table.ask_all("help", HELP)
        for seat in seats:
            points = sum(2 * helps[other] - helps[seat] for other in others(seat, True))
            table.pay(seat, points)
            table.tell(seat, Note("You earned {points} points.", points=points))
            unchosen = table.decision(seat, "help").defaulted
            remarks[seat] = "no choice made" if unchosen else "helped" if helps[seat] else "did not"
        show(remarks)
        cuts = await choose("cut", "Which tie do you cut?", tied=True)
        offers = await choose("propose", "To whom do you propose a tie?", tied=False)
        ties -= {frozenset(cut) for cut in cuts.items()}
        ties |= {frozenset((seat, to)) for seat, to in offers.items() if offers.get(to) == seat}
        for one, other in sorted(map(sorted, ties)):
            table.record("ties", one=one, other=other)
