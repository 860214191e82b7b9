"""The HTTP client under every SDK: what really leaves, and what really comes back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import httpx2

from torbel_agents.calls import Call
from torbel_agents.keys import is_from_environment
from torbel_agents.spec import ModelSpec

# The ask's deadline limits the rest of a call.
TIMEOUT = httpx2.Timeout(24 * 3600, connect=5)
_KEY_HEADERS = {"anthropic": "x-api-key", "google": "x-goog-api-key"}
_PROTOCOL_HEADERS = {
    "accept",
    "accept-encoding",
    "anthropic-beta",
    "anthropic-version",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}
# A call's record has the prompt and the schema already.
_CONTENT = {
    *("messages", "input", "contents", "system", "instructions", "systemInstruction"),
    *("tools", "response_format", "format", "responseJsonSchema"),
}
_REPLIES = ("choices", "output", "content", "candidates")
_sending: ContextVar[Call] = ContextVar("sending")


def http_client(spec: ModelSpec, key: str, offline: bool) -> httpx2.AsyncClient:
    hooks: dict[str, list[Any]] = {
        "request": [partial(_prepare, spec, key), _note_settings],
        "response": [_unmask_error],
    }
    return httpx2.AsyncClient(
        timeout=TIMEOUT,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=spec.calls_in_flight),
        transport=httpx2.MockTransport(lambda _: httpx2.Response(400)) if offline else None,
        event_hooks=hooks,
    )


@contextmanager
def noting_settings(call: Call) -> Iterator[None]:
    token = _sending.set(call)
    try:
        yield
    finally:
        _sending.reset(token)


async def _prepare(spec: ModelSpec, key: str, request: httpx2.Request) -> None:
    request.extensions["timeout"] = TIMEOUT.as_dict()
    # SDKs add tokens, account ids and custom headers from the environment. Those are for the
    # SDK's own vendor and the environment's key alone. OpenRouter is reached through OpenAI's SDK.
    if spec.base_url or spec.provider == "openrouter" or not is_from_environment(spec, key):
        for name in set(request.headers) - _PROTOCOL_HEADERS:
            del request.headers[name]
        if key and spec.provider in _KEY_HEADERS:
            request.headers[_KEY_HEADERS[spec.provider]] = key
        elif key:
            request.headers["authorization"] = f"Bearer {key}"


async def _note_settings(request: httpx2.Request) -> None:
    _sending.get().settings = _without_content(json.loads(request.content))


def _without_content(body: dict[str, Any]) -> dict[str, Any]:
    kept = {
        key: _without_content(value) if isinstance(value, dict) else value
        for key, value in body.items()
        if key not in _CONTENT
    }
    return {key: value for key, value in kept.items() if value != {}}


async def _unmask_error(response: httpx2.Response) -> None:
    """Gateways send the status 200 before they know that the model will fail."""
    streams = "event-stream" in response.headers.get("content-type", "")
    if streams or response.status_code != httpx2.codes.OK:
        return
    if b'"error"' not in await response.aread():
        return
    try:
        body = response.json()
    except ValueError:
        return
    if isinstance(body, dict) and body.get("error") and not any(map(body.get, _REPLIES)):
        error = body["error"] if isinstance(body["error"], dict) else {}
        code = str(error.get("code"))
        unnumbered = 400 if error.get("type") == "invalid_request_error" else 502
        response.status_code = (
            int(code) if code.isdecimal() and 400 <= int(code) < 600 else unnumbered
        )
