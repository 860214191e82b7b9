"""Every route, as the server itself lists them, for each kind of user."""

import json
import re
from contextlib import ExitStack

import httpx2
import pytest

from tests.console.researcher import (
    api_client,
    new_researcher,
    new_token,
    post,
    signed_in,
    with_superuser,
)
from tests.lab.staff import Lab, lab_study
from tests.support.people import reach
from torbel.client import join

LIST_ROUTES = """
import json
from django.urls import get_resolver
routes, waiting = set(), [("", get_resolver().url_patterns)]
while waiting:
    prefix, patterns = waiting.pop()
    for each in patterns:
        if hasattr(each, "url_patterns"):
            waiting.append((prefix + str(each.pattern), each.url_patterns))
        else:
            routes.add(prefix + str(each.pattern))
print(json.dumps(sorted(routes)))
"""
RANKS = ["anyone", "researcher", "sharer", "owner", "superuser"]
SESSION, LAB, API = "console/sessions/{id}/", "console/lab/sessions/{id}/", "api/sessions/{id}"
ROOM, STUDY = "console/lab/rooms/{id}/", "console/studies/{id}/"


def rule(least, get, post, least_to_post=None):
    """The least rank that is let in, and what it gets. The posts are all ones that do nothing."""
    return {"GET": (least, get), "POST": (least_to_post or least, post)}


