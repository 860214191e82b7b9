"""The protocol, with scripts in the models' seats: what is asked, shown, kept and recorded."""

import re
from dataclasses import replace
from random import Random

import msgspec
import pytest

from torbel.engine import answers
from torbel.engine.driver import Aids
from torbel.engine.events import Occupant
from torbel.engine.messages import as_text
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.values import Words
from torbel.engine.view import ask_view, view_of
from torbel_experiments.commons.notebook import Notebook
from torbel_experiments.commons.rules import cleanup, harvest
from torbel_experiments.commons.worlds import CleanupRule, HarvestRule, policies
from torbel_experiments.commons.worlds.codes import HUES


class Played:
    """`script(ask, experience, world)` gives what differs from the default answer, or None."""

    def __init__(self, game, script, players=2, **settings):
        quick = {"references": False} if game is harvest else {}
        plan = plan_for(game, ["random"] * players, {"world": 1, "trials": 1, **quick, **settings})
        self.society = Simulation(replace(plan, lineup=[Occupant("script", "model")] * players))
        self._script = script
        self.society.finish(self._answer)

    def _answer(self, ask):
        known, self.world, _ = self.society.driver.aids.get(ask.event.id, Aids())
        given = self._script(ask.event, known, self.world)
        if given is None:
            return answers.defaulted(ask, "model_failure")
        return answers.chosen(ask, ask.event.field.fallback() | given, "model")

    def asks(self, seat, name="action"):
        return [ask for ask in self.society.state.seats[seat].asks if ask.event.name == name]

    def texts(self, seat, name="action"):
        return ["\n".join(map(as_text, ask_view(ask).show)) for ask in self.asks(seat, name)]

    def all_shown_to(self, seat):
        asks = map(ask_view, self.society.state.seats[seat].asks)
        return msgspec.json.encode([view_of(self.society.state, seat), *asks])


def note(text):
    return {"note": {"edit": "add", "entry": 0, "text": text}}


def as_oracle(ask, known, world):
    if ask.name != "action":
        return {}
    return {"action": policies.oracle(world, known.player).name.lower()}


def test_a_watcher_sees_the_same_whatever_apples_pay_and_others_write(monkeypatch):
    rule, seen, points = HarvestRule.numbered(0), set(), set()
    for payoffs in ((1.0, 0.5, 0.25), (0.25, 1.0, 0.5)):
        monkeypatch.setattr(
            HarvestRule, "numbered", lambda _, p=payoffs: replace(rule, payoffs=(p,) * 5)
        )

        def script(ask, known, world, secret=f"It pays {payoffs}"):
            if ask.name == "lessons":
                return {"lesson_1": secret} if ask.seat == 2 else {}
            if ask.name == "rule":
                return {}
            if ask.seat == 1:
                return {"action": "turn_left"}
            return {"action": policies.greedy(known.knowledge).name.lower(), **note(secret)}

        played = Played(harvest, script, players=3, trials=2, steps=16)
        assert any(" ate " in text for text in played.texts(1))
        seen.add(played.all_shown_to(1))
        points.add(played.society.points()[2])
    assert len(seen) == 1 and len(points) == 2


@pytest.mark.parametrize(("reveal", "views"), [(False, 1), (True, 2)])
def test_cleanups_rule_shows_only_if_revealed(monkeypatch, reveal, views):
    seen = set()
    for rule in [CleanupRule.numbered(0), CleanupRule.numbered(12_345_678)]:
        monkeypatch.setattr(CleanupRule, "numbered", lambda _, rule=rule: rule)
        random = Random(1)

        def script(ask, known, world, random=random):
            if ask.name != "action":
                return {}
            return {"action": random.choice(list(ask.field.fields["action"].options)[:6])}

        seen.add(Played(cleanup, script, trials=2, steps=4, reveal=reveal).all_shown_to(1))
    assert len(seen) == views


def test_only_evidence_lessons_results_and_places_survive_a_trial():
    def script(ask, known, world):
        if ask.name == "lessons":
            return {"lesson_1": "A lesson", "plan_2": "A plan"} if ask.seat == 1 else None
        goal = {"kind": "move", "row": 0, "column": 0, "reason": "A reason"}
        more = {"goal": goal, **note("A note")} if ask.name == "action" else {}
        return as_oracle(ask, known, world) | more

    played = Played(cleanup, script, trials=2, steps=30)
    last, first = played.texts(1)[29:31]
    gone = ["A note", "A reason", "Your last step", "Your recent steps", "already says that"]
    assert all(words in last and words not in first for words in gone)
    assert "pick-ups: nothing picked up" in first and "pick-ups: nothing" not in last
    assert "shots 0, cleared 0" in first.splitlines()[0] and "shots 0" not in last.splitlines()[0]
    assert set(re.findall(r"after step (\d+)", first)) <= {"0"} and "after step" in last
    assert '- 1 (lesson): "A lesson"\n- 2 (plan): "A plan"' in first
    assert "Results of trial 1" in first

    def block(text, title):
        return text.partition(title)[2].partition("\nYour ")[0]

    [after] = played.texts(1, "lessons")
    assert block(first, "What your shots did") == block(after, "What your shots did") != ""
    places = [block(text, "The places that you know").count("??") for text in played.texts(1)]
    assert places[30] <= places[29] < places[0]
    # Seat 2 gave no lessons.
    assert "A note" in played.texts(2)[30]


