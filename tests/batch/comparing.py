"""Studies for batch runs, and what must be the same between two of them."""

import json
from random import Random

from tests.support.people import study
from tests.support.providers import answer
from tests.support.server import read_tables

# Tests hold calls open while a process starts, which must not use up the time of an ask.
GOODS = 'game = "public_goods"\nrounds = 3\nseconds = 600'
CHAT = 'game = "public_goods"\nrounds = 2\nchat = true\nchat_messages = 2'


def model_study(provider, part=GOODS, top="societies = 2", players="m = 3, random = 1"):
    """Each call costs $0.10."""
    agent = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"\n'
    return study(
        players, part, top, more=f"{agent}concurrency = 20\ninput_price = 0\noutput_price = 1000"
    )


def by_prompt(request):
    """An answer that depends on all of the prompt, and on nothing else."""
    random, wanted = Random(json.dumps(request.texts)), request.schema["properties"]["answer"]
    if wanted.get("type") == "string":
        return answer(f"Let us give {random.randrange(10**6)}.")
    return answer(random.randint(0, 20)) if wanted.get("type") == "integer" else None


def asks(provider):
    """The requests, without the check that each start makes."""
    return [request for request in provider.requests if "connection" not in request.texts[0]]


def tables(folder, society=None):
    """The societies' tables, apart from ids and times."""
    found = {}
    for name, rows in read_tables(folder).items():
        kept = [row for row in rows if society in (None, row.get("society"))]
        if kept and name not in ("events", "model_calls", "participants"):
            found[name] = [row | {"session": "", "seconds": ""} for row in kept]
    assert found["decisions"]
    return found
