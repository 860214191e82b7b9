"""Whatever goes wrong while paying, nobody is paid twice, and nobody is quietly left out."""

import os
import re
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.crowd import cents, pay, play_all
from tests.support.server import Torbel
from torbel.rehearsal.stand_in.serving import Fault

# Each request of a payment, by its method, its path, and which time it is made.
STEPS = {
    "read the study": ("GET", r"/studies/\w+/", 1),
    "list": ("GET", "/submissions/", 1),
    "read the workspaces": ("GET", "/workspaces/", 1),
    "read the balance": ("GET", r"/workspaces/\w+/balance/", 1),
    "approve": ("POST", r"/submissions/\w+/transition/", 1),
    "read earlier bonuses": ("GET", r"/submissions/\w+/", 1),
    "make the batch": ("POST", "/submissions/bonus-payments/", 1),
    "pay": ("POST", r"/bulk-bonus-payments/\w+/pay/", 1),
    "list again": ("GET", "/submissions/", 2),
    "look for the bonus": ("GET", r"/submissions/\w+/", 2),
}
FAULTS = ("crash", "time-out", 429, 500)
CASES = [
    (step, fault, applied)
    for step, (method, _, _) in STEPS.items()
    for fault in FAULTS
    # Only these requests change anything that a later one could find.
    for applied in ([False, True] if step in ("approve", "pay") else [method == "POST"])
]


@pytest.fixture(scope="module")
def site(stand_in, tmp_path_factory, database):
    """Only the commands have the token, so that no poll of the server's meets a fault."""
    with Torbel(tmp_path_factory.mktemp("site"), **database()) as running:
        running.environment |= stand_in.environment
        yield running


@pytest.fixture
def desk(site, tmp_path):
    """Where `pay` is typed."""
    return Torbel(tmp_path, **site.environment)


