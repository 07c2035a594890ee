"""What a run notes after each update: the learning curve, self-play snapshots and checkpoints."""

import contextlib
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from drunkard_env.policies import Player
from drunkard_training.config.training import SELF, TrainingConfig
from drunkard_training.evaluation.measuring import evaluate
from drunkard_training.evaluation.seeds import stream
from drunkard_training.learning.checkpoints import Checkpoint, CurvePoint, save_checkpoint
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.models import model_state, network_of
from drunkard_training.progress import Progress, no_progress

CURVE_POINTS = 12
MOST_CURVE_GAMES = 500


class RunCallback(BaseCallback):
    """SB3 calls this during training. `_note_update` does the work, between two updates.

    Only the saving of checkpoints goes by the clock, so a run is the same on a slow machine.

    Args:
        config: The run's.
        folder: Where the checkpoints and the curve go.
        opponent: The one that the curve is measured against. None is random play.
        checkpoint: How far the run has got. This keeps it up to date.
        report: Is told the progress.
        callback: The user's, as `train` describes it.
    """

    def __init__(
        self,
        config: TrainingConfig,
        folder: RunFolder,
        opponent: Player | None,
        checkpoint: Checkpoint,
        report: Progress,
        callback: Callable[[int, float], object] | None,
    ) -> None:
        super().__init__()
        self._config = config
        self._folder = folder
        self._opponent = opponent
        self._checkpoint = checkpoint
        self._report = report
        self._users_callback = callback
        self._goes_on = True
        self._saved_at = time.monotonic()
        self._board: Any = None
        with contextlib.suppress(ImportError):  # TensorBoard is optional.
            from torch.utils.tensorboard import SummaryWriter

            self._board = SummaryWriter(folder.tensorboard, purge_step=checkpoint.steps + 1)

    def _on_step(self) -> bool:
        return self._goes_on

    def _on_rollout_start(self) -> None:
        self._note_update(last=False)

    def _on_training_end(self) -> None:
        if self._goes_on:
            self._note_update(last=True)

    def close(self) -> None:
        """Finish the TensorBoard file."""
        if self._board:
            self._board.close()

    def _note_update(self, last: bool) -> None:
        if not next(self.model.policy.parameters()).isfinite().all():
            raise ValueError("training diverged: try a lower learning_rate or reward_scale")
        checkpoint = self._checkpoint
        steps_before = checkpoint.steps
        checkpoint.steps = self.model.num_timesteps

        point = None
        if self._needs_point(steps_before, last):
            point = self._add_point()
        self._renew_snapshot(steps_before)
        is_late = time.monotonic() - self._saved_at >= self._config.checkpoint_seconds
        if last or (checkpoint.steps > steps_before and (point or is_late)):
            self._save()

        self._report_progress()
        if point and point.steps and self._users_callback:
            answer = self._users_callback(point.steps, point.loser_rate)
            # Only False stops the run: a callback may end in a call that happens to return 0.
            self._goes_on = answer is not False and answer is not np.False_

    def _report_progress(self) -> None:
        curve = self._checkpoint.curve
        doing = "Training"
        if curve:
            doing += f", losing {curve[-1].loser_rate:.1%}"
        total = self._config.steps
        self._report(doing, min(self._checkpoint.steps, total), total)

    def _needs_point(self, steps_before: int, last: bool) -> bool:
        curve = self._checkpoint.curve
        if curve and curve[-1].steps >= self._checkpoint.steps:
            return False
        if last:
            return True
        if self._opponent and self._opponent.holds_one_game:  # It is busy with a training game.
            return False
        if not curve:
            return True
        return self._points_due(self._checkpoint.steps) > self._points_due(steps_before)

    def _points_due(self, steps: int) -> int:
        """How many points of the curve lie within so many steps.

        Most is learned at the start, so point `k` of `n` lies at `(k / n)³` of the run.
        """
        points = range(1, CURVE_POINTS + 1)
        return sum(steps * CURVE_POINTS**3 >= self._config.steps * point**3 for point in points)

    def _renew_snapshot(self, steps_before: int) -> None:
        """In self-play, every `snapshot_steps` a copy of the policy replaces the oldest one."""
        config = self._config
        snapshots_due = self._checkpoint.steps // config.snapshot_steps
        if SELF in config.opponent and snapshots_due > steps_before // config.snapshot_steps:
            oldest = snapshots_due % config.snapshots
            self._checkpoint.snapshots[oldest] = network_of(self.model, config)

    def _save(self) -> None:
        now = time.monotonic()
        self._checkpoint.seconds += now - self._saved_at
        self._saved_at = now
        self._checkpoint.model = model_state(self.model)
        save_checkpoint(self._folder.checkpoints, self._checkpoint)
        self._folder.write_curve(self._checkpoint.curve)

    def _add_point(self) -> CurvePoint:
        """Measure the policy in games of its own, and add that to the curve.

        Counting the training games would mislead, since the short ones end first.
        """
        config = self._config
        network = network_of(self.model, config)
        games = min(math.ceil(config.evaluation_games / 10), MOST_CURVE_GAMES)
        seed = stream(config.seed, "evaluation", 1)  # Other deals than the run's result has.
        result = evaluate(
            network, config.rules, games, seed, self._opponent, threads=1, progress=no_progress
        )
        point = CurvePoint(self._checkpoint.steps, games, round(result.loser_rate, 5))
        self._checkpoint.curve.append(point)
        if self._board:
            self._board.add_scalar("loser_rate", point.loser_rate, point.steps)
            for name, value in self.model.logger.name_to_value.items():
                self._board.add_scalar(name, value, point.steps)
        return point
