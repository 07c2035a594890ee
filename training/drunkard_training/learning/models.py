"""SB3 models: building one from a config, and turning one into plain arrays and back."""

import contextlib
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from drunkard_agents.fits import term_weights
from drunkard_agents.trained.layers import Layer
from drunkard_agents.trained.network import Network
from drunkard_env._engine.for_training import TERM_SCALE, TERMS, VALUE_GAINED
from drunkard_training.config.training import SB3_OPTIONS, TrainingConfig
from drunkard_training.evaluation.seeds import stream
from drunkard_training.learning.kept_inputs import KeptInputs
from drunkard_training.learning.rank_policy import (
    MaskableRankPolicy,
    RankPolicy,
    RankQPolicy,
    RankScores,
)

Model = Any
"""Any of the SB3 algorithms below. They share no type that has all that is used here."""
Arrays = dict[str, NDArray[Any]]


class ResumableDQN(DQN):
    """SB3 plays at random until learning starts. A resumed run refills its buffer by its policy."""

    random_steps = 0

    def collect_rollouts(self, *arguments: Any, **options: Any) -> Any:
        """Play at random only for the run's first `random_steps`."""
        options["learning_starts"] = self.random_steps
        return super().collect_rollouts(*arguments, **options)


_ALGORITHMS: dict[str, Any] = {
    "ppo": PPO,
    "maskable_ppo": MaskablePPO,
    "recurrent_ppo": RecurrentPPO,
    "a2c": A2C,
    "dqn": ResumableDQN,
}
_RANK_POLICIES = {"maskable_ppo": MaskableRankPolicy, "dqn": RankQPolicy}
_ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}
_FIXED: dict[str, dict[str, Any]] = {
    "a2c": {"normalize_advantage": True, "use_rms_prop": False},
    "dqn": {"train_freq": 1},
}
# SB3 draws from the global random generators, so one process trains one model at a time.
_ONE_AT_A_TIME = threading.Lock()


@contextlib.contextmanager
def torch_on_one_thread() -> Iterator[None]:
    """These networks are too small to gain from threads, and one thread repeats exactly."""
    distributions = torch.distributions.Distribution
    with _ONE_AT_A_TIME:
        threads = torch.get_num_threads()
        validates = distributions._validate_args  # torch has no public way to read it.
        torch.set_num_threads(1)
        distributions.set_default_validate_args(False)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            distributions.set_default_validate_args(validates)


def build_model(config: TrainingConfig, env: VecEnv, steps_done: int = 0) -> Model:
    """An untrained SB3 model of the config's algorithm and network.

    A run that resumes after `steps_done` steps gets new deals and new random numbers.
    """
    policy, policy_options = _policy_for(config)
    model = _ALGORITHMS[config.algorithm](
        policy,
        env,
        learning_rate=_learning_rate(config),
        gamma=config.gamma,
        policy_kwargs=policy_options,
        seed=stream(config.seed, "network", steps_done) % 2**32,
        device="cpu",
        **_algorithm_options(config, steps_done),
    )
    env.seed(stream(config.seed, "training", steps_done))
    if any(config.head_start):
        _give_head_start(model.policy.mlp_extractor, config)
    scores = getattr(model.policy, "mlp_extractor", None)
    if isinstance(scores, RankScores) and scores.inputs.projects:  # Other inputs cost little.
        scores.kept = KeptInputs(scores.inputs)
    model.set_logger(Logger(folder=None, output_formats=[]))  # SB3's own would make a folder.
    model.num_timesteps = steps_done
    if config.algorithm == "dqn":
        model.random_steps = config.learning_starts
    return model


def _algorithm_options(config: TrainingConfig, steps_done: int) -> dict[str, Any]:
    options = {name: getattr(config, name) for name in SB3_OPTIONS[config.algorithm]}
    if config.algorithm == "dqn":
        options["learning_starts"] += steps_done  # Checkpoints leave out the replay buffer.
    elif "batch_size" in options:
        options["batch_size"] = min(config.batch_size, config.envs * config.n_steps)
    return options | _FIXED.get(config.algorithm, {})


