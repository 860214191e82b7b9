"""Whole societies played in memory, with all that any seat is shown."""

import tomllib
from decimal import Decimal
from random import Random

from tests.support.people import study
from torbel.engine import answers
from torbel.engine.messages import as_text
from torbel.engine.simulation import Simulation
from torbel.engine.view import ask_view, view_of
from torbel.studies.reader import design_from
from torbel_agents.output import Output
from torbel_agents.prompts import prompt_for
from torbel_agents.spec import ModelSpec

SPEC = ModelSpec(model="openai-chat:none", max_tokens=150, memory="window", window_messages=3)
PARTS = {
    "donor": 'game = "donor"\ngenerations = 2\nrounds = 4\nallow_repeats = true\n'
    "endowment = 1234.5\nmultiplier = 1.5",
    "donor, variants": 'game = "donor"\ngenerations = 1\nrounds = 2\npunishment = true\n'
    "partner_choice = true\nappeals = true\nappeal_exchanges = 2\njustice_probe = true",
    "donor, blind": 'game = "donor"\ngenerations = 2\nrounds = 2\nplays = 1\ntrace_depth = 0\n'
    'unselected = "leave"\nreplacement = "random"',
    "public goods": 'game = "public_goods"\nrounds = 4\npunishment = true\nvote = true\n'
    'vote_every = 2\nchat = true\nchat_messages = 1\nmediator = "cooperator"',
    "public goods, threshold": 'game = "public_goods"\nrounds = 3\nthreshold = 30\nrefund = true\n'
    "punishment = true\ngroup_size = 2\nendowments = [15, 25]\n"
    'matching = "strangers"\ngenerations = 2',
    "public goods, plain": 'game = "public_goods"\nrounds = 1\nthreshold = 80\n'
    "shuffle_labels = false",
    "bargaining": 'game = "bargaining"\nnegotiations = 3\nmax_turns = 6\nno_deal_after = 2\n'
    'offer_reader = "random"\npartners = "new"',
    "bargaining, offers": 'game = "bargaining"\nnegotiations = 3\noffers = true\nturns = false\n'
    "max_turns = 6\nno_deal_after = 0\nwinner_bonus = 1.5\ngenerations = 2",
    "island": 'game = "island"\nmay_instruct = true\nstakes = "§"\nsidebar_messages = 2\n'
    'overrides.1 = ["challenge", "pitches", "sidebars", "confessionals", "votes", "memory"]',
    "cleanup": 'game = "cleanup"\nmode = "steps"\ntrials = 2\nsteps = 4\nreveal = true',
    "harvest": 'game = "harvest"\nmode = "steps"\ntrials = 2\nsteps = 4\ncooperators = 1',
    "harvest, talk": 'game = "harvest"\ntrials = 2\nsteps = 2\nreferences = false\n'
    "talk_between = 1\ntalk_during = true\nbeliefs = true\nbelief_prize = 2",
}


def design_of(folder, language, part, disclosure="labelled", more=""):
    (folder / "consent.md").write_text("§")
    text = study("human = 2, random = 2", part, f'language = "{language}"', "quiz = true", more)
    raw = tomllib.loads(text, parse_float=Decimal)
    raw["treatments"][0]["disclosure"] = disclosure
    if "donor" not in part and "public_goods" not in part:
        raw["agents"] = {"random": {"bot": "random"}}
    return design_from(raw, folder, "study.toml")


def play(plan, seed):
    """Every prompt and schema, and each seat's whole view. One answer in seven never comes."""
    society, random, shown = Simulation(plan), Random(seed), []

    def answer(ask):
        asked = ask_view(ask)
        prompt = prompt_for(plan, society.state, ask, SPEC)
        output = Output.fitted(asked.field, SPEC, prompt)
        shown.extend([prompt.system, prompt.user, output.instruction(with_schema=False)])
        shown.extend(effect.label for effect in getattr(asked.field, "preview", ()))
        if random.random() < 1 / 7:
            return answers.defaulted(ask, "timeout")
        return answers.chosen(ask, asked.field.sample(random), "human")

    society.finish(answer)
    for seat in society.state.seats:
        view = view_of(society.state, seat, since=0)
        shown += [view.title, *(as_text(entry.message) for entry in view.history)]
    return shown
