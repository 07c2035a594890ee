import dataclasses
import io
import json
import pickle

import numpy as np
import pytest

from drunkard_agents import make_agent
from drunkard_agents.trained.files import load_policy, policy_bytes
from drunkard_agents.trained.pretrained import WEIGHTS, pretrained_name
from drunkard_env import Game, Rules
from drunkard_training import evaluate
from drunkard_training.settings.reading import BUNDLED
from drunkard_training.settings.training import load_training_config
from tests.games import MODES, rules_of

SHIPPED = [
    rules_of(variant, mode=mode)
    for variant in ("tie", "reorder", "deck", "house")
    for mode in MODES
]
SHIPPED += [Rules(players=players, mode=mode) for players in (3, 4) for mode in MODES]
SHIPPED += [Rules(ranks=4, suits=3)]
POLICY = WEIGHTS / "house-last_with_cards-2.npz"


@pytest.mark.parametrize("rules", SHIPPED, ids=pretrained_name)
def test_each_shipped_policy_beats_random_play_and_has_its_config(rules):
    assert evaluate(make_agent("ppo"), rules, 3000).verdict == "better"
    config = load_training_config(BUNDLED / "pretrained" / f"{pretrained_name(rules)}.yaml")
    network = load_policy(WEIGHTS / f"{pretrained_name(rules)}.npz")
    assert (config.rules, config.layers) == (rules, [len(biases) for biases in network.biases[:-1]])


def test_they_take_under_two_megabytes():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 2_000_000


def test_where_none_fits_the_error_gives_the_command():
    with pytest.raises(
        ValueError, match=r"drunkard train --config ppo.yaml --set rules.face_down_cards=2$"
    ):
        make_agent("ppo").bind(Rules(face_down_cards=2))


def test_a_policy_for_another_table():
    with pytest.raises(ValueError, match="for 2 players and 9 ranks, not for 3 players"):
        Game(Rules(players=3), seed=0).ask(make_agent(POLICY))


def changed(header=None, **arrays):
    with np.load(POLICY) as original:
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
        (lambda: changed({"format_version": 2}), "format_version 2"),
        (lambda: changed({"view": "table"}), "the table view"),
        (lambda: changed({"layers": 9}), "missing"),
        (lambda: changed(biases_2=np.full(9, np.nan)), "not finite"),
    ],
)
def test_a_corrupt_file(content, message, tmp_path):
    (tmp_path / "bad.npz").write_bytes(content())
    with pytest.raises(ValueError, match=f"bad.npz is not a usable policy: .*{message}"):
        make_agent(tmp_path / "bad.npz")


def test_a_policy_survives_a_round_trip(tmp_path):
    network = load_policy(POLICY)
    (tmp_path / "policy.npz").write_bytes(policy_bytes(network))
    np.testing.assert_equal(
        dataclasses.asdict(make_agent(str(tmp_path))), dataclasses.asdict(network)
    )