ROUTES = {
    "": rule("anyone", 302, 302),
    "healthz": rule("anyone", 200, 200),
    "join/{code}": rule("anyone", 302, 302),
    "p/{token}/": rule("anyone", 200, 405),
    "p/{token}/files/{name}": rule("anyone", 404, 405),
    "p/{token}/appointment.ics": rule("anyone", 404, 405),
    "p/{token}/book": rule("anyone", 405, 404),
    "hooks/prolific": rule("anyone", 405, 403),
    "seat/{secret}/": rule("anyone", 200, 302),
    "seat/{secret}/watch": rule("anyone", 405, 200),
    "console/sign-in/": rule("anyone", 200, 200),
    "console/enter/{secret}": rule("anyone", 410, 405),
    "console/": rule("researcher", 200, 405),
    "console/password/": rule("researcher", 200, 200),
    "console/tokens/": rule("researcher", 200, 200),
    "console/open/": rule("researcher", 200, 200),
    "console/make/": rule("researcher", 200, 200),
    "console/preview/": rule("researcher", 200, 200),
    "console/researchers/": rule("superuser", 200, 200),
    "console/researchers/{account}/": rule("superuser", 200, 200),
    "console/account/": rule("researcher", 200, 200),
    "console/setup/": rule("anyone", 302, 302),
    "console/welcome/{uidb64}/{token}/": rule("anyone", 410, 410),
    STUDY: rule("sharer", 200, 400),
    "console/studies/": rule("researcher", 200, 405),
    "console/studies/upload/": rule("researcher", 200, 200),
    STUDY + "download/": rule("sharer", 200, 405),
    STUDY + "copy/": rule("sharer", 200, 200),
    STUDY + "archive/": rule("owner", 302, 400),
    STUDY + "sharing/": rule("sharer", 200, 200, "owner"),
    STUDY + "versions/": rule("sharer", 200, 405),
    STUDY + "versions/compare/": rule("sharer", 200, 405),
    STUDY + "versions/{number}/restore/": rule("sharer", 200, 404),
    STUDY + "live/": rule("sharer", 200, 405),
    STUDY + "start/{kind}/": rule("sharer", 200, 200),
    STUDY + "bundles/{sha256}/": rule("sharer", 404, 405),
    # It has no session, so these lead back to it.
    STUDY + "report/": rule("sharer", 302, 405),
    STUDY + "data/": rule("sharer", 302, 405),
    SESSION + "recruit/": rule("owner", 200, 302),
    SESSION + "resume-run/": rule("owner", 404, 404),
    SESSION: rule("sharer", 200, 400),
    SESSION + "live/": rule("sharer", 200, 405),
    SESSION + "preview/": rule("sharer", 200, 200),
    # This session is no preview, so nobody gets its participants' links.
    SESSION + "play/": rule("sharer", 404, 405),
    SESSION + "play/{person}/prompt/": rule("sharer", 404, 405),
    SESSION + "leaderboard/": rule("sharer", 200, 405),
    API + "/ratings": rule("sharer", 200, 405),
    SESSION + "sharing/": rule("owner", 200, 200),
    SESSION + "delete/": rule("owner", 200, 302),  # Refused, since this session is no test.
    SESSION + "amend/": rule("sharer", 200, 200),
    API + "/amendments": rule("sharer", 405, 422),
    API + "/amendments/uploads": rule("researcher", 405, 422),  # With no file, no session is read.
    SESSION + "data/": rule("sharer", 200, 405),
    SESSION + "data/export/": rule("sharer", 400, 405),
    SESSION + "data/report/": rule("sharer", 400, 400),
    SESSION + "payments/": rule("sharer", 200, 302, "owner"),
    SESSION + "payments/live/": rule("sharer", 200, 405),
    SESSION + "payments/preview/": rule("owner", 200, 302),
    SESSION + "payments/listed/": rule("owner", 200, 302),
    SESSION + "payments/doubts/": rule("owner", 200, 400),
    SESSION + "participants/{person}/erase/": rule("owner", 200, 302),
    SESSION + "payments/{person}/": rule("sharer", 200, 400),
    SESSION + "{action}/": rule("sharer", 200, 200),
    SESSION + "participants/{person}/{action}/": rule("sharer", 200, 200),
    SESSION + "societies/{number}/": rule("sharer", 200, 405),
    SESSION + "societies/{number}/replay/": rule("sharer", 200, 405),
    SESSION + "societies/{number}/animation/": rule("sharer", 200, 405),
    SESSION + "societies/{number}/{action}/": rule("sharer", 200, 200),
    SESSION + "societies/{number}/seats/{seat}/": rule("sharer", 200, 405),
    SESSION + "societies/{number}/seats/{seat}/live/": rule("sharer", 200, 405),
    "console/lab/": rule("researcher", 200, 200),
    ROOM: rule("owner", 200, 400),
    ROOM + "cards/": rule("owner", 200, 405),
    ROOM + "links.csv": rule("owner", 200, 405),
    LAB: rule("sharer", 200, 400),
    LAB + "live/": rule("sharer", 200, 405),
    LAB + "start/": rule("sharer", 200, 405),
    LAB + "move/": rule("sharer", 200, 405),
    LAB + "receipts/": rule("sharer", 200, 405),
    LAB + "sheet/": rule("sharer", 200, 302),
    "api/": rule("anyone", 404, 404),
    "api/openapi.json": rule("anyone", 200, 200),
    STUDY + "play/": rule("sharer", 200, 200),
    STUDY + "panel/": rule("sharer", 200, 405),
    STUDY + "panel/figures/": rule("sharer", 200, 405),
    STUDY + "panel/screen/": rule("sharer", 200, 405),
    STUDY + "panel/file/": rule("sharer", 404, 405),
    STUDY + "edit/": rule("sharer", 200, 405),
    STUDY + "edit/save/": rule("sharer", 405, 400),
    "api/studies": rule("researcher", 200, 422),
    "api/studies/{id}": rule("sharer", 200, 405),
    "api/studies/{id}/download": rule("sharer", 200, 405),
    "api/studies/{id}/sessions": rule("researcher", 405, 422),  # Its body is refused first.
    "api/sessions": rule("researcher", 200, 422),
    "api/uploads": rule("researcher", 405, 422),
    API: rule("sharer", 200, 405),
    API + "/standing": rule("sharer", 200, 405),
    API + "/societies": rule("sharer", 200, 405),
    API + "/societies/{number}/seats/{seat}": rule("sharer", 200, 405),
    API + "/societies/{number}/replay": rule("sharer", 200, 405),
    API + "/export": rule("sharer", 422, 405),
    API + "/report": rule("sharer", 422, 422),
    API + "/participants": rule("sharer", 200, 405),
    API + "/participants/{person}/erase": rule("owner", 405, 409),
    API + "/interventions": rule("sharer", 200, 409),
    API + "/payments": rule("sharer", 200, 405),
    API + "/payments/orders": rule("owner", 405, 409),
    API + "/payments/adjustments": rule("owner", 405, 409),
    API + "/payments/paid": rule("sharer", 405, 409),  # Since this session is a lab's.
    API + "/payments/unpaid": rule("owner", 405, 409),
    API + "/payments/unmark": rule("owner", 405, 409),
    # Last, since it signs everyone out.
    "console/sign-out/": rule("anyone", 405, 302),
}
SEEN = {"participant": 1, "version": "stale"}
BODIES = {
    "amendments": {"study": "missing.toml"},
    "orders": {"fingerprint": "stale"},
    "adjustments": SEEN | {"amount": "1.00", "reason": "Why"},
    "paid": {"people": [SEEN]},
    "unpaid": {"people": [SEEN]},
    "unmark": {"people": [SEEN]},
}


