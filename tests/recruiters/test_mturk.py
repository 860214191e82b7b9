"""Studies on a stand-in for MTurk, through the real commands, server and boto3."""

import copy
import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.support import forked
from tests.support.crowd import cents, crowd_study, decline, pay, play, play_all
from tests.support.mturk import COMMAND_KEY, KEY, SECRET, SITE, Fault, MTurk
from tests.support.needs import needs
from tests.support.people import finish, reach
from tests.support.server import eventually
from torbel.client import join

PAYMENT = 'per_point = "0.013"\nmin_bonus = "0.10"\nmax_bonus = "6.00"\n'


@pytest.fixture(scope="module")
def mturk(database):
    with MTurk() as running:
        yield running


@pytest.fixture(scope="module")
def server(mturk, tmp_path_factory, database):
    with mturk.torbel(tmp_path_factory.mktemp("mturk"), **database()) as running:
        yield running
    assert not [word for word in ("Traceback", KEY, SECRET) if word in running.log]


@pytest.fixture
def cli(server, mturk):
    """Commands on the server's database, with the key at which faults are aimed."""
    yield changed(server, AWS_ACCESS_KEY_ID=COMMAND_KEY)
    mturk.faults.clear()
    mturk.lists_bonuses, mturk.balance = True, "10000.00"
    server.sql("UPDATE recruiters_listing SET due = NULL")


def changed(torbel, **environment):
    other = copy.copy(torbel)
    other.environment = torbel.environment | environment
    return other


def study(tables="", payment="", **options):
    return crowd_study("mturk", tables, currency="USD", payment=PAYMENT + payment, **options)


def publish(cli, toml):
    session, _ = cli.open(toml)
    return session, cli.json("recruit", session, "--yes")["hit"]


def owed(page):
    return cents(page["total"].lstrip("US$"))


async def work(assignments):
    """Each plays, and submits. Returns what their last pages promise, in cents."""
    pages = await play_all(each.link() for each in assignments)
    for assignment, page in zip(assignments, pages, strict=True):
        assignment.submit(page["submit"])
    return [owed(page) for page in pages]


async def test_a_study_from_the_hit_to_the_penny_and_trap_10_past_a_hundred(cli, mturk):
    tables = """[listing]\nplaces = 110\nminutes = 45\n[mturk]\nhours = 2
qualifications = [{ QualificationTypeId = "L0", Comparator = "GreaterThan", IntegerValues = [95] }]
"""
    toml = study(tables, 'partial = { withdrew = "0.50" }', people=2, societies=2)
    session, url = cli.open(toml)
    before = len(mturk.requests)
    offer = cli.json("recruit", session)
    assert (offer["cost"], offer["worst_cost"], offer["published"]) == ("77.00", "1199.00", False)
    assert offer["balance"] == "10000.00" and "2026-09-30" in offer["warnings"][0]
    assert not [name for name, _ in mturk.requests[before:] if name.startswith("Create")]

    # The reply is lost, and then the request token runs out.
    mturk.faults.append(Fault("CreateHIT", 500, after=True))
    assert "ServiceFault" in cli.command("recruit", session, "--yes").stderr
    mturk.tokens.clear()
    id = cli.json("recruit", session, "--yes")["hit"]
    [hit] = [hit for hit in mturk.hits.values() if hit["url"] == url]
    assert (hit["HITId"], hit["Reward"], hit["MaxAssignments"]) == (id, "0.50", 110)
    assert (hit["LifetimeInSeconds"], hit["AssignmentDurationInSeconds"]) == (7200, 5400)
    assert hit["QualificationRequirements"][0]["IntegerValues"] == [95]

    strays = [mturk.accept(id) for _ in range(101)]
    for stray in strays:
        stray.status = "Submitted"
        stray.bonuses.append({"BonusAmount": "0.01", "Reason": "Sent by hand"})
    refuser, *players = (mturk.accept(id) for _ in range(5))
    page = await decline(refuser.link())
    assert not page["submit"] and "return this HIT" in page["text"]
    promised = await work(players)
    players[0].status, players[1].status = "Rejected", "Approved"
    players[2].bonuses.append({"BonusAmount": f"{promised[2] / 100 - 0.5:.2f}", "Reason": "A gift"})
    paid = pay(cli, session, "--yes")
    assert paid["ok"] and paid["states"] == {"nothing_owed": 1, "owed": 1, "paid": 3}
    assert "Rejected" in paid["people"][players[0].worker]["note"]
    del players[2].bonuses[0]
    assert [player.received for player in players] == [0, *promised[1:]]
    assert paid["strays"] == [stray.id for stray in strays]
    assert {stray.status for stray in strays} == {"Submitted"}


