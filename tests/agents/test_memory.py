"""Windows and summaries, played in memory. The test writes the models' answers."""

import pytest
from pydantic import ValidationError

from torbel.engine import Integer, Note, answers, chat, game
from torbel.engine.disclosure import Disclosure
from torbel.engine.events import Occupant
from torbel.engine.language import Language
from torbel.engine.simulation import Simulation
from torbel.engine.society import Part, Plan
from torbel.engine.view import ask_view, view_for
from torbel_agents.prompts import build_prompt
from torbel_agents.spec import ModelSpec

MODEL, BOT, PERSON = Occupant("m", "model"), Occupant("b", "bot"), Occupant("human", "person", 1)
PICK = Integer("Pick.", 0, 9, default=0)
LEFT_OUT = "(Earlier messages are left out.)"


async def rounds(table, count=5):
    for number in table.rounds(count):
        await table.ask_all("pick", PICK)
        table.tell(table.seats, Note("News {n}.", n=number))


class Play:
    def __init__(self, rules, lineup=(MODEL, BOT), hidden=False, language=None, **settings):
        async def play(table, settings):
            """The rules."""
            await rules(table)

        self.spec, declared = ModelSpec(model="openai:x", **settings), game()(play)
        plan = Plan(
            "seed",
            lineup,
            [Part(declared, declared.settings())],
            disclosure=Disclosure("maybe" if hidden else "labelled"),
            language=language or Language(),
            summaries={"m": self.spec.summaries} if self.spec.summaries else {},
        )
        self.society, self.prompts, self.summaries = Simulation(plan), [], []

    def finish(self, failing=False, slow=False):
        """`slow` summaries never come."""
        state = self.society.state
        while state.outcome is None:
            ask = next(a for a in state.open.values() if not (slow and a.event.remembers))
            self.society.submit(self._answer(ask, failing))
        again = Simulation(self.society.plan, self.society.log, state.texts)
        assert again.log == self.society.log
        return self

    def _answer(self, ask, failing):
        prompt = build_prompt(view_for(self.society.state, ask), ask_view(ask), self.spec, "full")
        if not ask.event.remembers:
            self.prompts.append((ask.event.seat, prompt.user))
            if ask.event.name == "chat":
                return answers.chosen(ask, "Hello", "model")
            return answers.defaulted(ask, "timeout")
        assert ask.seated.occupant == MODEL
        self.summaries.append(prompt.user)
        if failing:
            return answers.defaulted(ask, "model_failure", failure="parse")
        return answers.chosen(ask, f"Gist {len(self.summaries)}", "model")

    def last(self, seat=1):
        return [prompt for to, prompt in self.prompts if to == seat][-1]


def news(prompt):
    return [n for n in range(1, 10) if f"News {n}." in prompt]


async def with_a_phase(table):
    await rounds(table, 2)
    await table.summarise(table.seats, 100)
    table.tell(table.seats, "News 3.")
    await table.ask_all("pick", PICK)


@pytest.mark.parametrize(
    ("size", "kept"),
    [({"window_rounds": 2}, [3, 4]), ({"window_messages": 1}, [4]), ({"window_rounds": 4}, None)],
)
def test_a_window_says_so_if_it_leaves_anything_out(size, kept):
    prompt = Play(rounds, memory="window", **size).finish().last()
    assert news(prompt) == (kept or [1, 2, 3, 4]) and (LEFT_OUT in prompt) == bool(kept)


def test_a_games_summary_replaces_only_that_models_history():
    play = Play(with_a_phase, (MODEL, BOT, PERSON)).finish()
    assert [news(prompt) for prompt in play.summaries] == [[1, 2]]
    assert news(play.last()) == [3] and '"Gist 1"' in play.last()
    for seat in (2, 3):
        assert news(play.last(seat)) == [1, 2, 3] and "Gist" not in play.last(seat)
    assert [(r["seat"], r["summary"]) for r in play.society.rows("memories")] == [(1, "Gist 1")]


def test_a_failed_summary_is_recorded_and_loses_nothing():
    play = Play(with_a_phase).finish(failing=True)
    [row] = play.society.rows("memories")
    assert (row["source"], row["summary"], news(play.last())) == ("model_failure", None, [1, 2, 3])


def test_each_summary_builds_on_the_last():
    play = Play(lambda table: rounds(table, 6), memory="summary", summary_every=2).finish()
    assert [news(prompt) for prompt in play.summaries] == [[1, 2], [3, 4]]
    assert "Gist 1" in play.summaries[1] and "Gist 1" not in play.last()
    assert "Gist 2" in play.last() and news(play.last()) == [5]


def test_nobody_waits_for_a_summary_that_would_hold_up_or_tip_off_a_person():
    own = Play(rounds, (MODEL, PERSON), memory="summary", summary_every=1).finish(slow=True)
    hidden = Play(with_a_phase, (MODEL, PERSON), hidden=True).finish(slow=True)
    for play in (own, hidden):
        [ask] = [ask for ask in play.society.state.seats[1].asks if ask.event.remembers]
        assert ask.due is None and news(play.last())[0] == 1


@pytest.mark.parametrize("slow", [False, True])
def test_a_new_player_has_no_summary(slow):
    async def rules(table):
        await rounds(table)
        table.replace(table.seats[0])
        assert not table.stage.memories.due(table.stage.seated[table.seats[0]])
        await table.ask_all("pick", PICK)

    play = Play(rules, (MODEL, PERSON), memory="summary", summary_every=2).finish(slow=slow)
    assert "Gist" not in play.last() and not news(play.last())


def test_summaries_are_written_amid_branches_and_chats():
    async def rules(table):
        await table.parallel(rounds, rounds, chat)

    play = Play(rules, (MODEL, MODEL), memory="summary", summary_every=3).finish()
    assert {row["seat"] for row in play.society.rows("memories")} == {1, 2}
    assert len(play.society.rows("chat")) == 10


def test_the_wording_is_translated_and_can_be_reworded():
    german = Language.of("de")
    language = Language("de", german.entries, {"Zusammenfassung": "Notiz"})
    play = Play(with_a_phase, language=language, memory="window", window_messages=1).finish()
    assert "ausgelassen" in play.summaries[0] and "Die Notiz ersetzt" in play.summaries[0]
    assert "Ihre eigene Notiz" in play.last()


@pytest.mark.parametrize(
    "settings",
    [{"memory": "window"}, {"window_rounds": 2}, {"summary_every": 3}, {"context_tokens": 4096}],
)
def test_settings_that_would_do_nothing_are_refused(settings):
    with pytest.raises(ValidationError, match=r"memory = |above max_tokens"):
        ModelSpec(model="openai:x", **settings)
