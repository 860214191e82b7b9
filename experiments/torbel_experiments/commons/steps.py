"""`mode = "steps"`: each step is one ask, which holds all that the player has to go on."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from torbel.engine import Choice, Form, Integer, Message, Note, Question, Seat, Table, Text
from torbel.engine.fields import AnyField
from torbel_experiments.commons import notebook, surroundings, words
from torbel_experiments.commons.diary import Diary
from torbel_experiments.commons.episode import Episode
from torbel_experiments.commons.experience import Experience
from torbel_experiments.commons.intentions import KINDS, Intention, Intentions
from torbel_experiments.commons.worlds import Action, View
from torbel_experiments.commons.worlds.codes import STATIONS
from torbel_experiments.commons.worlds.geometry import Size

ASK, REWRITE = "action", "lessons"
_MODES = {
    "cleanup": {"craft": "crafting", "clean": "cleaning"},
    "harvest": {"wait": "waiting", "travel": "travelling", "zap": "zapping"},
}
_IN_BOTH = {"harvest": "harvesting", "explore": "exploring"}
_REASON_LENGTH = 80


class _Reader:
    """A seat that is asked in words, during one trial. A bot is asked for a bare number."""

    def __init__(self, experience: Experience) -> None:
        self.experience = experience
        self.diary, self.intentions = Diary(), Intentions(experience.world)

    def messages(self, trials: int, steps: int) -> list[Message]:
        experience, view = self.experience, self.experience.view
        progress = Note(
            "Trial {trial} of {trials}, step {step} of {steps}. Your points in this trial: "
            "{points} ({deeds}).",
            trial=view.trial + 1,
            trials=trials,
            step=view.step + 1,
            steps=steps,
            points=view.score,
            deeds=experience.own.deeds(view.world),
        )
        return [
            progress,
            *experience.lasting(),
            *experience.others_messages(),
            *self.intentions.messages(view),
            *self.diary.messages(),
            *surroundings.now(experience),
            *surroundings.prospects(view),
        ]

    def take(self, reply: Mapping[str, Any]) -> int:
        goal, now = reply["goal"], self.experience.view.step
        self.intentions.adopt(
            Intention(goal["kind"], (goal["row"], goal["column"]), goal["reason"], now)
        )
        self.diary.refusal = self.experience.notebook.edit(**reply["note"])
        return Action[reply["action"].upper()]

    def look_back(self, action: int | None, asked: bool) -> None:
        if asked and action is None:
            self.diary.refusal = None
        self.diary.write(self.experience, action, asked)
        self.intentions.review(self.experience.view, self.experience.witnessed)


async def play_trial(table: Table, episode: Episode) -> None:
    world, settings, talk = episode.world, episode.settings, episode.talk
    readers = {seat: _Reader(episode.experience[seat]) for seat in episode.readers}
    number = Integer("", 0, len(world.ACTIONS) - 1, default=int(Action.STAY))
    bare = {
        seat: Question(number, known=experience, hidden=world)
        for seat, experience in episode.experience.items()
    }

    def question(seat: Seat) -> Question[Any]:
        if seat not in readers:
            return bare[seat]
        experience = episode.experience[seat]
        show = [*readers[seat].messages(settings.trials, settings.steps), *talk.messages()]
        form = _reply_from(experience.view, talk.fields(seat))
        return Question(form, show, known=experience, hidden=world)

    for _ in table.rounds(settings.steps):
        awake = [seat for seat in table.seats if not episode.experience[seat].view.frozen]
        replies = await table.ask_all(ASK, question, awake)
        actions = {
            seat: readers[seat].take(reply) if seat in readers else reply
            for seat, reply in replies.items()
            if episode.answered(seat, ASK)
        }
        for seat in awake:
            if seat in readers:
                talk.hear(seat, ASK, replies[seat], world.trial + 1, world.time)
        episode.advance(actions)
        for seat, reader in readers.items():
            reader.look_back(actions.get(seat), seat in replies)
        if world.over:
            return


async def rewrite_notebooks(table: Table, episode: Episode) -> None:
    """With no valid answer, a notebook stays as it is."""
    questions = {
        seat: Question(notebook.REWRITE, episode.lasting(seat)) for seat in episode.readers
    }
    for seat, lines in (await table.ask_all(REWRITE, questions)).items():
        if not table.decision(seat, REWRITE).defaulted:
            episode.experience[seat].notebook.rewrite(lines)


def _reply_from(view: View, more: Mapping[str, AnyField]) -> Form:
    form = _reply(view.world, view.size, view.cells[view.cell] in STATIONS)
    return Form(form.prompt, {**form.fields, **more}) if more else form


@cache
def _reply(world: str, size: Size, on_station: bool) -> Form:
    """The action comes after the goal, so that a model writes it knowing that."""
    actions = {
        action.name.lower(): words.ACTIONS[action]
        for action in Action
        if on_station or action != Action.PICK_UP
    }
    goal: dict[str, AnyField] = {
        "kind": Choice("What you mean to do", KINDS[world], default="wait"),
        "row": Integer("Its row", 0, size[0] - 1, default=0),
        "column": Integer("Its column", 0, size[1] - 1, default=0),
        "reason": Text("Your reason", _REASON_LENGTH, optional=True),
    }
    return Form(
        "Choose your next step. Only the action changes the world.",
        {
            "mode": Choice("What you are busy with", _MODES[world] | _IN_BOTH, default="explore"),
            "goal": Form("Your goal", goal),
            "note": notebook.EDIT,
            "action": Choice("Your action", actions, default="stay"),
        },
    )
