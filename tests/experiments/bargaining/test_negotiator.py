import json
import shutil
import subprocess
import sys
from random import Random

import pytest

from tests.experiments.bargaining.play import HEADER, Pair
from tests.support.negotiators import TINY, corpus_lines, train, write_corpus
from torbel.engine import answers
from torbel.engine.learning import CARD, WEIGHTS, LearningError
from torbel.engine.simulation import Simulation, plan_for
from torbel_experiments.bargaining import bargaining
from torbel_experiments.bargaining.claims import Tactics
from torbel_experiments.bargaining.negotiator import learner
from torbel_experiments.bargaining.negotiator.corpus import read_folder, read_session
from torbel_experiments.bargaining.negotiator.words import EOS, SELECTION, tokens_of, written
from torbel_experiments.bargaining.scenarios import Scenario, valid_scenarios

LINE = next(corpus_lines(1))
# A values only the hats, and B the book most.
SCENARIO = HEADER + "1,2,2,0,5,0,6,1,1\n"


def files(folder):
    return {name: (folder / name).read_bytes() for name in (CARD, WEIGHTS)}


@pytest.fixture(scope="module")
def policy(negotiators):
    return learner.load(files(negotiators / "rl"))


def test_the_learner_imports_without_torch():
    code = f"import sys, {learner.load.__module__}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_words_become_the_corpus_tokens_and_are_written_out_again():
    words = tokens_of("I’d like 2Hats,OK?  <selection> YOU: 🙂 i can`t")
    assert " ".join(words) == "i'd like 2 hats , ok ? selection you i can't"
    assert written(words) == "I'd like 2 hats, ok? Selection you I can't"


def test_both_sides_of_a_negotiation_stay_in_one_split(tmp_path):
    corpus = read_folder(write_corpus(tmp_path, 50), seed=1)
    assert corpus.described()["dialogues"] == {"training": 80, "validation": 10, "test": 10}
    assert corpus.described()["negotiations"] == {"training": 40, "validation": 5, "test": 5}


def test_a_held_out_line_takes_its_other_side_out_of_training(tmp_path):
    talk = "YOU: the hats ? <eos> THEM: <selection>"
    other = "THEM: the hats ? <eos> YOU: <selection> no agreement <eos> reward=no agreement agree"
    (tmp_path / "data.txt").write_text(f"{LINE}\r\n1 6 2 1 2 1 {other} 1 0 2 5 2 0\r\n")
    for name in ("val.txt", "test.txt"):
        (tmp_path / name).write_text(
            f"<input> 1 0 2 5 2 0 </input> <dialogue> {talk} </dialogue> <output> "
            f"{'<no_agreement> ' * 6}</output> <partner_input> 1 6 2 1 2 1 </partner_input>"
        )
    corpus = read_folder(tmp_path, seed=0)
    assert [side.outcome for side in corpus.training + corpus.test] == ["deal", "no_deal"]


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({}, "Cannot read .*data.txt"),
        ({"data.txt": ""}, "data.txt.* empty"),
        ({"data.txt": f"{LINE}\nhello"}, "data.txt, line 2 is not as in the corpus"),
        ({"data.txt": f"9{LINE[1:]}"}, "line 1: the two players have different pools"),
        ({"data.txt": LINE.replace("item0=", "item0=9 ")}, "line 1 is not as in the corpus"),
        ({"data.txt": LINE}, "at least 10 different negotiations"),
        ({"data.txt": LINE, "val.txt": LINE}, "has only val.txt"),
        (dict.fromkeys(["data.txt", "val.txt", "test.txt"], LINE), "no negotiation that"),
    ],
)
def test_bad_data_is_explained(tmp_path, given, error):
    for name, text in given.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(LearningError, match=error):
        read_folder(tmp_path, seed=0)


def test_a_session_gives_only_what_people_wrote_and_entered():
    pair = Pair(SCENARIO)
    pair.move(pair.a, "say", message="The HATS, please!")
    pair.move(pair.b, "end", message="Deal")
    pair.select(pair.a, (0, 2, 0))
    pair.select(pair.b, (1, 0, 2))
    tables = {"bargaining": [], "bargaining_turns": []}
    spoiled = [{"source": "timeout"}, {"source": "model"}, {"message": "[erased]"}]
    for number, change in enumerate([*spoiled, *({"message": f"hats {n}"} for n in range(10))]):
        for name, rows in tables.items():
            first, second = pair.society.rows(name)
            where = {"session": "s", "society": number, "part": 1}
            rows += [first | where | change, second | where]
    tables["bargaining"][-1]["selection_source"] = "timeout"
    corpus = read_session("s", tables, seed=0)
    sides = corpus.training + corpus.validation + corpus.test
    assert sorted(side.outcome for side in sides) == ["deal"] * 18 + ["failed"] * 2
    turns = (True, ("hats", "0")), (False, ("deal",))
    assert ((1, 2, 2), (0, 5, 0), (6, 1, 1), turns, True, (0, 2, 0), "deal") in sides


