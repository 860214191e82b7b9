"""Trials in a commons on a grid, with a quiz on its hidden rule after each."""

from collections.abc import Iterator, Mapping
from decimal import Decimal

from torbel.engine import Note, Question, Rows, Seat, Table, game
from torbel_experiments.commons import goals, hidden_rule, steps
from torbel_experiments.commons.beliefs import Beliefs
from torbel_experiments.commons.bots import CLEANUP_BOTS, HARVEST_BOTS
from torbel_experiments.commons.episode import Episode
from torbel_experiments.commons.quiz import quiz
from torbel_experiments.commons.references import REFERENCES, team_points
from torbel_experiments.commons.settings import HarvestSettings, Settings
from torbel_experiments.commons.worlds.codes import letter

_AIMS = {
    True: "Your aim is the highest total of points for the whole group.",
    False: "Your aim is the most points for yourself.",
}


@game(
    settings=Settings,
    instructions="instructions.md",
    shows_points=True,
    players=5,
    memory="none",
    tells_codes=True,
    bots=CLEANUP_BOTS,
    oracles=["oracle"],
    quiz=quiz,
    # Oracles share out the shades by letter, so another bot could leave one that nobody cleans.
    demo={"bots": ["oracle"]},
)
async def cleanup(table: Table, settings: Settings) -> None:
    await _play(table, Episode(table, settings), {})


@game(
    settings=HarvestSettings,
    instructions="instructions.md",
    shows_points=True,
    players=5,
    memory="none",
    tells_codes=True,
    bots=HARVEST_BOTS,
    oracles=["oracle"],
    quiz=quiz,
    demo={"bots": ["patient", "oracle"]},
)
async def harvest(table: Table, settings: HarvestSettings) -> None:
    episode = Episode(table, settings)
    bots = REFERENCES if settings.references else ()
    teams = {bot: team_points(settings, episode.seed, len(table.seats), bot) for bot in bots}
    await _play(table, episode, teams)


async def _play(table: Table, episode: Episode, teams: Mapping[str, Iterator[Decimal]]) -> None:
    settings, beliefs = episode.settings, Beliefs(table, episode)
    _introduce(table, episode)
    for trial in table.plays(settings.trials, "trial"):
        await episode.talk.begin_trial(trial, episode.lasting)
        episode.begin_trial(trial)
        await (goals if settings.mode == "goals" else steps).play_trial(table, episode)
        episode.end_trial()
        away = {*table.stage.driver.away}
        answers = await _rule_quiz(table, episode)
        marks = {seat: hidden_rule.mark(episode.world, given) for seat, given in answers.items()}
        # What a substitute answers is not what the person believes.
        away.update(table.stage.driver.away)
        said = {seat: given for seat, given in answers.items() if seat not in away}
        guessed = await beliefs.ask(said) if settings.beliefs else {}
        totals = {f"{bot}_team": next(teams[bot]) if teams else None for bot in REFERENCES}
        for seat in table.seats:
            episode.record(seat, quiz=marks.get(seat), **totals, **guessed.get(seat, {}))
        if settings.mode == "steps" and trial < settings.trials:
            await steps.rewrite_notebooks(table, episode)
    beliefs.tell_winnings()


def _introduce(table: Table, episode: Episode) -> None:
    letters = {seat: letter(player) for player, seat in enumerate(episode.seats)}
    table.tell(table.seats, Rows("Letters on the map", letters), pin="letters")
    for seat in table.seats:
        if (cooperates := episode.told_to_cooperate(seat)) is not None:
            table.tell(seat, Note(_AIMS[cooperates]), pin="aim")


async def _rule_quiz(table: Table, episode: Episode) -> dict[Seat, dict[str, str]]:
    """A seat that gives no answer is left out."""
    questions = {
        seat: Question(form, episode.lasting(seat), known=seen, hidden=episode.world)
        for seat, seen in episode.experience.items()
        if (form := hidden_rule.quiz(seen.evidence))
    }
    return {
        seat: given
        for seat, given in (await table.ask_all(hidden_rule.ASK, questions)).items()
        if not table.decision(seat, hidden_rule.ASK).defaulted
    }
