"""The part of a run that needs torch: from a config, or a checkpoint, to a policy."""

import contextlib
import io
import threading
from collections.abc import Iterator

import torch

from drunkard_agents.trained.files import policy_bytes
from drunkard_env.seating import Player
from drunkard_training.config.training import SELF, TrainingConfig
from drunkard_training.jobs import Progress
from drunkard_training.learning.checkpoints import last_checkpoint
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.models import build_model, network_of, restore_model
from drunkard_training.learning.opponents import Snapshots, opponent_for
from drunkard_training.learning.progress import BetweenUpdates
from drunkard_training.learning.rewards import ForLearning
from drunkard_training.plotting import curve_figure, picture_bytes

# SB3 draws from the global random generators, so one process trains one model at a time.
_ONE_AT_A_TIME = threading.Lock()


def learn(
    config: TrainingConfig, opponents: dict[str, Player], folder: RunFolder, report: Progress
) -> int:
    """Train in a claimed folder, from its last checkpoint if it has one. Returns the steps."""
    with torch_to_ourselves():
        return _learn(config, opponents, folder, report)


def _learn(
    config: TrainingConfig, opponents: dict[str, Player], folder: RunFolder, report: Progress
) -> int:
    state, pool = last_checkpoint(folder.checkpoints), Snapshots(config.view)
    env = ForLearning(config, opponent_for(config, {**opponents, SELF: pool}))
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
    folder.write(folder.model, archive.getvalue())
    folder.write(folder.policy, policy_bytes(network))
    figure = curve_figure({config.algorithm: state.curve}, 1 / config.rules.players)
    folder.write(folder.plot, picture_bytes(figure))
    folder.write_json(
        folder.about, folder.read_about() | {"training_seconds": round(state.seconds, 1)}
    )
    return state.steps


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
