"""`mode = "goals"`: players choose goals between windows, and one pathfinder carries them out."""

from torbel_experiments.commons.goals.policies import bot_answer
from torbel_experiments.commons.goals.trial import ASK, play_trial

__all__ = ["ASK", "bot_answer", "play_trial"]
