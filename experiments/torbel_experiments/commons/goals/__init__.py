"""`mode = "goals"`: players choose goals between windows, and one pathfinder carries them out."""

from torbel_experiments.commons.goals.policies import filled_in, goal_of
from torbel_experiments.commons.goals.trial import ASK, play_trial

__all__ = ["ASK", "filled_in", "goal_of", "play_trial"]
