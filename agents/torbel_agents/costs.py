"""What calls cost, in US dollars: at the study's own prices, or those bundled with genai-prices."""

import json
from collections.abc import Mapping
from decimal import Decimal

from torbel_agents.calls import Call
from torbel_agents.spec import ModelSpec

# Generous: English runs to about four characters a token.
CHARACTERS_PER_TOKEN = 2
_SCHEMA_TOKENS = 600
_CORRECTION_TOKENS = 150
# What a provider adds to a prompt: its chat template, and its own words on tools and schemas.
_ADDED_TOKENS = 1000
# More than providers count for the largest. OpenAI's gpt-4o-mini counts up to ten times that.
_TOKENS_OF_A_PICTURE = 5000
# Beside an agent's own `input_price`: Anthropic's rates, and OpenAI's too for writing.
_CACHE_WRITE = Decimal("1.25")
_ANTHROPIC_CACHE_READ = Decimal("0.1")


def is_priced(spec: ModelSpec) -> bool:
    return price(spec, 1, 1) is not None


def worst_case(spec: ModelSpec, prompt_characters: int) -> Decimal | None:
    """One ask, if every attempt is used and every reply runs to `max_tokens`."""
    tokens = -(-prompt_characters // CHARACTERS_PER_TOKEN) + _SCHEMA_TOKENS
    total = Decimal(0)
    for _ in range(spec.attempts):
        if (cost := _dearest(spec, tokens)) is None:
            return None
        total += cost
        tokens += spec.max_tokens + _CORRECTION_TOKENS
    return total


def worst_of(spec: ModelSpec, call: Call) -> Decimal | None:
    """One call, before it is sent. No token is shorter than a byte."""
    texts = [json.dumps(call.schema), *(message["content"] for message in call.prompt)]
    added = _ADDED_TOKENS + picture_tokens(spec, call.pictures)
    return _dearest(spec, sum(len(text.encode(errors="replace")) for text in texts) + added)


def picture_tokens(spec: ModelSpec, pictures: Mapping[str, str]) -> int:
    each = _TOKENS_OF_A_PICTURE * (10 if "4o-mini" in spec.name else 1)
    return each * sum(given == "picture" for given in pictures.values())


def _dearest(spec: ModelSpec, input_tokens: int) -> Decimal | None:
    plain = price(spec, input_tokens, spec.max_tokens)
    written = price(spec, input_tokens, spec.max_tokens, written=input_tokens)
    return None if plain is None or written is None else max(plain, written)


def price(
    spec: ModelSpec, input_tokens: int, output_tokens: int, read: int = 0, written: int = 0
) -> Decimal | None:
    """Of the input, so much was `read` from the provider's cache, and so much `written` to it."""
    read = min(read, input_tokens)
    written = min(written, input_tokens - read)
    if spec.input_price is not None and spec.output_price is not None:
        reading = _ANTHROPIC_CACHE_READ if spec.provider == "anthropic" else 1
        billed = input_tokens - read - written + read * reading + written * _CACHE_WRITE
        return (billed * spec.input_price + output_tokens * spec.output_price) / 1_000_000
    if spec.base_url:
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
    try:
        return calc_price(usage, spec.name, provider_id=spec.vendor).total_price
    except LookupError:
        return None
