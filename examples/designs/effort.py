from torbel.engine import Figures, GameSettings, Integer, Note, Question, Rows, Table, game


class Settings(GameSettings):
    task_seconds: int = 60


@game(settings=Settings, title="Counting zeros", group=1)
async def effort(table: Table, settings: Settings) -> None:
    """Count the zeros in as many tables as you can, in {{ task_seconds }} seconds.

    Each right answer earns a token for the next part.
    """
    [seat] = table.seats
    mine = table.vars(seat)
    mine["tokens"] = 0

    def question(seat):
        rows = ["".join(table.random.choices("01", k=5)) for _ in range(3)]
        zeros = "".join(rows).count("0")
        return Question(
            Integer("How many zeros are there?", 0, 15),
            [Figures(("Tokens so far", mine["tokens"])), Note("The table: {rows}", rows=rows)],
            facts={"rows": rows, "tokens": mine["tokens"]},
            widget="zeros.js",
            check=lambda count: None if count == zeros else "That is not right. Count again.",
        )

    async for _ in table.keep_asking("count", question, settings.task_seconds, pace=8):
        mine["tokens"] += 1


@game(title="Sharing", group=2)
async def sharing(table: Table, settings: GameSettings) -> None:
    """You may give tokens that you earned to a partner, who gets twice as many. So may they.

    Each token that you end with is a point.
    """
    tokens = {seat: table.vars(seat).get("tokens", 0) for seat in table.seats}
    asks = {seat: Integer("How many do you give?", 0, tokens[seat], default=0) for seat in tokens}
    given = await table.ask_all("give", asks)
    for seat in table.seats:
        table.pay(seat, tokens[seat] - given[seat] + 2 * given[table.others(seat)[0]])
    table.tell(table.seats, Rows("Tokens given", table.choices("give", given)))
