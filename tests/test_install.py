"""Torbel as a user gets it: installed outside the checkout, from a wheel and from a git URL."""

import re
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution, distributions
from pathlib import Path

import httpx2
import pyreadstat
import pytest
from packaging.requirements import Requirement

from tests.support.needs import needs
from tests.support.server import Torbel

CHECKOUT = Path(__file__).parents[1]
STUDY = """
name = "installed"
[agents.saint]
bot = "cooperator"
[[treatments]]
name = "saints"
players = { saint = 12 }
[[parts]]
game = "donor"
generations = 1
"""


def call(*command, folder):
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, without what git ignores, committed to a new repository."""
    needs(shutil.which("git") and (CHECKOUT / ".git").exists(), "This is not a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    listing = ("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in call(*listing, folder=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    call("git", "init", folder=folder)
    call("git", "add", ".", folder=folder)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    call("git", *author, "commit", "--no-gpg-sign", "--no-verify", "-m", "Copy", folder=folder)
    return folder


@pytest.fixture(params=["wheel", "git"])
def source(request, repository, tmp_path):
    if request.param == "git":
        return f"git+{repository.as_uri()}"
    call(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, folder=repository)
    return next(tmp_path.glob("*.whl"))


def needed_by(package, extras=()):
    for each in map(Requirement, package.requires or ()):
        if not each.marker or any(each.marker.evaluate({"extra": e}) for e in ("", *extras)):
            yield (found := distribution(each.name))
            yield from needed_by(found, each.extras)


@pytest.fixture
def installed(source, tmp_path):
    """The program in a virtualenv of its own, with links to just the libraries that it asks for."""
    root = tmp_path / "venv"
    venv.create(root, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": root, "platbase": root})
    # Python reads no .pth file in a folder added this way, so the editable Torbel stays out.
    borrowed = Path(paths["purelib"], "borrowed.pth")
    borrowed.write_text("\n".join(site.getsitepackages()))
    scripts = Path(paths["scripts"])
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed")
    call(scripts / "python", "-m", "pip", "install", *offline, source, folder=tmp_path)
    borrowed.unlink()
    [torbel] = distributions(name="torbel", path=[paths["purelib"]])
    packages = {each.name: each for each in (distribution("pip"), *needed_by(torbel))}.values()
    for top in {each.locate_file(file.parts[0]) for each in packages for file in each.files}:
        if top.name not in ("..", "__pycache__"):
            Path(paths["purelib"], top.name).symlink_to(top, top.is_dir())
    program = Torbel(tmp_path, [scripts / "torbel"], PYTHONPATH="")
    yield program
    program.kill()


def test_an_installed_copy_serves_the_demo_and_runs_a_study(installed, source):
    where = (
        "import torbel, torbel_agents, torbel_experiments\n"
        "from django.conf import settings\n"
        "print(torbel.__file__, torbel_agents.__file__, torbel_experiments.__file__,"
        " *settings.STATICFILES_DIRS, *settings.TEMPLATES[0]['DIRS'], sep='\\n')"
    )
    found = installed.command("shell", "-v", "0", "-c", where)
    inside = [Path(p).is_relative_to(installed.folder / "venv") for p in found.stdout.splitlines()]
    assert inside == [True] * 5, found.stdout + found.stderr

    demo = installed.start("demo")
    with httpx2.Client(base_url=installed.url, follow_redirects=True) as http:
        pages = {
            "Torbel demo": demo["player_url"],
            "Welcome to Torbel": "/console/",
            demo["join_url"]: demo["console_url"],
        }
        assets = set()
        for expected, address in pages.items():
            page = http.get(address).raise_for_status().text
            assert expected in page
            assets.update(re.findall(r'"/static/([^"]+)"', page))
        assert assets >= {"torbel.css", "play/main.js", "console/console.css", "console/live.js"}
        assert assets >= {"games/donor/widgets.js", "games/commons/styles.css"}
        for asset in assets:
            served = http.get(f"/static/{asset}").raise_for_status()
            assert served.content
            assert ("javascript" in served.headers["content-type"]) == asset.endswith(".js")

    tables = installed.run(STUDY)
    points = [float(row["points"]) for row in tables["scores"]]
    assert len(points) == 12 and sum(points) / 12 == 30_720
    session = tables["scores"][0]["session"]
    if isinstance(source, Path):  # The rest does not depend on where it came from.
        does_the_main_job(installed, session)
        says_how_to_get_an_extra(installed, session)


def does_the_main_job(installed, session):
    installed.json("export", session, "--out", "stata", "--format", "stata")
    scores, _ = pyreadstat.read_dta(installed.folder / "stata" / "scores.dta")
    assert scores.points.mean() == 30_720
    installed.json("report", session, "--out", "report.html")
    assert "data:image/svg+xml" in (installed.folder / "report.html").read_text(encoding="utf-8")
    providers = [f"pydantic_ai.models.{n}" for n in ("anthropic", "google", "openai", "openrouter")]
    servers = ["daphne.server", "django.db.backends.postgresql.base", "redis.asyncio"]
    done = installed.command("shell", "-c", f"import {', '.join(providers + servers)}")
    assert done.returncode == 0, done.stderr


def says_how_to_get_an_extra(installed, session):
    python = installed.program[0].with_name("python")
    refused = installed.command("export", session, "--out", "parquet", "--format", "parquet")
    assert refused.stderr.endswith(f'{python} -m pip install "pyarrow>=18"\n'), refused.stderr
    assert not (installed.folder / "parquet").exists()

    script = f"import torbel; torbel.run({str(installed.study(STUDY))!r})"
    where = {"cwd": installed.folder, "env": installed.environment}
    refused = subprocess.run([python, "-c", script], **where, capture_output=True, text=True)
    assert refused.stderr.endswith(f'{python} -m pip install "pandas>=2.2"\n'), refused.stderr
    assert installed.sql("SELECT count(*) FROM live_session WHERE name = 'installed'") == [(1,)]


def test_a_server_and_a_command_start_without_the_large_libraries(tmp_path):
    script = (
        "import django, os, sys\n"
        "os.environ['DJANGO_SETTINGS_MODULE'] = 'torbel.site.settings'\n"
        "django.setup()\n"
        "import torbel.site.server, torbel.site.urls, torbel.commands.management.commands.export\n"
        "print(*sys.modules)"
    )
    loaded = set(call(sys.executable, "-c", script, folder=tmp_path).split())
    assert "ninja" in loaded
    assert not loaded & {"bs4", "numpy", "pandas", "pyarrow", "pydantic_ai", "scipy", "vl_convert"}
