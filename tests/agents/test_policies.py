import dataclasses
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from drunkard_agents import make_agent
from drunkard_agents.trained.files import load_policy, policy_bytes, read_arrays
from drunkard_agents.trained.inputs import RankInputs
from drunkard_agents.trained.last_cards import LAST_CARDS_WIDTH
from drunkard_agents.trained.layers import Layer
from drunkard_agents.trained.network import Network
from drunkard_agents.trained.pretrained import WEIGHTS, nearest_network, weights_file
from drunkard_env import Game, Rules
from drunkard_env.layout import observation_size
from drunkard_training import evaluate
from drunkard_training.config.reading import find_config
from drunkard_training.config.training import load_training_config, sweep_runs
from tests.games import ACE, NINE, SIX, TEN, rules_of

STORED = Path(__file__).parents[1] / "stored" / "policies"
POLICY = STORED / "plain-1.npz"
FIGURES = json.loads((STORED / "figures.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", FIGURES)
def test_a_stored_policy_plays_as_it_did_and_survives_a_round_trip(name, tmp_path):
    network = load_policy(STORED / name)
    result = evaluate(network, network.rules, 20, seed=0)
    assert [result.loser_rate, result.mean_tricks] == FIGURES[name]
    (tmp_path / "policy.npz").write_bytes(policy_bytes(network))
    np.testing.assert_equal(
        dataclasses.asdict(make_agent(str(tmp_path))), dataclasses.asdict(network)
    )


def test_the_shipped_ones_take_under_half_a_megabyte():
    assert sum(path.stat().st_size for path in WEIGHTS.rglob("*.npz")) < 500_000


@pytest.mark.parametrize(
    ("agent", "configs"),
    [("ppo", "pretrained"), ("tracker", "tracker tracker_small"), ("self_play", "self_play")],
)
def test_they_are_one_for_each_run_of_a_bundled_config(agent, configs):
    runs = [
        seeds[0]
        for source in map(find_config, configs.split())
        for _, seeds in sweep_runs(load_training_config(source), source)
    ]
    assert {weights_file(agent, run.rules) for run in runs} == set((WEIGHTS / agent).iterdir())
    for run in runs:
        network = load_policy(weights_file(agent, run.rules))
        assert (network.rules, network.view, network.samples) == (run.rules, run.view, run.sample)
        assert [len(layer.biases) for layer in network.layers] == [*run.layers, 1]


@pytest.mark.bounds
def test_numbers_that_no_env_gives_stay_within_the_arrays():
    seen = np.random.default_rng(0).normal(0, 10, (50, observation_size(Rules(), "full_memory")))
    offered, rows, _ = RankInputs(Rules(), "full_memory")(seen)
    assert len(rows) == offered.sum()


@pytest.mark.bounds
@pytest.mark.parametrize("name", ["ppo", "tracker"])
@pytest.mark.parametrize("rules", [Rules(ranks=4, suits=3), Rules(ranks=13, face_down_cards=3)])
def test_they_play_other_decks(name, rules):
    assert evaluate(make_agent(name), rules, 240).verdict == "better"


def test_a_deck_with_a_network_of_its_own_gets_it_and_any_other_that_of_36_cards():
    def weights(**deck):
        return nearest_network("tracker", Rules(**deck)).layers[0].weights

    assert weights(ranks=5) is weights() is not weights(ranks=4, suits=3)


def test_self_play_beats_random_play_and_names_the_command_for_other_rules():
    assert evaluate(make_agent("self_play"), Rules(), 1000).loser_rate < 0.13
    with pytest.raises(ValueError, match=r"--config self_play.yaml --set rules.face_down_cards=2$"):
        make_agent("self_play").bind(Rules(face_down_cards=2))


def test_sampling_follows_the_softmax_over_the_offer_and_the_seed(tmp_path):
    rules, scores = rules_of("deck"), np.zeros(9, np.float32)
    scores[[TEN, ACE]] = 9, np.log(3)
    layer = Layer(np.zeros((observation_size(rules, "table"), 9), np.float32), scores)
    network = Network(rules, [layer], "relu", masked=True, view="table")
    (tmp_path / "policy.npz").write_bytes(policy_bytes(network))

    def picks(agent, seed):
        game = Game(rules, seed, [[SIX, SIX, ACE], [TEN]])
        return [game.ask(agent) for _ in range(300)]

    drawing = make_agent(tmp_path, sample=True)
    assert set(picks(make_agent(tmp_path), 0)) == {ACE}
    assert picks(drawing, 0) == picks(drawing, 0) != picks(drawing, 1)
    assert picks(drawing, 0).count(ACE) == pytest.approx(225, abs=25)


@pytest.mark.bounds
def test_on_the_events_view_each_rank_gets_the_last_cards_put_back():
    game = Game(rules_of("reorder"), hands=[[NINE, SIX, ACE], [NINE, TEN, TEN, SIX]])
    game.choose(ACE)
    game.choose(TEN)
    offered, rows, _ = RankInputs(game.rules, "events")(game.observe(0, "events")[None])
    assert offered.nonzero()[1].tolist() == [SIX, NINE, TEN]
    none = [0] * 6
    assert rows[:, -LAST_CARDS_WIDTH:].tolist() == [
        [*(0, 0, 0), *(1, -1, 0), *none],
        [*(0, 0, 0), *(1, -0.25, 0), *none],
        [*(0, 0, 1), *(1, 0, 0), *none],
    ]


def test_a_policy_for_other_rules():
    with pytest.raises(ValueError, match="for 2 players and 9 ranks, not for 3 players"):
        Game(Rules(players=3), seed=0).ask(make_agent(POLICY))


def changed(header=None, source=POLICY, **arrays):
    with np.load(source) as original:
        parts = dict(original) | arrays
    parts["header"] = np.array(json.dumps(json.loads(str(parts["header"])) | (header or {})))
    content = io.BytesIO()
    np.savez(content, **parts)
    return content.getvalue()


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "not a zip file"),
        (lambda: POLICY.read_bytes()[:5000], "not a zip file"),
        (lambda: POLICY.read_bytes()[:3000] + bytes(99) + POLICY.read_bytes()[3099:], ""),
        (lambda: pickle.dumps(Trap()), "not a zip file"),
        (lambda: changed(weights_0=np.array([Trap()])), "Object arrays"),
        (lambda: changed({"format_version": 3}), "format_version 3"),
        (lambda: changed({"kind": "ranks"}, STORED / "forecast-2.npz"), "layer 0 has the shape"),
        (lambda: changed({}, STORED / "lstm-2.npz", biases_lstm=np.zeros(4)), "layer lstm"),
        (lambda: changed({"view": "table"}), "the table view"),
        (lambda: changed({"layers": 9}), "missing"),
        (lambda: changed(biases_2=np.full(9, np.nan)), "not finite"),
    ],
)
def test_a_corrupt_file(content, message, tmp_path):
    (tmp_path / "bad.npz").write_bytes(content())
    with pytest.raises(ValueError, match=f"bad.npz is not a usable policy: .*{message}"):
        make_agent(tmp_path / "bad.npz")


def small_archive(**arrays):
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return content.getvalue()


def test_no_damaged_byte_of_a_zips_directory_loses_an_array_unsaid():
    arrays = {"a": np.arange(3), "b": np.arange(4), "c": np.arange(5)}
    whole = small_archive(**arrays)
    one_entry = len(b"a.npy") + 46  # Its name, and the fields of fixed size.
    refused = 0
    for place in range(whole.index(b"PK\x01\x02"), len(whole)):
        for byte in (0, 1, one_entry, 2 * one_entry, 255):
            damaged = bytearray(whole)
            damaged[place] = byte
            try:
                np.testing.assert_equal(read_arrays(bytes(damaged)), arrays)
            except ValueError:
                refused += 1
    assert refused > 100


def test_a_small_file_that_unpacks_to_more_than_the_limit_is_refused():
    content = small_archive(zeros=np.zeros(2**21, np.int8))
    assert len(read_arrays(content, limit=2**22)["zeros"]) == 2**21
    with pytest.raises(ValueError, match="it unpacks to more than 1 MB"):
        read_arrays(content, limit=2**20)
