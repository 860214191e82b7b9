"""A researcher's control of what a model is sent."""

import json
import threading
from decimal import Decimal

import pytest

from tests.studies.test_media import PNG
from tests.support.own_games import design, played, write_game
from tests.support.providers import Fail, Raw, Say, StandIn, answer
from torbel.engine import GameError, Integer, Text, answers
from torbel.studies.dry_run import dry_run
from torbel_agents import player
from torbel_agents.pictures import code_of
from torbel_agents.player import ModelUnavailable
from torbel_agents.prompts import Prompt, prompt_for
from torbel_agents.spec import ModelSpec

MODELS = [
    "anthropic:claude-sonnet-4-6",
    "openai:gpt-4o-mini",
    "openai-chat:gpt-4o-mini",
    "google:gemini-3.1-flash-lite",
]
GAME = """
    for number in table.rounds(3):
        options = {"secret_code": "Left", "other": Image("a.png", alt="A red dot")}
        await table.ask(1, "side", Choice("Which side?", options, "other"))
        table.tell(1, Note("News {n}.", n=number))
"""
BUILD = """
from torbel.engine import as_text

def build(view):
    past = [as_text(entry.message) for entry in view.history if entry.message["kind"] != "ask"]
    return [
        {"role": "system", "content": view.instructions},
        {"role": "user", "content": f"{past} {view.asks[0].field.prompt}"},
    ]
"""


def with_model(folder, settings, url="http://127.0.0.1:9/v1"):
    write_game(folder, GAME, "players=1")
    (folder / "a.png").write_bytes(PNG)
    agent = f'own = {{ model = "openai-chat:m", base_url = "{url}", {settings} }}'
    return design(folder, "own = 1", more=agent)


def last_prompt(made):
    prompts = []

    def watch(society, ask):
        prompts.append(prompt_for(society.plan, society.state, ask, made.models["own"]))
        return answers.chosen(ask, "secret_code", "model")

    played(made, watch=watch)
    return prompts[-1]


async def asked(calls, spec, prompt=None, field=None, **options):
    async def permit(_):
        pass

    prompt, field = prompt or Prompt("Rules.", "Pick."), field or Integer("Pick.", 0, 4)
    return await player.answer(
        spec, prompt, field, seconds=None, log=calls.log, permit=permit, **options
    )


def test_a_conversation_has_a_turn_for_each_answer(tmp_path):
    prompt = last_prompt(with_model(tmp_path, 'memory = "conversation"'))
    messages = prompt.messages()
    assert [m["role"] for m in messages] == ["system", *["user", "assistant"] * 2, "user"]
    assert messages[2]["content"] == '{"answer":"Left"}' and "secret_code" not in str(messages)
    assert ["News 1." in m["content"] for m in messages[1::2]] == [False, True, False]
    assert all("Which side?" in m["content"] for m in messages[1::2])
    _, first, *rest = prompt.messages(dropped=1)
    assert "left out" in first["content"] and "News 1." in first["content"] and len(rest) == 2


@pytest.mark.parametrize("sees", [True, False])
def test_a_picture_goes_as_itself_or_as_its_alt_text(tmp_path, sees):
    prompt = last_prompt(with_model(tmp_path, f"vision = {json.dumps(sees)}"))
    assert prompt.pictures == {"a.png": "picture" if sees else "alt"}
    assert (code_of("a.png") in prompt.user, "A red dot" in prompt.user) == (sees, not sees)


def test_validate_prints_just_what_an_own_function_has_sent(torbel):
    (torbel.folder / "prompts.py").write_text(BUILD)
    write_game(torbel.folder, GAME, "players=1")
    (torbel.folder / "a.png").write_bytes(PNG)
    with StandIn() as server:
        toml = f"""
            name = "own"
            treatments = [{{ name = "only", players = {{ own = 1 }} }}]
            parts = [{{ game = "own.py:own" }}]
            [agents.own]
            model = "openai-chat:m"
            base_url = "{server.url()}"
            prompt = "prompts.py:build"
            extra = {{ top_p = 0.9 }}
        """
        [printed] = torbel.json("validate", torbel.study(toml), "--prompts")["prompts"]
        assert not server.requests
        torbel.run(toml)
    system, user = server.requests[2].texts
    assert user.startswith("['News 1.'] Which side?\n\nReply with one JSON object")
    assert printed["request"].startswith(f"=== system ===\n{system}\n\n=== user ===\n{user}\n\n===")
    assert '"top_p": 0.9' in printed["request"] and server.requests[2].body["top_p"] == 0.9


@pytest.mark.parametrize(
    ("body", "said"),
    [("return 1 / 0", "line 1: ZeroDivision"), ("return []", "must return a list")],
)
def test_a_mistake_in_an_own_function_is_found_before_play(tmp_path, body, said):
    (tmp_path / "prompts.py").write_text(f"def build(view): {body}")
    with pytest.raises(GameError, match=said):
        dry_run(with_model(tmp_path, 'prompt = "prompts.py:build"'))


@pytest.mark.parametrize("model", MODELS)
async def test_extra_settings_and_pictures_reach_every_provider(server, calls, model):
    spec = ModelSpec(model=model, extra={"top_p": Decimal("0.9")})
    await player.vet(spec, capped=False)
    prompt = Prompt("Rules.", "Pick.", pictures={"a.png": "picture", "b.png": "alt"})
    assert not (await asked(calls, spec, prompt, files={"a.png": PNG})).failure
    assert server.requests[0].pictures == [PNG] and "0.9" in json.dumps(calls[0].settings)


@pytest.mark.parametrize(
    ("model", "settings"), [(MODELS[0], {"logprobs": 2}), (MODELS[3], {"extra": {"min_p": 1}})]
)
async def test_a_setting_that_would_be_dropped_is_refused(server, model, settings):
    with pytest.raises(ModelUnavailable, match="would never get"):
        await player.vet(ModelSpec(model=model, **settings), capped=False)


async def test_log_probabilities_are_in_the_call_log(server, calls):
    tokens = [{"token": "2", "bytes": None, "logprob": -0.25, "top_logprobs": []}]
    server.script.append(Say(answer(2).text, logprobs=tokens))
    await asked(calls, ModelSpec(model=MODELS[2], logprobs=3))
    assert calls[0].logprobs == tokens and server.requests[0].body["top_logprobs"] == 3


@pytest.mark.parametrize("model", MODELS)
async def test_a_reply_to_a_person_is_shown_as_it_grows(server, calls, model):
    text, go_on, shown = "Half of this comes first, and the rest later.", threading.Event(), []
    server.script.append(Say(json.dumps({"answer": text}), go_on=go_on))

    def writing(so_far):
        shown.append(so_far)
        go_on.set()

    prompt = Prompt("Rules.", "Say.", speaks=True)
    reply = await asked(calls, ModelSpec(model=model), prompt, Text("Say."), writing=writing)
    assert reply.value == shown[-1] == text and text.startswith(shown[0]) and shown[0] != text
    assert (calls[0].input_tokens, calls[0].output_tokens) == (1000, 100) and calls[0].cost


@pytest.mark.parametrize("first", [Fail(400), Raw(b'{"choices": []}')])
async def test_a_server_that_cannot_stream_is_asked_again_plainly(server, calls, first):
    server.script.append(first)
    reply = await asked(calls, ModelSpec(model=MODELS[2]), field=Text("Say."), writing=print)
    assert reply.value and [request.streams for request in server.requests] == [True, False]
