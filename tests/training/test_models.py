"""SB3 models, live, loaded and as zips: each plays as its own loop would, or is refused."""

import io
import json
import sys
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import TransformObservation
from sb3_contrib import ARS, QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecExtractDictObs,
    VecFrameStack,
    VecNormalize,
)

from drunkard_agents import solve
from drunkard_env import Rules
from drunkard_training import DrunkardVecEnv, evaluate, train
from tests.training.models import RULES, make, outcomes, trained

pytestmark = [
    pytest.mark.filterwarnings("ignore:You have specified a mini-batch size"),
    pytest.mark.usefixtures("in_a_new_folder"),
]


def by_hand(model, env):
    """A class that plays the model one game at a time, as SB3's own loop would."""

    class OneGame:
        def __init__(self):
            self.state, self.frames = None, np.zeros(env.observation_space.shape, np.float32)

        def act(self, observation, info):
            self.frames = np.concatenate([self.frames[len(observation) :], observation])
            seen = env.normalize_obs(self.frames) if isinstance(env, VecNormalize) else self.frames
            masks = {"action_masks": info["action_mask"]} if isinstance(model, MaskablePPO) else {}
            action, self.state = model.predict(seen, self.state, deterministic=True, **masks)
            return action

    return OneGame


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN, MaskablePPO])
def test_a_model_and_its_zip_pick_as_predict_does(algorithm, tmp_path, monkeypatch):
    options = {"net_arch": [16, 8], "activation_fn": torch.nn.ELU} if algorithm is A2C else {}
    model = trained(algorithm, DrunkardVecEnv(4, rules=RULES, view="table"), policy_kwargs=options)
    model.save(tmp_path / "model.zip")
    expected = outcomes(by_hand(model, model.env), 20, view="table")
    assert outcomes(model, 20) == outcomes(algorithm.load(tmp_path / "model.zip"), 20) == expected
    for loader in ("pickle.loads", "cloudpickle.loads"):
        monkeypatch.setattr(loader, lambda *_: pytest.fail("the file was unpickled"))
    assert outcomes(tmp_path / "model.zip", 20) == expected
    assert evaluate(model, games=20) == evaluate(model, RULES, 20)


@pytest.mark.parametrize("algorithm", [PPO, DQN, MaskablePPO])
@pytest.mark.parametrize("scale", [1, 1e-5])
def test_a_zip_picks_as_predict_does_in_single_games_even_if_scores_are_close(algorithm, scale):
    model = algorithm("MlpPolicy", make(), seed=0)
    last_layer = model.q_net.q_net[-1] if algorithm is DQN else model.policy.action_net
    with torch.no_grad():
        last_layer.weight *= scale
        last_layer.bias *= scale
    model.save("model")
    against_a_function = {"opponent": lambda seen: 0}
    assert outcomes("model", 6, **against_a_function) == outcomes(model, 6, **against_a_function)


def test_a_recurrent_model_keeps_each_games_state():
    model = trained(RecurrentPPO, None, "MlpLstmPolicy", policy_kwargs={"lstm_hidden_size": 8})
    with torch.no_grad():
        model.policy.lstm_actor.weight_hh_l0 *= 20
    assert outcomes(model, 20) == outcomes(by_hand(model, model.env), 20)
    assert outcomes(model, 20) != outcomes(
        lambda seen: model.predict(seen, deterministic=True)[0], 20
    )


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_vec_env_wrappers_are_applied_or_refused(algorithm, tmp_path, drunkard):
    env = VecNormalize(VecFrameStack(DrunkardVecEnv(4, rules=RULES), 2))
    model = trained(algorithm, env)
    assert outcomes(model, 20) == outcomes(by_hand(model, env), 20)
    model.save("model.zip")
    with pytest.raises(ValueError, match="trained with VecNormalize"):
        evaluate(algorithm.load("model.zip"), RULES)
    line = "load(path, env=VecNormalize.load("
    assert line in drunkard("evaluate", "model.zip", "--rule", "ranks=5", fails=True)


