from decimal import Decimal

from torbel_agents.costs import is_priced, price, worst_case
from torbel_agents.spec import ModelSpec

LOCAL = {"model": "openai-chat:gpt-4o", "base_url": "http://127.0.0.1:1/v1"}


def test_only_a_vendors_own_model_has_its_price():
    assert is_priced(ModelSpec(model="openai-chat:gpt-4o"))
    assert is_priced(ModelSpec(model="google-gla:gemini-3.1-flash-lite"))
    assert not is_priced(ModelSpec(model="openai:no-such-model"))
    assert not is_priced(ModelSpec(**LOCAL))
    assert worst_case(ModelSpec(**LOCAL), 1000) is None
    assert worst_case(ModelSpec(**LOCAL, input_price=0, output_price=0), 1000) == 0


def test_cached_input_is_cheaper():
    spec = ModelSpec(model="openai:gpt-4o")
    assert price(spec, 2000, 0, read=1500) < price(spec, 2000, 0)


def test_writing_to_the_cache_is_dearer():
    for prices in ({}, {"input_price": 3, "output_price": 15}):
        spec = ModelSpec(model="anthropic:claude-sonnet-4-6", **prices)
        assert price(spec, 3000, 0, read=1000, written=1000) == Decimal("0.00705")


def test_the_worst_case_covers_every_attempt_and_the_replies_sent_back():
    spec = ModelSpec(**LOCAL, input_price=1, output_price=10, max_tokens=100, attempts=2)
    first, second = 500 + 600, 500 + 600 + 100 + 150
    assert worst_case(spec, 1000) == (Decimal("1.25") * (first + second) + 2 * 100 * 10) / 10**6
