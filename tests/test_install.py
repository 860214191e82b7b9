"""Torbel as a user gets it: installed outside the checkout, from a wheel and from a git URL."""

import re
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx2
import pytest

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


@pytest.fixture
def installed(source, tmp_path):
    """The program in a virtualenv of its own, which borrows this one's dependencies."""
    root = tmp_path / "venv"
    venv.create(root, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": root, "platbase": root})
    # Python reads no .pth file in a folder added this way, so the editable Torbel stays out.
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    scripts = Path(paths["scripts"])
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed")
    call(scripts / "python", "-m", "pip", "install", *offline, source, folder=tmp_path)
    program = Torbel(tmp_path, [scripts / "torbel"], PYTHONPATH="")
    yield program
    program.kill()


def test_an_installed_copy_serves_the_demo_and_runs_a_study(installed):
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

    points = [float(row["points"]) for row in installed.run(STUDY)["scores"]]
    assert len(points) == 12 and sum(points) / 12 == 30_720
