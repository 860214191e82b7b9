"""Study files, with one group in each society."""

from decimal import Decimal

BASE_PAY, PER_POINT = Decimal("3.00"), Decimal("0.013")

_FOR_PEOPLE = f"""
[payment]
currency = "GBP"
base = "{BASE_PAY}"
per_point = "{PER_POINT}"
max_bonus = "1000.00"
[participants]
consent = "consent.md"
"""


def public_goods(
    societies: int, rounds: int, seconds: int = 600, provider: str = "", **players: int
) -> str:
    """`players` counts each of `human`, `bot` and `stand_in`. The last answers at `provider`."""
    agents = '[agents.bot]\nbot = "random"' if "bot" in players else ""
    if provider:
        agents += f"""
[agents.stand_in]
model = "openai-chat:stand-in"
base_url = "{provider}"
concurrency = {societies * players["stand_in"]}
"""
    return f"""
name = "benchmark"
seed = 1
societies = {societies}
{_FOR_PEOPLE if "human" in players else ""}
{agents}
[[treatments]]
name = "only"
players = {{ {", ".join(f"{name} = {count}" for name, count in players.items())} }}
[[parts]]
game = "public_goods"
group_size = {sum(players.values())}
rounds = {rounds}
seconds = {seconds}
"""


def dictators(personas: int, provider: str, concurrency: int) -> str:
    """Each row of `people.csv` makes one decision."""
    return f"""
name = "benchmark"
seed = 1
societies = {personas // 2}
[agents.crowd]
model = "openai-chat:stand-in"
base_url = "{provider}"
concurrency = {concurrency}
personas = "people.csv"
persona = "You are person {{{{ id }}}}, and {{{{ age }}}} years old."
[[treatments]]
name = "only"
players = {{ crowd = 2 }}
[[parts]]
game = "dictator"
everyone = true
"""
