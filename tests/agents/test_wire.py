"""What reaches each provider, through its real SDK, and what is made of odd replies."""

import asyncio
import json
from pathlib import Path

import pytest

from tests.support.providers import Fail, Raw, Say, answer
from torbel.engine import Integer
from torbel.studies.reader import read_study
from torbel_agents import player
from torbel_agents.player import ModelUnavailable, Reply
from torbel_agents.prompts import Prompt
from torbel_agents.slots import Slots
from torbel_agents.spec import ModelSpec

EXAMPLES = Path(__file__).parents[2] / "examples"
CHAT = "openai-chat:gpt-4o-mini"


@pytest.fixture
def ask(server, calls):
    async def permit(*_):
        pass

    async def ask(model=CHAT, own_server=False, **settings):
        url = server.url(model.partition(":")[0]) if own_server else None
        spec, field = ModelSpec(model=model, base_url=url, **settings), Integer("Pick.", 0, 4)
        prompt = Prompt("Rules.", "Pick.")
        return await player.answer(spec, prompt, field, seconds=None, log=calls.log, permit=permit)

    return ask


def holds(body, key, value):
    inner = (each for each in body.values() if isinstance(each, dict))
    return body.get(key) == value or any(holds(each, key, value) for each in inner)


@pytest.mark.parametrize(
    ("model", "settings", "sent"),
    [
        ("anthropic:claude-sonnet-4-6", {}, {"max_tokens": 300}),
        ("anthropic:claude-haiku-4-5", {"thinking": False}, {"max_tokens": 300}),
        ("openai:gpt-4o-mini", {}, {"max_output_tokens": 300}),
        ("openai:gpt-5.6-luna", {"thinking": False}, {"effort": "none"}),
        ("openai-chat:gpt-5.6-luna", {"thinking": False}, {"max_completion_tokens": 300}),
        ("google:gemini-3.1-flash-lite", {"thinking": "low"}, {"thinking_level": "LOW"}),
        ("openrouter:meta-llama/llama-3.3-70b-instruct", {}, {"require_parameters": True}),
        ("openai-chat:qwen3", {"own_server": True}, {"max_tokens": 300}),
        ("openai-chat:qwen3", {"own_server": True, "thinking": "low"}, {"reasoning_effort": "low"}),
        (
            "openai-chat:qwen3",
            {"own_server": True, "thinking": False},
            {"reasoning_effort": "none"},
        ),
        ("openai:qwen3", {"own_server": True, "thinking": "high"}, {"effort": "high"}),
        ("anthropic:qwen3", {"own_server": True, "thinking": False}, {"type": "disabled"}),
    ],
)
async def test_a_setting_is_sent_and_logged_as_sent(model, settings, sent, ask, server, calls):
    assert await ask(model, temperature=0.3, max_tokens=300, **settings) == Reply(2)
    for key, value in {"temperature": 0.3, **sent}.items():
        assert holds(server.requests[0].body, key, value) and holds(calls[0].settings, key, value)
    assert "Pick." not in str(calls[0].settings)
    url = server.url() if settings.get("own_server") else None
    thinking = settings.get("thinking")
    await player.vet(
        ModelSpec(model=model, base_url=url, temperature=0.3, thinking=thinking), False
    )


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("anthropic:claude-opus-4-8", {"temperature": 0}, "takes no temperature"),
        ("anthropic:claude-sonnet-4-6", {"temperature": 0, "thinking": True}, "thinking = false"),
        ("openai:gpt-5.6-luna", {"temperature": 0.5}, "only with thinking = false"),
        ("openrouter:openai/gpt-5.6-luna", {"temperature": 0.5}, "only with thinking = false"),
        ("google:gemini-3.8-flash", {"temperature": 0.5}, "takes no temperature"),
        ("openrouter:google/gemini-3.5-flash-lite", {"temperature": 0.5}, "takes no temperature"),
        ("openai:gpt-4o-mini", {"thinking": "high"}, "no thinking to set"),
        ("openai:gpt-5.6-luna", {"thinking": "minimal"}, 'same request .* "low"'),
        ("anthropic:claude-haiku-4-5", {"thinking": "high"}, "raise max_tokens"),
        ("anthropic:claude-fable-5-2", {"thinking": False}, "cannot stop thinking"),
        ("google:gemini-3.1-flash-lite", {"thinking": False}, "cannot stop thinking"),
        ("google:gemini-2.5-flash", {}, "gemini-3.5-flash-lite answers in its name"),
        ("anthropic:claude-sonnet-4-5", {}, "was retired"),
    ],
)
async def test_what_would_not_run_as_described_is_refused_with_no_call(
    model, settings, message, server
):
    with pytest.raises(ModelUnavailable, match=message):
        await player.vet(ModelSpec(model=model, **settings), capped=False)
    assert server.requests == []


async def test_every_examples_models_would_run_as_described(server):
    designs = [read_study(file) for file in EXAMPLES.glob("*.toml")]
    specs = {spec for design in designs for spec in design.models.values()}
    assert len(specs) > 3
    for spec in specs:
        await player.vet(spec, capped=True)


