"""A negotiation played by hand, through the engine."""

from dataclasses import replace

from torbel.engine import answers
from torbel.engine.disclosure import Disclosure
from torbel.engine.events import Occupant
from torbel.engine.messages import as_text
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.view import ask_view, view_of
from torbel_experiments.bargaining import bargaining
from torbel_experiments.bargaining.splits import by_kind

HEADER = "books,hats,balls,a_book,a_hat,a_ball,b_book,b_hat,b_ball\n"
# One book, four hats and a ball. A values them at 0, 2 and 2, and B at 4, 1 and 2.
SCENARIO = HEADER + "1,4,1,0,2,2,4,1,2\n"


class Pair:
    """`a` is the seat that has A's values, and speaks first."""

    def __init__(self, scenario=SCENARIO, kind="bot", disclosure="labelled", **settings):
        files = {"s.csv": scenario.encode()}
        for seed in range(100):
            plan = plan_for(bargaining, ["x", "y"], {"scenarios": "s.csv", **settings}, seed, files)
            plan = replace(
                plan, lineup=[Occupant("x", kind)] * 2, disclosure=Disclosure(disclosure)
            )
            self.society = Simulation(plan)
            first = next(iter(self.society.state.open.values()))
            if ask_view(first).facts["values"]["books"] == 0:
                self.a, self.b = first.event.seat, 3 - first.event.seat
                return

    def ask(self, seat):
        return next(iter(self.society.state.seats[seat].open.values()))

    def view(self, seat):
        return ask_view(self.ask(seat))

    def answer(self, seat, value, source="human"):
        self.society.submit(answers.chosen(self.ask(seat), value, source))

    def move(self, seat, action, take=(0, 0, 0), message="", source="human"):
        counts = by_kind(take) if self.view(seat).facts["offers"] else {}
        self.answer(seat, {"message": message, "action": action, **counts}, source)

    def select(self, seat, take):
        self.answer(seat, by_kind(take))

    def miss(self, seat, source="timeout"):
        self.society.submit(answers.defaulted(self.ask(seat), source))

    def row(self, seat):
        return next(row for row in self.society.rows("bargaining") if row["seat"] == seat)

    def turns(self, column):
        return [row[column] for row in self.society.rows("bargaining_turns")]

    def heard(self, seat):
        history = view_of(self.society.state, seat).history
        return "\n".join(as_text(entry.message) for entry in history)
