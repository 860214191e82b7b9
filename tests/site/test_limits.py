"""Past each limit comes a quick refusal, and everyone else plays on."""

import asyncio
import json
import socket
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import httpx2
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.people import finish, reach, study, wire, within
from torbel.client import Rejected, join
from torbel.infra import limits


@pytest.fixture(scope="module")
def link(server):
    return server.open(study("human = 1, defector = 5", top="societies = 20"))[1]


def socket_of(link, id):
    page = httpx2.get(f"{link}?id={id}", timeout=60).next_request.url
    return f"ws{str(page).removeprefix('http')}socket"


async def closed(socket):
    with pytest.raises(ConnectionClosed) as raised:
        async with asyncio.timeout(30):
            while True:
                await socket.recv()
    return raised.value.rcvd.code, raised.value.rcvd.reason


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[2] / "docs/security.md").read_text(encoding="utf-8")
    for name, value in vars(limits).items():
        if name.isupper() and name[0] != "_" and name not in ("KB", "MB"):
            [row] = [line for line in page.splitlines() if f"`{name}`" in line]
            sizes = f"| {value // limits.MB} MB", f"| {value // limits.KB} KB"
            assert any(stated in row for stated in (f"| {value:,} ", *sizes)), name


@pytest.mark.parametrize(
    ("text", "deep"),
    [
        ("[" * 32 + "]" * 32, False),
        ('{"a":' * 33, True),
        ("[" + "[]," * 99 + "[]]", False),
        (json.dumps(['\\"' + "[" * 99]), False),
        ('["]]]\\\\",' * 33, True),
    ],
    ids=range(5),
)
def test_nesting_is_counted_outside_strings(text, deep):
    assert limits.too_deep(text.encode()) == deep


async def test_a_frame_that_is_too_large_is_refused_whole_or_in_pieces(link):
    for frame in ("x" * (limits.FRAME_BYTES + 1), ["x" * 100_000] * 3):
        async with connect(socket_of(link, "large")) as socket:
            with suppress(ConnectionClosed):
                await socket.send(frame)
            code, reason = await closed(socket)
            assert code == 1009 and "262144 bytes" in reason


@pytest.mark.parametrize("frame", [b'\x81\x8f\0\0\0\0{"type":"ping"}', b"\x8a\x80\0\0\0\0"])
async def test_a_flood_is_cut_off_and_its_sender_loses_nothing(link, frame):
    async with join(f"{link}?id=flood{len(frame)}") as me:
        ask = await reach(me, "strategy")
        with pytest.raises(Rejected, match="nested at most 32"):
            await me.answer(ask, json.loads("[" * 40 + "]" * 40))
        flooding = me._socket
        flooding.transport.write(frame * 50_000)
        receipt = await within(me.answer(ask, "Kept"))
        assert flooding.close_code == 4429 and flooding.close_reason
        assert await me.answer(ask, "Kept") == receipt
        assert (await finish(me)).outcome == "completed"


async def test_the_oldest_of_too_many_sockets_gives_way(link):
    address = socket_of(link, "tabs")
    async with AsyncExitStack() as stack:
        first, *others = [
            await stack.enter_async_context(connect(address))
            for _ in range(limits.SOCKETS_A_PARTICIPANT + 1)
        ]
        assert (await closed(first))[0] == 4429
        for each in others:
            await within(await each.ping())


async def test_a_socket_that_does_not_read_is_dropped(link):
    async with wire(link, "deaf") as me, wire(link, "hearing") as other:
        await me.expect(lambda frame: True)
        me.socket.transport.pause_reading()
        # Each is rejected with its long id. The pace keeps them below the other limits.
        with pytest.raises(ConnectionClosed) as raised:
            async with asyncio.timeout(60):
                while True:
                    await me.send(type="answer", ask="x" * 60_000, value=1)
                    await other.send(type="ping")
                    await other.expect(lambda frame: frame["type"] == "pong")
                    await asyncio.sleep(0.02)
        assert raised.value.rcvd is None


async def test_only_our_own_pages_open_a_socket(server, link):
    address = socket_of(link, "origin")
    by_name = address.replace("127.0.0.1", "localhost")
    for url, origin in (
        (address, None),
        (address, server.url),
        (by_name, f"http://localhost:{server.port}"),
    ):
        async with connect(url, origin=origin) as socket:
            assert json.loads(await within(socket.recv()))["type"] == "view"
    for origin in ("https://other.test", "null", "http://127.0.0.1:1", f"{server.url}.other.test"):
        with pytest.raises(InvalidStatus, match=r"40[03]"):
            await connect(address, origin=origin)


def test_a_large_body_is_refused_unread(server):
    for kind, size in (("text/plain", limits.BODY_BYTES), ("multipart/form-data", 11 * limits.MB)):
        with socket.create_connection(("127.0.0.1", server.port), timeout=30) as bare:
            head = f"Host: localhost\r\nContent-Type: {kind}\r\nContent-Length: {size + 1}"
            bare.sendall(f"POST /api/uploads HTTP/1.1\r\n{head}\r\n\r\n".encode())
            assert bare.recv(1000).startswith(b"HTTP/1.1 413")
    for body in (b"x" * 3 * limits.MB, iter([b"x" * limits.MB] * 3)):
        refused = httpx2.post(f"{server.url}/api/sessions", content=body, timeout=60)
        assert refused.status_code == 413 and "2 MB" in refused.json()["error"]
        assert "default-src" in refused.headers["content-security-policy"]


async def test_a_socket_opens_with_as_many_cookies_as_a_page_does(link):
    """A university's other sites set them for its whole domain."""
    cookies = {"Cookie": "theirs=" + "x" * 12_000}
    async with connect(socket_of(link, "cookies"), additional_headers=cookies) as socket:
        assert json.loads(await within(socket.recv()))["type"] == "view"
