import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.console.researcher import as_stranger, new_client, post, signed_in, words
from tests.lab.staff import Lab, lab_study
from tests.support.crowd import pay_by_hand
from tests.support.people import enter_lobby, finish, reach, until
from torbel.client import JoinError, join


def test_a_link_preview_takes_no_seat_and_shows_nobody(server, http):
    lab = Lab(server, http, 1)
    lab.open(lab_study())
    assert as_stranger("HEAD", lab.links["1"]).status_code == 200
    assert "Welcome" in as_stranger("GET", lab.links["1"]).text
    assert lab.rows("id", "participants_participant") == []
    assert lab.shows("1 Not connected Empty")


def test_between_sessions_a_seat_speaks_the_browsers_language(server, http):
    link = Lab(server, http, 1).links["1"]
    assert "欢迎" in as_stranger("GET", link, headers={"Accept-Language": "fr, zh-CN;q=0.8"}).text


async def test_a_seat_shows_its_person_to_one_browser_and_for_one_session(server, http):
    lab = Lab(server, http, 1)
    link, toml = lab.links["1"], lab_study(players="human = 1, cooperator = 3")
    lab.open(toml)
    first = lab.session
    with new_client() as computer:
        computer.get(link)
        computer.post(f"{link}watch")
        [(token,)] = lab.rows("token", "participants_participant")
        assert token in computer.get(link).text and token not in as_stranger("GET", link).text
        async with join(f"{server.url}/p/{token}/") as me:
            await enter_lobby(me)
            await until(lambda: lab.shows("fill 1 of 1"))
            assert as_stranger("POST", link).status_code == 409
            assert "still taking part at seats 1" in lab.say(post(http, lab.room, action="clear"))
            await asyncio.to_thread(lab.do, "start")
            await finish(me)
        assert as_stranger("POST", link).status_code == 409
        lab.open(toml)
        assert token not in computer.get(link).text
        computer.post(f"{link}watch")
        [(next_token,)] = lab.rows("token", "participants_participant")
        assert next_token in computer.get(link).text
    post(http, lab.room, action="clear")
    post(http, lab.room, action="delete")
    assert as_stranger("GET", link).status_code == 404
    assert "Seat 1 Amount £3." in words(http.get(f"/console/lab/sessions/{first}/receipts/"))


async def test_with_people_missing_the_rest_play_and_those_left_over_are_paid(server, http):
    lab = Lab(server, http, 6)
    lab.open(lab_study(3))
    assert "Too few people are ready" in lab.do("start")
    async with AsyncExitStack() as stack:
        *ready, reading, unattended, absent = [
            await stack.enter_async_context(join(link)) for link in lab.links.values()
        ]
        await asyncio.gather(*map(enter_lobby, ready), reach(reading, "instructions"))
        assert "Seat 1 is not empty" in lab.do("no_show", seat="1")
        assert "Someone is taking part at seat 2" in lab.do("move", seat="1", to="2")
        lab.do("no_show", seat="6")
        await until(lambda: lab.shows("fill 1 of 3"))
        await until(lambda: "2 people are left over" in words(http.get(f"{lab.board}start/")))
        await until(lambda: absent.outcome)
        await asyncio.to_thread(lab.do, "start")
        await until(lambda: sum(bool(me.outcome) for me in [*ready, reading, unattended]) == 3)
        left = [me for me in [*ready, reading] if me.outcome]
        assert [me.view["exit"]["total"] for me in left] == ["£3.00", "£3.00"]
        assert not unattended.view["exit"]["total"] and not absent.view["exit"]["total"]
        await asyncio.gather(*map(finish, ready))
    assert sum(me.outcome == "completed" for me in ready) == 2
    await until(lambda: lab.shows("Ended"))
    assert "4 receipts" in words(http.get(f"{lab.board}receipts/"))
    assert ("no_show", "Seat 6") in lab.rows("action, text", "live_intervention")


async def test_seating_stays_open_if_someone_who_seemed_ready_has_gone(server, http):
    lab = Lab(server, http, 2)
    lab.open(lab_study())
    async with join(lab.links["1"]) as stays:
        async with join(lab.links["2"]) as goes:
            await asyncio.gather(enter_lobby(stays), enter_lobby(goes))
        await until(lambda: lab.shows("2 Not connected Ready") and lab.shows("Ready 1"))
        # The board counts a closed page as connected for a few seconds. Here it does until told.
        seen = "UPDATE participants_participant SET seen = ? WHERE token = ?"
        token = goes.url.split("/")[-2]
        server.sql(seen, 1e12, token)
        starting = asyncio.create_task(asyncio.to_thread(lab.do, "start"))
        await until(lambda: lab.rows("action", "live_intervention"))
        server.sql(seen, 0, token)
        assert "seating stays open" in await starting
        async with join(goes.url) as back:
            await asyncio.gather(finish(stays), finish(back))
    assert stays.outcome == back.outcome == "completed"


