"""Every provider through its real SDK, against a loopback stand-in."""

import asyncio
import json
import socket
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from email.utils import format_datetime
from types import SimpleNamespace

import msgspec
import pytest

from tests.support.people import within
from tests.support.providers import DATE, KEY, Fail, HangUp, Raw, Say, Stall, answer
from torbel.engine import Amount, Boolean, Choice, Continue, Form, Integer, Text
from torbel_agents import asking, player
from torbel_agents.patterns import amount_pattern
from torbel_agents.player import ModelUnavailable, Reply, check
from torbel_agents.prompts import Prompt
from torbel_agents.spec import ModelSpec

# With what 1,000 tokens in and 100 out cost at the published prices.
MODELS = {
    "anthropic:claude-sonnet-4-6": "0.0045",
    "openai:gpt-4o-mini": "0.00021",
    "openai-chat:gpt-4o-mini": "0.00021",
    "google:gemini-3.1-flash-lite": "0.0004",
    "openrouter:openai/gpt-4o-mini": "0.00021",
}
CHAT = "openai-chat:gpt-4o-mini"
GIFT = Amount("How much?", Decimal(0), Decimal(10))
PROMPT = Prompt("The rules.", 'How much?\n- "integer" from 3 to 5\nA number from 0 to 10.')


@pytest.fixture(params=MODELS)
def model(request):
    return request.param


@pytest.fixture
def ask(server, calls):
    async def ask(model=CHAT, field=GIFT, left=None, permit=asking.always, **settings):
        spec = ModelSpec(model=model, **settings)
        return await player.answer(spec, PROMPT, field, seconds=left, log=calls.log, permit=permit)

    return ask