async def test_trap_7_a_reissued_assignment_pays_the_worker_who_submitted_it(cli, mturk):
    no_reward = 'partial = { withdrew = "0" }'
    session, hit = publish(cli, study("[listing]\nexclude_earlier = false", no_reward, societies=3))
    first = mturk.accept(hit)
    promised = owed(await play(first.link()))
    first.status = "Returned"
    second = mturk.accept(hit, id=first.id)
    [theirs] = await work([second])
    people = pay(cli, session, "--yes")["people"]
    assert (people[first.worker]["state"], second.received) == ("owed", theirs)

    again = mturk.accept(hit, first.worker)
    page = httpx2.get(again.link(), timeout=60)
    assert page.status_code == 200 and "You cannot play again" in page.text
    assert f'action="{SITE}/mturk/externalSubmit"' in page.text and again.id in page.text
    again.status = "Submitted"
    assert pay(cli, session, "--yes")["states"] == {"paid": 2}
    assert (first.received, second.received, again.received) == (0, theirs, promised)
    assert (mturk.hits[hit]["Reward"], again.status) == ("0.00", "Approved")
    page = httpx2.get(again.link(assignmentId="ANOTHER"), timeout=60)
    assert page.status_code == 403 and "<form" not in page.text


async def test_trap_8_no_bonus_before_submission_and_then_only_one(cli, mturk):
    session, hit = publish(cli, study())
    worker = mturk.accept(hit)
    page = await play(worker.link())
    assert "not submitted" in pay(cli, session, "--yes")["people"][worker.worker]["note"]
    assert not mturk.asked("SendBonus", WorkerId=worker.worker)

    # It is paid, but neither the reply nor the list says so, and the researcher judges wrongly.
    worker.submit(page["submit"])
    mturk.lists_bonuses = False
    mturk.faults.append(Fault("SendBonus", 500, after=True))
    person = pay(cli, session, "--yes")["people"][worker.worker]
    assert person["state"] == "in_doubt"
    assert pay(cli, session, "--mark-unpaid", person["participant"])["ok"]
    assert pay(cli, session, "--yes")["states"] == {"in_doubt": 1}
    one, two = mturk.asked("SendBonus", WorkerId=worker.worker)
    assert one == two and worker.received == owed(page)

    # A day passes, and the database is restored from before the payment.
    mturk.lists_bonuses = True
    mturk.tokens.clear()
    cli.sql("DELETE FROM payments_transfer WHERE participant_id = ?", person["participant"])
    assert pay(cli, session, "--yes")["states"] == {"paid": 1}
    assert worker.received == owed(page)


async def test_trap_9_the_surplus_is_paid_and_the_seated_cannot_repeat(cli, mturk):
    toml = study("[listing]\nplaces = 3", 'partial = { full = "0.75" }')
    session, hit = publish(cli, toml)
    player, late = mturk.accept(hit), mturk.accept(hit)
    async with join(late.link()) as me:
        await reach(me, "instructions")
        [promised] = await work([player])
        eventually(lambda: mturk.hits[hit]["expired"])
        page = (await finish(me)).view["exit"]
    assert page["outcome"] == "full"
    late.submit(page["submit"])
    assert pay(cli, session, "--yes")["states"] == {"paid": 2}
    assert (player.received, late.received, late.bonuses) == (promised, 75, [])

    _, next_hit = publish(cli, toml)
    [required] = mturk.hits[next_hit]["QualificationRequirements"]
    assert required["ActionsGuarded"] == "DiscoverPreviewAndAccept"
    assert mturk.accept(next_hit, player.worker) is None
    link = mturk.accept(next_hit, late.worker).link
    assert [
        httpx2.get(link(workerId=w.worker), timeout=60).status_code for w in (player, late)
    ] == [403, 302]
    for _ in range(2):  # A poll has ended once the next has begun.
        polls = len(mturk.asked("ListBonusPayments", HITId=hit))
        eventually(
            lambda polls=polls: (
                cli.sql("UPDATE recruiters_listing SET due = 0 WHERE session_id = ?", session)
                or len(mturk.asked("ListBonusPayments", HITId=hit)) > polls
            )
        )
    [grant] = mturk.asked("AssociateQualificationWithWorker", WorkerId=player.worker)
    assert grant["SendNotification"] is False
    assert len(mturk.asked("UpdateExpirationForHIT", HITId=hit)) == 1


