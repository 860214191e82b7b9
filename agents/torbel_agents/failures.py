"""Names what went wrong with a call, from a provider's error. Slow to import."""

import re
from typing import Any

from pydantic_ai import exceptions

from torbel_agents.calls import Failure

# Servers that only imitate a provider lack its error code.
_TOO_LONG = re.compile("context (size|length|window)", re.IGNORECASE)
# Content filters answer with the status of a bad key or a bad request, so only their words tell:
# those of OpenRouter, OpenAI, Azure, Anthropic, Google, xAI, DeepSeek and Alibaba.
_FILTERED = re.compile(
    "moderation|flagged|invalid_prompt|content[ _](filter|policy|management)|prohibited_content"
    "|violates usage guidelines|content exists risk|data_inspection_failed",
    re.IGNORECASE,
)


def was_free(error: Exception) -> bool:
    """Whether the request was turned away, or never left."""
    unsent = getattr(error, "phase", None) in ("pool", "connect")
    return unsent or isinstance(error, exceptions.ModelHTTPError | exceptions.UserError)


def diagnose(error: Exception) -> tuple[Failure, bool]:
    """The failure's name, and whether it may pass."""
    status = error.status_code if isinstance(error, exceptions.ModelHTTPError) else 0
    if isinstance(error, exceptions.ModelQuotaExceededError) or status == 402:
        return "quota", False
    if isinstance(error, exceptions.ModelRateLimitError) or status == 429:
        return "quota", True
    about_content = 400 <= status < 500 and status != 401
    filtered = about_content and _FILTERED.search(str(getattr(error, "body", "")))
    if isinstance(error, exceptions.ContentFilterError) or filtered:
        return "refusal", False
    if isinstance(error, exceptions.ModelAuthenticationError) or status in (401, 403):
        return "auth", False
    too_long = status == 413 or (status in (400, 422) and _TOO_LONG.search(describe(error)))
    if isinstance(error, exceptions.ModelContextWindowExceededError) or too_long:
        return "context", False
    if isinstance(error, exceptions.OutputTokenLimitExceeded):
        return "length", False
    if status in (408, 409) or status >= 500:
        return "server", True
    if status or isinstance(error, exceptions.ModelRequestRejectedError | exceptions.UserError):
        return "request", False
    return "server", True


def describe(error: Exception) -> str:
    if not isinstance(error, exceptions.ModelHTTPError):
        return str(error) or type(error).__name__
    body: Any = error.body
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return f"HTTP {error.status_code}: {body}"
