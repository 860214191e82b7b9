"""A table of people, dealt to a model's players through a template."""

import json
from collections import Counter
from itertools import chain

import pytest

from tests.support.providers import StandIn
from tests.support.server import read_tables
from torbel.engine.events import Seated
from torbel.engine.simulation import Simulation
from torbel.studies.estimate import cells_of
from torbel.studies.problems import StudyError
from torbel.studies.reader import design_from
from torbel.web.console.uploads import UploadReader
from torbel_agents.personas import Personas, personas_of
from torbel_agents.prompts import prompt_for

TEMPLATE = "You are {{ age }} years old."
MODEL = {"model": "openai-chat:m", "base_url": "http://127.0.0.1:9/v1"}
CROWD = MODEL | {"personas": "people.csv", "persona": TEMPLATE}
EVOLVING = {"game": "donor", "generations": 3, "rounds": 1}


def people(count):
    return ("id,age\n" + "".join(f"p{n},{n + 18}\n" for n in range(count))).encode()


def raw(*treatments, societies=1, part=None, agent=None, **more):
    return {
        "name": "crowd",
        "seed": 1,
        "societies": societies,
        "agents": {"crowd": CROWD | (agent or {}), "twin": CROWD, "bot": {"bot": "random"}},
        "treatments": [{"name": f"t{n}", **each} for n, each in enumerate(treatments)],
        "parts": [part or {"game": "dictator"}],
        **more,
    }


def study(folder, table, *treatments, **more):
    (folder / "people.csv").write_bytes(table)
    treatments = treatments or [{"players": {"crowd": 2}}]
    return design_from(raw(*treatments, **more), folder, "study")


def dealt(design):
    """By treatment, the persona of each player who has one."""
    found = {treatment.name: [] for treatment in design.study.treatments}
    for number, name in enumerate(design.assignment(), 1):
        society = Simulation(design.dry_plan(name, number))
        log = society.finish(society.at_random).log
        found[name] += [e.persona for e in log if isinstance(e, Seated) and e.persona]
    return found


def first_prompt(design):
    society = Simulation(design.dry_plan("t0"))
    ask = next(iter(society.state.open.values()))
    return ask.seated.persona, prompt_for(society.plan, society.state, ask, design.models["crowd"])


def problems(*arguments, **more):
    with pytest.raises(StudyError) as refusal:
        study(*arguments, **more)
    return str(refusal.value)


TWO, MIXED = {"players": {"crowd": 2}}, {"players": {"crowd": 1, "bot": 1}}


@pytest.mark.parametrize(
    "treatments, rows, part",
    [
        ([TWO], 10, None),
        ([TWO, MIXED], 15, None),
        ([{"players": {"crowd": 1, "twin": 1}}], 10, None),
        ([{"players": {"pool": 1, "bot": 1}, "pool": ["crowd", "twin"]}], 5, None),
        ([{"players": {"crowd": 4}}] * 2, 80, EVOLVING),
        ([{"players": {"crowd": 2, "bot": 2}}], 20, EVOLVING),
    ],
)
def test_no_row_comes_twice_until_all_are_used(tmp_path, treatments, rows, part):
    found = dealt(study(tmp_path, people(rows), *treatments, societies=5, part=part))
    assert Counter(chain(*found.values())) == {f"p{n}": 1 for n in range(rows)}


def test_with_more_players_than_rows_each_treatment_gets_every_row_equally_often(tmp_path):
    for ids in dealt(study(tmp_path, people(7), TWO, TWO, TWO, societies=7)).values():
        assert Counter(ids) == {f"p{n}": 2 for n in range(7)}


def test_the_seed_decides_the_deal(tmp_path):
    deals = [dealt(study(tmp_path, people(50), societies=3, seed=seed)) for seed in (1, 1, 2)]
    assert deals[0] == deals[1] != deals[2]


def test_a_table_is_read_once(tmp_path):
    design = study(tmp_path, people(31), societies=3)
    read = personas_of.cache_info().misses
    stored = type(design).model_validate_json(design.model_dump_json())
    assert dealt(stored) == dealt(design) and first_prompt(stored) == first_prompt(design)
    assert personas_of.cache_info().misses == read


def test_without_a_table_a_persona_is_plain_text_and_nothing_new_is_stored(tmp_path):
    plain = raw(TWO) | {"agents": {"crowd": MODEL | {"persona": TEMPLATE}}}
    design = design_from(plain, tmp_path, "study")
    assert first_prompt(design)[1].system.endswith(TEMPLATE)
    assert "personas" not in design.model_dump_json()