@pytest.fixture
def waits(monkeypatch):
    """The back-offs, recorded and not waited for."""
    waits = []

    async def record(seconds):
        waits.append(seconds)

    monkeypatch.setattr(asking, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": record}))
    return waits


async def requested(server):
    async with asyncio.timeout(60):
        while not server.requests:
            await asyncio.sleep(0.01)


async def test_a_call_is_answered_and_logged_in_full(model, ask, server, calls):
    said = answer("2.50", "Fair.")
    server.script = [Say(said.text, thinking="Let me see.")]
    assert await ask(model) == Reply("2.50")
    [call], [request] = calls, server.requests
    assert (call.attempt, call.model, call.model_version) == (1, model, request.model + DATE)
    assert (call.reply, call.reasoning) == (said.text, "Let me see.\n\nFair.")
    assert (call.input_tokens, call.output_tokens, call.cost) == (1000, 100, Decimal(MODELS[model]))
    assert [message["content"] for message in call.prompt] == request.texts
    assert request.model == model.partition(":")[2]
    assert KEY in str(request.headers)
    assert KEY not in msgspec.json.encode(call).decode()


@pytest.mark.parametrize("output", ["native", "tool", "prompted"])
async def test_every_field_in_every_output_mode(model, output, ask, server, calls):
    fields = {
        "amount": GIFT,
        "integer": Integer("?", 3, 5),
        "boolean": Boolean("?"),
        "continue": Continue("?"),
        "choice": Choice("?", ["left", "right"]),
        "text": Text("?", 5),
    }
    reply = await ask(model, Form("All", fields), output=output)
    assert reply == Reply(dict(zip(fields, ["5.00", 4, True, True, "left", "Words"], strict=True)))
    assert bool(server.requests[0].tool) == (output == "tool")
    assert [message["content"] for message in calls[0].prompt] == server.requests[0].texts


async def test_openai_gets_a_strict_schema_and_keeps_nothing(ask, server):
    await ask("openai:gpt-4o-mini", temperature=0.3, max_tokens=500)
    body = server.requests[0].body
    assert (body["store"], body["temperature"], body["max_output_tokens"]) == (False, 0.3, 500)
    assert body["text"]["format"]["strict"]


async def test_an_amounts_bounds_enter_the_schema_once_a_model_has_missed_them(ask, server):
    server.script = [answer("11")]
    await ask()
    await ask(attempts=1)
    patterns = [request.schema["properties"]["answer"]["pattern"] for request in server.requests]
    assert [p == amount_pattern(GIFT.low, GIFT.high) for p in patterns] == [False, True, True]


async def test_thinking_fits_within_max_tokens(ask, server):
    await ask("anthropic:claude-haiku-4-5", thinking=True)
    body = server.requests[0].body
    assert body["thinking"]["budget_tokens"] < body["max_tokens"] == 4096


async def test_a_mistake_is_explained_and_corrected(model, ask, server, calls):
    server.script = [answer("11"), answer("10")]
    assert await ask(model) == Reply("10")
    assert calls.failures == ["invalid", ""]
    *_, echoed, correction = server.requests[1].texts
    assert echoed == answer("11").text
    assert "Enter a number from 0 to 10." in correction


async def test_no_number_is_fished_out_of_prose(model, ask, server, calls):
    server.script = [Say("Not 5."), Say('Perhaps {"answer": "5"}, or not.'), Say("")]
    reply = await ask(model)
    assert (reply.value, reply.failure) == (None, "parse")
    assert calls.failures == ["parse"] * 3


async def test_a_refusal_is_named(model, ask, server, calls):
    server.script = [Say("I will not.", "refusal")]
    assert (await ask(model)).failure == "refusal"
    assert calls.failures == ["refusal"]


async def test_a_cut_off_reply_is_retried_without_reasoning(model, ask, server, calls):
    server.script = [Say('{"reasoning": "On the one hand', "length")]
    assert await ask(model) == Reply("5.00")
    assert calls.failures == ["length", ""]
    asked = [list(request.schema["properties"]) for request in server.requests]
    assert asked == [["reasoning", "answer"], ["answer"]]
    _, request = server.requests[1].texts
    assert "ran out of tokens" in request
    assert "reasoning" not in request


async def test_a_reply_that_ends_on_its_last_token_counts(ask, server):
    server.script = [Say(answer("3").text, "length")]
    assert await ask() == Reply("3")


async def test_unstorable_characters_reach_neither_the_answer_nor_the_log(ask, server, calls):
    server.script = [Say("\x00\ud800"), answer("a\x00", "\ud800"), answer("fine")]
    assert await ask(field=Text("?")) == Reply("fine")
    assert calls.failures == ["parse", "invalid", ""]
    assert all("\x00" not in call.reply for call in calls)
    assert len(json.loads(msgspec.json.encode(list(calls)))) == 3


@pytest.mark.parametrize("status", [401, 403])
async def test_a_wrong_key_is_not_retried_or_repeated(model, status, ask, server, calls):
    server.script = [Fail(status, f"Wrong key: {KEY}")]
    assert await ask(model) == Reply(None, "auth", f"HTTP {status}: Wrong key: [key]")
    assert len(calls) == len(server.requests) == 1


@pytest.mark.parametrize(
    ("model", "fail", "failure"),
    [
        (CHAT, Fail(429, "You exceeded your current quota.", "insufficient_quota"), "quota"),
        (CHAT, Fail(400, "Too long.", "context_length_exceeded"), "context"),
        (CHAT, Fail(404, "No such model.", "model_not_found"), "request"),
        ("openrouter:openai/gpt-4o-mini", Fail(402, "Insufficient credits."), "quota"),
        (
            "anthropic:claude-sonnet-4-6",
            Fail(400, "Your credit balance is too low to access the API.", "invalid_request_error"),
            "quota",
        ),
        (
            "google:gemini-3.1-flash-lite",
            Fail(400, "API key not valid. Please pass a valid API key.", "API_KEY_INVALID"),
            "auth",
        ),
    ],
)
async def test_a_lasting_error_is_named_at_once(model, fail, failure, ask, server, calls):
    server.script = [fail]
    assert (await ask(model)).failure == failure
    assert calls.failures == [failure]


async def test_retry_after_is_honoured(model, ask, server, calls, waits):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=200), usegmt=True)
    server.script = [Fail(429, retry_after=7), Fail(503, retry_after=date)]
    assert await ask(model) == Reply("5.00")
    assert calls.failures == ["quota", "server", ""]
    assert waits[0] == 7
    assert 100 < waits[1] <= 200


async def test_a_wait_past_the_deadline_is_not_begun(model, ask, server, calls, waits):
    server.script = [Fail(429, retry_after=120)]
    assert (await ask(model, left=60)).failure == "quota"
    assert (calls.failures, waits) == (["quota"], [])


async def test_each_http_attempt_is_one_logged_call(model, ask, server, calls, waits):
    server.status = 500
    assert (await ask(model)).failure == "server"
    assert [call.attempt for call in calls] == list(range(1, 9))
    assert len(server.requests) == 8
    assert waits == sorted(waits)


async def test_broken_responses_are_retried(model, ask, server, calls):
    server.script = [HangUp(), Raw(b"<html>Gateway</html>", "text/html"), Raw(b'{"cut')]
    assert await ask(model) == Reply("5.00")
    assert calls.failures == ["server", "server", "server", ""]


