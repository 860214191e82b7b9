"""The keys of a study file. Nothing here needs a game's code."""

import re
from collections.abc import Mapping
from operator import not_
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, NonNegativeInt, PositiveInt

from torbel.engine.assistance import Assistance
from torbel.engine.conditions import Condition
from torbel.engine.game import Match
from torbel.engine.language import translate
from torbel.engine.real_time import QUICKEST_PACE
from torbel.engine.shown import Shown
from torbel.studies.analysis_plan import Analysis
from torbel.studies.payment import Payment
from torbel.studies.recruitment import Link, Listing, MTurk, Prolific
from torbel.studies.screening import Screening
from torbel.studies.sections import Money, Name, Seconds, Section
from torbel.studies.timing import Appointments, Continues, Wave
from torbel_agents.spec import ModelSpec

HUMAN = "human"
# In a group that is matched afterwards, the agent of a person's seat that nobody took.
BORROWED = "borrowed"
# In the `players` of a treatment that has a pool, the seats that are drawn from it.
POOL = "pool"

_SETTLE_DAYS = 7

Wording = Annotated[str, Field(max_length=500)]
Folder = Annotated[str, Field(min_length=1)]
Pace = Annotated[float, Field(ge=QUICKEST_PACE, le=3600)]


class Participants(Section):
    recruiter: Annotated[
        Literal["link", "lab", "prolific", "mturk"],
        Shown(
            "Where people come from",
            first=True,
            words={
                "link": "A link that you share",
                "lab": "A lab",
                "prolific": "Prolific",
                "mturk": "MTurk",
            },
            help="In a lab, nobody is seated until you say so.",
        ),
    ] = "link"
    """Where people come from. In a lab, the lobby seats nobody until the researcher says so."""
    consent: Annotated[
        str | None,
        Shown(
            "Consent form",
            first=True,
            holds="markdown",
            help="People read it and agree before anything else.",
        ),
    ] = None
    """A Markdown file with the consent form."""
    consent_version: Name = "1"
    """Stored with each consent, beside the time and the hash of what was shown."""
    debrief: Annotated[
        str | None,
        Shown(
            "Debriefing",
            first=True,
            holds="markdown",
            help="Shown after play. Without one, people get a thank-you.",
        ),
    ] = None
    """A Markdown file that is shown after play."""
    lobby_seconds: Annotated[Seconds, Shown("Longest wait, in seconds")] = 600
    """The longest wait for a society to fill, before a paid exit."""
    gather: Annotated[
        Literal["next", "largest"],
        Shown("Wait for", words={"next": "The next society", "largest": "The largest treatment"}),
    ] = "next"
    """Wait for as many people as the next society needs, or as the largest treatment needs."""
    quiz: Annotated[bool, Shown("Check understanding with a quiz", first=True)] = False
    """Ask each game's questions on its instructions."""
    quiz_attempts: Annotated[int, Field(ge=1, le=10)] = 2
    """Tries at each question. A wrong answer is explained."""
    quiz_failure: Annotated[
        Literal["exclude", "continue"],
        Shown("After a failed quiz", words={"exclude": "They leave", "continue": "They go on"}),
    ] = "exclude"
    """What happens to someone who runs out of tries before the lobby."""
    reading_seconds: Annotated[Seconds, Shown("Seconds for reading")] = 300
    """The time for instructions that follow seating, while others wait."""
    dropout: Annotated[
        Literal["default", "substitute", "end"],
        Shown(
            "When someone drops out",
            words={
                "default": "Apply default answers",
                "substitute": "Seat an agent",
                "end": "End the society",
            },
        ),
    ] = "default"
    """For a person who stops answering: apply defaults, seat an agent, or end the society."""
    substitute: Annotated[str | None, Shown(holds="agent")] = None
    """The agent that plays for a person who is away. By default, the treatment's first agent."""
    pace_seconds: Seconds | None = None
    """With hidden seats, the typical least time before an answer takes effect. By default, a
    sixth of the ask's time limit."""
    signals: Annotated[bool, Shown("Note signs of inattention")] = False
    """Note pastes and losses of focus, as flags only. The consent form then says so."""
    dropout_after: PositiveInt = 2
    """Asks missed in a row before a person counts as away."""
    data: Annotated[str | None, Shown("What you know of each person", holds="csv")] = None
    """A CSV file with a row for each person, by its column `id`. The others start their vars."""
    admit_unlisted: Annotated[bool, Shown("Admit people who are not listed")] = False
    """Whether someone whose id is not in `data` may take part, with none of its values."""
    parameters: Annotated[list[Name], Field(max_length=20), Shown("Link parameters")] = []
    """Parameters of a person's link that start their vars, as text."""
    settle_days: Annotated[float, Shown("Days to be matched afterwards")] = Field(
        _SETTLE_DAYS, gt=0, le=21, exclude_if=lambda n: n == _SETTLE_DAYS
    )
    """The longest that someone waits to be matched afterwards, before their group is closed."""

    @property
    def from_crowd(self) -> bool:
        """Whether a service lists the study, and pays its people."""
        return self.recruiter in ("prolific", "mturk")


