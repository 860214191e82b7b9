"""Public goods games in which the test decides each answer."""

from torbel.engine import answers
from torbel.engine.messages import as_text
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.view import view_of
from torbel_experiments.public_goods import public_goods


def start(players=4, seed=1, **settings):
    return Simulation(plan_for(public_goods, ["random"] * players, {"rounds": 1, **settings}, seed))


def answer(society, name, values):
    """Each seat's answer, in true seats. None is a time-out."""
    for seat, value in values.items() if isinstance(values, dict) else enumerate(values, 1):
        [ask] = society.state.seats[seat].open.values()
        assert ask.event.name == name
        society.submit(
            answers.defaulted(ask, "timeout")
            if value is None
            else answers.chosen(ask, value, "recorded")
        )


def points(giver, **at):
    """`points(1, s3=10)` is seat 1's answer that gives seat 3 ten points."""
    return {str(seat): at.get(f"s{seat}", 0) for seat in range(1, 5) if seat != giver}


def told(society, seat):
    return "\n".join(as_text(entry.message) for entry in view_of(society.state, seat).history)


def column(society, name, table="public_goods"):
    return [row[name] for row in society.rows(table)]


def study(players, agents="", part="", societies=1):
    return f"""
        name = "public-goods"
        seed = 5
        societies = {societies}
        shuffle_seats = false
        payment = {{ currency = "GBP", base = "3.00", per_point = "0.01" }}
        participants = {{ consent = "consent.md" }}
        treatments = [{{ name = "only", players = {{ {players} }} }}]
        {agents}

        [[parts]]
        game = "public_goods"
        seconds = 600
        {part}
    """
