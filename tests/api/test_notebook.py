"""`torbel.run` and `torbel.load`, in one real kernel."""

import ast
import threading
from types import SimpleNamespace

import pytest
from jupyter_client.manager import start_new_kernel

from tests.support.manual import ROOT, samples
from tests.support.providers import Say, StandIn
from tests.support.server import Torbel, read_tables

HOST = """
import gc, logging, os, signal, sys, time
def host():
    handlers = [signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)]
    logs = [*logging.root.handlers], logging.root.level
    tuning = gc.get_threshold(), gc.get_freeze_count(), sys.getswitchinterval()
    return sys.stdout, sys.stderr, sys.excepthook, handlers, logs, tuning, os.environ.get("TZ")
before, modules = host(), {*sys.modules}
import torbel
imported = sorted({*sys.modules} - modules)

def pairs(name, agent, game="dictator", societies=1, **part):
    return {
        "name": name,
        "societies": societies,
        "agents": {"a": agent},
        "treatments": [{"name": "t", "players": {"a": 2}}],
        "parts": [{"game": game, **part}],
    }

def model(url, **more):
    return {"model": "openai-chat:stand-in", "base_url": url, **more}
"""


class Notebook:
    def __init__(self, program, manager, client):
        self.program, self.manager, self._client = program, manager, client

    def cell(self, code, hear=lambda text: None):
        ran = SimpleNamespace(said="", shown=[], value=None)

        def take(message):
            content = message["content"]
            ran.said += content.get("text", "")
            ran.shown += [content["data"].get("text/html", "")] if "data" in content else []
            hear(content.get("text", ""))
            if message["msg_type"] == "execute_result":
                ran.value = content["data"]["text/plain"]

        reply = self._client.execute_interactive(
            code, output_hook=take, timeout=120, stop_on_error=False
        )["content"]
        ran.error = f"{reply['ename']}: {reply['evalue']}" if "ename" in reply else ""
        return ran

    def ok(self, code):
        ran = self.cell(code)
        assert not ran.error
        return ran

    def value(self, code):
        return ast.literal_eval(self.ok(code).value)


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    program = Torbel(tmp_path_factory.mktemp("notebook"))
    program._make_tables()
    folders = {name: str(program.folder / name) for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR")}
    manager, client = start_new_kernel(cwd=program.folder, env=program.environment | folders)
    try:
        opened = Notebook(program, manager, client)
        opened.ok(HOST)
        for sample in samples(ROOT / "docs" / "python.md"):
            opened.ok(sample.code)
        yield opened
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_the_import_is_light_and_the_process_is_left_as_it_was(notebook):
    assert notebook.value("imported") == ["torbel"]
    assert notebook.value("host() == before")


def test_frames_have_real_types_and_the_exports_values(notebook):
    types = notebook.value("results.decisions.dtypes.astype(str).to_dict()")
    assert [types[name] for name in ("chosen", "participant", "seconds", "after_default")] == [
        *("Int64", "Int64", "float64", "boolean")
    ]
    assert "UTC" in notebook.value("str(results.table('participants').arrived.dtype)")
    notebook.ok("results.export('out')")
    exported = read_tables(notebook.program.folder / "out")["decisions"]
    assert notebook.value("[*results.decisions]") == list(exported[0])
    chosen = notebook.value("torbel.load(results.session).decisions.chosen.tolist()")
    assert chosen == [int(row["chosen"]) for row in exported] and len(chosen) == 40


def test_each_answer_keeps_its_type_in_a_column_of_several_kinds(notebook):
    notebook.ok("d = torbel.run(pairs('u', {'bot': 'random'}, 'ultimatum')).decisions")
    kinds = notebook.value("{n: type(c).__name__ for n, c in zip(d.name, d.chosen)}")
    assert kinds == {"offer": "int", "accept": "bool"}


def test_the_bar_the_results_and_the_report_are_shown_in_the_cell(notebook):
    *_, bar, results = notebook.ok("torbel.run(pairs('i', {'bot': 'fair'}))").shown
    assert "<progress" in bar and "1 of 1 societies" in bar
    assert "<table" in results and "decisions (1)" in results
    [report] = notebook.ok("page = own.report(); page.save('own.html'); page").shown
    assert report.startswith("<iframe") and "How the study ran" in report
    assert "How the study ran" in (notebook.program.folder / "own.html").read_text("utf-8")


def test_another_process_can_play_a_cells_game_and_bot_again(notebook):
    session = notebook.value("own.session")
    assert notebook.program.json("run", "--reproduce", session, "--out", "again")["same"]
    scores = read_tables(notebook.program.folder / "again")["scores"]
    assert [row["points"] for row in scores] == ["3", "3"]
    arguments = ("--decision", notebook.value("own.decisions.decision[0]"), "--answer", 2)
    notebook.program.json("fork", session, *arguments, "--out", "fork")
    scores = read_tables(notebook.program.folder / "fork")["scores"]
    assert [row["points"] for row in scores] == ["2", "2"]


def test_a_cell_is_copied_with_what_it_uses_and_can_be_redefined(notebook):
    notebook.ok("from torbel.engine import GameSettings\nclass Mine(GameSettings):\n  top: int = 9")
    notebook.ok("import functools\nRATE = 2\n@functools.cache\ndef worth(n):\n  return n * RATE")
    notebook.ok("""
@game(settings=Mine)
async def mine(table, settings):
    "Pick."
    for seat, n in (await table.ask_all("n", Integer("N?", 0, settings.top, default=0))).items():
        table.pay(seat, 2 * worth(n) // RATE * RATE)
bots = [lambda ask, random, k=k: k for k in (4, 5)]
points = lambda: torbel.run(pairs("m", {"bot": bots[0]}, mine)).scores.points.tolist()
""")
    assert notebook.value("points()") == [16, 16]
    assert notebook.value("RATE = 3; points()") == [24, 24]
    fault = notebook.cell("RATE = 0; points()").error
    assert "In mine, at `table.pay(seat" in fault and "ZeroDivisionError" in fault
    stale = notebook.cell("class Mine(GameSettings):\n  top: int = 7\npoints()").error
    assert "Run its cell again" in stale


def test_an_interrupted_run_goes_on_and_buys_nothing_twice(notebook):
    stopping = threading.Event()

    def interrupt_the_third(request):
        if len(provider.requests) == 3:
            notebook.manager.interrupt_kernel()
            stopping.wait(60)

    with StandIn(handler=interrupt_the_third) as provider:
        notebook.ok(f"""
people = pd.DataFrame({{"id": [*"abcdefgh"], "age": [*range(20, 27), None]}}).set_index("id")
persona = "You are {{{{ id }}}}, aged {{{{ age | default('?') }}}}."
crowd = model({provider.url()!r}, personas=people, persona=persona, concurrency=1)
""")
        call = "r = torbel.run(pairs('stop', crowd, societies=4, everyone=True))"
        first = notebook.cell(call, lambda text: "Stopping" in text and stopping.set())
        assert first.error.startswith("KeyboardInterrupt")
        assert "Going on with the unfinished run" in notebook.ok(call).said
    asked = [text for request in provider.requests for text in request.texts if "aged" in text]
    assert len(asked) == 8 and any("You are a, aged 20." in text for text in asked)
    assert notebook.value("sorted(r.decisions.persona)") == [*"abcdefgh"]
    assert notebook.value("host() == before")


def test_a_run_at_its_cap_does_not_look_healthy_and_goes_on_under_a_higher_one(notebook):
    with StandIn() as provider:
        agent = f"model({provider.url()!r}, input_price=100.0, output_price=0)"
        call = f"torbel.run(pairs('cap', {agent}, societies=8), max_cost=%s)"
        stopped = notebook.cell(call % 0.5).error
        assert stopped.startswith("RunError: The run is unfinished") and "max_cost" in stopped
        loaded = notebook.ok(f"part = {stopped.rpartition(': ')[2]}; part")
        assert "unfinished" in loaded.said and "unfinished" in loaded.shown[0]
        assert notebook.value("0 < part.cost <= 0.5")
        assert notebook.value(f"r = {call % 9}; r.session == part.session and not r.problem")
    assert notebook.value("len(r.decisions), len(r.calls)") == (8, len(provider.requests))
    assert notebook.value("float(r.calls.cost.sum())") == pytest.approx(
        0.1 * len(provider.requests)
    )


def test_a_session_that_waits_for_people_loads_as_unfinished(notebook):
    notebook.program.json("new", "starter")
    path = notebook.program.folder / "starter" / "study.toml"
    session = notebook.program.json("open", path, "--test")["session"]
    assert "unfinished" in notebook.ok(f"waiting = torbel.load({session!r})").said
    assert notebook.value("len(waiting.decisions)") == 0
    assert "seats for people" in notebook.cell(f"torbel.run({str(path)!r})").error


def test_a_model_that_mostly_failed_raises(notebook):
    with StandIn(handler=lambda _: Say("No.")) as provider:
        error = notebook.cell(f"torbel.run(pairs('f', model({provider.url()!r})))").error
    assert error.startswith("RunError: Most asks to a failed")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("torbel.run('absent.toml')", "Cannot read it"),
        ("torbel.run(7)", "a file's name or a dict"),
        ("torbel.run(study, max_cost=-1)", "is not an amount in dollars"),
        ("torbel.run(study | {'society': 3})", "Did you mean 'societies'?"),
        ("torbel.run(pairs('b', {'bot': 'absent.py:b'}))", "agents.a.bot"),
        ("torbel.run(pairs('b', {'bot': eval('lambda ask, random: 1')}))", "cannot be found"),
        ("torbel.load('absent')", "There is no session 'absent'"),
        ("results.table('score')", "Did you mean 'scores'?"),
        ("results.export('out', 'excel')", "There is no format 'excel'"),
    ],
)
def test_a_mistake_gets_a_clear_error(notebook, code, words):
    error = notebook.cell(code).error
    assert error.startswith("TorbelError") and words in error
