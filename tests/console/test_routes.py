"""Every route, as the server itself lists them, so that a new one is walked too."""

import json
import re

import httpx2
import pytest

from tests.console.researcher import play_until, post, study
from torbel.client import join

LIST_ROUTES = """
import json
from torbel.console.urls import urlpatterns
print(json.dumps([str(route.pattern) for route in urlpatterns]))
"""
PUBLIC = ("sign-in/", "sign-out/", "enter/<slug:secret>")
MESSAGE = {"action": "message", "text": "Hello"}
SEEN = {"participant": 1, "version": "stale"}
PAYING = {
    "orders": {"fingerprint": "stale"},
    "adjustments": SEEN | {"amount": "1.00", "reason": "Why"},
    "paid": {"people": [SEEN]},
    "unpaid": {"people": [SEEN]},
}


@pytest.fixture
async def values(owner):
    session, link = owner.open(study("walked"))
    async with join(f"{link}?id=walker") as me:
        await play_until(me, "donation")
    [person] = owner.get(f"/sessions/{session}/participants")
    return {"id": session, "number": 1, "seat": 1, "person": person["id"], "action": "message"}


def untouched(owner, values):
    return owner.get(f"/sessions/{values['id']}/interventions") == []


def body_for(url):
    return PAYING.get(url.rpartition("/")[2], MESSAGE)


def test_every_console_route(server, owner, other, values):
    routes = json.loads(server.command("shell", "-v", "0", "-c", LIST_ROUTES).stdout)
    assert len(routes) > 15 and set(PUBLIC) < set(routes)
    paths = [
        "/console/" + re.sub(r"<\w+:(\w+)>", r"{\1}", route).format(**values)
        for route in routes
        if route not in PUBLIC
    ]
    form = {"action": "pause", "text": "Hello", "username": "other"}
    with httpx2.Client(base_url=server.url) as stranger:
        stranger.get("/console/sign-in/")
        for path in paths:
            for response in (stranger.get(path), post(stranger, path, **form)):
                assert response.headers["location"] == f"/console/sign-in/?next={path}"
                assert not response.text
    for path in paths:
        for_superusers = path == "/console/researchers/"
        seen = other.http.get(path)
        if values["id"] in path or for_superusers:
            assert seen.status_code == 404, path
            assert post(other.http, path, **form).status_code in (404, 405), path
        else:
            assert seen.status_code == 200 and "walked" not in seen.text, path
        assert owner.http.get(path).status_code == (404 if for_superusers else 200), path
    assert untouched(owner, values)


def test_every_api_route(server, owner, other, values):
    schema = httpx2.get(f"{server.url}/api/openapi.json").json()
    calls = [
        (method, server.url + route.format(**values))
        for route, methods in schema["paths"].items()
        for method in methods
    ]
    assert len(calls) > 10
    for method, url in calls:
        for headers in ({}, {"Authorization": "Bearer torbel_wrong"}):
            refused = httpx2.request(method, url, json=MESSAGE, headers=headers)
            assert refused.status_code == 401 and "token" in refused.json()["error"], url
        seen = other.api.request(method, url, json=body_for(url))
        assert "walked" not in seen.text
        if values["id"] in url:
            assert seen.json() == {"error": "There is no such session.", "problems": []}, url
    assert untouched(owner, values)
    posts = {"sessions": 422, "uploads": 422, "erase": 409, "interventions": 201}
    posts |= dict.fromkeys(PAYING, 409)
    for method, url in calls:
        expected = 200 if method == "get" else posts[url.rpartition("/")[2]]
        assert owner.api.request(method, url, json=body_for(url)).status_code == expected, url


def test_bad_input_gets_a_json_error_and_changes_nothing(server, owner, values):
    orders, person = f"/sessions/{values['id']}/interventions", values["person"]
    bodies = {
        400: ["{", "[" * 100_000, "x" * 3_000_000],
        404: [{"action": "end", "society": n} for n in (0, 2, 10**30)]
        + [{"action": "remove", "participant": n} for n in (0, person + 1, -(10**30))],
        409: [
            *({"action": "extend", "amount": n} for n in (None, 0, -5, "1e30")),
            *({"action": "message", "text": t} for t in (" ", "\0", "x" * 1001)),
            {"action": "remove"},
            {"action": "resume"},
            {"action": "pause", "amount": "1e30"},
            {"action": "pause", "text": "why"},
            {"action": "pause", "society": 1},
            {"action": "end", "participant": person},
            {"action": "advance", "participant": person, "society": 1},
        ],
        422: [
            [],
            {},
            {"action": "erase", "participant": person},
            {"action": "end", "socety": 1},
            {"action": "end", "society": True},
            {"action": "extend", "amount": "NaN"},
        ],
    }
    for status, sent in bodies.items():
        for body in sent:
            response = owner.api.post(
                orders, content=body if isinstance(body, str) else json.dumps(body)
            )
            assert response.status_code == status and response.json()["error"], str(body)[:80]
    broken = {"Content-Type": "multipart/form-data"}
    # Daphne refuses this one before Django sees it, with no body.
    assert owner.api.post("/uploads", content="x", headers=broken).status_code == 400
    for response, statuses in (
        (owner.api.post(orders, content=json.dumps(MESSAGE | {"text": "\ud800"})), (409, 422)),
        (owner.api.post("/uploads", files=[("files", ("a.md", b"a"))] * 101), (400,)),
        (owner.api.get("/sessions?limit=-1"), (422,)),
        (owner.api.get(f"/sessions/{values['id']}/societies/1/seats/99"), (404,)),
        (owner.api.get("/docs"), (404,)),
        (owner.api.get("/"), (404,)),
        (owner.api.delete("/sessions"), (405,)),
    ):
        assert response.status_code in statuses and response.json()["error"], response.url
    assert untouched(owner, values)