def test_models_that_do_not_fit(drunkard):
    trained(QRDQN).save("other.zip")
    assert f"evaluate(QRDQN.load({str(Path('other.zip').resolve())!r}))" in drunkard(
        "evaluate", "other.zip", fails=True
    )
    trained(A2C, VecFrameStack(DrunkardVecEnv(4), 2)).save("stacked.zip")
    assert "observations (222,)" in drunkard("evaluate", "stacked.zip", fails=True)
    trained(A2C, gym.wrappers.NormalizeObservation(gym.make("Drunkard-v0"))).save("scaled.zip")
    assert "wrappers=[...]" in drunkard("evaluate", "scaled.zip", fails=True)
    with pytest.raises(ValueError, match="trained with wrappers"):
        evaluate(A2C.load("scaled.zip"))
    with zipfile.ZipFile("junk.zip", "w") as archive:
        archive.writestr("data", "[]")
    assert "junk.zip is not a usable" in drunkard("evaluate", "junk.zip", fails=True)

    def in_dict(env):
        space = gym.spaces.Dict(seen=env.observation_space)
        return TransformObservation(env, lambda seen: {"seen": seen}, space)

    model = trained(A2C, in_dict(gym.make("Drunkard-v0", rules=RULES)), "MultiInputPolicy")
    with pytest.raises(ValueError, match=r"wrappers=\[lambda env: TransformObservation"):
        evaluate(model)
    assert outcomes(model, 9, wrappers=[in_dict]) == outcomes(
        lambda seen: model.predict({"seen": seen}, deterministic=True)[0], 9
    )
    with pytest.raises(ValueError, match="VecExtractDictObs, which cannot be applied"):
        evaluate(A2C("MlpPolicy", VecExtractDictObs(model.env, "seen")))


class Trap:
    def __reduce__(self):
        return Path("unpickled").touch, ()


def test_a_zips_weights_are_never_unpickled():
    trained(A2C).save("model.zip")
    with zipfile.ZipFile("model.zip") as model, zipfile.ZipFile("trap.zip", "w") as trap:
        torch.save({"weight": Trap()}, weights := io.BytesIO())
        trap.writestr("data", model.read("data"))
        trap.writestr("policy.pth", weights.getvalue())
    with pytest.raises(ValueError, match="not a usable"):
        evaluate("trap.zip")
    assert not Path("unpickled").exists()
    torch.load(io.BytesIO(weights.getvalue()), weights_only=False)
    assert Path("unpickled").exists()


def without_stamp(model, path):
    for space in (model.observation_space, model.action_space):
        del space.drunkard
    model.save(path)


def test_a_zip_knows_its_game_or_asks_its_run_or_must_be_told(drunkard):
    rules = Rules(ranks=5, mode="first_out")
    (model := trained(A2C, gym.make("Drunkard-v0", rules=rules, view="open"))).save("stamped")
    expected = repr(evaluate(model, rules, 20)).replace("A2C", "")
    for same in ("stamped.zip", A2C.load("stamped"), A2C.load("stamped").policy):
        result = evaluate(same, games=20)
        assert repr(result).replace(result.agent, " (cheats)") == expected
    without_stamp(model, "old")
    assert "--rule variant=house" in drunkard("evaluate", "old.zip", fails=True)
    assert evaluate("old.zip", rules, 20, view="open") == result

    options = {"steps": 256, "envs": 16, "n_steps": 16, "evaluation_games": 20}
    run = train("quick", out="run", rules=rules, view="table", **options)
    assert repr(evaluate("run/model.zip", games=20)).startswith("Rules: mode=first_out, ranks=5")
    without_stamp(PPO.load("run/model.zip"), "run/model.zip")
    assert evaluate("run/model.zip", games=20) == evaluate(run.agent, games=20)


def test_a_view_that_is_given_wins_over_the_first_one_that_it_was_trained_on():
    model = A2C("MlpPolicy", make(view="open"), seed=0)
    model.set_env(make(view="memory"))
    model.save("model")
    assert evaluate("model", games=4).view == "open"
    assert evaluate("model", games=4, view="memory").agent == "model"
    assert outcomes("model", 20, view="memory") == outcomes(model, 20) != outcomes("model", 20)
    with pytest.raises(ValueError, match="has other spaces"):
        evaluate("model", view="table")


def test_a_zip_says_the_rules_that_it_played_even_if_they_are_the_default():
    model = A2C("MlpPolicy", gym.make("Drunkard-v0"))
    model.set_env(gym.make("Drunkard-v0", mode="first_out"))
    model.save("model")
    assert str(evaluate(model, games=4)).startswith("Rules: mode=first_out.")
    assert str(evaluate("model", games=4)).startswith("Rules: the defaults of Drunkard-v0.")


def test_a_class_may_load_a_seeded_model_unless_it_draws():
    (model := A2C("MlpPolicy", make(), seed=0)).save("model")

    class Loads:
        deterministic = True

        def __init__(self):
            self.model = A2C.load("model")

        def act(self, observation):
            return self.model.predict(observation, deterministic=self.deterministic)

    assert outcomes(Loads, 4) == outcomes(model, 4)
    Loads.deterministic = False
    with pytest.raises(ValueError, match=r"seeds a generator.*load the model, outside the class"):
        outcomes(Loads, 4)


