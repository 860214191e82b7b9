"""In every game, a person's page and a model's prompt for that seat hold the same values.

A model is also reminded of earlier pages. The page's own wording, and the prompt's, are set aside.
"""

import re
from decimal import Decimal
from pathlib import Path
from random import Random

import msgspec
import pytest
from playwright.async_api import expect

from tests.browser.script import ask
from tests.languages.playing import PARTS, design_of
from torbel.engine import answers
from torbel.engine.language import catalogue
from torbel.engine.markdown import to_html
from torbel.engine.messages import as_text
from torbel.engine.simulation import Simulation
from torbel.engine.view import ask_view, view_of
from torbel.play.page_assets import wording
from torbel.studies.games import library, registered
from torbel_agents import prompts
from torbel_agents.questions import asked
from torbel_agents.spec import ModelSpec

EXAMPLES = Path(__file__).parents[2] / "examples" / "games"
GAMES = {
    **PARTS,
    **{
        f"{name}, goals": f'game = "{name}"\ntrials = 1\nsteps = 20'
        for name in ("cleanup", "harvest")
    },
    **{file.name: f'game = "{file}:{file.stem}"' for file in EXAMPLES.glob("*.py")},
    **{name: f'game = "{name}"' for name in library()},
    "survey": 'game = "survey"\nquestions = [{ name = "age", text = "Age?", low = 18, high = 99 },'
    '{ name = "hand", text = "Hand?", options = ["Left", "Right"] }]',
}
SPEC = ModelSpec(model="openai-chat:none", memory="full")
ASKS = 8
_FORMULA = re.compile(r"^- (.*): ([-\d.+× ]*x)(?:, but at least (\S+))?$", re.MULTILINE)
# All that the page holds, folded away or not, less what it counts as a person types or clicks.
# A map has one character in each cell, so its rows are read whole.
_PAGE = """() => {
    const page = document.querySelector("#page").cloneNode(true);
    const each = (selector, change) => page.querySelectorAll(selector).forEach(change);
    each(".clock, .preview dd, .worth, output, .picks", (node) => node.remove());
    each("button[hidden], .arena[hidden]", (node) => node.remove());
    each(".counter", (node) => (node.textContent = node.textContent.replace(/\\d+/, "")));
    each(".board tr", (row) => (row.textContent = row.textContent));
    const texts = document.createTreeWalker(page, NodeFilter.SHOW_TEXT), all = [];
    while (texts.nextNode()) all.push(texts.currentNode.data);
    each("[aria-label]", (node) => all.push(node.ariaLabel));
    return all.join(" ");
}"""


def values(text):
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text.casefold())
    numbers = {Decimal(number) for number in re.findall(r"\d+(?:\.\d+)?", text)}
    return numbers | set(re.findall("[a-z]+", text))


def words_in(text):
    return {value for value in values(text) if isinstance(value, str)}


PAGES_OWN = words_in(" ".join(wording("de")) + " a study")
# Also the words in which fields say what they accept.
PROMPTS_OWN = words_in(
    " ".join(catalogue("de", prompts.__file__))
    + " a whole number from to with up two decimals true or false go on one of text characters"
    + " an empty string object these keys"
)


def moments(plan, most):
    """A person's first asks, each with their view, their prompt and what they have answered."""
    society, random, met = Simulation(plan), Random(1), {}
    state = society.state
    seat = next(n for n, occupant in enumerate(plan.lineup, 1) if occupant.kind == "person")
    while state.outcome is None and len(met) < most:
        asks = {id: each for id, each in state.open.items() if not each.event.timer}
        for id in (state.seats[seat].open.keys() & asks.keys()) - met.keys():
            given = [each.lens.fact(each.answer.applied) for each in met.values() if each.answer]
            met[id] = open = state.open[id]
            yield view_of(state, seat), open, prompts.prompt_for(plan, state, open, SPEC), given
        first = next(iter(asks.values()))
        society.submit(answers.chosen(first, ask_view(first).field.sample(random), "human"))


def drawn(message):
    return message | ({"html": to_html(message["markdown"])} if "markdown" in message else {})


def frame_of(view, open):
    shown = msgspec.to_builtins(ask_view(open))
    shown |= {"show": list(map(drawn, shown["show"])), "live": bool(open.event.race)}
    shown["facts"] |= {"tick_seconds": 0.01} if open.event.widget == "board" else {}
    whole = msgspec.to_builtins(view)
    return {key: whole[key] for key in ("you", "place", "pins")} | {
        "instructions": to_html(view.instructions),
        "history": {"from": 0, "entries": whole["history"]},
        "asks": [ask(open.event.id, None, seconds=None, seconds_left=None) | shown],
    }


def keys_in(schema):
    """What a reply must call its parts, and in some games its options."""
    own = [*schema.get("properties", ()), *schema.get("enum", ())]
    return " ".join([*own, *map(keys_in, schema.get("properties", {}).values())])


async def assert_same_preview(page, prompt, field):
    if getattr(field, "preview", None) and field.high >= 2:
        await page.get_by_role("textbox").fill("2")
        lines = [formula for _, formula, _ in _FORMULA.findall(prompt)]
        results = [eval(f.replace("×", "*"), {"x": 2}) for f in lines]
        shown = await page.locator(".preview dd").all_inner_texts()
        assert [float(text.replace(",", "")) for text in shown] == pytest.approx(results)


def test_no_game_is_left_out():
    assert all(any(f'"{name}"' in part for part in GAMES.values()) for name in registered())


@pytest.mark.parametrize("game", GAMES)
async def test_a_page_and_a_prompt_hold_the_same_values(script, tmp_path, game):
    design = design_of(tmp_path, "en", GAMES[game])
    plan = design.plan("only", 1, design.lineup("only", 1, [1, 2]))
    page, seen = script.page, set()
    await script.start()
    for view, open, prompt, given in moments(plan, 2 if game in library() else ASKS):
        script.send("view", **frame_of(view, open))
        await expect(page.locator(f"[data-ask='{open.event.id}'], .arena:visible")).to_have_count(1)
        if open.event.widget == "board":  # Its words wait until the window has played.
            progress = ask_view(open).show[open.event.facts["records"] + 1]["text"]
            await expect(page.locator(".arena")).to_contain_text(progress)
        screen = values(await page.evaluate(_PAGE))
        field, told = ask_view(open).field, f"{prompt.system}\n{prompt.user}"
        assert screen - PAGES_OWN - values(told) == set(), open.event.name
        await assert_same_preview(page, prompt.user, field)
        seen |= screen | values(str(given)) | values(keys_in((prompt.field or field).schema()))
        if open.event.widget:  # It has controls of its own for the parts of the answer.
            seen |= values(asked(field, str.format))
        if open.event.widget == "board":  # It paints the maps.
            seen |= values(" ".join(as_text(m) for m in ask_view(open).show if m["kind"] == "grid"))
        unseen = values(_FORMULA.sub(r"\1", told)) - PROMPTS_OWN - seen
        assert unseen == set(), open.event.name
    assert len(seen) > 20