async def test_the_lobbys_limit_runs_only_from_the_start(server, http):
    lab = Lab(server, http, 3)
    lab.open(lab_study(2, people="lobby_seconds = 600"))

    def let_the_limit_pass():
        server.sql(
            "UPDATE live_session SET stood_still = stood_still - 700 WHERE id = ?", lab.session
        )

    async with AsyncExitStack() as stack:
        people = [await stack.enter_async_context(join(link)) for link in lab.links.values()]
        await asyncio.gather(*map(enter_lobby, people))
        let_the_limit_pass()
        await until(lambda: lab.shows("Ready 3"))
        await asyncio.to_thread(lab.do, "start_and_wait")
        playing = asyncio.gather(*map(finish, people))
        await until(lambda: sum(me.outcome == "completed" for me in people) == 2)
        [left_over] = (me for me in people if not me.outcome)
        assert 400 < await until(lambda: left_over.view["lobby"]["seconds_left"]) <= 600
        let_the_limit_pass()
        await playing
    assert left_over.outcome == "unmatched"


async def test_a_latecomer_can_have_a_no_shows_seat_once_it_is_cleared(server, http):
    lab = Lab(server, http, 1)
    lab.open(lab_study())
    lab.do("no_show", seat="1")
    with pytest.raises(JoinError, match="409"):
        await join(lab.links["1"]).__aenter__()
    lab.do("clear", seat="1")
    async with join(lab.links["1"]) as me:
        assert (await anext(me)).name == "consent"


def test_a_preview_cannot_be_put_in_a_room(server, http):
    lab = Lab(server, http, 1)
    real, _ = server.open(lab_study(), "--test")
    chosen = {"treatment": "only", "seats": 1, "bot": "random"}
    started = post(http, f"/console/sessions/{real}/preview/", **chosen)
    preview = started.headers["location"].split("/")[-3]
    page = lab.say(post(http, lab.room, action="put", session=preview))
    assert "no seat for another person" in page and real in page and preview not in page


def test_a_replaced_link_stops_working(server, http):
    lab = Lab(server, http, 2)
    assert "Seat 1 has a new link" in lab.say(post(http, lab.room, action="renew", seat="1"))
    assert [as_stranger("GET", link).status_code for link in lab.links.values()] == [404, 200]


def test_rooms_and_boards_are_hidden_from_other_researchers(server, http):
    lab = Lab(server, http, 1)
    lab.open(lab_study())
    server.command("createsuperuser", "--no-input", "--username", "other", "--email", "o@o.test")
    server.sql("UPDATE auth_user SET is_superuser = 0 WHERE username = 'other'")
    paths = [lab.room + end for end in ("", "cards/", "links.csv")]
    paths += [lab.board + end for end in ("", "live/", "start/", "move/", "receipts/")]
    with signed_in(server, "other") as other:
        assert {other.get(path).status_code for path in paths} == {404}
        assert post(other, lab.board, action="pause").status_code == 404
        own = Lab(server, other, 1)
        assert post(other, own.room, action="put", session=lab.session).status_code == 404
    assert http.get(own.room).status_code == 200
    assert {as_stranger("GET", server.url + path).status_code for path in paths} == {302}


def test_a_bad_label_file_makes_no_room(server, http):
    data = {"csrfmiddlewaretoken": http.cookies["csrftoken"], "name": "Never made"}
    refused = http.post("/console/lab/", data=data, files={"labels": ("l.txt", b"A\nB\nA\n")})
    assert "Line 3: the label 'A' is already on line 1." in words(refused)
    assert not server.sql("SELECT 1 FROM lab_room WHERE name = 'Never made'")


async def test_erasing_a_person_forgets_their_seat(server, http):
    lab = Lab(server, http, 1)
    lab.open(lab_study())
    async with join(lab.links["1"]) as me:
        await enter_lobby(me)
        await me.withdraw()
    [(name,)] = lab.rows("external_id", "participants_identity")
    pay_by_hand(server, lab.session)
    server.json("erase", "--id", name, "--yes")
    assert lab.rows("participant_id", "lab_sitting") == [(None,)]
    assert "Seat – Amount £3.00" in words(http.get(f"{lab.board}receipts/"))