async def test_a_stall_ends_at_the_deadline(model, ask, server, calls, monkeypatch):
    server.script = [Stall()]
    stalled = asyncio.create_task(ask(model, left=100))
    await requested(server)
    loop = asyncio.get_running_loop()
    monkeypatch.setattr(loop, "time", lambda now=loop.time: now() + 100)
    assert (await within(stalled, 60)).failure == "deadline"
    assert (calls[-1].failure, calls[-1].cost) == ("deadline", None)


async def test_a_stall_ends_where_there_is_no_deadline(ask, server):
    server.script = [Stall()]
    assert (await ask(seconds=0.1)).failure == "deadline"


async def test_the_queue_counts_toward_a_deadline_and_cancelling_frees_it(ask, server, calls):
    server.script = [Stall()]
    stalled = asyncio.create_task(ask(concurrency=1))
    await requested(server)
    assert (await ask(concurrency=1, left=0.05)).failure == "deadline"
    assert (len(server.requests), calls) == (1, [])
    stalled.cancel()
    assert await ask(concurrency=1) == Reply("5.00")
    assert stalled.cancelled()
    assert calls.failures == ["deadline", ""]


async def test_agents_share_their_providers_limit(model, ask, server):
    server.delay = 0.05
    asks = (ask(model, concurrency=3, max_tokens=500 + n % 2) for n in range(9))
    assert await asyncio.gather(*asks) == [Reply("5.00")] * 9
    assert server.most_in_flight <= 3


async def test_hundreds_of_calls_can_be_in_flight(ask, server):
    server.handler = lambda _: Stall()
    asks = [asyncio.create_task(ask(concurrency=200)) for _ in range(220)]
    async with asyncio.timeout(120):
        while server.in_flight < 200:
            await asyncio.sleep(0.01)
    assert server.most_in_flight == 200
    for task in asks:
        task.cancel()
    await asyncio.gather(*asks, return_exceptions=True)


async def test_permit_can_stop_a_retry(ask, server, calls):
    async def permit(call):
        if calls:
            raise TimeoutError("The caller's own exception.")

    server.script = [answer("11")]
    with pytest.raises(TimeoutError, match="caller's own"):
        await ask(permit=permit, concurrency=1)
    assert len(server.requests) == 1
    assert await ask(concurrency=1) == Reply("5.00")


@pytest.mark.parametrize("named", [None, "MY_KEY"])
async def test_base_url_gets_only_a_key_that_is_named(
    model, named, ask, server, calls, monkeypatch
):
    for name in (
        "ANTHROPIC_AUTH_TOKEN",
        "GEMINI_API_KEY",
        "OPENAI_ADMIN_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
    ):
        monkeypatch.setenv(name, KEY)
    for name in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, f"Authorization: Bearer {KEY}\nX-Gateway: {KEY}")
    monkeypatch.setenv("MY_KEY", "the-named-key")
    url = server.url(model.partition(":")[0])
    assert await ask(model, base_url=url, api_key_env=named) == Reply("5.00")
    [request] = server.requests
    assert KEY not in str(request)
    assert ("the-named-key" in str(request.headers)) == bool(named)
    assert calls[0].cost is None


async def test_an_unknown_model_behind_base_url_gets_a_native_schema(model, ask, server, calls):
    provider = model.partition(":")[0]
    prices = {"input_price": "2", "output_price": "10"}
    assert await ask(f"{provider}:our/own", base_url=server.url(provider), **prices) == Reply(
        "5.00"
    )
    assert server.requests[0].tool is None
    assert calls[0].cost == Decimal("0.003")


async def test_check_passes_a_model_that_merely_replies_badly(model, server, calls):
    server.script = [Say("Hello!")]
    await check(ModelSpec(model=model), calls.log)
    assert calls.failures == ["parse"]


async def test_a_missing_key_is_named_without_a_call(model, ask, server, calls, monkeypatch):
    variable = f"{ModelSpec(model=model).vendor.upper()}_API_KEY"
    monkeypatch.delenv(variable)
    with pytest.raises(ModelUnavailable, match=f"Set the environment variable {variable}"):
        await check(ModelSpec(model=model), calls.log)
    assert (await ask(model)).failure == "auth"
    assert server.requests == []


@pytest.mark.parametrize(
    ("status", "advice"),
    [(401, "check [A-Z]+_API_KEY"), (404, "model's name"), (429, "rate limit"), (500, "is up")],
)
async def test_check_says_what_to_do(model, status, advice, server, calls):
    server.status = status
    with pytest.raises(ModelUnavailable, match=advice):
        await check(ModelSpec(model=model), calls.log)
    assert len(calls) == len(server.requests) <= 3


async def test_check_names_an_unreachable_server(server, calls):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        with pytest.raises(ModelUnavailable, match=f"No answer came from {url}"):
            await check(ModelSpec(model=CHAT, base_url=url), calls.log)
