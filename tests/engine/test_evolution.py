"""Selection, inheritance and schedules, played in memory."""

import tomllib
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.people import study
from torbel.engine import GameError, GameSettings, Integer, answers, check_game, game, simulate
from torbel.engine.ancestors import read_ancestors
from torbel.engine.events import Began
from torbel.engine.game import random_bot
from torbel.engine.simulation import Simulation
from torbel.engine.text_files import UnreadableFile
from torbel.engine.view import ask_view, view_of
from torbel.studies.estimate import estimate
from torbel.studies.games import find_game
from torbel.studies.problems import StudyError
from torbel.studies.reader import design_from
from torbel.web.console.uploads import UploadReader
from torbel_agents.prompts import build_prompt
from torbel_agents.spec import ModelSpec

EXAMPLES = Path(__file__).parents[2] / "examples"
DONOR = find_game("donor", EXAMPLES)
MIXED = ["cooperator", "defector", "discriminator"] * 4
SHORT = {"rounds": 2, "plays": 1}
PART = 'game = "donor"\nrounds = 1\nplays = 1\ngenerations = 3\n'
MODEL = '[agents.m]\nmodel = "anthropic:claude-sonnet-4-6"'
SPEC = ModelSpec(model="anthropic:claude-sonnet-4-6")


def raw_study(players, part, top=""):
    return tomllib.loads(study(players, part, top, more=MODEL), parse_float=Decimal)


def design_of(players, part, top="", **treatment):
    raw = raw_study(players, part, top)
    raw["treatments"][0] |= treatment
    return design_from(raw, EXAMPLES, "study.toml")


def play(design, memory="none"):
    """The society, and each ask with its prompt. Players' words name their writer."""
    society = Simulation(design.plan("only", 1, design.lineup("only", 1, range(1, 13))))
    asked = []

    def answer(ask):
        view = view_of(society.state, ask.event.seat)
        asked.append((ask, build_prompt(view, ask_view(ask), SPEC, memory)))
        if ask.event.name in ("strategy", "deliberation"):
            return answers.chosen(ask, f"{ask.event.name} of <{ask.seated.player}>", "model")
        return answers.by_bot(ask, random_bot, "1")

    return society.finish(answer), asked


def prompts(asked, name, generation):
    return {
        ask.seated.player: prompt
        for ask, prompt in asked
        if (ask.event.name, ask.event.place.generation) == (name, generation)
    }


def generation(society, number):
    return [row for row in society.rows("lineage") if row["generation"] == number]


def parted(rows, column):
    return [[row[column] for row in rows if row["survived"] is fate] for fate in (True, False)]


@pytest.mark.parametrize("seed", range(5))
def test_the_top_half_survives_and_newcomers_keep_the_proportions(seed):
    society = simulate(DONOR, MIXED, seed, generations=3, **SHORT)
    for number in (1, 2):
        rows, following = generation(society, number), generation(society, number + 1)
        kept, lost = parted(rows, "points")
        assert len(kept) == 6 and min(kept) >= max(lost)
        survivors, _ = parted(rows, "player")
        assert [row["player"] for row in following if row["born"] <= number] == survivors
        new = [row for row in following if row["born"] > number]
        assert Counter(row["agent"] for row in new) == dict.fromkeys(MIXED, 2)
        assert all(sorted(row["parents"]) == sorted(survivors) for row in new)


def test_newcomers_see_exactly_the_survivors_strategies_and_scores():
    society, asked = play(design_of("m = 12", PART.replace("rounds = 1", "rounds = 2")), "full")
    for number in (1, 2):
        expected = {
            f'Player {r["player"]} ({r["points"].normalize():,f} points): "{r["strategy"]}"'
            for r in generation(society, number)
            if r["survived"]
        }
        newcomers = prompts(asked, "strategy", number + 1)
        assert len(newcomers) == len(expected) == 6
        for prompt in newcomers.values():
            assert {line for line in prompt.user.splitlines() if "of <" in line} == expected


def test_random_selection_ignores_points():
    society = simulate(DONOR, MIXED, generations=6, selection="random", **SHORT)
    halves = [parted(generation(society, number), "points") for number in range(1, 7)]
    assert all(len(kept) == 6 for kept, _ in halves)
    assert any(min(kept) < max(lost) for kept, lost in halves)