@pytest.fixture
async def world(server):
    """A lab's session in play, and every kind of user as (console rank, API rank, client)."""
    with ExitStack() as stack:
        boss = stack.enter_context(signed_in(with_superuser(server)))
        staff = {
            name: stack.enter_context(new_researcher(server, boss, f"the-{name}"))
            for name in RANKS[1:4]
        }
        owner = staff["owner"]
        server.public = server.url
        lab = Lab(server, owner.http, 2)
        toml = lab_study(players="human = 1, cooperator = 3").replace('"test-', '"walked-')
        lab.session, link = owner.open(toml)
        post(owner.http, lab.room, action="put", session=lab.session)
        post(owner.http, f"/console/sessions/{lab.session}/sharing/", username="the-sharer")
        started = owner.api.post(f"/sessions/{lab.session}/interventions", json={"action": "start"})
        assert started.status_code == 201, started.text
        async with join(f"{link}?id=walker") as me:
            await reach(me, "contribution")
        [person] = owner.get(f"/sessions/{lab.session}/participants")
        files = [("files", ("study.toml", toml)), ("files", ("consent.md", "You may leave."))]
        study = owner.api.post("/studies", files=files).json()["id"]
        post(owner.http, f"/console/studies/{study}/sharing/", username="the-sharer")
        values = {
            "study": study,
            "kind": "run",
            "sha256": "0" * 64,
            "id": lab.session,
            "room": lab.room.split("/")[-2],
            "code": link.rpartition("/")[2] + "?id=walker",
            "token": me.url.split("/")[-2],
            "secret": next(iter(lab.links.values())).split("/")[-2],
            "person": person["id"],
            "number": 1,
            "seat": 1,
            "account": 2,
            "uidb64": "Mg",
            "action": "message",
            "game": "donor",
            "name": "face.png",
        }
        users = {name: (name, "anyone", each.http) for name, each in staff.items()}
        users |= {f"{name}'s token": ("anyone", name, each.api) for name, each in staff.items()}
        users["superuser"] = "superuser", "anyone", boss
        for name, rank, token in (
            ("superuser's token", "superuser", new_token(boss)),
            ("wrong token", "anyone", "torbel_wrong"),
            ("participant", "anyone", values["token"]),
        ):
            users[name] = "anyone", rank, stack.enter_context(api_client(server, token))
        users["participant"][2].get(f"{link}?id=walker", follow_redirects=True)
        users["anonymous"] = "anyone", "anyone", stack.enter_context(httpx2.Client(timeout=60))
        for _, _, client in users.values():
            client.get(f"{server.url}/console/sign-in/")
        yield values, users


def expected(route, method, rank):
    least, status = ROUTES[route][method]
    if RANKS.index(rank) >= RANKS.index(least):
        return status
    if route.startswith("api/"):
        return 405 if status == 405 else 401 if rank == "anyone" else 404
    return "sign in" if rank == "anyone" else 405 if status == 405 else 404


def call(client, method, url):
    if url.endswith(("/export", "/report")):
        url += "?scope=neither"  # Refused only once they are let in, and so no file is made.
    if method == "GET":
        return client.get(url)
    headers = {"X-CSRFToken": client.cookies["csrftoken"]}
    if "/api/" in url:
        body = BODIES.get(url.rpartition("/")[2], {"action": "resume"})
        return client.post(url, json=body, headers=headers)
    return client.post(url, data={"stay": "1"}, headers=headers)


def test_every_route_has_an_expectation(server):
    listed = json.loads(server.command("shell", "-v", "0", "-c", LIST_ROUTES).stdout)
    assert {re.sub(r"<\w+:(\w+)>", r"{\1}", route) for route in listed} == set(ROUTES)


def test_every_route_for_each_kind_of_user(server, world):
    values, users = world
    changes = "SELECT COUNT(*) FROM live_intervention"
    before, wrong = server.sql(changes), []
    for route in ROUTES:
        path = route.replace("rooms/{id}", "rooms/{room}").replace(
            "studies/{id}", "studies/{study}"
        )
        url = f"{server.url}/" + path.format(**values)
        for name, (in_console, in_api, client) in users.items():
            rank = in_api if route.startswith("api/") else in_console
            server.sql("DELETE FROM console_guess")  # The walk would be taken for guessing.
            for method in ("GET", "POST"):
                response = call(client, method, url)
                sent_back = "/console/sign-in/?next=" in response.headers.get("location", "")
                got = "sign in" if sent_back else response.status_code
                if got != expected(route, method, rank):
                    wrong.append((method, route, name, got))
                assert "default-src 'self'" in response.headers["content-security-policy"]
                assert "unsafe" not in response.headers["content-security-policy"]
                assert response.headers["referrer-policy"] == "same-origin"
                if RANKS.index(rank) < RANKS.index("sharer"):
                    assert "walked" not in response.text, (route, name)
    assert wrong == []
    assert server.sql(changes) == before
