"""What a model is told of its own past, and what it is never told."""

import pytest

from tests.support.people import study
from tests.support.providers import StandIn, answer

GAMES = """
from torbel.engine import *

@game(group=1)
async def gift(table, settings):
    "Rules of the gift. <!-- We expect stinginess. -->"
    [me] = table.seats
    keep = Effect("You keep", 100, -1)
    field = Integer("How much do you give?", 0, 100, default=0, preview=[keep])
    await table.ask(me, "give", Question(field, show=[Note("They are a refugee.")]))
    table.tell(me, Page("Thank you. <!-- Second note. -->\\n\\n[//]: # (Third note.)"))
    await table.ask(me, "why", Text("Why that amount?", 200))

@game(group=1)
async def shapes(table, settings):
    "Rules of the shapes."
    [me] = table.seats
    shapes = {"cooperate": "Circle", "defect": "Square"}
    for _ in table.rounds(2):
        await table.ask(me, "shape", Choice("Pick a shape.", shapes, default="cooperate"))

class Advised(GameSettings):
    def agents(self):
        return {"first": "m", "second": "other"}

@game(settings=Advised)
async def advice(table, settings):
    "Each has two advisers."
    async def advise(own):
        [me] = own.seats
        guests = [own.guest("adviser", agent) for agent in ("m", "other")]
        for number, guest in enumerate(guests, 1):
            own.tell(guest, Note("The secret is {value}.", value=100 * me + number))
        for guest in guests:
            await own.ask(guest, "advice", Integer("Advise.", 0, 9, default=0))
    await table.in_groups(table.groups(1), advise)
"""


@pytest.fixture
def played(torbel):
    """The provider's requests, without its first checks, and the tables."""

    def play(part, players="m = 1", handler=None, more="", treatment=""):
        (torbel.folder / "own.py").write_text(GAMES)
        with StandIn(handler=handler) as provider:
            agents = "".join(
                f'[agents.{name}]\nmodel = "openai-chat:{name}"\n'
                f'base_url = "{provider.url()}"\n{more}\n'
                for name in ("m", "other")
            )
            toml = study(players, part, more=agents).replace('"only"', f'"only"\n{treatment}')
            tables = torbel.run(toml)
        return [r for r in provider.requests if "test of the connection" not in r.texts[0]], tables

    return play


def test_a_model_recalls_what_it_was_shown_and_asked_and_what_it_answered(played):
    (give, why), _ = played('game = "own.py:gift"')
    assert 'If "answer" is x:\n- You keep: 100 - x' in give.texts[1]
    assert "They are a refugee.\nHow much do you give?\nYou answered: 50\nThank" in why.texts[1]


def test_a_default_is_never_recalled_as_its_own_answer(played):
    def fail_first(request):
        return None if "Why" in request.texts[1] else answer("?")

    requests, _ = played('game = "own.py:gift"', handler=fail_first)
    assert "How much do you give?\nYou gave no answer." in requests[-1].texts[1]


def test_no_comment_reaches_a_model(played, torbel):
    (torbel.folder / "rules.md").write_text("Be fair.\n\n<!-- We expect\n\nfree riding. -->\n")
    two = 'game = "own.py:gift"\n[[parts]]\ngame = "own.py:shapes"'
    requests, _ = played(two, treatment='instructions.2 = "rules.md"')
    sent = "\n".join(text for request in requests for text in request.texts)
    assert "Be fair." in sent and "Thank you." in sent
    assert not any(words in sent for words in ("expect", "riding", "note.", "<!--"))


def test_an_earlier_part_has_a_heading_and_its_rules(played):
    requests, _ = played('game = "own.py:gift"\n[[parts]]\ngame = "own.py:shapes"')
    system, user = requests[-1].texts
    assert "Rules of the shapes." in system and "Rules of the shapes." not in user
    earlier = "The rules at that time were:\nRules of the gift.\n(End of those rules.)"
    assert f"{earlier}\n[part 1 of 2]\nThey are a refugee." in user
    assert "[part 2 of 2, round 1 of 2]" in user and "It is part 2 of 2, round 2 of 2." in user


def test_a_model_gets_an_options_label_and_the_game_its_code(played, torbel):
    def square(request):
        return answer("Square") if "shape" in request.texts[0] else None

    requests, tables = played('game = "own.py:shapes"', handler=square)
    assert "You answered: Square (and not: Circle)" in requests[-1].texts[1]
    assert not any(code in str(r.body) for r in requests for code in ("cooperate", "defect"))
    assert [row["chosen"] for row in tables["decisions"]] == ["defect"] * 2
    session = tables["decisions"][0]["session"]
    assert torbel.json("run", "--reproduce", session, "--out", "again")["same"]


def test_a_reworded_option_does_not_keep_its_old_name(played):
    part = 'game = "donor"\ngenerations = 1\nrounds = 1\npunishment = true\nstrategies = false'
    words = 'reword = { punish = "reduce", punishment = "reduction" }'
    requests, _ = played(part, "m = 2", treatment=words)
    assert requests and not any("punish" in str(request.body).lower() for request in requests)


def test_each_guest_is_its_own_agent_with_its_own_memory(played):
    requests, tables = played('game = "own.py:advice"', "random = 2")
    told = sorted(
        (r.model, r.texts[1].count("secret"), r.texts[1].split("secret is ")[1][:3])
        for r in requests
    )
    assert told == [("m", 1, "101"), ("m", 1, "201"), ("other", 1, "102"), ("other", 1, "202")]
    assert {row["seat"] for row in tables["decisions"]} == {""}
    assert [row["seat"] for row in tables["scores"]] == ["1", "2"]


def test_a_researcher_can_limit_the_reasons_which_are_otherwise_whole(played):
    def reasoning(more):
        requests, _ = played('game = "own.py:gift"', more=more)
        return requests[0].schema["properties"]["reasoning"].get("maxLength")

    assert [reasoning(""), reasoning("reasoning_length = 900")] == [None, 900]
