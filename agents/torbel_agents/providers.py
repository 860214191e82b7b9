"""Each provider's SDK, with its own retries off. Slow to import."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile

from torbel_agents import wire
from torbel_agents.spec import ModelSpec

# An SDK that is given no key looks for one in the environment.
_NO_KEY = "none"
_OPENROUTER = "https://openrouter.ai/api/v1"


def build_model(spec: ModelSpec, key: str, http: httpx2.AsyncClient) -> Model:
    build = {"anthropic": _anthropic, "google": _google}.get(spec.provider, _openai)
    return build(spec, key or _NO_KEY, http)


def _profile(spec: ModelSpec) -> Callable[[ModelProfile], ModelProfile]:
    """Pydantic AI judges a model's abilities by its name, which says little on another server."""
    elsewhere = spec.base_url or (spec.vendor == "openai" and os.environ.get("OPENAI_BASE_URL"))

    def adjusted(usual: ModelProfile) -> ModelProfile:
        changes: dict[str, Any] = {}
        if spec.base_url or spec.output == "native":
            changes["supports_json_schema_output"] = True
        if spec.base_url:
            changes |= {"supports_thinking": True, "deprecation": None}
        if elsewhere and not usual.get("openai_supports_reasoning"):
            # Ollama and DeepSeek ignore the newer name, which only OpenAI's reasoners insist on.
            changes["openai_chat_supports_max_completion_tokens"] = False
        return cast(ModelProfile, {**usual, **changes})

    return adjusted


def _anthropic(spec: ModelSpec, key: str, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    # The SDK adds /v1 itself.
    url = spec.base_url and spec.base_url.rstrip("/").removesuffix("/v1")
    client = AsyncAnthropic(
        api_key=key, base_url=url, http_client=http, max_retries=0, timeout=wire.TIMEOUT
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
