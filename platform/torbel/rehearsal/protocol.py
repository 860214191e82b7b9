"""What a rehearsal is asked to do, and what came of it. These cross between two processes."""

from decimal import Decimal

from msgspec import Struct

# Locked for as long as the command that started the rehearsal lives.
PARENT_LOCK = "parent.lock"
ORDER_FILE, RESULT_FILE = "order.json", "result.json"
# The share of play that is over, written anew every moment.
PROGRESS_FILE = "progress"
BROKE_OFF = "The rehearsal broke off."
TIMED_OUT = "Play was not over within --timeout."


class Habits(Struct, frozen=True):
    """How the simulated people behave. These are assumptions, in the study's own time."""

    arrivals: float = 6
    answer_seconds: float = 8
    fail_quiz: float = 0.1
    slow: float = 0.1
    refresh: float = 0.03
    vanish: float = 0.05


class Order(Struct, frozen=True):
    design: str
    habits: Habits
    seed: int
    speed: float
    most_seconds: float


class Attendee(Struct):
    outcome: str
    treatment: str | None
    earned: Decimal
    # In the study's own time.
    seconds: float
    lobby_seconds: float | None
    vanished: bool
    stranded: bool
    refreshes: int
    missed: int


class Result(Struct):
    people: list[Attendee]
    # How many societies had each outcome.
    societies: dict[str, int]
    model_spending: Decimal
    # What the stand-in's people received, if the study went through it.
    stand_in_paid: Decimal | None
    troubles: list[str]
    warnings: list[str]
    # The most that calls of unknown cost add to `model_spending`. It is known only under a cap.
    reserved: Decimal = Decimal(0)
