"""What is uploaded comes out again, as a folder that the command line runs."""

import posixpath
import re
from pathlib import Path
from unicodedata import normalize
from zipfile import ZIP_BZIP2

import pytest

from tests.console.researcher import post, study
from tests.console.stored import downloaded, save, send, stored, zipped
from torbel.studies.reader import read_study

EXAMPLES = Path(__file__).parents[2] / "examples"
PICTURE = (EXAMPLES / "designs/dots-24.png").read_bytes()
TOML = study("größe").encode()
_PATH = re.compile(r'"(?:\.\./|games/)+')


def meaning(file):
    """All of its design, apart from where its files lie."""
    design = read_study(file)
    sources = sorted(design.sources.values())
    files = {posixpath.basename(name): content for name, content in design.files.items()}
    drawn = set() if design.study.seed is not None else {"seed"}
    rest = design.model_dump_json(exclude={"folder", "sources", "files", *drawn})
    return _PATH.sub('"', rest), sources, files


def unpacked(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder / "study.toml"


@pytest.mark.parametrize("example", sorted(EXAMPLES.rglob("*.toml")), ids=lambda file: file.stem)
def test_an_example_survives_upload_an_edit_and_download(example, owner, tmp_path):
    design, text = read_study(example), example.read_text()
    named = (example.parent / name for name in design.files if not name.startswith("games/"))
    files = {file.name: file.read_bytes() for file in (example, *named, *design.sources)}
    made = send(owner, files).json()
    problems = {problem["problem"].partition(".")[0] for problem in made["problems"]}
    assert ("An uploaded study cannot run its own code" in problems) == bool(design.sources)
    assert design.sources or not problems

    name, edited = f'name = "{design.study.name}"', 'name = "edited"'
    save(owner, made["id"], made["toml"].replace(name, edited, 1))
    file = unpacked(downloaded(owner, made["id"]), tmp_path)
    assert _PATH.sub('"', file.read_text()) == _PATH.sub('"', text.replace(name, edited, 1))
    before, after = meaning(example), meaning(file)
    assert after == (before[0].replace(f'"{design.study.name}"', '"edited"', 1), *before[1:])


def test_own_code_is_kept_and_runs_only_on_the_command_line(server, owner, tmp_path):
    ran = tmp_path / "ran"
    code = f"open({str(ran)!r}, 'w')\n" + (EXAMPLES / "games/dictator.py").read_text()
    toml = study(players="human = 2", agents="", game="../games/mine.py:dictator")
    files = {"all/a/x.toml": toml, "all/a/consent.md": "Yes?", "all/games/mine.py": code}
    made = send(owner, {"all.zip": zipped(files)}).json()
    assert made["files"] == ["consent.md", "games/mine.py"]
    refused = owner.api.post(f"/studies/{made['id']}/sessions", json={"test": True})
    assert (refused.status_code, refused.json()["problems"]) == (422, made["problems"])
    for page in ("", "edit/", "versions/"):
        assert owner.http.get(f"/console/studies/{made['id']}/{page}").status_code == 200
    assert not ran.exists()
    done = server.command("validate", unpacked(downloaded(owner, made["id"]), tmp_path))
    assert (done.returncode, ran.exists()) == (0, True), done.stderr


def test_a_download_is_uploaded_again_with_its_other_files(owner):
    others = {"codebook.toml": b"[a]", "older.toml": TOML, "logo.png": PICTURE}
    id = stored(owner, study(), others | {"consent.md": b"![Us](pictures/logo.png)"})
    files = downloaded(owner, id)
    assert files["pictures/logo.png"] == PICTURE
    again = send(owner, {"a.zip": owner.api.get(f"/studies/{id}/download").content}).json()
    assert (again["problems"], downloaded(owner, again["id"])) == ([], files)


def from_macos():
    """Its names are decomposed UTF-8, with no flag to say so."""
    name = normalize("NFD", "é.md").encode()
    files = {"S/a.toml": TOML.replace(b"consent.md", "é.md".encode()), "S/XXX.md": "Oui ?"}
    litter = {"__MACOSX/S/._a.toml": b"\0\5", "S/.DS_Store": b"\0", "S/": b""}
    return zipped(files | litter).replace(b"XXX.md", name)


@pytest.mark.parametrize(
    "files",
    [
        {"A.TOML": b"\xef\xbb\xbf" + TOML.replace(b"\n", b"\r\n"), "Consent.MD": b"Yes?"},
        {"a.toml": TOML.decode().encode("utf-16"), "consent.md": "Yes?".encode("utf-16")},
        {"a.toml": TOML.replace(b'"consent', rb'"C:\\My files\\consent'), "consent.md": b"Yes?"},
        {"a.zip": from_macos()},
        {"a.zip": zipped({"S\\a.toml": TOML, "S\\consent.md": "Yes?"})},
        {"a.zip": zipped({"a.toml": TOML, "../../consent.md": "Yes?"})},
    ],
    ids=["notepad", "utf-16", "windows path", "macos zip", "windows zip", "zip that leads out"],
)
def test_files_are_read_as_people_save_them(files, owner):
    made = send(owner, files).json()
    assert (made["name"], made["problems"]) == ("größe", [])
    assert made["toml"] == TOML.decode().replace("consent.md", *made["files"])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"consent.md": b"Yes?"}, "None of these is a study file"),
        ({"a.toml": b"name = "}, "a.toml cannot be read. It is not valid TOML"),
        ({"a.toml": TOML + b"#" * 200_000}, "larger than 100 KB"),
        ({"a.toml": TOML, "b.toml": TOML}, "several study files"),
        ({"a.toml": TOML, "torbel-bundle.sha256": b"0"}, "A bundle can hold code"),
        ({"a.toml": TOML, "a.md": b"1", "A.md": b"2"}, "cannot tell"),
        ({"a.toml": TOML, "NUL.md": b"1"}, "Windows keeps that name"),
        ({"a.toml": TOML, "a:b.md": b"1"}, "Leave out"),
        ({"a.zip": zipped({"a.toml": TOML, "preview/models.json": "{}"})}, "Torbel keeps"),
        ({"a.zip": zipped({"a.toml": TOML, "x": "1", "x/y": "2"})}, "same name as a file"),
        ({"a.zip": zipped({"a.toml": TOML, "x": bytes(11 * 2**20)})}, "more than 10 MB"),
        ({"a.zip": zipped(dict.fromkeys(map(str, range(502)), ""))}, "more than 500 files"),
        ({"a.zip": zipped({"a.toml": TOML})[:-30]}, "damaged"),
        ({"a.zip": zipped({"a.toml": TOML}, ZIP_BZIP2)}, "unusual way"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_upload_says_why_and_stores_nothing(files, cause, server, owner):
    before = server.sql("SELECT COUNT(*) FROM console_storedstudy")
    refused = send(owner, files)
    assert (refused.status_code, cause in refused.json()["error"]) == (422, True), refused.text
    assert server.sql("SELECT COUNT(*) FROM console_storedstudy") == before


def test_the_upload_page_says_what_is_missing(owner):
    assert "None of these is a study file" in post(owner.http, "/console/studies/upload/").text
