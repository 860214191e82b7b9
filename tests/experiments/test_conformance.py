from pathlib import Path

import pytest

from torbel.engine import check_game, simulate
from torbel.studies.games import find_game, library, registered

EXAMPLES = Path(__file__).parents[2] / "examples" / "games"
DESIGNS = EXAMPLES.with_name("designs")
EXAMPLE_GAMES = ["dictator", "prisoners_dilemma", "trust", "ultimatum"]
SHORT = {name: {"trials": 2, "steps": 3} for name in ("cleanup", "harvest")}


def example(name):
    return find_game(f"{name}.py:{name}", EXAMPLES)


@pytest.mark.parametrize("name", sorted(registered().keys() - library().keys()))
def test_every_registered_game_conforms(name):
    check_game(find_game(name, Path()), generations=2, **SHORT.get(name, {}))


@pytest.mark.parametrize("name", EXAMPLE_GAMES)
def test_every_example_conforms_within_40_lines(name):
    assert len((EXAMPLES / f"{name}.py").read_text().splitlines()) <= 40
    check_game(example(name), players=4)


@pytest.mark.parametrize("file", sorted(DESIGNS.glob("*.py")), ids=lambda file: file.stem)
def test_every_design_conforms_within_50_lines(file):
    assert len(file.read_text().splitlines()) <= 50
    check_game(find_game(f"{file.name}:{file.stem}", DESIGNS))


def test_the_examples_pay_by_their_rules():
    for seed in range(20):
        points = {n: simulate(example(n), ["random"] * 2, seed) for n in EXAMPLE_GAMES}
        total = {name: sum(played.points().values()) for name, played in points.items()}
        asks = [ask for seat in points["trust"].state.seats.values() for ask in seat.asks]
        sent = next(ask.answer.applied for ask in asks if ask.event.name == "send")
        assert total["dictator"] == 100
        assert total["ultimatum"] in (0, 100)
        assert total["trust"] == 20 + 2 * sent
    assert simulate(example("prisoners_dilemma"), ["tit_for_tat"] * 2).points() == {1: 30, 2: 30}