def test_bad_entries_keys_and_balances_get_clear_words_and_change_nothing(cli, mturk):
    session, _ = cli.open(study('[listing]\ndescription = "Play <b>live</b>."'))
    mturk.balance = "3.59"
    refused = cli.command("recruit", session, "--yes").stderr
    assert "3.60 with fees" in refused and "balance is too low" in refused
    mturk.balance = "3.60"
    for key, words in (("", "Set AWS_ACCESS_KEY_ID"), ("WRONGKEY", "UnrecognizedClient")):
        done = changed(cli, AWS_ACCESS_KEY_ID=key).command("recruit", session, "--yes")
        assert done.returncode and words in done.stderr and "WRONGKEY" not in done.stderr

    link = mturk.accept(cli.json("recruit", session, "--yes")["hit"]).link
    preview = httpx2.get(link(assignmentId="ASSIGNMENT_ID_NOT_AVAILABLE", workerId=""), timeout=60)
    assert preview.status_code == 200 and "Play &lt;b&gt;live" in preview.text
    for status, change in [
        *((400, {key: ""}) for key in ("hitId", "workerId", "assignmentId")),
        (400, {"workerId": "A1,=2"}),
        (400, {"assignmentId": "X" * 101}),
        (403, {"hitId": "ANOTHER"}),
        *((403, {"turkSubmitTo": to}) for to in ("", f"{SITE}.example", f"{SITE}/x", "//x")),
    ]:
        page = httpx2.get(link(**change), timeout=60)
        assert page.status_code == status and "This link" in page.text, change
        assert "x-frame-options" not in page.headers
    assert not cli.sql("SELECT id FROM participants_participant WHERE session_id = ?", session)
    entered = httpx2.get(link(turkSubmitTo="https://workersandbox.mturk.com/"), timeout=60)
    assert entered.status_code == 302 and not entered.cookies


def test_the_choice_of_endpoint_and_the_want_of_boto3(cli):
    """With boto3 out of reach, nothing can be contacted."""
    script = """
import os, sys, django
sys.modules["boto3"] = sys.modules["botocore"] = None
django.setup()
from torbel.recruiters.mturk.api import Api
os.environ["AWS_ENDPOINT_URL"] = "http://127.0.0.1/all"
for name in ("AWS_ENDPOINT_URL_MTURK", "AWS_ENDPOINT_URL"):
    print(Api(True).endpoint)
    del os.environ[name]
print(Api(True).endpoint, Api(False).endpoint)
Api(True).call("get_account_balance")
"""
    environment = cli.environment | {"DJANGO_SETTINGS_MODULE": "torbel.site.settings"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.stdout.split() == [
        cli.environment["AWS_ENDPOINT_URL_MTURK"],
        "http://127.0.0.1/all",
        "https://mturk-requester-sandbox.us-east-1.amazonaws.com",
        "https://mturk-requester.us-east-1.amazonaws.com",
    ]
    assert "RecruiterError: MTurk needs Torbel's extra `mturk`" in done.stderr
    assert ' install "boto3>=' in done.stderr


@pytest.mark.long("postgresql")
async def test_no_fault_and_no_second_payer_pays_anyone_twice(cli, mturk):
    needs(forked.AVAILABLE, "The command to be killed is found as a forked child")
    session, hit = publish(cli, study(people=2, societies=8))
    workers = [mturk.accept(hit) for _ in range(16)]
    promised = await work(workers)
    others = set(multiprocessing.active_children())

    def crash():
        [command] = set(multiprocessing.active_children()) - others
        command.kill()

    def suffer(*faults):
        hasty = any(fault.how == "timeout" for fault in faults)
        payer = changed(cli, TORBEL_RECRUITER_SECONDS="0.3" if hasty else "30")
        mturk.faults.extend(faults)
        for _ in range(10):  # On a busy machine, an earlier call may time out by itself.
            done = payer.command("pay", session, "--yes")
            assert done.returncode and "Traceback" not in done.stderr, (faults, done.stderr)
            assert all(w.received <= most for w, most in zip(workers, promised, strict=True))
            if not mturk.faults:
                return
        raise AssertionError(f"{mturk.faults} never struck")

    lists = ("ListAssignmentsForHIT", "ListBonusPayments")
    for operation in lists:
        suffer(Fault(operation, crash))
    suffer(Fault("ListBonusPayments", 500))
    assert not any(worker.received for worker in workers)
    for operation in ("ApproveAssignment", "SendBonus"):
        for after in (False, True):
            suffer(Fault(operation, crash, after))
            for how in ("timeout", 429, 500):
                # Where it took effect, the look that would show as much fails too.
                look = [Fault(lists[operation == "SendBonus"], how)] if after else []
                suffer(Fault(operation, how, after), *look)

    assert any(worker.status == "Submitted" for worker in workers)
    with ThreadPoolExecutor() as threads:
        both = list(threads.map(lambda _: pay(cli, session, "--yes"), range(2)))
    people = both[1]["people"]
    doubted = [w for w in workers if people[w.worker]["state"] != "paid"]
    assert {people[w.worker]["state"] for w in doubted} == {"in_doubt"} and len(doubted) >= 4
    for worker, total in zip(workers, promised, strict=True):
        assert worker.received == (300 if worker in doubted else total)
        assert len(mturk.asked("SendBonus", WorkerId=worker.worker)) <= 1
    pay(cli, session, "--mark-unpaid", *(people[w.worker]["participant"] for w in doubted))
    assert pay(cli, session, "--yes")["states"] == {"paid": 16}
    assert [worker.received for worker in workers] == promised
