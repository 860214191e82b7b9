"""A restored backup pays nobody twice, and brings back nobody who was erased."""

from tests.console.researcher import signed_in, with_superuser, words
from tests.support.clock import skip
from tests.support.crowd import cents, crowd_study, pay, play
from tests.support.people import finish, reach, until
from tests.support.server import Torbel, restore_over
from torbel.client import join
from torbel.rehearsal.stand_in.prolific import Prolific

TWO_ROUNDS = 'game = "public_goods"\nrounds = 2\ngroup_size = 2\nseconds = 200'


async def finish_after_a_backup(torbel, link):
    async with join(link) as me:
        await me.answer(await reach(me, "contribution"), 0)
        ask = await reach(me, "contribution")
        torbel.json("backup", torbel.folder / "backup.zip")
        await me.answer(ask, 0)
        return (await finish(me)).view["exit"]


async def restore_and_time_out(torbel, session):
    torbel.kill()
    restore_over(torbel, torbel.folder / "backup.zip")
    with torbel:
        skip(torbel, session)
        await until(lambda: torbel.sql("SELECT 1 FROM payments_ledgerentry"))


async def test_what_prolific_shows_or_is_still_paying_is_not_sent_again(tmp_path):
    with Prolific() as prolific, Torbel(tmp_path, **prolific.environment) as torbel:
        session, _ = torbel.open(crowd_study("prolific", part=TWO_ROUNDS))
        person = prolific.start(torbel.json("recruit", session, "--yes")["study"])
        person.complete((await finish_after_a_backup(torbel, person.link))["code"])
        prolific.hold_bonuses = True
        pay(torbel, session, "--yes")
        received = person.received
        await restore_and_time_out(torbel, session)
        assert pay(torbel, session, "--yes")["states"] == {"in_doubt": 1}
        prolific.release_bonuses()
        [account] = pay(torbel, session, "--yes")["people"].values()
        assert cents(account["paid"]) == received and len(person.bonuses) == 1


async def test_with_nobody_to_ask_whoever_was_unpaid_is_in_doubt(tmp_path):
    with Torbel(tmp_path) as torbel:
        session, link = torbel.open(crowd_study("link", part=TWO_ROUNDS))
        await finish_after_a_backup(torbel, f"{link}?id=ann")
        await restore_and_time_out(torbel, session)
    report = pay(torbel, session, "--yes")
    assert report["states"] == {"in_doubt": 1} and not report["bonus_list"]
    with with_superuser(torbel), signed_in(torbel) as http:
        page = words(http.get(f"/console/sessions/{session}/payments/"))
    assert "Listed, sent or in doubt To pay £0.00" in page
    pay(torbel, session, "--mark-unpaid", report["people"]["ann"]["participant"])
    assert pay(torbel, session, "--yes")["bonus_list"].startswith("ann,")


async def test_an_erasure_outlasts_a_restore(tmp_path):
    with Torbel(tmp_path) as torbel:
        session, link = torbel.open(crowd_study("link", societies=2))
        await play(f"{link}?id=worker-77310")
        await play(f"{link}?id=worker-other")
    torbel.json("backup", tmp_path / "backup.zip")
    assert "still owed" in torbel.command("erase", "--id", "worker-77310", "--yes").stderr
    pay(torbel, session, "--yes"), pay(torbel, session, "--mark-paid")
    torbel.json("erase", "--id", "worker-77310", "--yes")
    restore_over(torbel, tmp_path / "backup.zip")
    states = {id: row["state"] for id, row in pay(torbel, session)["people"].items()}
    assert states == {"": "paid", "worker-other": "in_doubt"}
    files = [file for file in torbel.home.rglob("*") if file.is_file()]
    assert not any(b"worker-77310" in file.read_bytes() for file in files)
