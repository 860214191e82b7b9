"""What people earn under each rule, as their last page and the export tell it."""

import asyncio
import re
from decimal import ROUND_CEILING, Decimal

import pytest

from tests.support.crowd import crowd_study, pay, play, play_all
from tests.support.people import finish, reach
from torbel.client import join

THREE_ROUNDS = 'game = "public_goods"\ngroup_size = 2\nrounds = 3'


def links(url, count):
    return [f"{url}?id=p{number}" for number in range(count)]


def bonuses(tables):
    return [row for row in tables["payment_ledger"] if row["kind"] == "bonus"]


async def test_a_drawn_round_pays_that_rounds_points_and_says_which(server):
    payment = 'rule = "round"\nper_point = "0.07"'
    toml = crowd_study("link", people=12, payment=payment, part=THREE_ROUNDS)
    session, url = server.open(toml, "--test")
    async with join(f"{url}?id=p0") as me:
        assert "one round, which is drawn at random" in (await anext(me)).text
    pages = await play_all(links(url, 12))
    tables = server.export(session)
    people = {
        str(event["occupant"]["participant"]): str(event["seat"])
        for event in tables["events"]
        if event["event"] == "seated" and "participant" not in event
    }
    earned = {(r["seat"], r["round"]): Decimal(r["earned"]) for r in tables["public_goods"]}
    rounds = set()
    for entry in bonuses(tables):
        [round] = re.findall(r"drawn at random \(part 1, round (\d)\)", entry["reason"])
        owed = earned[people[entry["participant"]], round] * Decimal("0.07")
        assert Decimal(entry["amount"]) == owed.quantize(Decimal("0.01"), ROUND_CEILING)
        rounds.add(round)
    assert len(rounds) > 1
    assert sorted(p["lines"][1][0] for p in pages) == sorted(e["reason"] for e in bonuses(tables))


async def test_a_drawn_generation_pays_one_generation_of_the_donor_game(server):
    part = 'game = "donor"\ngenerations = 2\nrounds = 2\nplays = 1'
    payment = 'rule = "generation"\nper_point = "1"'
    session, url = server.open(crowd_study("link", people=4, payment=payment, part=part))
    await play_all(links(url, 4))
    tables = server.export(session)
    scores = {(row["generation"], Decimal(row["points"])) for row in tables["scores"]}
    for entry in bonuses(tables):
        assert (
            re.findall(r"generation (\d)", entry["reason"])[0],
            Decimal(entry["amount"]),
        ) in scores
    assert len(bonuses(tables)) == 4


async def test_waiting_and_partial_pay_are_worked_out_in_the_studys_language(server):
    payment = 'waiting_per_hour = "36"\npartial = { unmatched = "0.50" }'
    options = {"payment": payment, "participants": "lobby_seconds = 2", "top": 'language = "de"'}
    session, url = server.open(crowd_study("link", people=2, **options))
    page = await play(f"{url}?id=ann")
    assert [[words, amount.replace("\xa0", " ")] for words, amount in page["lines"]] == [
        ["Für Ihre Zeit", "0,50 £"],
        ["Für 0 Min. 2 Sek. Wartezeit, zu 36,00\xa0£ pro Stunde", "0,02 £"],
    ]
    [row] = server.export(session)["payments"]
    assert (row["base"], row["waiting"], row["total"]) == ("0.50", "0.02", "0.52")


async def test_an_adjustment_has_a_reason_and_an_author_and_nothing_is_rewritten(server):
    session, url = server.open(crowd_study("link", payment="", societies=2))
    await play(f"{url}?id=ann")
    async with join(f"{url}?id=bob") as bob:
        await reach(bob, "contribution")
        ann, bob = (row["participant"] for row in pay(server, session)["people"].values())
    for number, amount, reason, problem in (
        (ann, "0.001", "Why", "steps of 0.01"),
        (ann, "1e1000000", "Why", "steps of 0.01"),
        (ann, "1", " ", "reason"),
        (ann, "-3.01", "Why", "Only £3.00 is still unpaid"),
        (bob, "1", "Why", "not finished"),
    ):
        done = server.command("adjust", session, number, amount, "--reason", reason)
        assert done.returncode and problem in done.stderr
    assert pay(server, session, "--paid-by-hand", ann)["people"]["ann"]["state"] == "paid"
    assert "owed nothing" in pay(server, session, "--paid-by-hand", ann)["error"]
    assert (
        server.json("adjust", session, ann, "0.10", "--reason", "=A slow page")["total"] == "3.10"
    )
    assert (await play(f"{url}?id=ann"))["lines"][-1] == ["=A slow page", "£0.10"]
    tables = server.export(session)
    assert [tables["payments"][0][key] for key in ("paid", "state")] == ["3.00", "owed"]
    assert tables["payment_ledger"][-1]["author"].endswith("(command line)")
    for change in (
        "UPDATE payments_ledgerentry SET amount = 9",
        "DELETE FROM payments_ledgerentry",
    ):
        with pytest.raises(Exception, match="append-only"):
            server.sql(change)


async def test_a_lottery_pays_the_prize_or_the_floor_and_shows_the_chance(server):
    payment = 'rule = "lottery"\nprize = "10"\nsure_points = 40\nmin_bonus = "1"'
    _, url = server.open(crowd_study("link", people=12, payment=payment), "--test")
    pages = await asyncio.gather(*(play(link, keep_everything) for link in links(url, 12)))
    chance = "Lottery: 20 points gave a chance of 50% to win £10.00, and you"
    assert {tuple(page["lines"][1]) for page in pages} == {
        (f"{chance} won", "£10.00"),
        (f"{chance} lost, raised to the least of £1.00", "£1.00"),
    }


def keep_everything(ask):
    return 0 if ask.name == "contribution" else ask.sample()


@pytest.mark.parametrize("rule", ["round", "generation"])
async def test_nobody_draws_what_was_cut_short(server, rule):
    options = {"participants": 'dropout = "end"', "part": THREE_ROUNDS, "societies": 3}
    payment = f'rule = "{rule}"\nper_point = "0.1"\nmax_bonus = "6"'
    _, url = server.open(crowd_study("link", people=2, payment=payment, **options), "--test")

    async def leave_in_round_two(link):
        async with join(link) as me:
            await me.answer(await reach(me, "contribution"), 0)
            await reach(me, "contribution")
            await me.withdraw()
            return (await finish(me)).view["exit"]

    pages = []
    for stayer, leaver in zip(links(url, 6)[:3], links(url, 6)[3:], strict=True):
        pages.append(
            await asyncio.gather(play(stayer, keep_everything), leave_in_round_two(leaver))
        )
    # Round one's 20 points; and where that is no whole draw, as many for the other two rounds.
    assert {stayed["lines"][1][1] for stayed, _ in pages} == {
        "£2.00" if rule == "round" else "£6.00"
    }
    for reason, amount in (left["lines"][1] for _, left in pages):
        assert amount == "£2.00" or (rule == "round" and "did not play" in reason)
