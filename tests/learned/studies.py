import json
from itertools import count

_NUMBERS = count(1)
RL = 'rl = { learned = "rl" }'
FAIR = 'fair = { bot = "fair" }'


def study(players, *agents, part="", top="", people="", treatment="", game="bargaining"):
    """A study file's text. `players` is the inside of the treatment's table."""
    listed = "\n".join(agents)
    return f"""
name = "learned-{next(_NUMBERS)}"
seed = 1
{top}
[payment]
currency = "GBP"
base = "3.00"
per_point = "0.10"
max_bonus = "6.00"
[participants]
consent = "consent.md"
{people}
[agents]
{listed}
[[treatments]]
name = "only"
players = {{ {players} }}
{treatment}
[[parts]]
game = "{game}"
{part}
"""


def said(tables, agent):
    """What the agent's moves said, with each one's source."""
    moves = [row for row in tables["decisions"] if (row["agent"], row["name"]) == (agent, "move")]
    return [(row["source"], json.loads(row["chosen"] or "{}").get("message")) for row in moves]
