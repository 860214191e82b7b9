"""The phases that a study can name."""

from collections.abc import Awaitable, Callable
from fractions import Fraction

from torbel.engine import Integer, Note
from torbel_experiments.island.state import Island
from torbel_experiments.island.talk import confessionals, pitches, sidebars
from torbel_experiments.island.voting import votes

Play = Callable[[Island], Awaitable[None]]


async def challenge(island: Island) -> None:
    table = island.table
    prompt = "Pick a number. The nearest to two thirds of the average wins immunity."
    answers = await table.ask_all("challenge", Integer(prompt, 0, 100, default=0), island.active)
    guesses = {s: n for s, n in answers.items() if not table.decision(s, "challenge").defaulted}
    goal = winner = None
    if guesses:
        exact = Fraction(2 * sum(guesses.values()), 3 * len(guesses))
        off = {seat: abs(guess - exact) for seat, guess in guesses.items()}
        winner = table.random.choice([seat for seat in off if off[seat] == min(off.values())])
        goal = float(round(exact, 2))
        news = "{who} won the challenge with {guess}. Two thirds of the average was {goal}."
        table.tell(table.seats, Note(news, goal=goal, who=winner, guess=guesses[winner]))
        island.protect(winner)
    else:
        table.tell(table.seats, Note("Nobody picked a number, so nobody wins the challenge."))
    for seat in answers:
        table.record(
            "island_challenges",
            **island.who(seat),
            guess=guesses.get(seat),
            goal=goal,
            won=int(seat == winner),
            source=table.decision(seat, "challenge"),
        )


async def memory(island: Island) -> None:
    """Jurors too, since their histories go on growing."""
    await island.table.summarise(island.table.seats, island.settings.memory_length)


PHASES: dict[str, Play] = {
    phase.__name__: phase for phase in (pitches, votes, sidebars, confessionals, challenge, memory)
}