@pytest.mark.parametrize(("name", "merit"), [("donor", "reputation"), ("public_goods", "points")])
def test_reputation_decides_and_points_do_where_there_is_none(name, merit):
    bots, settings = ["cooperator", "defector"] * 4, {"generations": 2, "rounds": 2}
    society = simulate(find_game(name, EXAMPLES), bots, selection="reputation", **settings)
    kept, lost = parted(generation(society, 1), merit)
    assert min(kept) > max(lost)


def test_the_better_subsociety_reseeds_the_worse_and_they_never_meet():
    bots = ["defector"] * 4 + ["cooperator"] * 4
    society = simulate(
        DONOR, bots, generations=2, selection="groups", newcomers="survivors", **SHORT
    )
    assert parted(generation(society, 1), "subsociety") == [[2] * 4, [1] * 4]
    gifts = [row for row in society.rows("donor") if row["generation"] == 1]
    assert gifts and all((row["donor"] > 4) == (row["recipient"] > 4) for row in gifts)
    new = [row for row in generation(society, 2) if row["born"] == 2]
    assert [(row["agent"], row["copied"] > 4) for row in new] == [("cooperator", True)] * 4
    assert "one of 4 players" in society.state.part.instructions


def test_an_invasion_and_a_setting_come_and_go():
    change = {"generation": 2, "until": 3, "invaders": {"defector": 2}, "set": {"endowment": 7}}
    society = simulate(DONOR, ["cooperator"] * 6, generations=4, schedule=[change], **SHORT)
    rows = [generation(society, number) for number in range(1, 5)]
    assert [sum(row["invader"] for row in each) for each in rows[:2]] == [0, 2]
    assert "defector" in {row["agent"] for row in rows[2]}
    assert {row["agent"] for row in rows[3]} == {"cooperator"}
    held = {(r["generation"], r["held"]) for r in society.rows("donor") if r["round"] == 1}
    assert held == {(1, 10), (2, 7), (3, 7), (4, 10)}
    told = [event.instructions for event in society.log if isinstance(event, Began)]
    assert ["**7 units**" in text for text in told] == [False, True, False]


@pytest.mark.parametrize("wording", [{}, {"reword": {"units": "units of grain"}}])
def test_people_are_told_the_new_rules_and_who_has_come(wording):
    part = PART + "schedule = [{ generation = 2, invaders = { m = 2 }, set = { endowment = 7 } }]"
    design = design_of("human = 4, defector = 2", part, **wording)
    assert list(design.models) == ["m"]
    assert estimate(design, design.study.treatments[0]).model_asks >= 2
    society, asked = play(design)
    assert Counter(row["agent"] for row in generation(society, 2)) == {"human": 4, "m": 2}
    readers = prompts(asked, "instructions", 2)
    assert len(readers) == 4 and all("**7 units" in prompt.user for prompt in readers.values())
    for player, prompt in prompts(asked, "donation", 2).items():
        assert "**7 units" in prompt.system and ("grain" in prompt.system) == bool(wording)
        assert "AI language models: 2" in prompt.user and "Bots" not in prompt.user
        assert f"strategy of <{player}>" in prompt.user


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("schedule = [{ generation = 4, set = { rounds = 2 } }]", "generation 4, of only 3"),
        ("schedule = [{ generation = 2, set = { rouds = 2 } }]", "'rouds', which is no setting"),
        ("schedule = [{ generation = 2, set = { generations = 2 } }]", "cannot change"),
        ("schedule = [{ generation = 2, set = { rounds = 0 } }]", "generation 2: rounds"),
        ("schedule = [{ generation = 3, set = { rounds = 50 } }]", "from generation 3, 4 players"),
        ("schedule = [{ generation = 2, invaders = { x = 1 } }]", r"no \[agents.x\]"),
        ("schedule = [{ generation = 2, invaders = { m = 2 } }]", "and there are 1"),
        ("schedule = [{ generation = 2 }]", "Give invaders"),
        ('selection = "groups"\nsubsocieties = 3', "do not split into 3"),
        ("personality = { openness = 8 }", "from 1 to 7"),
        ('personalities.x = "drawn"', r"no \[agents.x\]"),
        ("deliberation = 1\nstrategies = false", "need strategies"),
        ('ancestors = "consent.md"', "consent.md: No line is a header"),
    ],
)
def test_mistakes_are_refused_before_play(keys, said):
    with pytest.raises(StudyError, match=said):
        design_of("human = 3, m = 1", PART + keys)