def _recipient(name: str) -> str:
    providers = ("anthropic", "google", "openai", "openrouter")
    if name.lower() not in providers and not re.fullmatch(r"[\w-]+(\.[\w-]+)+", name):
        raise ValueError(f'Name {", ".join(providers)}, or a host such as "llm.example.edu"')
    return name.lower()


class Ethics(Section):
    reference: Annotated[Name | None, Shown("Approval number", first=True)] = None
    """The ethics board's approval. It is shown with the consent form."""
    deception: Annotated[
        bool,
        Shown(
            "The study deceives", help="Allows a false number of agents, or an untrue cover story."
        ),
    ] = False
    """Allow `claimed_agents` and an untrue cover story. This needs a reference and a debrief."""
    retention_days: Annotated[
        Annotated[int, Field(ge=1, le=36500)] | None,
        Shown("Days to keep personal data", first=True),
    ] = None
    """Erase people's identifiers and free text this many days after they arrived."""
    agent_earnings: str | None = None
    """What people are told becomes of agents' points. By default, that nobody is paid for them."""
    twins: list[Annotated[Name, AfterValidator(_recipient)]] = Field(
        [], max_length=10, exclude_if=not_
    )
    """The providers, or hosts, that may get people's data for twins. The consent form says so."""


class Rollouts(Section):
    candidates: int = Field(5, ge=2, le=50)
    """Answers drawn for each ask. With a model, each is a call."""
    playouts: int = Field(8, ge=1, le=200)
    """Times that each candidate is played out."""
    partner: Annotated[Folder | None, Shown(holds="trusted")] = Field(None, exclude_if=not_)
    """A learned policy's folder. It plays the candidates out, in place of the usual partner."""


class BotAgent(Section):
    bot: Annotated[str, Shown("Rule", first=True, holds="bot", help="How it plays.")]
    """A bot of the study's games, or your own as `file.py:name`. Every game has `random`."""
    rollouts: Rollouts | None = None
    """Plan ahead, in games that can."""
    pace: Pace | None = None
    """The mean seconds between its actions in continuous play. By default, the game says."""


class ModelAgent(ModelSpec):
    quiz: Annotated[bool, Shown("Takes the quiz")] = False
    """Take each game's quiz before playing. The result is recorded, and excludes no one."""
    rollouts: Rollouts | None = None
    """Plan ahead, in games that can."""
    pace: Pace | None = None
    """The mean seconds between its actions in continuous play. By default, the game says."""


class LearnedAgent(Section):
    learned: Folder
    """A policy's folder, from `torbel train`."""
    rollouts: Rollouts | None = None
    """Plan ahead with its own model of its partner, if its learner can."""
    pace: Pace | None = None
    """The mean seconds between its actions in continuous play. By default, the game says."""


class RecordedAgent(Section):
    recorded: Annotated[str, Shown("Recorded decisions", holds="csv")]
    """A CSV file with the columns society, round, seat, name and chosen, as in decisions.csv."""


Agent = ModelAgent | BotAgent | LearnedAgent | RecordedAgent
AGENT_KEYS: dict[str, type[Agent]] = {
    "model": ModelAgent,
    "bot": BotAgent,
    "learned": LearnedAgent,
    "recorded": RecordedAgent,
}


def policy_folders(agent: Agent | None) -> dict[str, str]:
    """Those that it names, by key."""
    rollouts = getattr(agent, "rollouts", None)
    named = {
        "learned": getattr(agent, "learned", None),
        "rollouts.partner": rollouts and rollouts.partner,
    }
    return {key: folder for key, folder in named.items() if folder}


