import pytest

from tests.console.researcher import BOTS, play_until, post, stand_in_agent, study, words
from tests.support.providers import StandIn
from torbel.client import join

CODE = """
from pathlib import Path
from torbel.engine import GameSettings, game

Path(__file__).with_suffix(".ran").touch()


@game(settings=GameSettings, instructions="consent.md")
async def own(table, settings):
    raise ValueError("a slip of the pen")
"""
RECORDED = '[agents.saint]\nrecorded = "{}"'
TAPE = "society,round,seat,name,chosen\n1,99,1,donation,0\n"


@pytest.fixture(scope="module")
def folder(server):
    studies = server.home / "studies"
    studies.mkdir(exist_ok=True)
    (studies / "consent.md").write_text("You may leave.")
    return studies


def problems(response):
    assert response.status_code == 422, response.text
    return {row["key"]: row["problem"] for row in response.json()["problems"]}


async def test_an_uploaded_study_is_played_with_its_own_files(owner):
    opened = owner.upload(study("uploaded"), {"consent.md": "Uploaded words."}, test="true").json()
    assert opened["test"]
    async with join(f"{opened['join_url']}?id=ann") as ann:
        consent = await anext(ann)
        assert "Uploaded words." in consent.text
        await ann.answer(consent, True)
        await play_until(ann)
    assert ann.outcome == "completed"


def test_an_upload_runs_no_code_and_names_no_endpoint(server, owner):
    (server.folder / "own.py").write_text(CODE)
    with StandIn() as provider:
        agents = stand_in_agent(provider) + 'api_key_env = "A_TEST_VARIABLE"'
        for game in ("own.py:own", f"{server.folder}/own.py:own"):
            toml = study("own", "human = 1, stand-in = 1", agents, "sede = 1", game)
            found = problems(owner.upload(toml, {"own.py": CODE}))
            assert "Did you mean 'seed'" in found.pop("sede")
            keys = {"parts[1].game", "agents.stand-in.base_url", "agents.stand-in.api_key_env"}
            assert found.keys() == keys
            assert all("studies folder" in problem for problem in found.values())
        assert not provider.requests
    assert not list(server.folder.rglob("own.ran"))


def test_an_upload_reads_no_file_of_the_server(server, owner):
    (server.folder / "private.md").write_text("Not for uploads")
    for name in ("private.md", "home/../private.md", server.folder / "private.md"):
        toml = study("prying", "human = 1, saint = 1", RECORDED.format(name), game="bargaining")
        toml = toml.replace('"consent.md"', f'"{name}"\ndebrief = "{name}"')
        found = problems(owner.upload(f'{toml}scenarios = "{name}"'))
        for key in ("participants.consent", "participants.debrief", "agents.saint.recorded"):
            assert "was not uploaded" in found[key]
        assert "was not uploaded" in found["parts[1].scenarios"]


def test_what_is_no_study_is_refused_plainly(owner):
    def sessions():
        # Only the ids, since other tests' sessions go on ending in the background.
        return [row["id"] for row in owner.get("/sessions")]

    before = sessions()
    for toml in ("name = ", "a = " + "[" * 5000, "a = " + "9" * 5000):
        assert "not valid TOML" in problems(owner.upload(toml))[""]
    assert "Office" in problems(owner.upload("PK\x03\x04"))[""]
    for toml, others, error in (
        (study(), {"second.toml": ""}, "exactly one .toml"),
        (study(), {"torbel-bundle.sha256": ""}, "A bundle can hold code"),
        (study(), {"large.csv": "x" * 11_000_000}, "more than 10 MB"),
        (study(agents=RECORDED.format("tape.csv")), {"tape.csv": TAPE}, "tape.csv has no row"),
    ):
        assert error in owner.upload(toml, others).json()["error"]
    assert sessions() == before


def test_the_folders_studies_are_trusted_and_their_failures_are_plain(server, owner, folder):
    (folder / "mine.py").write_text(CODE)
    keyless = f"""{BOTS}
[agents.keyless]
model = "openai-chat:none"
base_url = "{server.url}/v1"
api_key_env = "AN_UNSET_TEST_VARIABLE"
"""
    for name, toml, said in (
        ("fine", study("fine"), '"state": "open"'),
        ("slip", study(players="human = 2", agents="", game="mine.py:own"), "a slip of the pen"),
        ("keyless", study(players="keyless = 4", agents=keyless), "'keyless' cannot play"),
    ):
        (folder / f"{name}.toml").write_text(toml)
        assert said in owner.api.post("/sessions", json={"study": f"{name}.toml"}).text
    assert "fine.toml" in owner.get("/studies")
    by_form = post(owner.http, "/console/open/", study="fine.toml", test="on")
    assert owner.get(by_form.headers["location"].removeprefix("/console").rstrip("/"))["test"]
    outside = server.study(study())
    for name in (str(outside), f"../../{outside.name}"):
        assert "no such study" in owner.api.post("/sessions", json={"study": name}).json()["error"]


def test_a_bundle_in_the_folder_opens_as_frozen_and_never_as_a_plain_study(server, owner, folder):
    frozen = server.json("freeze", server.study(study("registered")), "--out", folder / "frozen")
    assert [name for name in owner.get("/studies") if "frozen" in name] == ["frozen/"]

    def opened():
        done = post(owner.http, "/console/open/", study="frozen/")
        return words(owner.http.get(done.headers["location"]))

    assert f"Frozen as {frozen['sha256'][:12]}" in (page := opened()) and "deviation" not in page
    (folder / "frozen" / "study" / "consent.md").write_text("You <must> stay.")
    assert "The consent form changed texts/consent.md" in (page := opened())
    assert "+ You <must> stay." in page
    (folder / "frozen" / "SHA256SUMS").unlink()
    refused = owner.api.post("/sessions", json={"study": "frozen/"})
    assert refused.status_code == 422 and "SHA256SUMS is missing" in refused.text
    assert str(server.home) not in refused.text
