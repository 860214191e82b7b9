"""What calls cost, in US dollars: at the study's own prices, or those bundled with genai-prices."""

from decimal import Decimal

from torbel_agents.spec import ModelSpec

# Generous: English runs to about four characters a token.
_CHARACTERS_PER_TOKEN = 2
_SCHEMA_TOKENS = 600
_CORRECTION_TOKENS = 150


def is_priced(spec: ModelSpec) -> bool:
    return price(spec, 1, 1) is not None


def worst_case(spec: ModelSpec, prompt_characters: int) -> Decimal | None:
    """One ask, if every attempt is used and every reply runs to `max_tokens`."""
    tokens = -(-prompt_characters // _CHARACTERS_PER_TOKEN) + _SCHEMA_TOKENS
    total = Decimal(0)
    for _ in range(spec.attempts):
        if (cost := price(spec, tokens, spec.max_tokens)) is None:
            return None
        total += cost
        tokens += spec.max_tokens + _CORRECTION_TOKENS
    return total


def price(
    spec: ModelSpec, input_tokens: int, output_tokens: int, cached_tokens: int = 0
) -> Decimal | None:
    """`cached_tokens` is the part of the input that was read from the provider's cache."""
    if spec.input_price is not None and spec.output_price is not None:
        return (input_tokens * spec.input_price + output_tokens * spec.output_price) / 1_000_000
    if spec.base_url:
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=min(cached_tokens, input_tokens),
    )
    try:
        return calc_price(usage, spec.name, provider_id=spec.vendor).total_price
    except LookupError:
        return None