async def finished(publish, count):
    """People who have played, and have not yet submitted."""
    study = publish(people=2, societies=count // 2)
    people = [study.start() for _ in range(count)]
    await play_all(person.link for person in people)
    return study, people


def pay_with_fault(desk, study, step, kind, applied, times=1):
    method, path, nth = STEPS[step]
    seen = Counter()

    def fault(*request):
        if request[0] != method or not re.fullmatch(path, request[1]):
            return None
        seen[step] += 1
        if not nth <= seen[step] < nth + times:
            return None
        if kind == "crash":
            return Fault(500, applied, then=lambda: os.kill(desk.running, signal.SIGKILL))
        return Fault(None if kind == "time-out" else kind, applied)

    study.prolific.fault = fault
    impatience = {"TORBEL_RECRUITER_SECONDS": "1" if kind == "time-out" else "30"}
    desk.environment |= impatience
    done = desk.command("pay", study.session, "--yes")
    del desk.environment["TORBEL_RECRUITER_SECONDS"]
    study.prolific.fault = None
    assert "Traceback" not in done.stderr, (step, kind, done.stderr)
    assert seen[step] >= nth, (step, kind, done.stderr)
    assert (done.returncode == -signal.SIGKILL) == (kind == "crash")
    return done


@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.long("sqlite")
async def test_a_fault_at_any_step_leaves_everyone_paid_once_or_in_doubt(publish, desk, kind):
    cases = [case for case in CASES if case[1] == kind]
    study, people = await finished(publish, len(cases))
    for person in people:
        person.status = "UNKNOWN"  # Nothing is sent for such a submission, until its turn.
    for person, case in zip(people, cases, strict=True):
        person.status = "AWAITING REVIEW"
        pay_with_fault(desk, study, *case)
    report = pay(desk, study.session, "--yes")["people"]
    doubts = []
    for person in people:
        account = report[person.participant]
        assert person.status == "APPROVED" and len(person.bonuses) <= 1
        if account["state"] == "in_doubt":
            doubts.append(account["participant"])
            assert not person.bonuses and account["note"]
        else:
            assert (account["state"], person.received) == ("paid", cents(account["total"]))
    # Only the request to pay that never arrived cannot be told from one that is still on its way.
    unpaid = [{id for id, _ in batch.rows} for batch in study.prolific.batches if not batch.paid]
    in_doubt = {p.id for p in people if report[p.participant]["participant"] in doubts}
    assert in_doubt in unpaid or (doubts and kind == "time-out")  # A busy machine adds time-outs.
    assert not pay(desk, study.session, "--mark-unpaid", *doubts)["states"].get("in_doubt")
    report = pay(desk, study.session, "--yes")
    assert report["ok"] and report["states"] == {"paid": len(people)}
    assert all(p.received == cents(report["people"][p.participant]["total"]) for p in people)


async def test_a_bonus_that_shows_late_is_not_sent_again_whatever_a_person_says(publish, desk):
    study, people = await finished(publish, 2)
    for person in people:
        person.complete("ANY")
    study.prolific.hold_bonuses = True
    done = pay_with_fault(desk, study, "pay", 500, applied=True)
    assert done.returncode and "in doubt" in done.stdout
    report = pay(desk, study.session, "--yes")
    assert not report["ok"] and report["states"] == {"in_doubt": 2}
    mistaken = report["people"][people[0].participant]["participant"]
    assert pay(desk, study.session, "--mark-unpaid", mistaken)["states"]["failed"] == 1
    study.prolific.release_bonuses()
    assert pay(desk, study.session, "--yes")["states"] == {"paid": 2}
    assert [len(person.bonuses) for person in people] == [1, 1]


async def test_an_earlier_bonus_of_the_same_amount_proves_nothing(publish, desk):
    study, [ann, bob] = await finished(publish, 2)
    owed = pay(desk, study.session)["people"]
    for person in (ann, bob):
        person.complete("ANY")
    bob.bonuses.append(cents(owed[bob.participant]["bonus"]))  # Paid on Prolific's own site.
    report = pay(desk, study.session, "--yes")["people"]
    assert (report[bob.participant]["state"], len(bob.bonuses)) == ("paid", 1)
    number, bonus = (owed[ann.participant][key] for key in ("participant", "bonus"))
    desk.json("adjust", study.session, number, bonus, "--reason", "The same again")
    pay_with_fault(desk, study, "pay", 500, applied=False)
    assert (
        pay(desk, study.session)["states"] == {"in_doubt": 1, "paid": 1} and len(ann.bonuses) == 1
    )


async def test_an_outage_loses_no_debt(publish, desk):
    study, people = await finished(publish, 2)
    for person in people:
        person.complete("ANY")
    done = pay_with_fault(desk, study, "approve", 500, applied=False, times=4)
    assert done.returncode and "1 failed" in done.stdout
    balance, study.prolific.balance = study.prolific.balance, 0
    report = pay(desk, study.session, "--yes")
    study.prolific.balance = balance
    assert report["states"] == {"failed": 2} and "too low" in report["trouble"]
    tokenless = Torbel(desk.folder, **desk.environment | {"PROLIFIC_API_TOKEN": ""})
    assert "is not set" in pay(tokenless, study.session, "--yes")["trouble"]
    wrong = Torbel(desk.folder, **desk.environment | {"PROLIFIC_API_TOKEN": "a-wrong-token"})
    done = wrong.command("pay", study.session, "--yes")
    assert done.returncode and "PROLIFIC_API_TOKEN" in done.stderr
    assert "a-wrong-token" not in done.stdout + done.stderr
    erasing = desk.command("erase", "--id", people[0].participant, "--yes")
    assert erasing.returncode and "still owed" in erasing.stderr
    assert pay(desk, study.session, "--yes")["states"] == {"paid": 2}
    desk.json("erase", "--id", people[0].participant, "--yes")
    assert not study.site.sql(
        "SELECT 1 FROM recruiters_submission WHERE remote_id = ?", people[0].id
    )


async def test_two_commands_at_once_pay_once(publish, desk):
    study, people = await finished(publish, 4)
    for person in people:
        person.complete("ANY")
    study.prolific.hold_bonuses = True
    with ThreadPoolExecutor() as threads:
        reports = list(threads.map(lambda _: pay(desk, study.session, "--yes"), range(3)))
    assert [report["states"] for report in reports] == [{"sent": 4}] * 3
    assert [batch.paid for batch in study.prolific.batches if batch.study == study.id] == [1]
    totals = reports[0]["people"]
    assert all(p.received == cents(totals[p.participant]["total"]) for p in people)


async def test_a_persons_word_closes_only_the_doubt_and_a_double_payment_shows(publish, desk):
    study, [ann, bob] = await finished(publish, 2)
    ann.status = bob.status = "RETURNED"
    study.prolific.hold_bonuses = True
    pay_with_fault(desk, study, "pay", 500, applied=True)
    people = pay(desk, study.session)["people"]
    first, second = (people[person.participant]["participant"] for person in (ann, bob))
    desk.json("adjust", study.session, first, "1.00", "--reason", "Still to come")
    for _ in range(2):
        account = pay(desk, study.session, "--mark-paid", first)["people"][ann.participant]
        assert (account["state"], account["bonus"]) == ("owed", "1.00")
    pay(desk, study.session, "--mark-unpaid", second)
    pay(desk, study.session, "--yes")
    study.prolific.release_bonuses()
    assert pay(desk, study.session)["states"] == {"paid": 1, "overpaid": 1}
