"""One HTTP attempt through Pydantic AI, with whatever happens to it named. Slow to import."""

import json
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any, cast

from pydantic_ai import messages
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from torbel.engine import media
from torbel.engine.values import UNSTORABLE
from torbel_agents import failures
from torbel_agents.calls import Call, Transient
from torbel_agents.costs import price
from torbel_agents.pictures import code_of
from torbel_agents.providers import build_model
from torbel_agents.spec import ModelSpec
from torbel_agents.wire import http_client, noting_settings

_LONGEST_ERROR = 2000
# Far more than any one call can use, or cost.
_MOST_TOKENS = 10**8
_MOST_DOLLARS = 10**4
# Anything shorter is a placeholder, and hiding it would mangle ordinary words.
_SHORTEST_KEY = 8


class Connection:
    def __init__(self, spec: ModelSpec, key: str, offline: bool = False) -> None:
        """`offline`, a request is made ready and then refused, without leaving the process."""
        self._spec, self._key = spec, key
        self._http = http_client(spec, key, offline)
        self._model = build_model(spec, key, self._http)
        self.profile = profile = self._model.profile
        # Other servers cache by themselves, and some take a message only in one piece.
        self._marks_cache = profile.get("supports_cache", False)
        native = profile.get("supports_json_schema_output", False)
        self._mode = spec.output or ("native" if native else "tool")
        self.needs_schema_in_prompt = self._mode == "prompted" or (
            self._mode == "native"
            and profile.get("native_output_requires_schema_in_instructions", False)
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def send(
        self,
        call: Call,
        stable_until: Sequence[int] = (),
        files: Mapping[str, bytes] = {},
        show: Callable[[str], None] | None = None,
    ) -> Transient | None:
        """Send the call's prompt, schema and pictures, and fill in what came back. With `show`, the
        reply is streamed, and that is given it as it grows."""
        request: dict[str, Any] = {
            "model": self._model,
            "messages": self._conversation(call, stable_until, files),
            "model_settings": self._settings(),
            "model_request_parameters": self._parameters(call.schema),
        }
        try:
            with noting_settings(call):
                response = await (_streamed(request, show) if show else model_request(**request))
            self._record(call, response)
        except Exception as error:  # SDKs raise all sorts of things at a malformed response.
            call.failure, transient = failures.diagnose(error)
            call.error = self.storable(failures.describe(error))[:_LONGEST_ERROR]
            if failures.was_free(error):
                call.cost = price(self._spec, 0, 0)
            return Transient(getattr(error, "retry_after", None) or 0) if transient else None
        return Transient(0) if call.failure == "server" else None

    def storable(self, text: str) -> str:
        """The text without the key, and with escapes for what a database cannot hold."""
        if len(self._key) >= _SHORTEST_KEY:
            text = text.replace(self._key, "[key]")
        return UNSTORABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

    def _conversation(
        self, call: Call, stable_until: Sequence[int], files: Mapping[str, bytes]
    ) -> list[messages.ModelMessage]:
        contents: list[Any] = [message["content"] for message in call.prompt]
        if self._marks_cache and stable_until:
            contents[1] = _cached(contents[1], stable_until)
        elif self._marks_cache and self._spec.memory == "conversation" and len(contents) > 2:
            contents[-3] = [contents[-3], messages.CachePoint()]
        for file in (file for file, given in call.pictures.items() if given == "picture"):
            picture = messages.BinaryContent(files[file], media_type=media.type_of(file))
            said = [contents[-1]] if isinstance(contents[-1], str) else contents[-1]
            contents[-1] = [*said, f"\n{code_of(file)}:", picture]
        return [_message(m["role"], each) for m, each in zip(call.prompt, contents, strict=True)]

    def _settings(self) -> ModelSettings:
        spec = self._spec
        settings: dict[str, object] = {
            "max_tokens": spec.max_tokens,
            "temperature": spec.temperature,
            "thinking": spec.thinking,
            # The Responses API keeps prompts by default, and these hold participants' words.
            "openai_store": False if spec.provider == "openai" else None,
            "cache": {"messages": False} if self._marks_cache else None,
        }
        # Google's SDK takes only the settings that it knows, and `vetting` finds any that it drops.
        settings |= spec.extra if spec.provider == "google" else {"extra_body": spec.extra or None}
        if spec.logprobs is not None:
            api = "google" if spec.provider == "google" else "openai"
            settings |= {f"{api}_logprobs": True, f"{api}_top_logprobs": spec.logprobs}
        chosen = spec.extra or {spec.temperature, spec.thinking, spec.logprobs} != {None}
        if spec.provider == "openrouter" and chosen:
            # Or it may pick a host that ignores them.
            settings["openrouter_provider"] = {"require_parameters": True}
        samples = spec.temperature is not None or spec.extra.keys() & {"top_p", "top_k"}
        if spec.provider == "anthropic" and samples:
            # Later versions of the API take none of these.
            settings["extra_headers"] = {"anthropic-version": "2023-06-01"}
        if spec.provider == "anthropic" and spec.base_url and spec.thinking is False:
            # Another server's models may think unless they are told not to.
            settings["anthropic_thinking"] = {"type": "disabled"}
        return cast(ModelSettings, {k: v for k, v in settings.items() if v is not None})

    def _parameters(self, schema: dict[str, Any]) -> ModelRequestParameters:
        # Forcing strict mode can drop the limits on length, which other servers enforce.
        strict = None if self._spec.base_url else True
        if self._mode == "tool":
            tool = ToolDefinition(
                name="reply",
                description="Give your reply.",
                parameters_json_schema=schema,
                kind="output",
                strict=strict if self._spec.vendor == "openai" else None,
            )
            return ModelRequestParameters(
                output_mode="tool", output_tools=[tool], allow_text_output=False
            )
        return ModelRequestParameters(
            output_mode=self._mode,
            output_object=OutputObjectDefinition(schema, name="reply", strict=strict),
            prompted_output_template=False,  # So that the logged prompt is the whole prompt.
        )

    def _record(self, call: Call, response: messages.ModelResponse) -> None:
        details = response.provider_details or {}
        reply = _reply_in(response) or details.get("refusal") or ""
        for source in (details, *(part.provider_details or {} for part in response.parts)):
            call.logprobs = call.logprobs or source.get("logprobs")
        call.reply = self.storable(reply)
        call.reasoning = self.storable(response.thinking or "")
        call.model_version = self.storable(response.model_name or "")
        self._record_usage(call, response.usage, details.get("cost"))
        if response.finish_reason == "content_filter" or details.get("refusal"):
            call.failure, call.error = "refusal", "The model or its provider refused to answer."
        elif response.finish_reason == "length":
            call.failure, call.error = "length", "The reply ran out of tokens."
        elif response.finish_reason == "error" and not reply:
            call.failure, call.error = "server", "The provider stopped the reply with an error."

    def _record_usage(self, call: Call, usage: RequestUsage, charged: object) -> None:
        """Figures that cannot be true are left unknown."""
        cached = usage.cache_read_tokens, usage.cache_write_tokens
        counts = usage.input_tokens, usage.output_tokens, *cached
        if not all(0 <= count <= _MOST_TOKENS for count in counts):
            return
        call.input_tokens, call.output_tokens = usage.input_tokens, usage.output_tokens
        call.cache_read_tokens, call.cache_write_tokens = cached
        stated = isinstance(charged, int | float) and 0 <= charged <= _MOST_DOLLARS
        if stated and not self._spec.base_url and self._spec.input_price is None:
            call.cost = Decimal(str(charged))  # OpenRouter states what it charged.
        elif any(counts):
            call.cost = price(self._spec, *counts)


async def _streamed(request: dict[str, Any], show: Callable[[str], None]) -> messages.ModelResponse:
    async with model_request_stream(**request) as stream:
        async for _ in stream:
            show(_reply_in(stream.get()))
    return stream.get()


def _reply_in(response: messages.ModelResponse) -> str:
    arguments = [
        part.args if isinstance(part.args, str) else json.dumps(part.args, ensure_ascii=False)
        for part in response.tool_calls
    ]
    return "\n".join(arguments) or response.text or ""


def _message(role: str, content: Any) -> messages.ModelMessage:
    if role == "assistant":
        return messages.ModelResponse([messages.TextPart(content)])
    if role == "system":
        return messages.ModelRequest([messages.SystemPromptPart(content)])
    return messages.ModelRequest([messages.UserPromptPart(content)])


def _cached(text: str, stable_until: Sequence[int]) -> list[object]:
    """A provider finds an earlier call's cache only where a block ended, so each end is kept."""
    blocks = [text[start:end] for start, end in pairwise([0, *stable_until])]
    return [*blocks, messages.CachePoint(), text[stable_until[-1] :]]
