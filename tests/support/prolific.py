"""The stand-in for Prolific, which rehearsals use too."""

from torbel.rehearsal.stand_in.prolific import Prolific
from torbel.rehearsal.stand_in.serving import Fault

__all__ = ["Fault", "Prolific"]
