"""The four studies that are played through the faults, each recruited on Prolific's stand-in."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.studies import BASE_PAY, PER_POINT

ASK_SECONDS = 8
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Study:
    name: str
    # In a society.
    people: int
    part: str
    treatment: str = ""
    models: int = 0
    # The decisions that each player must have, where that is fixed.
    rounds: int = 0

    @property
    def afterwards(self) -> bool:
        return "afterwards" in self.part

    def toml(self, societies: int, provider: str) -> str:
        players = f"human = {self.people}" + (f", stand_in = {self.models}" if self.models else "")
        agent = f'[agents.stand_in]\nmodel = "openai-chat:stand-in"\nbase_url = "{provider}"'
        return f"""
name = "{self.name}"
seed = 1
societies = {societies}
[payment]
currency = "GBP"
base = "{BASE_PAY}"
per_point = "{PER_POINT}"
max_bonus = "50.00"
[participants]
recruiter = "prolific"
consent = "consent.md"
{agent if self.models or self.treatment else ""}
[[treatments]]
name = "only"
players = {{ {players} }}
{self.treatment}
[[parts]]
{self.part}
{f"rounds = {self.rounds}" if self.rounds else ""}
seconds = {ASK_SECONDS}
"""


_ADVISER = 'assistants = [{ agent = "stand_in", asks = ["contribution"], turns = 1 }]'
STUDIES = (
    Study("rounds", 4, 'game = "public_goods"\ngroup_size = 5', models=1, rounds=5),
    Study("market", 4, f'game = "{_HERE.as_posix()}/fault_games.py:market"'),
    Study("assistants", 2, 'game = "public_goods"\ngroup_size = 2', _ADVISER, rounds=2),
    Study(
        "afterwards",
        2,
        f'game = "{_HERE.parent.as_posix()}/examples/games/trust.py:trust"\nmatch = "afterwards"',
    ),
)
PEOPLE = sum(study.people for study in STUDIES)
