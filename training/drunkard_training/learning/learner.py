"""The steps of a run that need torch: building a model, letting it learn, and saving it."""

import contextlib
import io
from collections.abc import Mapping

from drunkard_agents.trained.files import policy_bytes
from drunkard_env import AgentLike
from drunkard_env.policies import Player
from drunkard_training import plotting
from drunkard_training.config.training import SELF, TrainingConfig
from drunkard_training.learning import models
from drunkard_training.learning.callback import RunCallback
from drunkard_training.learning.checkpoints import Checkpoint
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.opponents import Snapshots, load_opponents, opponent_for
from drunkard_training.learning.training_env import training_env


def model_at(
    checkpoint: Checkpoint, config: TrainingConfig, opponents: Mapping[str, AgentLike]
) -> models.Model:
    """A model with its env, as training left it at this checkpoint. At step 0 it is new."""
    snapshots = Snapshots(config.view)
    players = {**load_opponents(config, opponents), SELF: snapshots}
    env = training_env(config, opponent_for(config, players))
    model = models.build_model(config, env, checkpoint.steps)
    if checkpoint.steps:
        models.restore_model(model, checkpoint.model)
    elif SELF in config.opponent:
        checkpoint.snapshots = [models.network_of(model, config)] * config.snapshots
    snapshots.networks = checkpoint.snapshots  # One list, so the env meets each new snapshot.
    return model


def learn(model: models.Model, config: TrainingConfig, callback: RunCallback) -> None:
    """Go on to the config's steps. SB3 adds the steps that it is given to those already done."""
    steps_left = max(config.steps - model.num_timesteps, 0)
    with contextlib.closing(callback):
        model.learn(steps_left, callback=callback, reset_num_timesteps=False, log_interval=None)


def save_model(model: models.Model, config: TrainingConfig, folder: RunFolder) -> None:
    """As SB3's own zip, and as a policy that plays without torch."""
    archive = io.BytesIO()
    model.save(archive)
    folder.write(folder.model, archive.getvalue())
    folder.write(folder.policy, policy_bytes(models.network_of(model, config)))


def draw_curve(
    checkpoint: Checkpoint, config: TrainingConfig, opponent: Player | None, folder: RunFolder
) -> None:
    """The learning curve so far, which was measured against `opponent`."""
    name = opponent.label if opponent else "random play"
    figure = plotting.curve_figure({f"against {name}": checkpoint.curve}, 1 / config.rules.players)
    folder.write(folder.plot, plotting.picture_bytes(figure))