def test_own_instructions_cannot_hide_a_change():
    part = PART + "schedule = [{ generation = 2, set = { endowment = 7 } }]"
    with pytest.raises(StudyError, match="The rules change in generation 2"):
        design_of("m = 4", part, instructions={"donor": "debrief.md"})


def test_an_uploads_limits_see_the_schedule():
    part = PART + 'schedule = [{ generation = 2, set = { plays = "9999999" } }]'
    reader = UploadReader(raw_study("random = 4", part), {"consent.md": b"Agree?"})
    assert reader.read() is None and "turns" in reader.problems.found[0][1]


@pytest.mark.parametrize(
    "more",
    ["appeals = true\nappeal_exchanges = 10", "justice_probe = true"],
    ids=["appeal", "probe"],
)
def test_an_upload_counts_appeals_and_probes_as_turns(more):
    def problems(part):
        reader = UploadReader(raw_study("random = 4", part), {"consent.md": b"Agree?"})
        reader.read()
        return reader.problems.found

    part = 'game = "donor"\nrounds = 1\nplays = 1\ngenerations = 2000\n'
    assert problems(part) == []
    assert "turns" in problems(part + more)[0][1]


@pytest.mark.parametrize(
    ("language", "word"), [("en", "**reputation**"), ("de", "**Ruf**"), ("zh", "**声誉**")]
)
def test_players_who_are_selected_by_reputation_are_told_what_it_is(language, word):
    def told(**settings):
        return word in DONOR.instructions(DONOR.settings(**settings), 12, language)

    assert told(selection="reputation")
    assert not told() and not told(selection="reputation", goal=False)


def test_only_survivors_hear_that_the_rules_changed():
    part = PART + "schedule = [{ generation = 2, set = { multiplier = 3 } }]"
    society, asked = play(design_of("m = 4", part), "full")
    heard = {
        ask.seated.player: "rules have changed" in prompt.user
        for ask, prompt in asked
        if ask.event.place.generation == 2
    }
    born = {row["player"]: row["born"] for row in generation(society, 2)}
    assert heard and heard == {player: born[player] == 1 for player in heard}


def test_own_instructions_must_show_every_change(tmp_path):
    part = PART + "schedule = [{ generation = 2, set = { multiplier = 3, endowment = 5 } }]"
    raw = raw_study("random = 4", part)
    raw["treatments"][0]["instructions"] = {"donor": "own.md"}
    (tmp_path / "consent.md").write_text("Agree?")
    (tmp_path / "own.md").write_text("Gifts count {{ multiplier }} times. You have 10.")
    with pytest.raises(StudyError, match="rules change in generation 2"):
        design_from(raw, tmp_path, "study.toml")
    (tmp_path / "own.md").write_text("Gifts count {{ multiplier }} times, of {{ endowment }}.")
    [part] = design_from(raw, tmp_path, "study.toml").cells["only"]
    assert part.later_instructions == {2: "Gifts count 3 times, of 5."}


def test_a_games_own_setting_cannot_take_one_of_these_names():
    class Clashing(GameSettings):
        selection: int = 1

    async def pick(table, settings):
        """Pick."""
        await table.ask_all("n", Integer("Which?", 0, 1, default=0))

    with pytest.raises(GameError, match="'selection'"):
        game(settings=Clashing)(pick)


def test_personalities_are_private_lasting_and_exported():
    keys = 'personality = "drawn"\npersonalities.m = { openness = 7 }\npersonalities.human = {}'
    society, asked = play(design_of("human = 2, m = 2, random = 4", PART + keys))
    rows = {row["player"]: row for row in society.rows("personalities")}
    assert len({row["neuroticism"] for row in rows.values() if row["agent"] == "random"}) > 1
    for ask, prompt in asked:
        row, agent = rows.get(ask.seated.player, {}), ask.seated.occupant.agent
        assert prompt.user.count("Your personality") == (agent != "human") == bool(row)
        assert ("Neuroticism" in prompt.user) == (agent == "random")
        assert not row or f"Openness to experience: {row['openness']}" in prompt.user
        assert agent != "m" or row["openness"] == 7


def test_a_model_with_no_memory_writes_its_strategy_with_the_talk_in_view():
    society, asked = play(design_of("m = 4", PART + "deliberation = 1"))
    lines = [row["text"] for row in society.rows("chat") if row["generation"] == 2]
    writers = prompts(asked, "strategy", 2)
    assert len(lines) == 4 and len(writers) == 2
    assert all(line in prompt.user for line in lines for prompt in writers.values())