def _policy_for(config: TrainingConfig) -> tuple[str | type[object], dict[str, Any]]:
    """SB3's `policy` and `policy_kwargs`."""
    shape = {"net_arch": config.layers, "activation_fn": _ACTIVATIONS[config.activation]}
    if config.algorithm == "recurrent_ppo":
        # A second LSTM, for the critic, would nearly double the time.
        lstm = {"lstm_hidden_size": config.lstm_size, "enable_critic_lstm": False}
        return "MlpLstmPolicy", shape | lstm
    if config.network == "plain":
        return "MlpPolicy", shape
    game = {"rules": config.rules, "view": config.view, "forecast": config.network == "forecast"}
    return _RANK_POLICIES.get(config.algorithm, RankPolicy), shape | game


def _give_head_start(scores: RankScores, config: TrainingConfig) -> None:
    """Set some weights so that the untrained network already gives a hand-made score.

    That score is a weighted sum of the inputs. A ReLU passes nothing below 0, so two units of each
    layer carry it, one for each sign.
    """
    first, *middle, last = (each for each in scores.policy_net if isinstance(each, torch.nn.Linear))
    of_counter, of_gain = config.head_start
    sign = 1 if config.rules.mode == "first_out" else -1
    weights = torch.zeros(scores.inputs.width)
    # These two are views, so writing to them fills in `weights`.
    terms, prospects = weights[scores.inputs.terms_at :].tensor_split([len(TERMS)])
    terms[:] = torch.tensor(term_weights(config.rules)) * sign * of_counter / TERM_SCALE
    if scores.inputs.projects:
        prospects[VALUE_GAINED] = of_gain
    with torch.no_grad():
        first.weight[:2] = torch.stack([weights, -weights])
        for layer in middle:
            layer.weight[:2] = torch.eye(2, layer.in_features)
        last.weight[0, :2] = torch.tensor([1, -1])


def _learning_rate(config: TrainingConfig) -> float | LinearSchedule:
    """With `anneal`, the first update has the whole rate, and the last still has some."""
    if not config.anneal:
        return config.learning_rate
    update = config.envs
    if config.algorithm != "dqn":
        update *= config.n_steps
    # SB3 counts an update's steps before it trains, so the line is moved on by one update.
    stretch = 1 + update / config.steps
    return LinearSchedule(config.learning_rate * stretch, 0.0, stretch)


def network_of(model: Model, config: TrainingConfig) -> Network:
    """A frozen copy of the model's policy."""
    policy = model.policy
    kind = config.network
    lstm = None
    if config.algorithm == "recurrent_ppo":
        kind = "plain"
        lstm = _gates_of(policy.lstm_actor)
    if config.algorithm == "dqn":
        modules = getattr(policy.q_net.q_net, "policy_net", policy.q_net.q_net)
    else:
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
    return Network(
        rules=config.rules,
        layers=layers_of(modules),
        activation=config.activation,
        masked=config.algorithm == "maskable_ppo",
        view=config.view,
        kind=kind,
        samples=config.sample and config.algorithm != "dqn",
        lstm=lstm,
    )


def layers_of(modules: Iterable[torch.nn.Module]) -> list[Layer]:
    """Copies of the linear layers among these, as NumPy arrays."""
    return [_layer(each.weight, each.bias) for each in modules if isinstance(each, torch.nn.Linear)]


def _gates_of(lstm: Any) -> Layer:
    weights = torch.hstack([lstm.weight_ih_l0, lstm.weight_hh_l0])
    return _layer(weights, lstm.bias_ih_l0 + lstm.bias_hh_l0)


def _layer(weights: torch.Tensor, biases: torch.Tensor) -> Layer:
    return Layer(weights.detach().numpy().T.copy(), biases.detach().numpy().copy())


def model_state(model: Model) -> Arrays:
    """All weights and the optimiser's moments."""
    arrays = {f"weights/{name}": value.numpy() for name, value in model.policy.state_dict().items()}
    for number, moments in model.policy.optimizer.state_dict()["state"].items():
        arrays |= {f"optimizer/{number}/{name}": value.numpy() for name, value in moments.items()}
    return arrays


def restore_model(model: Model, arrays: Arrays) -> None:
    """Put back what `model_state` gave."""
    weights = {}
    optimizer = model.policy.optimizer.state_dict()
    for path, array in arrays.items():
        kind, _, name = path.partition("/")
        if kind == "weights":
            weights[name] = torch.tensor(array)
        else:
            number, _, moment = name.partition("/")
            optimizer["state"].setdefault(int(number), {})[moment] = torch.tensor(array)
    try:
        model.policy.load_state_dict(weights)
    except RuntimeError:
        raise ValueError("the checkpoint's weights do not fit the run's config") from None
    model.policy.optimizer.load_state_dict(optimizer)
