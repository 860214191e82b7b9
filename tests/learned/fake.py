"""A small learner that needs no learning library. Its card says how its policies misbehave."""

import json
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

from torbel.engine.learning import CARD, WEIGHTS, Learner, LearningError


class Policy:
    def __init__(self, files):
        self.card = json.loads(files[CARD])
        self.word = json.loads(files[WEIGHTS][8:])["__metadata__"]["word"]

    def answer(self, ask, random):
        assert getattr(ask, "hidden", None) is None
        if gate := self.card.get("gate"):
            Path(f"{gate}.{os.getpid()}").touch()
            while not Path(gate).exists():
                time.sleep(0.01)
        if ask.name == "give":
            return random.randint(0, 100)
        if ask.name == "selection":
            return ask.field.sample(random)
        if self.card.get("raises"):
            raise ArithmeticError("not a number")
        action = self.card.get("action") or ("end" if len(ask.facts["moves"]) > 2 else "say")
        return {"message": f"{self.word} {random.randrange(1000):03}", "action": action}

    def candidates(self, ask, count, random):
        return [self.answer(ask, random) for _ in range(count)]

    def plan(self, ask, candidates, playouts, random):
        best = max(candidates, key=lambda each: each["message"])
        return best | {"message": f"{self.word} chose of {len(candidates)} in {playouts}"}


def write(folder, word="alpha", learner="fake", **card):
    folder.mkdir(parents=True, exist_ok=True)
    header = json.dumps({"__metadata__": {"word": word}}).encode()
    (folder / WEIGHTS).write_bytes(len(header).to_bytes(8, "little") + header)
    (folder / CARD).write_text(json.dumps({"learner": learner, **card}))
    return folder


def train(training):
    data = training.options.data
    if data == "nothing":
        raise LearningError("There is nothing to learn from.")
    training.show(0.5, "half [way]")
    if not (saved := training.out / "saved").exists() and data == "interrupted":
        saved.touch()
        raise KeyboardInterrupt
    write(training.out / "policy")
    tables = training.tables(data)
    return {
        "seed": training.seed,
        "held_out": {"loss": 0.12345, "interval": [0.1, 0.2]},
        "decisions": tables and len(tables["decisions"]),
        "torch": "torch" in sys.modules,
    }


fake = Learner(
    summary="Learns nothing.",
    games=["bargaining", "dictator"],
    asks=["move", "selection", "give"],
    plans=["move"],
    load=Policy,
    arguments=lambda parser: parser.add_argument("data"),
    train=train,
    problem=lambda card, settings, language: (
        "It knows no offers" if getattr(settings, "offers", False) else None
    ),
    needs=(),
)
simple = replace(fake, plans=(), asks=["move"])
needy = replace(fake, needs=["no_such_library"])
