"""One training run, from its config to its verdict."""

import contextlib
import dataclasses
import io
import threading
from collections.abc import Iterator
from typing import Any

import torch

from drunkard_agents.trained.files import policy_bytes
from drunkard_agents.trained.network import Network
from drunkard_env import Agent
from drunkard_env.files import write_atomically, write_json
from drunkard_training.evaluation.result import FORMAT_VERSION, evaluate
from drunkard_training.learning.checkpoints import last_checkpoint
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.models import build_model, network_of, restore_model
from drunkard_training.learning.opponents import Snapshots, opponent_for
from drunkard_training.learning.progress import BetweenUpdates, Report
from drunkard_training.learning.rewards import ForLearning, view_to_play_in
from drunkard_training.learning.vec_env import DrunkardVecEnv
from drunkard_training.plotting import curve_figure, picture_bytes
from drunkard_training.provenance import versions
from drunkard_training.settings.training import SELF, TrainingConfig

# SB3 draws from the global random generators, so one process trains one model at a time.
_ONE_AT_A_TIME = threading.Lock()


def train(
    config: TrainingConfig,
    opponents: dict[str, Agent],
    folder: RunFolder,
    report: Report = lambda *_: None,
    threads: int | None = None,
) -> dict[str, Any]:
    """Train in a claimed folder, from its last checkpoint if it has one. Returns `result.json`."""
    if not folder.result.exists():
        with torch_to_ourselves():
            network, steps = _learn(config, opponents, folder, report)
        write_json(
            folder.result, _judge(config, network, opponents, report, threads) | {"steps": steps}
        )
    return folder.read_result()


def _learn(
    config: TrainingConfig, opponents: dict[str, Agent], folder: RunFolder, report: Report
) -> tuple[Network, int]:
    state, pool = last_checkpoint(folder.checkpoints), Snapshots(config.view)
    about = {"format_version": FORMAT_VERSION, "seed": config.seed, "versions": versions()}
    write_json(folder.about, about)

    opponent = opponent_for(config, opponents | {SELF: pool})
    games = DrunkardVecEnv(
        config.envs, rules=config.rules, view=view_to_play_in(config), opponent=opponent, threads=1
    )
    env = ForLearning(games, config)
    model = build_model(config, env, state.steps)
    if state.steps:
        restore_model(model, state.model)
    elif SELF in config.opponent:
        state.snapshots = [network_of(model, config)] * config.snapshots
    pool.networks = state.snapshots

    with contextlib.closing(BetweenUpdates(config, folder, env, state, report)) as callback:
        # SB3 adds the steps that it is given to those already done.
        steps_left = max(config.steps - state.steps, 0)
        model.learn(steps_left, callback=callback, reset_num_timesteps=False, log_interval=None)

    network, archive = network_of(model, config), io.BytesIO()
    model.save(archive)
    write_atomically(folder.model, archive.getvalue())
    write_atomically(folder.policy, policy_bytes(network))
    figure = curve_figure({config.algorithm: state.curve}, 1 / config.rules.players)
    write_atomically(folder.plot, picture_bytes(figure))
    write_json(folder.about, about | {"training_seconds": round(state.seconds, 1)})
    return network, state.steps


def _judge(
    config: TrainingConfig,
    network: Network,
    opponents: dict[str, Agent],
    report: Report,
    threads: int | None,
) -> dict[str, Any]:
    """The last policy, never a picked one, plays random play and then each fixed opponent."""
    games = config.evaluation_games

    def against(name: str, opponent: Agent | None) -> dict[str, Any]:
        def progress(played: int) -> None:
            report(f"Evaluating against {name}", played, games)

        return dataclasses.asdict(
            evaluate(network, config.rules, games, config.seed, opponent, threads, progress)
        )

    result: dict[str, Any] = {"format_version": FORMAT_VERSION} | against("random play", None)
    result |= {"rules": dataclasses.asdict(config.rules), "view": config.view, "seed": config.seed}
    result["opponents"] = {}
    for name, opponent in opponents.items():
        if name != "random":
            met = against(name, opponent)
            # A better response may exist, so the end of the interval is a lower bound.
            exploited = max(met["fair_rate"] - met["interval"][1], 0.0)
            result["opponents"][name] = met | {"exploited_by_at_least": exploited}
    return result


@contextlib.contextmanager
def torch_to_ourselves() -> Iterator[None]:
    """These networks are too small to gain from threads, and one thread repeats exactly."""
    with _ONE_AT_A_TIME:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        torch.distributions.Distribution.set_default_validate_args(False)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            torch.distributions.Distribution.set_default_validate_args(True)
