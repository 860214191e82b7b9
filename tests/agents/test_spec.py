import subprocess
import sys

import pytest
from pydantic import ValidationError

from torbel_agents.spec import ModelSpec


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"model": "antropic:claude"}, 'Did you mean "anthropic"'),
        ({"model": "gpt-4o"}, "provider:model"),
        ({"base_url": "127.0.0.1:8089"}, "full address"),
        ({"base_url": "http://me:secret@127.0.0.1"}, "api_key_env"),
        ({"api_key_env": "sk-123"}, "not the key itself"),
        ({"input_price": 1}, "both"),
        ({"max_token": 100}, "Extra inputs"),
    ],
)
def test_a_mistake_is_explained(keys, message):
    with pytest.raises(ValidationError, match=message):
        ModelSpec(**{"model": "openai:x", **keys})


def test_no_sdk_is_imported_before_the_first_call():
    script = (
        "import sys, torbel_agents.player, torbel_agents.costs;"
        "assert not {'pydantic_ai', 'openai', 'anthropic', 'genai_prices'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