@pytest.mark.parametrize("selection", ["top", "reputation", "groups"])
def test_with_no_goal_nothing_speaks_of_survival(selection):
    _, asked = play(design_of("m = 4", PART + f'goal = false\nselection = "{selection}"'), "full")
    read = " ".join(prompt.system + prompt.user for _, prompt in asked)
    assert "3 generations" in read and "You scored" in read
    assert [word for word in ("surviv", "better", "most points", "aim") if word in read] == []


def test_models_keep_the_ancestors_strategies_and_people_read_them():
    [ancestors] = read_ancestors((EXAMPLES / "ancestors-from-bots.csv").read_bytes())
    assert [str(a.points) for a in ancestors[:2]] == ["1027.5", "810.63"] and len(ancestors) == 6
    _, asked = play(design_of("human = 2, m = 6", PART + 'ancestors = "ancestors-from-bots.csv"'))
    writers = [
        (a, p) for a, p in asked if (a.event.name, a.event.place.generation) == ("strategy", 1)
    ]
    assert [ask.seated.occupant.kind for ask, _ in writers] == ["person"] * 2
    assert all(a.strategy in prompt.user for a in ancestors for _, prompt in writers)
    assert 'Earlier player 1 (1,027.5 points): "I never' in writers[0][1].user
    society, _ = play(design_of("m = 6", PART + 'ancestors = "ancestors-from-bots.csv"'))
    assert [row["strategy"] for row in generation(society, 1)] == [a.strategy for a in ancestors]


def test_ancestors_are_the_agents_who_survived_last():
    header = "society,generation,agent,survived,points,strategy\n"
    rows = "1,1,m,true,9,old\n1,2,m,TRUE,1,'-keep\n1,2,m,false,0,lost\n1,2,human,true,5,mine\n"
    found = read_ancestors(f"{header}{rows}2,1,m,true,3,other\n".encode())
    assert [[a.strategy for a in society] for society in found] == [["-keep"], ["other"]]
    with pytest.raises(UnreadableFile, match="Line 2: survived"):
        read_ancestors(f"{header}1,1,m,perhaps,1,x\n".encode())


@pytest.mark.parametrize(
    "keys",
    ['game = "public_goods"\nrounds = 2', 'game = "bargaining"\nmax_turns = 2\nnegotiations = 2']
    + [f'game = "games/{name}.py:{name}"' for name in ("dictator", "trust", "prisoners_dilemma")],
)
def test_five_generations_of_any_game(keys):
    raw = raw_study("human = 1, m = 3", f"{keys}\ngenerations = 5")
    raw["agents"] = {"m": raw["agents"]["m"]}
    society, asked = play(design_from(raw, EXAMPLES, "study.toml"), "full")
    rows = society.rows("lineage")
    assert len(rows) == 20
    assert abs(sum(row["points"] for row in rows) - sum(society.points().values())) <= 0.1
    born, met = {row["player"]: row["born"] for row in rows}, set()
    for ask, prompt in asked:
        player, now = ask.seated.player, ask.event.place.generation
        assert "**5 generations**" in prompt.system
        assert not any(f"[generation {n} " in prompt.user for n in range(born[player]))
        if ask.event.name != "strategy":
            assert f'Your strategy: "strategy of <{player}>"' in prompt.user
            # Bargaining pins the points so far, which start again with the generation.
            assert (player, now) in met or "Your points so far" not in prompt.user
            met.add((player, now))


def test_roles_in_a_group_are_drawn_again_each_generation():
    raw = raw_study("m = 2", 'game = "games/dictator.py:dictator"\ngenerations = 8')
    _, asked = play(design_from(raw, EXAMPLES, "study.toml"))
    assert {ask.event.seat for ask, _ in asked if ask.event.name != "strategy"} == {1, 2}


def test_everything_at_once_replays_and_keeps_text_out_of_the_log():
    check_game(
        find_game("games/trust.py:trust", EXAMPLES),
        4,
        {"a.csv": b"strategy,points\nTrust everyone.,3\n"},
        generations=3,
        selection="groups",
        newcomers="survivors",
        deliberation=2,
        personality="drawn",
        ancestors="a.csv",
        schedule=[
            {"generation": 2, "until": 2, "invaders": {"random": 1}, "set": {"selection": "top"}}
        ],
    )