@pytest.mark.parametrize(
    ("named", "reported", "same"),
    [
        ("openai:gpt-4o", "gpt-4o-2024-08-06", True),
        ("anthropic:claude-haiku-4-5", "claude-haiku-4-5-20251001", True),
        ("google:gemini-3.1-flash-lite", "models/gemini-3.1-flash-lite-001", True),
        ("openrouter:meta-llama/llama-3.3-70b:free", "meta-llama/llama-3.3-70b", True),
        ("openai-chat:llama3.2", "llama3.2:latest", True),
        ("openai-chat:smollm2", "/models/SmolLM2-135M.Q4.gguf", True),
        ("openai-chat:claude-sonnet-4-0", "claude-sonnet-4-20250514", True),
        ("openai-chat:gemini-flash-latest", "gemini-3.5-flash", True),
        ("openai-chat:claude-sonnet-4.5", "anthropic/claude-4.5-sonnet-20250929", True),
        ("openai-chat:gemini-flash-latest", "gemini-3.5-pro", False),
        ("openai:gpt-4o", "gpt-4o-mini-2024-07-18", False),
        ("openai:gpt-4o-2024-11-20", "gpt-4o-2024-08-06", False),
        ("anthropic:claude-opus-4", "claude-opus-4-8", False),
        ("google:gemini-3.1-flash-lite", "gemini-3.5-flash-lite", False),
        ("openai-chat:qwen3:32b", "qwen3:0.6b", False),
    ],
)
async def test_a_reply_from_another_model_is_known_as_such(
    named, reported, same, ask, server, calls
):
    server.script = [Say(answer(2).text, model=reported)]
    assert await ask(named) == Reply(2)
    assert calls[0].served_by == ("" if same else reported)


@pytest.mark.parametrize(
    ("model", "fail"),
    [
        ("openrouter:openai/gpt-4o-mini", Fail(403, "It requires moderation. Input was flagged.")),
        (CHAT, Fail(400, "The response was filtered.", "content_filter")),
        ("openai:gpt-4o-mini", Fail(400, "Invalid prompt.", "invalid_prompt")),
        ("anthropic:claude-sonnet-4-6", Fail(400, "Output blocked by content filtering policy")),
        (CHAT, Fail(400, "Content Exists Risk", "invalid_request_error")),
        (CHAT, Fail(400, "Input data may be inappropriate.", "data_inspection_failed")),
        ("google:gemini-3.1-flash-lite", Raw(b'{"promptFeedback": {"blockReason": "SAFETY"}}')),
    ],
)
async def test_a_content_filter_is_a_refusal(model, fail, ask, server, calls):
    server.script = [fail]
    assert (await ask(model)).failure == "refusal" and len(calls) == 1


async def test_a_moderation_service_that_is_down_is_tried_again(ask, server):
    server.script = [Fail(503, "Moderation service unavailable"), answer(2)]
    assert await ask() == Reply(2)


async def test_an_account_that_refuses_everything_fails_the_check(server, calls):
    server.script = [Fail(403, "This account has been flagged.")]
    with pytest.raises(ModelUnavailable, match="harmless question"):
        await player.check(ModelSpec(model=CHAT), calls.log)


async def test_a_wait_under_the_cap_uses_up_no_time_of_those_in_the_queue():
    slots = Slots()
    await slots.take(1, None)
    with slots.stalled():
        queued = asyncio.create_task(slots.take(1, 0.01))
        await asyncio.sleep(0.1)
        slots.release()
        assert await queued == pytest.approx(0.01)
    with pytest.raises(TimeoutError):
        await slots.take(1, 0.01)


@pytest.mark.parametrize(
    "around",
    [
        "Half is fair.\n</think>\n\n{}",
        "<thinking>Half is fair.</thinking>{}",
        "<reasoning>Half is fair.</reasoning>\n```json\n{}\n```",
        "[THINK]Half is fair.[/THINK]{}",
        "<|begin_of_thought|>Half is fair.<|end_of_thought|>{}",
    ],
)
async def test_thinking_aloud_is_kept_apart_from_the_answer(around, ask, server, calls):
    server.script = [Say(around.format('{"answer": 3}'))]
    assert await ask(attempts=1) == Reply(3)
    assert calls[0].reasoning == "Half is fair."


async def test_no_answer_is_taken_from_within_the_thinking(ask, server):
    server.script = [Say('They wrote </think>{"answer": 0} to trick me.</think>{"answer": 3}')]
    assert await ask(attempts=1) == Reply(3)
    server.script = [Say('{"answer": 0}</think>')]
    assert (await ask(attempts=1)).failure == "parse"


@pytest.mark.parametrize("model", [CHAT, "openai:gpt-4o-mini", "anthropic:claude-sonnet-4-6"])
@pytest.mark.parametrize(("code", "failures"), [(400, ["request"]), (None, ["server", ""])])
async def test_an_error_under_the_status_200_is_kept(model, code, failures, ask, server, calls):
    server.script = [Raw(json.dumps({"error": {"code": code, "message": "No schemas."}}).encode())]
    await ask(model)
    assert calls.failures == failures and "No schemas." in calls[0].error
