"""Each provider's SDK, with its own retries off. Slow to import."""

import os
from functools import partial

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile

from torbel_agents.spec import ModelSpec

# The ask's deadline limits the rest of a call.
_TIMEOUT = httpx2.Timeout(24 * 3600, connect=5)
# An SDK that is given no key looks for one in the environment.
_NO_KEY = "none"
_OPENROUTER = "https://openrouter.ai/api/v1"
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


def http_client(spec: ModelSpec, key: str) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(
        timeout=_TIMEOUT,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=spec.calls_in_flight),
        event_hooks={"request": [partial(_prepare, spec, key)]},
    )


async def _prepare(spec: ModelSpec, key: str, request: httpx2.Request) -> None:
    request.extensions["timeout"] = _TIMEOUT.as_dict()
    # SDKs add tokens, account ids and custom headers from the environment. Those are for the
    # SDK's own vendor alone, and OpenRouter is reached through OpenAI's SDK.
    if spec.base_url or spec.provider == "openrouter":
        for name in set(request.headers) - _PROTOCOL_HEADERS:
            del request.headers[name]
        if key and spec.provider in _KEY_HEADERS:
            request.headers[_KEY_HEADERS[spec.provider]] = key
        elif key:
            request.headers["authorization"] = f"Bearer {key}"


def build_model(spec: ModelSpec, key: str, http: httpx2.AsyncClient) -> Model:
    build = {"anthropic": _anthropic, "google": _google}.get(spec.provider, _openai)
    return build(spec, key or _NO_KEY, http)


def _profile(spec: ModelSpec) -> ModelProfile | None:
    """Pydantic AI judges a model's abilities by its name, which says nothing on another server."""
    if spec.base_url or spec.output == "native":
        return ModelProfile(supports_json_schema_output=True)
    return None


def _anthropic(spec: ModelSpec, key: str, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    # The SDK adds /v1 itself.
    url = spec.base_url and spec.base_url.rstrip("/").removesuffix("/v1")
    client = AsyncAnthropic(
        api_key=key, base_url=url, http_client=http, max_retries=0, timeout=_TIMEOUT
    )
    provider = AnthropicProvider(anthropic_client=client)
    return AnthropicModel(spec.name, provider=provider, profile=_profile(spec))


def _google(spec: ModelSpec, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=key, base_url=spec.base_url, http_client=http)
    return GoogleModel(spec.name, provider=provider, profile=_profile(spec))


def _openai(spec: ModelSpec, key: str, http: httpx2.AsyncClient) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    connect = partial(AsyncOpenAI, api_key=key, http_client=http, max_retries=0)
    if spec.provider == "openrouter":
        url = spec.base_url or os.environ.get("OPENROUTER_BASE_URL") or _OPENROUTER
        router = OpenRouterProvider(openai_client=connect(base_url=url))
        return OpenRouterModel(spec.name, provider=router, profile=_profile(spec))
    provider = OpenAIProvider(openai_client=connect(base_url=spec.base_url))
    if spec.provider == "openai-chat":
        return OpenAIChatModel(spec.name, provider=provider, profile=_profile(spec))
    return OpenAIResponsesModel(spec.name, provider=provider, profile=_profile(spec))