class Treatment(Section):
    name: Name
    """What the console, the tables and the report call it. Participants never see it."""
    players: Annotated[
        dict[str, Annotated[NonNegativeInt, Field(le=1000, strict=True)]],
        Shown("Seats", holds="player"),
    ]
    """How many of each agent a society has, and how many `human`."""
    pool: Annotated[list[str], Field(max_length=200), Shown(holds="agent")] = []
    """Agents that take turns in the seats that `players` gives to `pool`."""
    disclosure: Annotated[
        Literal["labelled", "count", "maybe"],
        Shown(
            "What people are told",
            words={
                "labelled": "Who holds each seat",
                "count": "How many are agents",
                "maybe": "That some may be agents",
            },
            help="Of the agents among them.",
        ),
    ] = "labelled"
    """What people are told: what holds each seat, how many are agents, or that some may be."""
    claimed_agents: Annotated[NonNegativeInt | None, Shown("Claimed number of agents")] = None
    """With `count`, the number to state in place of the true one. This is deception."""
    parts: Annotated[dict[str, dict[str, Any]], Shown(holds="part")] = {}
    """Settings that differ in this treatment, under a part's name or number."""
    instructions: Annotated[
        dict[str, str],
        Shown(
            holds="part",
            help="Write {{ rounds }} for a setting's value, so that it stays true.",
        ),
    ] = {}
    """Markdown files in place of the games' instructions, under a part's name or number."""
    cover_story: Annotated[
        str | None, Shown(holds="markdown", help="Comes before each game's instructions.")
    ] = None
    """A Markdown file that comes before each game's instructions."""
    cover_story_untrue: Annotated[bool, Shown("The cover story is untrue")] = False
    """With people, this is deception."""
    opening: Annotated[
        Annotated[str, Field(max_length=2000)] | None, Shown("Opening of the prompt", holds="prose")
    ] = None
    """In place of the first two sentences of a model's prompt."""
    reword: Annotated[dict[Wording, Wording], Field(max_length=200), Shown("Other wording")] = {}
    """Words or sentences of the games and the prompt, and what to say in their place."""
    reverse_options: bool = Field(False, exclude_if=not_)
    """List the options of every choice in the opposite order."""
    assistants: Annotated[list[Assistance], Field(max_length=10)] = []
    """Advisers and delegates for its players."""

    @property
    def size(self) -> int:
        return sum(self.players.values())

    @property
    def people(self) -> int:
        return self.players.get(HUMAN, 0)

    @property
    def cast(self) -> list[str]:
        """All who may be seated at the start: `human`, and agents by name."""
        named = [name for name, count in self.players.items() if count]
        return [*(name for name in named if not self.is_drawn(name)), *self.pool]

    def is_drawn(self, name: str) -> bool:
        return name == POOL and bool(self.pool)

    @property
    def deceives(self) -> bool:
        return self.claimed_agents is not None or bool(self.people and self.cover_story_untrue)


def substitute(
    people: Participants, agents: Mapping[str, Agent], treatment: Treatment
) -> str | None:
    if people.dropout != "substitute":
        return None
    able = [name for name, agent in agents.items() if not isinstance(agent, RecordedAgent)]
    seated = [name for name in treatment.cast if name in able]
    return people.substitute or next(iter(seated + able), None)


def _condition(text: str) -> str:
    Condition(text)
    return text


class Part(Section):
    """Any other key is one of the game's settings."""

    model_config = ConfigDict(extra="allow")

    game: Annotated[str, Shown(holds="game", help="")]
    """A built-in game, `file.py:name`, or `survey`."""
    name: Name | None = None
    """What treatments call this part. By default, the game's name."""
    seconds: Annotated[Seconds, Shown("Seconds for each decision", first=True, help="")] = 60
    """A person's time for each ask."""
    show_if: Annotated[Annotated[str, AfterValidator(_condition)] | None, Shown("Condition")] = None
    """A condition on a player's vars, such as `"role == 'worker'"`. The others skip the part."""
    match: Annotated[
        Match | None,
        Shown(
            "Matching", words={"live": "Together", "afterwards": "Alone, and matched afterwards"}
        ),
    ] = Field(None, exclude_if=not_)
    """Whether people play together, or each alone. By default, the game says."""

    @property
    def label(self) -> str:
        return self.name or self.game.rpartition(":")[2]