def test_a_zip_of_sbx_gets_the_line_to_write():
    PPO("MlpPolicy", make()).save("model")
    with zipfile.ZipFile("model.zip") as model, zipfile.ZipFile("jax.zip", "w") as from_sbx:
        data = json.loads(model.read("data"))
        data["policy_class"]["__module__"] = "sbx.ppo.policies"
        from_sbx.writestr("data", json.dumps(data))
    with pytest.raises(ValueError, match=r"a policy of SBX.*evaluate\(sbx.PPO.load"):
        evaluate("jax.zip")


def test_the_stamp_survives_wrappers_and_other_processes():
    start = "fork" if sys.platform == "linux" else "spawn"  # The spaces are pickled either way.
    env = SubprocVecEnv([lambda: gym.make("drunkard_env:Drunkard-v0", ranks=5)], start)
    model = A2C("MlpPolicy", VecNormalize(env, norm_obs=False))
    expected = evaluate(model, games=9)
    env.close()
    model.save("model")
    assert evaluate(model, games=9) == evaluate("model", games=9) == expected
    assert expected.rules == RULES


def test_ask_gives_a_model_the_view_that_it_was_trained_on():
    (model := trained(A2C, make(view="open"))).save("open")
    env, other = make(view="open"), make(view="table")
    other.reset(seed=0)
    loaded, (seen, info) = A2C.load("open"), env.reset(seed=0)
    for _ in range(20):
        wish = model.predict(seen, deterministic=True)[0]
        offer = info["action_mask"].nonzero()[0]
        assert other.unwrapped.ask(loaded) == min(offer, key=lambda rank: abs(rank - wish))
        other.step(wish)
        seen, *_, info = env.step(wish)


@pytest.mark.parametrize("algorithm", [A2C, DQN])
def test_predict_draws_its_picks_as_it_does_in_a_loop(algorithm):
    model = algorithm("MlpPolicy", make())
    model.exploration_rate = 0.5

    def drawn(agent):
        model.set_random_seed(0)
        return outcomes(agent, 9)

    assert drawn(model.predict) == drawn(lambda seen: model.predict(seen)[0]) != drawn(model)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_of_the_tabular_env(algorithm):
    env = gym.make("DrunkardTabular-v0", ranks=3)
    (model := trained(algorithm, env)).save("model")
    rules, table = (
        env.unwrapped.rules,
        model.predict(np.arange(env.observation_space.n), None, None, True)[0],
    )
    expected = evaluate(table, rules, 2000)
    assert evaluate(model, games=2000) == evaluate("model", rules, 2000) == expected
    assert expected.loser_rate == pytest.approx(solve(rules).loser_rate(table), abs=0.03)
    with pytest.raises(ValueError, match="has other spaces"):
        evaluate("model", {"ranks": 4})


@pytest.mark.parametrize("normalised", [False, True])
def test_a_model_of_another_game(normalised):
    env = DummyVecEnv([lambda: gym.make("CartPole-v1")])
    trained(A2C, VecNormalize(env) if normalised else env).save("model")
    with pytest.raises(ValueError, match="has other spaces"):
        evaluate("model.zip", Rules())


def test_the_advice_for_a_zip_is_true():
    ARS("MlpPolicy", make()).save("ars")
    with pytest.raises(ValueError, match=r"evaluate\(ARS.load"):
        evaluate("ars.zip")
    model = trained(A2C, policy_kwargs={"activation_fn": torch.nn.Identity})
    Path("saved").mkdir()
    model.save("saved/low")
    assert outcomes("saved", 9) == outcomes("saved/low", 9) == outcomes(model, 9)
    model.save("saved/other")
    with pytest.raises(ValueError, match="holds 2 models"):
        evaluate("saved")


def test_a_torch_module_and_its_scores_get_the_line_to_write():
    network = torch.nn.Linear(111, 9)
    for agent in (network, lambda seen: network(torch.as_tensor(seen))):
        with pytest.raises(ValueError, match="argmax"):
            evaluate(agent)
    network.act = torch.nn.ReLU()
    with pytest.raises(ValueError, match=r"its act is a layer, ReLU.*lambda observation"):
        evaluate(network)
    assert evaluate(lambda seen: torch.tensor([0]), games=9) == evaluate("low", games=9)
