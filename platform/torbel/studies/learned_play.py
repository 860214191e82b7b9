"""The answers that need a learned policy. Each is slow, and so has a part for another thread."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random

from msgspec.structs import asdict

from torbel.engine import Continue, GameError, Rejected, Text, answers
from torbel.engine.answers import Refused, Submission
from torbel.engine.assistance import GO_ON
from torbel.engine.driver import Aids
from torbel.engine.errors import MISTAKES
from torbel.engine.game import Bot
from torbel.engine.language import translate
from torbel.engine.learning import LearningError, Policy
from torbel.engine.society import Plan
from torbel.engine.state import Ask
from torbel.engine.time_limit import limited
from torbel.engine.view import AskView, BotView, ask_view
from torbel.studies import policies
from torbel.studies.design import Design
from torbel.studies.learners import find_learner
from torbel.studies.schema import Agent, LearnedAgent, Rollouts

# It touches nothing of the log's, so any thread may do it.
Work = Callable[[], object]

_STRATEGY = "I play as I learned to in training."
_TRIES = 20


class PolicyFailed(GameError):
    """A policy that was loaded gave no valid answer."""


def partner_for(design: Design, plan: Plan, agent: Agent, ask: Ask) -> str | None:
    """The folder of the policy that plays this ask out for the agent, if one does."""
    rollouts: Rollouts | None = getattr(agent, "rollouts", None)
    if not (rollouts and (folder := rollouts.partner or getattr(agent, "learned", None))):
        return None
    learner = find_learner(design.policies[folder].learner)
    plans = plan.game_of(ask).name in learner.games and ask.event.name in learner.plans
    return folder if plans else None


def needs_policy(design: Design, plan: Plan, agent: Agent, ask: Ask) -> bool:
    if not isinstance(agent, LearnedAgent):
        return bool(partner_for(design, plan, agent, ask))
    learner = find_learner(design.policies[agent.learned].learner)
    return plan.game_of(ask).name in learner.games and ask.event.name in learner.asks


def untrained(ask: Ask, aids: Aids | None) -> Submission:
    """For an ask that its learner does not name. It reads on and keeps quiet, as a bot does. What
    would be a decision gets the default, since a random answer would pass for the policy's."""
    field, name = ask.event.field, ask.event.name
    with suppress(Rejected):
        if isinstance(field, Continue) or name == GO_ON:
            return answers.chosen(ask, True, "learned", ask.opened, aids)
        if isinstance(field, Text):
            words = translate(_STRATEGY, ask.lens.language.code) if name == "strategy" else ""
            return answers.chosen(ask, words, "learned", ask.opened, aids)
    return answers.defaulted(ask, "timeout", ask.opened, "untrained")


class Move:
    """One answer of a learned agent, or of a `bot` that plans against a learned partner. Its
    randomness comes from the seed and the ask alone, as a bot's does."""

    def __init__(
        self, design: Design, plan: Plan, name: str, ask: Ask, aids: Aids | None, bot: Bot | None
    ) -> None:
        self._design, self._name, self._ask, self._aids, self._bot = design, name, ask, aids, bot
        self._agent = design.study.agents[name]
        self._partner = partner_for(design, plan, self._agent, ask)
        self._random = Random(f"{plan.seed}/bot/{ask.event.id}")
        self._tries = 0

    def work(self) -> Work:
        view, random, agent = _view(self._ask, self._aids), self._random, self._agent
        rollouts = getattr(agent, "rollouts", None) if self._partner else None
        if self._bot:
            assert rollouts and self._partner
            # A bot's code has always had the game's thread to itself.
            drawn = [answers.by_author(self._bot, view, random) for _ in range(rollouts.candidates)]
            return planning(self._design, self._partner, self._ask, drawn, rollouts, random)

        def think() -> object:
            assert isinstance(agent, LearnedAgent)
            own = _loaded(self._design, agent.learned)
            if not (rollouts and self._partner):
                return _attempt(agent.learned, own.answer, view, random)
            drawn = _attempt(agent.learned, own.candidates, view, rollouts.candidates, random)
            plan = _loaded(self._design, self._partner).plan
            return _attempt(self._partner, plan, view, drawn, rollouts.playouts, random)

        return think

    def answer(self, raw: object) -> Submission | None:
        """From what the work gave. None if the game's check refused it, and it may try again."""
        ask, aids = self._ask, self._aids
        try:
            given = answers.chosen(ask, raw, "bot" if self._bot else "learned", ask.opened, aids)
        except Refused:
            self._tries += 1
            if self._tries < _TRIES:
                return None
            return answers.defaulted(ask, "model_failure", ask.opened, "invalid")
        except Rejected as rejection:
            problem = f"The agent {self._name} answered {raw!r} to {ask.event.name}. {rejection}"
            raise PolicyFailed(problem) from None
        return answers.marked(given, aids)

    def at_once(self) -> Submission:
        """For where nothing else waits for this thread."""
        while not (given := self.answer(self.work()())):
            pass
        return given


def planning(
    design: Design,
    partner: str,
    ask: Ask,
    candidates: Sequence[object],
    rollouts: Rollouts,
    random: Random,
) -> Work:
    view = ask_view(ask)
    return lambda: _attempt(
        partner, _loaded(design, partner).plan, view, candidates, rollouts.playouts, random
    )


def _view(ask: Ask, aids: Aids | None) -> AskView:
    view = ask_view(ask)
    return BotView(**asdict(view), known=aids.known, hidden=aids.hidden) if aids else view


def load_all(design: Design) -> None:
    """Raises `GameError`."""
    for folder in design.policies:
        _loaded(design, folder)


def _loaded(design: Design, folder: str) -> Policy:
    try:
        return policies.load(design.policies[folder].learner, *design.files_of(folder))
    except LearningError as error:
        raise GameError(f"The policy {folder} cannot be loaded. {error}") from None


def _attempt(folder: str, method: Callable[..., object], *arguments: object) -> object:
    try:
        return limited(method, *arguments)
    except MISTAKES as error:
        raise PolicyFailed(f"The policy {folder} failed. {GameError.caused_by(error)}") from error