def test_a_prompt_of_ones_own_gets_the_filled_persona(tmp_path):
    build = 'def build(view):\n    return [{"role": "user", "content": view.persona}]'
    (tmp_path / "own.py").write_text(build)
    _, prompt = first_prompt(study(tmp_path, people(1), agent={"prompt": "own.py:build"}))
    assert prompt.user == "You are 18 years old."


def test_cells_stay_text_and_print_as_written():
    table = "\ufeffID;Home Town;Zip;Share;Student;Job\r\na;{{ 7 * 7 }};007;0.10;FALSE;NA\r\n"
    template = (
        "{{ Home_Town }} {{ zip }} {{ share }}{% if share < 1 and not student %} small{% endif %}"
        "{% if job %} {{ job }}{% endif %} {{ job | default('none') }}"
    )
    assert Personas(table.encode(), template).text("a") == "{{ 7 * 7 }} 007 0.10 small none"


@pytest.mark.parametrize(
    "table, template, words",
    [
        (b"id,ages\na,1\n", TEMPLATE, "no such column. Did you mean 'ages'?"),
        (b"name,age\na,1\n", TEMPLATE, "No line is a header with the columns id"),
        (b"id,age\na,1\na,2\n", TEMPLATE, "Line 3: id is 'a'. Each row needs an id of its own"),
        (b"id,age\na,1\nb,\n", TEMPLATE, "Line 3: age is empty"),
        (b"id,age\na,1\nb,old\n", "{{ age > 3 }}", "Line 3: The template compares a number"),
        (people(1), "", "uses no column"),
        (people(1), "{{ age", "Line 1 of the template"),
        (people(1), "{{ age.real }}", "only names, conditions"),
        (people(1), "{{ age * 9 }}", "only names, conditions"),
        (people(1), "{% for n in [1] %}{{ age }}{% endfor %}", "only names, conditions"),
        (people(1), "{{ age | center(99) }}", "only names, conditions"),
        (b"id,age\na," + b"x" * 20_000, TEMPLATE, "more than 20,000 characters"),
    ],
    ids=range(12),
)
def test_bad_input_is_refused_when_the_study_is_read(tmp_path, table, template, words):
    assert words in problems(tmp_path, table, agent={"persona": template})


def test_only_players_get_personas(tmp_path):
    assisted = {"players": {"bot": 2}, "assistants": [{"agent": "crowd"}]}
    assert "Only players get personas" in problems(tmp_path, people(2), assisted)


def test_an_estimate_allows_for_the_longest_persona(tmp_path):
    prices = {"input_price": 1, "output_price": 1}
    costs = [
        cells_of(study(tmp_path, people(40) + last, agent=prices))[0].worst_cost
        for last in (b"", b"z," + b"x" * 5000)
    ]
    assert costs[1] > costs[0]


def test_an_upload_brings_its_table():
    upload = raw(TWO)
    upload["agents"] = {"crowd": CROWD | {"base_url": None}}
    assert UploadReader(upload, {"people.csv": people(3)}).read().personas["crowd"].ids[0] == "p0"
    reader = UploadReader(upload, {})
    assert reader.read() is None and "was not uploaded" in str(reader.problems.found)
    reader = UploadReader(upload, {"people.csv": people(200_001)})
    assert reader.read() is None and "characters of personas" in str(reader.problems.found)


def test_a_run_exports_each_players_persona_and_its_copies_keep_them(torbel):
    (torbel.folder / "people.csv").write_bytes(people(4))
    with StandIn() as provider:
        agent = CROWD | {"base_url": provider.url()}
        keys = "\n".join(f"{key} = {json.dumps(value)}" for key, value in agent.items())
        file = torbel.study(
            f'name = "crowd"\nsocieties = 2\n[agents.crowd]\n{keys}\n'
            '[[treatments]]\nname = "all"\nplayers = { crowd = 2 }\n[[parts]]\ngame = "trust"'
        )
        session = torbel.json("run", file, "--out", "out")["session"]
        tables = read_tables(torbel.folder / "out")
        first = tables["decisions"][0]
        change = "--decision", first["decision"], "--answer", "1"
        torbel.json("fork", session, *change, "--out", "fork")
    assert sorted(row["persona"] for row in tables["scores"]) == ["p0", "p1", "p2", "p3"]
    fork = read_tables(torbel.folder / "fork")
    assert [r["persona"] for r in fork["scores"]] == [r["persona"] for r in tables["scores"][:2]]
    for each in (tables, fork):
        system = {c["decision"]: c["prompt"][0]["content"] for c in each["model_calls"]}
        for row in each["decisions"][1:]:
            assert system[row["decision"]].endswith(
                f"are {int(row['persona'][1:]) + 18} years old."
            )
    torbel.json("freeze", file, "--out", "bundle")
    assert (torbel.folder / "bundle/study/people.csv").read_bytes() == people(4)
