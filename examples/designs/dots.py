from torbel.engine import Choice, GameSettings, Image, Note, Table, game

PICTURES = {
    "fewer": Image("dots-24.png", alt="24 large dots"),
    "more": Image("dots-30.png", alt="30 small dots"),
}


@game(title="Which has more?", group=1, shows_points=True)
async def dots(table: Table, settings: GameSettings) -> None:
    """You will see two pictures of dots. Choose the one that has more, and earn 10 points."""
    [seat] = table.seats
    options = {key: PICTURES[key] for key in table.random.sample(list(PICTURES), 2)}
    chosen = await table.ask(seat, "picture", Choice("Which has more dots?", options, "fewer"))
    points = 10 * (chosen == "more")
    table.pay(seat, points)
    table.tell(seat, Note("You earned {points} points.", points=points))