def test_training_learns_the_words_and_the_deals_and_says_from_what(negotiators):
    first, second = (json.loads(files(negotiators / s)[CARD]) for s in ("likelihood", "rl"))
    assert first["test"]["perplexity"] < 2
    assert first["test"]["selection_accuracy"] > 0.9
    assert second["validation"]["agreement"] > 0.8
    assert first["data"] == second["data"] == read_folder(negotiators / "data", 0).described()
    assert {path.name for path in negotiators.iterdir()} == {"data", "likelihood", "rl"}


def test_an_interrupted_run_ends_with_the_same_weights(learning, tmp_path):
    data, seen = write_corpus(tmp_path / "data"), []

    def interrupt(share, words):
        if "round 2" in words:
            raise KeyboardInterrupt

    whole = train(data, tmp_path / "whole", *TINY)
    with pytest.raises(KeyboardInterrupt):
        train(data, tmp_path / "cut", *TINY, show=interrupt)
    with pytest.raises(LearningError, match="differs in seed"):
        train(data, tmp_path / "cut", *TINY, seed=1)
    resumed = train(data, tmp_path / "cut", *TINY, show=lambda share, words: seen.append(words))
    assert seen[0].startswith("likelihood, round 2 of 2")
    assert resumed["test_perplexity"] == whole["test_perplexity"]
    assert files(tmp_path / "cut/rl")[WEIGHTS] == files(tmp_path / "whole/rl")[WEIGHTS]
    with pytest.raises(LearningError, match="differs in feigning-penalty"):
        train(data, tmp_path / "cut", *TINY, "--feigning-penalty", "1")
    with pytest.raises(LearningError, match="lower --min-count"):
        train(data, tmp_path / "rare", *TINY, "--min-count", "1000")


def test_files_that_do_not_belong_together_are_refused(negotiators):
    good = files(negotiators / "rl")
    card = json.loads(good[CARD])
    changes = [{"vocabulary": card["vocabulary"][:-1]}, {"recipe": {"width": 10**9}}, {"recipe": 1}]
    for bad in [{WEIGHTS: b"nonsense"}, *({CARD: json.dumps(card | c).encode()} for c in changes)]:
        with pytest.raises(LearningError, match="not a negotiator's"):
            learner.load(good | bad)
    assert "English" in learner.problem(card, bargaining.settings(), "de")


def test_single_steps_compute_what_training_does(policy):
    import torch

    from torbel_experiments.bargaining.negotiator.model import goal, padded
    from torbel_experiments.bargaining.negotiator.selfplay import Readers

    model, random = policy.model, Random(0)
    talks = [random.choices(range(len(model.vocabulary.words)), k=k) for k in (3, 9, 1, 9, 5, 2)]
    goals = [goal((1, 2, 2), (8 - 2 * n, n, 1)) for n in (0, 1, 2, 3, 4, 4)]
    tokens, lengths = padded(talks)
    with torch.no_grad():
        rows = Readers.start(model, goals).read(talks).rows
        whole = model.read(torch.tensor(goals), tokens)
    for stepped, states in zip((rows.state, rows.tracker_state), whole, strict=True):
        assert torch.allclose(stepped, states[torch.arange(6), lengths - 1], atol=1e-5)


def test_the_reward_can_weigh_the_partner(policy):
    from torbel_experiments.bargaining.negotiator import reinforce

    scenarios, model = Random(0).sample(valid_scenarios(), 20), policy.model
    plain, kind = (
        reinforce.games(model, model, scenarios, [True] * 20, reward, Random(0))
        for reward in (reinforce.Reward(), reinforce.Reward(partner_weight=0.5))
    )
    assert plain.scores == kind.scores
    for row, (own, other) in enumerate(plain.scores):
        discount = reinforce.DISCOUNT ** int(plain.played.turns[row])
        assert float(kind.rewards[row]) == pytest.approx((own + other / 2) * discount)
        talk = plain.played.tokens[row, : plain.played.lengths[row]].tolist()
        assert (talk.count(EOS), talk[-1]) == (plain.played.turns[row], SELECTION)


def test_self_play_unlearns_what_is_penalised(negotiators, monkeypatch):
    import torch

    from torbel_experiments.bargaining.negotiator import reinforce

    def asks_a_question(pool, values, turns, take):
        return Tactics(True, any(mine and "?" in text for mine, text in turns), 0)

    monkeypatch.setattr(reinforce, "tactics", asks_a_question)
    model, partner = (learner.load(files(negotiators / "likelihood")).model for _ in range(2))
    scenarios = [Scenario((1, 2, 2), ((0, 5, 0), (6, 1, 1)))] * 200
    reward, random = reinforce.Reward(feigning_penalty=10), Random(0)
    before = reinforce.figures(model, partner, scenarios, reward)["reward"]
    optimizer = torch.optim.Adam(model.speaker.parameters(), 0.01)
    for _ in range(8):
        optimizer.zero_grad()
        reinforce.loss(model, partner, scenarios[:16], reward, random).backward()
        optimizer.step()
    assert reinforce.figures(model, partner, scenarios, reward)["reward"] > before + 0.3