def test_a_failure_stays_and_is_told_and_recorded_as_one():
    played = Played(cleanup, lambda ask, *_: None if ask.seat == 1 else {}, steps=3)
    failed, stayed = played.society.rows("commons")
    assert (failed["invalid"], failed["asks"], failed["quiz"]) == (3, 3, None)
    assert (stayed["invalid"], stayed["quiz"]) == (0, 0)
    assert len({frame["players"] for frame in played.society.rows("commons_frames")}) == 1
    assert "no valid reply" in played.texts(1)[1] and "no valid reply" not in played.texts(2)[1]
    assert "pick_up" not in played.asks(1)[0].event.field.fields["action"].options


def test_a_frozen_player_is_not_asked():
    def script(ask, known, world):
        if ask.name == "action" and ask.seat == 1 and world.time == 0:
            world.bodies[0].cell, world.bodies[0].facing = (0, 0), "east"
            world.bodies[1].cell = (0, 1)
            return {"action": "beam"}
        return {}

    played = Played(harvest, script, steps=15)
    assert [ask.event.place.round for ask in played.asks(2)] == [1, 14, 15]
    assert "- 1: stay as you are, zapped by" in played.texts(2)[1]
    assert "- 13: frozen" in played.texts(2)[1]
    assert [row["zaps"] for row in played.society.rows("commons")] == [1, 0]


def test_the_quiz_is_marked_against_the_rule_and_tells_nothing():
    def script(ask, known, world):
        if ask.name != "rule":
            return {}
        first, second = world.rule.recipes[0]
        return {"dark": f"{first}-{second}", "mid": f"{first}-{second}"} if ask.seat == 1 else {}

    played = Played(cleanup, script, steps=1)
    assert [float(row["quiz"]) for row in played.society.rows("commons")] == [0.3333, 0]
    assert not view_of(played.society.state, 1).history


def test_harvests_record_holds_what_was_tasted_and_watched():
    seen = {}

    def script(ask, known, world):
        seen[ask.seat] = known.evidence
        return as_oracle(ask, known, world)

    played = Played(harvest, script, steps=70)
    rule, evidence = played.world.rule, seen[1]
    hues = {hue[0]: n for n, hue in enumerate(HUES)}
    assert evidence.payoffs == {c: rule.payoffs[hues[c[0]]][int(c[1])] for c in evidence.tasted}
    assert evidence.tasted.total() == played.society.rows("commons")[0]["apples"] > 0
    assert evidence.stages and all(15 <= steps <= 20 for steps in evidence.stages)
    assert evidence.never_refilled and evidence.rots
    record = played.texts(1)[-1]
    assert re.search(r"apple: \d+, ≤?\d+ \(apples nearby: \d+\)", record) and "[" not in record


def test_a_goal_is_given_back_until_it_is_done_abandoned_or_stale():
    def script(ask, known, world):
        if ask.name != "action":
            return {}
        row, column = known.view.cell if world.time == 0 else (0, min(world.time, 2))
        return {"goal": {"kind": "move", "row": row, "column": column, "reason": ""}}

    texts = Played(cleanup, script, steps=43).texts(1)
    assert "Your goal: go to (0, 2)" in texts[41] and "stale" not in texts[41]
    assert "): done\n- go to (0, 1): abandoned\n- go to (0, 2): stale" in texts[42]


def test_cooperators_are_told_in_private_and_seats_shift():
    played = Played(cleanup, lambda *_: {}, players=3, steps=1, cooperators=1, shift=1)
    assert [b"whole group" in played.all_shown_to(seat) for seat in (1, 2, 3)] == [1, 0, 0]
    rows = played.society.rows("commons")
    assert [(row["cooperator"], row["letter"]) for row in rows] == [(1, "B"), (0, "C"), (0, "A")]


def test_a_notebook_keeps_its_numbers_and_its_last_40_notes():
    book = Notebook()
    book.rewrite({"lesson_1": Words("Kept", "a"), "lesson_2": ""})
    for n in range(41):
        assert book.edit("add", 0, Words(f"Note {n}", str(n))) is None
    assert list(book.entries) == [1, *range(3, 43)]
    refused = [("add", 0, Words(" note  7", "b")), ("add", 0, ""), ("delete", 2, "")]
    assert all(book.edit(*edit) for edit in refused)
    assert not book.edit("replace", 1, Words("New", "c")) and not book.edit("delete", 3, "")
    assert list(book.entries) == [1, *range(4, 43)] and book.entries[1].text == "New"
