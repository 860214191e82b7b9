import json

from filelock import FileLock

from tests.learned.studies import study
from tests.support import people


def test_training_shows_progress_and_figures_and_needs_no_database(torbel):
    (torbel.folder / "corpus").mkdir()
    done = torbel.command("train", "fake", "corpus", "--out", "out", "--seed", 7)
    assert "50%: half [way]" in done.stderr
    assert "seed: 7\nheld_out:\n  loss: 0.123\n  interval: 0.100, 0.200\n" in done.stdout
    assert "torch: False" in done.stdout
    assert (torbel.folder / "out/policy/card.json").exists() and not torbel.home.exists()


def test_a_learner_can_read_a_session(torbel):
    file = torbel.study(study("any = 2", 'any = { bot = "random" }', game="dictator"))
    session = torbel.json("run", file, "--out", "played")["session"]
    assert torbel.json("train", "fake", session, "--out", "out")["decisions"] == 1
    assert torbel.json("train", "fake", "unknown", "--out", "out")["decisions"] is None


def test_an_interrupt_says_how_to_resume(torbel):
    command = "train", "fake", "interrupted", "--out", "out"
    done = torbel.command(*command)
    assert done.returncode == 130 and "run the same command again" in done.stderr
    assert torbel.json(*command)["seed"] == 0


def test_what_cannot_be_trained_gets_a_plain_message(torbel):
    def refusal(*arguments):
        done = torbel.command("train", *arguments, "--out", "out", "--json")
        assert done.returncode and "Traceback" not in done.stderr
        return json.loads(done.stdout)["error"]

    assert ' "torch>=' in refusal("needy", "data")
    assert "--seed must be" in refusal("fake", "data", "--seed", "-1")
    assert not (torbel.folder / "out").exists()
    assert refusal("fake", "nothing") == "There is nothing to learn from."
    with FileLock(torbel.folder / "out/.lock"):
        assert "Another run is training into out" in refusal("fake", "data")


async def test_an_erased_persons_society_is_not_trained_on(torbel):
    torbel.start()
    part = 'game = "dictator"\neveryone = true'
    paid = people.study("human = 1, random = 1", part, top="societies = 2")
    session, url = torbel.open(paid.replace('"3.00"', '"0"').replace('"0.013"', '"0"'))
    for id in ("stays", "goes"):
        await people.take_part(url, id)
    torbel.json("erase", "--id", "goes", "--yes")
    assert torbel.json("train", "fake", session, "--out", "out")["decisions"] == 2