def test_five_of_a_kind_are_read_by_rule(policy):
    pair = Pair(HEADER + "1,5,1,0,2,0,3,1,2\n")
    pair.move(pair.a, "say", message="I take 3 hats and you get the rest")
    pair.move(pair.b, "end", message="Deal")
    assert policy.answer(pair.view(pair.b), Random(0)) == {"books": 1, "hats": 2, "balls": 1}


def test_it_asks_for_what_it_values_and_enters_what_was_agreed(policy):
    pair = Pair(SCENARIO)
    opening = policy.answer(pair.view(pair.a), Random(0))
    assert opening["action"] == "say"
    assert "hats" in opening["message"]
    pair.move(pair.a, "say", message="I want the HATS")
    pair.move(pair.b, "end", message="Deal")
    assert policy.answer(pair.view(pair.a), Random(0)) == {"books": 0, "hats": 2, "balls": 0}
    assert policy.answer(pair.view(pair.b), Random(0)) == {"books": 1, "hats": 0, "balls": 2}


def test_it_never_enters_what_is_worth_nothing_to_it(policy):
    pair = Pair(SCENARIO)
    pair.move(pair.a, "say", message="I want the balls")
    pair.move(pair.b, "end", message="Deal")
    assert policy.answer(pair.view(pair.a), Random(0))["hats"] > 0


def test_it_does_not_end_the_talk_on_its_own_last_word(policy):
    pair = Pair(SCENARIO)
    pair.move(pair.a, "say", message="I want the hats")
    pair.miss(pair.b)
    assert {a["action"] for a in policy.candidates(pair.view(pair.a), 20, Random(0))} == {"say"}


def test_a_plan_ranks_the_candidates_of_anyone(policy):
    pair = Pair(SCENARIO, no_deal_after=0)
    candidates = [
        {"message": "", "action": "no_deal"},
        {"message": "I want the balls", "action": "say"},
        {"message": "I want the hats", "action": "say"},
        {"message": "", "action": "say"},
    ]
    assert policy.plan(pair.view(pair.a), candidates[:3], 3, Random(0)) is candidates[2]
    assert policy.plan(pair.view(pair.a), candidates[::3], 3, Random(0)) in candidates
    pair = Pair(SCENARIO, offers=True)
    pair.move(pair.a, "offer", (0, 0, 2))
    nothing = {"message": "", "books": 0, "hats": 0, "balls": 0}
    candidates = [nothing | {"action": action} for action in ("offer", "accept")]
    assert policy.plan(pair.view(pair.b), candidates, 3, Random(0)) is candidates[1]


@pytest.mark.parametrize(
    "settings",
    [{}, {"offers": True}, {"turns": False}, {"turns": False, "offers": True}, {"max_turns": 2}],
)
def test_it_keeps_the_rules_against_a_bot_and_repeats_itself_by_seed(policy, settings):
    def planned(ask, random):
        if ask.name == "selection":
            return policy.answer(ask, random)
        return policy.plan(ask, policy.candidates(ask, 3, random), 2, random)

    def played():
        plan = plan_for(bargaining, ["fair", "hardliner"], {"negotiations": 2, **settings})
        society = Simulation(plan)

        def answer(ask):
            if ask.seated.occupant.agent == "hardliner":
                return society.by_bot(ask)
            return answers.by_bot(
                ask, planned, "1", bargaining.aids_for("fair", ask, society.driver)
            )

        return society.finish(answer)

    society = played()
    turns = society.rows("bargaining_turns")
    assert "unfinished" not in {row["outcome"] for row in society.rows("bargaining")}
    assert not any("<" in turn["message"] for turn in turns)
    assert turns == played().rows("bargaining_turns")


def test_a_long_message_is_cut_to_the_limit(negotiators):
    rambler = learner.load(files(negotiators / "rl"))
    rambler.model.unsaid[EOS] = -1000
    pair = Pair(SCENARIO, max_length=100)
    assert 80 < len(rambler.answer(pair.view(pair.a), Random(0))["message"]) <= 100


def test_the_benchmark_measures_every_part(negotiators, tmp_path):
    from benchmarks.negotiators import main

    folder, out = shutil.copytree(negotiators, tmp_path / "copy"), tmp_path / "figures.json"
    (folder / "data/selfplay.txt").write_text("1 0 2 5 2 0\n1 6 2 1 2 1\n" * 4)
    main([str(folder), str(folder / "data"), "--curve-updates=1", "--moves=2", f"--json={out}"])
    figures = json.loads(out.read_text())
    own, other, lead = (figures["rl"][name][0] for name in ("score", "partner's score", "lead"))
    assert own > 0
    assert lead == own - other
    assert figures["rl+rollouts"]["negotiations"] == 4
    assert figures["people"]["agreed"] == [1, 0]
    assert figures["partner 0, penalty 4"]["perplexity"] < 2


def test_an_interval_counts_both_sides_of_a_negotiation_once(learning):
    from benchmarks.negotiators import estimate

    assert estimate([[0], [2]]) == pytest.approx((1, 1.96))
    assert estimate([[0, 0], [2, 2], []]) == pytest.approx((1, 1.96))
