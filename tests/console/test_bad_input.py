import json

import pytest

from tests.console.researcher import play_until, study
from torbel.client import join

MESSAGE = {"action": "message", "text": "Hello"}


@pytest.fixture
async def values(owner):
    session, link = owner.open(study("walked"))
    async with join(f"{link}?id=walker") as me:
        await play_until(me, "donation")
    [person] = owner.get(f"/sessions/{session}/participants")
    return {"id": session, "person": person["id"]}


def untouched(owner, values):
    return owner.get(f"/sessions/{values['id']}/interventions") == []


def test_bad_input_gets_a_json_error_and_changes_nothing(server, owner, values):
    orders, person = f"/sessions/{values['id']}/interventions", values["person"]
    bodies = {
        400: ["{", "[" * 100_000, *(MESSAGE | {"text": t} for t in ("\0", "\ud800"))],
        413: ["x" * 3_000_000],
        404: [{"action": "end", "society": n} for n in (0, 2, 10**30)]
        + [{"action": "remove", "participant": n} for n in (0, person + 1, -(10**30))],
        409: [
            *({"action": "extend", "amount": n} for n in (None, 0, -5, "1e30")),
            *({"action": "message", "text": t} for t in (" ", "x" * 1001)),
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
    for response, statuses in (
        (owner.api.post("/uploads", content="x", headers=broken), (400,)),
        (owner.api.post("/uploads", files=[("files", ("a.md", b"a"))] * 101), (400,)),
        (owner.api.get("/sessions?limit=-1"), (422,)),
        (owner.api.get(f"/sessions/{values['id']}/societies/1/seats/99"), (404,)),
        (owner.api.get("/docs"), (404,)),
        (owner.api.get("/"), (404,)),
        (owner.api.delete("/sessions"), (405,)),
    ):
        assert response.status_code in statuses and response.json()["error"], response.url
    assert untouched(owner, values)
