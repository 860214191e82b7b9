"""What people did, drawn beside a study with no flag, and a researcher's own baselines."""

import pytest
from bs4 import BeautifulSoup


def run(torbel, part, bot="fair", players=2):
    toml = (
        f'name = "s"\nsocieties = 2\n[agents.b]\nbot = "{bot}"\n[[treatments]]\nname = "t"\n'
        f"players = {{ b = {players} }}\n[[parts]]\n{part}"
    )
    return torbel.json("run", torbel.study(toml), "--out", f"out-{bot}")["session"]


def report(torbel, session, *more):
    torbel.json("report", session, "--out", "report.html", *more)
    page = BeautifulSoup((torbel.folder / "report.html").read_text(), "html.parser")
    return " ".join(page.get_text(" ").split())


def test_published_and_own_baselines_are_shown_with_how_they_differ(torbel):
    earlier = run(torbel, 'game = "dictator"\neveryone = true', bot="selfish")
    session = run(torbel, 'game = "dictator"\npie = 10')
    (torbel.folder / "pilot.csv").write_bytes(
        b"\xef\xbb\xbfoutcome,value\r\nShare given,30%\r\nShare given,0.4\r\nShare givn,1\r\n"
    )
    text = report(torbel, session, "--baseline", "pilot=pilot.csv", "--baseline", f"old={earlier}")
    assert "Published, Mei et al. 2024 25.9%" in text and "not a paid experiment" in text
    assert "pie is 10 here, and was 100 there" in text
    assert "Your baseline, pilot 35.0%" in text and "Your baseline, old 0.0%" in text
    assert "It is of b (bot)" in text and "everyone is false here, and was true there" in text
    assert "The baseline pilot for “Share givn” is not shown" in text
    (torbel.folder / "bad.csv").write_text("outcome,value\nShare given,a lot\n")
    (torbel.folder / "big.csv").write_text("outcome,value\nShare given,45\n")
    for source, problem in (
        ("big.csv", "is a share"),
        ("bad.csv", "Line 2: value is 'a lot'"),
        ("nothing", "neither a file nor"),
    ):
        done = torbel.command("report", session, "--out", "r.html", "--baseline", f"x={source}")
        assert done.returncode and problem in done.stderr


@pytest.mark.parametrize(("chance", "shown"), [("0.75", True), ("0.7", False)])
def test_a_baseline_is_shown_only_where_the_settings_are_comparable(torbel, chance, shown):
    text = report(
        torbel, run(torbel, f'game = "prisoners_dilemma"\ncontinue_with = {chance}', "grim")
    )
    assert ("reward 40, chance 0.75 65.9%" in text, "reward 32" in text) == (shown, False)
