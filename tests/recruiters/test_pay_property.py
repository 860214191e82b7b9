"""Whatever is done, in whatever order, the books equal what Prolific paid, and nobody gets more
than they earned."""

import json
from random import Random

import pytest

from tests.support.crowd import cents, crowd_study, pay, play_all
from tests.support.server import Torbel, restore_over
from torbel.rehearsal.stand_in.prolific import Prolific
from torbel.rehearsal.stand_in.serving import Fault

STEPS = 22
REWARD = 300


class Researcher:
    """Tells the truth, except for wrong marks, which they take back."""

    def __init__(self, torbel, prolific, session, people, random):
        self.torbel, self.prolific, self.session, self.random = torbel, prolific, session, random
        accounts = pay(torbel, session)["people"]
        self.people = {accounts[each.participant]["participant"]: each for each in people}
        # The most that the books have ever said, since a restore forgets adjustments.
        self.earned = {number: cents(self.books()[number]["total"]) for number in self.people}
        self.erased = set()
        self.backup = torbel.folder / "0.zip"
        torbel.json("backup", self.backup)

    def books(self, *flags):
        done = self.torbel.command("pay", self.session, *flags, "--json")
        assert "Traceback" not in done.stderr, done.stderr
        return {row["participant"]: row for row in json.loads(done.stdout).get("people", ())}

    def pays(self, _):
        self.prolific.hold_bonuses = self.random.random() < 0.4
        self.books("--yes")

    def pays_into_a_fault(self, number):
        path = self.random.choice(["/pay/", "/pay/", "/transition/", "/bonus-payments/"])
        faults = [Fault(self.random.choice([400, 429, 500]), self.random.random() < 0.5)]
        self.prolific.fault = lambda _, at: faults.pop() if faults and at.endswith(path) else None
        self.pays(number)
        self.prolific.fault = None

    def pays_on_the_site(self, number):
        person = self.people[number]
        owed = cents(self.books()[number]["total"]) - person.received
        if owed >= REWARD and person.status == "AWAITING REVIEW":
            person.status, owed = "APPROVED", owed - REWARD
        person.bonuses += [owed] if owed > 0 else []

    def pays_on_the_site_and_marks(self, number):
        self.pays_on_the_site(number)
        self.prolific.fault = lambda *_: Fault(401)
        self.books("--paid-by-hand", number)
        self.prolific.fault = None

    def marks_wrongly(self, number):
        before = self.books()[number]
        if before["state"] == "owed" and number not in self.erased:
            assert self.books("--paid-by-hand", number)[number]["state"] == "paid"
            assert self.books("--unmark", number)[number]["paid"] == before["paid"]

    def adjusts(self, number):
        amount = self.random.choice(["1.00", "1.00", "3.00", "-0.10"])
        self.books()
        self.torbel.command("adjust", self.session, number, "--reason", "Why", "--", amount)

    def settles_doubt(self, _):
        self.prolific.release_bonuses()
        if doubts := [n for n, row in self.books().items() if row["state"] == "in_doubt"]:
            self.books("--mark-unpaid", *doubts)

    def erases(self, number):
        if not self.torbel.command("erase", "--participant", number, "--yes").returncode:
            self.erased.add(number)

    def backs_up(self, _):
        self.backup = self.backup.with_stem(str(int(self.backup.stem) + 1))
        self.torbel.json("backup", self.backup)

    def restores(self, _):
        restore_over(self.torbel, self.backup)

    def check(self):
        for number, row in self.books().items():
            person = self.people[number]
            self.earned[number] = max(self.earned[number], cents(row["total"]))
            assert person.received <= self.earned[number]
            assert cents(row["paid"]) == person.received - sum(person.held_bonuses)
            assert bool(row["external_id"]) == (number not in self.erased)


ACTIONS = [
    *[Researcher.pays, Researcher.pays_into_a_fault, Researcher.adjusts] * 2,
    Researcher.pays_on_the_site,
    Researcher.pays_on_the_site_and_marks,
    Researcher.marks_wrongly,
    Researcher.settles_doubt,
    Researcher.erases,
    Researcher.backs_up,
    Researcher.restores,
]


@pytest.mark.parametrize("seed", range(2))
async def test_the_books_match_what_was_paid(tmp_path, seed):
    random = Random(seed)
    with Prolific() as prolific:
        with Torbel(tmp_path, **prolific.environment) as torbel:
            session, _ = torbel.open(crowd_study("prolific", people=2, societies=2))
            study = torbel.json("recruit", session, "--yes")["study"]
            people = [prolific.start(study) for _ in range(4)]
            pages = await play_all(person.link for person in people)
        for person, page in zip(people, pages, strict=True):
            person.complete(page["code"])
        people[0].status = "RETURNED"
        researcher = Researcher(torbel, prolific, session, people, random)
        # Every action comes at least once.
        actions = [*ACTIONS, *random.choices(ACTIONS, k=STEPS - len(ACTIONS))]
        for action in random.sample(actions, len(actions)):
            print(action.__name__, number := random.choice(list(researcher.people)))
            action(researcher, number)
            researcher.check()
        researcher.settles_doubt(None)
        rows = researcher.books("--yes")
        researcher.check()
        for number, person in researcher.people.items():
            assert person.received >= cents(rows[number]["total"]) or rows[number]["note"]