_UNTITLED = "A study of decisions"


def _readable(colour: str) -> str:
    """Buttons have white words on it, and WCAG asks for a contrast of 4.5."""
    if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
        raise ValueError('Write a colour as "#" and six hex digits, such as "#004b87"')
    shares = (value / 255 for value in bytes.fromhex(colour[1:]))
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    if 1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05) < 4.5:
        raise ValueError("White words could not be read on this colour. Choose a darker one")
    return colour


class Heading(Section):
    name: Annotated[Name, Shown("Name of the study")]
    """Yours for the study. Sessions of the same name are balanced together, and can be pooled."""
    title: Annotated[Name, Shown("Title", first=True)] = _UNTITLED
    """What participants see. The name stays private, since it may give the design away."""
    logo: Annotated[str | None, Shown(holds="picture")] = None
    """A picture for the top of participants' pages."""
    accent: Annotated[Annotated[str, AfterValidator(_readable)] | None, Shown("Colour")] = None
    """The colour of their buttons, such as `"#004b87"`."""
    language: Annotated[
        Literal["en", "de", "zh"],
        Shown(first=True, words={"en": "English", "de": "German", "zh": "Chinese"}),
    ] = "en"
    """Of the pages, the built-in games and the models' prompts."""
    seed: int | None = None
    """Decides every draw. If left out, one is drawn for the session and stored with it."""
    societies: Annotated[
        PositiveInt,
        Field(le=100_000, strict=True),
        Shown(
            "Societies in each treatment",
            first=True,
            help="A society is the players who go through the study together.",
        ),
    ] = 1
    """Societies for each treatment."""
    shuffle_seats: Annotated[bool, Shown("Draw the seats by lot")] = True
    """Whether seats are drawn, or filled in the order of `players`."""
    shuffle_parts: Annotated[
        list[str],
        Shown(
            "Parts in a drawn order",
            holds="part",
            help="These change places, in an order that is drawn for each society.",
        ),
    ] = []
    """Parts, by name or number, that change places in an order drawn for each society."""
    max_cost: Annotated[Money | None, Shown("Spending cap for models", first=True)] = None
    """The most US dollars that model calls may cost. The session pauses before it is passed."""

    @property
    def shown_title(self) -> str:
        """A researcher's own is never translated."""
        return translate(_UNTITLED, self.language) if self.title == _UNTITLED else self.title


class Study(Heading):
    payment: Annotated[Payment, Shown("Pay")] = Payment()
    participants: Participants = Participants()
    listing: Annotated[Listing, Shown("The advertisement")] = Listing()
    prolific: Prolific = Prolific()
    mturk: Annotated[MTurk, Shown("MTurk")] = MTurk()
    link: Annotated[Link, Shown("Another panel")] = Link()
    ethics: Ethics = Ethics()
    screening: Annotated[
        Screening | None, Shown(help="Questions before the lobby, which decide who goes on.")
    ] = Field(None, exclude_if=not_)
    wave: Annotated[
        Wave | None, Shown("Later wave", help="Invite back those who finished another study.")
    ] = Field(None, exclude_if=not_)
    appointments: Annotated[
        Appointments | None, Shown(help="People book a time, and come back for it.")
    ] = Field(None, exclude_if=not_)
    continues: Annotated[
        Continues | None,
        Shown("Continuation", help="Go on with the societies of an earlier session."),
    ] = Field(None, exclude_if=not_)
    analysis: Annotated[
        Analysis | None,
        Shown(
            "Planned analysis",
            help="What you will test. The report runs it first, and calls the rest exploratory.",
        ),
    ] = Field(None, exclude_if=not_)
    agents: Annotated[dict[str, Agent], Shown(holds="agent")] = {}
    treatments: list[Treatment]
    parts: list[Part]

    def treatment(self, name: str) -> Treatment:
        return next(treatment for treatment in self.treatments if treatment.name == name)

    def substitute(self, treatment: Treatment) -> str | None:
        """The agent that plays for people who are away, if the study has that policy."""
        return substitute(self.participants, self.agents, treatment)

    @property
    def has_people(self) -> bool:
        return any(treatment.people for treatment in self.treatments)
