"""A trial in windows: everyone is asked for a goal, and then the world runs on by itself."""

from collections.abc import Mapping
from math import ceil
from typing import Any

from torbel.engine import Continue, Question, Seat, Table
from torbel_experiments.commons.episode import Episode
from torbel_experiments.commons.goals.goal import NONE, Goal, form
from torbel_experiments.commons.goals.pathfinder import Pathfinder
from torbel_experiments.commons.goals.screen import Screen
from torbel_experiments.commons.worlds.codes import letter

ASK = "goal"


class _Player:
    def __init__(self, table: Table, episode: Episode, seat: Seat) -> None:
        self.experience = episode.experience[seat]
        self.pathfinder = Pathfinder(self.experience.knowledge)
        self.form = form(self.experience.view, len(table.seats), episode.talk.fields(seat))
        kind = table.occupant(seat).kind
        self.screen = Screen(self.experience, episode.settings, kind)
        self._missed = False

    def take(self, answer: Mapping[str, Any], answered: bool) -> str | None:
        """Returns what was chosen, if anything was."""
        if goal := Goal.read(answer):
            self.pathfinder.begin(goal)
        elif self._missed and not answered:
            # A late answer costs nothing, but nobody goes on eating or zapping for an empty seat.
            self.pathfinder.begin(Goal())
        self._missed = not answered
        self.screen.begin_window(self.experience.notebook.edit(**answer["note"]))
        return None if answer["goal"] == NONE else str(goal or answer["goal"])


async def play_trial(table: Table, episode: Episode) -> None:
    world, settings = episode.world, episode.settings
    players = {seat: _Player(table, episode, seat) for seat in table.seats}

    def question(seat: Seat, field: Any = None) -> Question[Any]:
        player = players[seat]
        seconds = player.screen.seconds
        # Only people are kept waiting by a slow answer. The first goal has the part's own time.
        limited = world.time and table.stage.has_people
        return Question(
            field or player.form,
            *player.screen.shown(player.pathfinder.goal, episode.talk, seat),
            seconds=seconds + settings.longest_pause if limited else None,
            min_seconds=seconds,
            aside=field is not None,
            widget="board",
            known=player.experience,
            hidden=world,
        )

    for _ in table.rounds(ceil(settings.steps / settings.window)):
        for seat, answer in (await table.ask_all(ASK, question)).items():
            player = players[seat]
            chosen = player.take(answer, episode.answered(seat, ASK))
            episode.talk.hear(seat, ASK, answer, world.trial + 1, world.time)
            table.record(
                "commons_goals",
                trial=world.trial + 1,
                step=world.time,
                seat=seat,
                letter=letter(player.experience.player),
                chosen=chosen,
                applied=str(player.pathfinder.goal),
                source=table.decision(seat, ASK),
            )
        _play_window(episode, players)
        if world.over:
            break
    people = [seat for seat in table.seats if table.occupant(seat).kind == "person"]
    await table.ask_all("watch", lambda seat: question(seat, Continue("Continue")), people)


def _play_window(episode: Episode, players: Mapping[Seat, _Player]) -> None:
    for _ in range(episode.settings.window):
        actions = {seat: player.pathfinder.action() for seat, player in players.items()}
        episode.advance(actions)
        for seat, player in players.items():
            player.pathfinder.observe(player.experience.witnessed)
            player.screen.add(actions[seat])
        if episode.world.over:
            return
