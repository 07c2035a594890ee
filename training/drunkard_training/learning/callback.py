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
from drunkard_training.progress import Progress, unheard

CURVE_POINTS = 12
MOST_CURVE_GAMES = 500


class RunCallback(BaseCallback):
    """Keeps `state` up to date. Only the checkpoints go by the clock, and they change nothing."""

    def __init__(
        self,
        config: TrainingConfig,
        folder: RunFolder,
        opponent: Player | None,
        state: Checkpoint,
        report: Progress,
        callback: Callable[[int, float], object] | None,
    ) -> None:
        super().__init__()
        self._config = config
        self._folder = folder
        self._opponent = opponent
        self._state = state
        self._report = report
        self._callback = callback
        self._goes_on = True
        self._saved_at = time.monotonic()
        self._board: Any = None
        with contextlib.suppress(ImportError):  # TensorBoard is optional.
            from torch.utils.tensorboard import SummaryWriter

            self._board = SummaryWriter(folder.tensorboard, purge_step=state.steps + 1)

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
        state = self._state
        steps_before = state.steps
        state.steps = self.model.num_timesteps

        point = None
        if self._needs_point(steps_before, last):
            point = self._add_point()
        self._renew_snapshot(steps_before)
        is_late = time.monotonic() - self._saved_at >= self._config.checkpoint_seconds
        if last or (state.steps > steps_before and (point or is_late)):
            self._save()

        rate = f", losing {state.curve[-1].loser_rate:.1%}" if state.curve else ""
        self._report(f"Training{rate}", min(state.steps, self._config.steps), self._config.steps)
        if point and point.steps and self._callback:
            answer = self._callback(point.steps, point.loser_rate)
            # Only False stops the run: a callback may end in a call that happens to return 0.
            self._goes_on = answer is not False and answer is not np.False_

    def _needs_point(self, steps_before: int, last: bool) -> bool:
        curve = self._state.curve
        if curve and curve[-1].steps >= self._state.steps:
            return False
        if last:
            return True
        if self._opponent and self._opponent.holds_one_game:  # It is in the middle of that game.
            return False
        return not curve or self._points_due(self._state.steps) > self._points_due(steps_before)

    def _points_due(self, steps: int) -> int:
        """Most is learned at the start, so half of the points lie in the first eighth of a run."""
        points = range(1, CURVE_POINTS + 1)
        return sum(steps * CURVE_POINTS**3 >= self._config.steps * point**3 for point in points)

    def _renew_snapshot(self, steps_before: int) -> None:
        config = self._config
        snapshots_due = self._state.steps // config.snapshot_steps
        if SELF in config.opponent and snapshots_due > steps_before // config.snapshot_steps:
            self._state.snapshots[snapshots_due % config.snapshots] = network_of(self.model, config)

    def _save(self) -> None:
        now = time.monotonic()
        self._state.seconds += now - self._saved_at
        self._saved_at = now
        self._state.model = model_state(self.model)
        save_checkpoint(self._folder.checkpoints, self._state)
        self._folder.write_curve(self._state.curve)

    def _add_point(self) -> CurvePoint:
        """It plays games of its own: of the training games, the short ones would end first."""
        config = self._config
        network = network_of(self.model, config)
        games = min(math.ceil(config.evaluation_games / 10), MOST_CURVE_GAMES)
        seed = stream(config.seed, "evaluation", 1)  # Other deals than the run's result has.
        result = evaluate(network, config.rules, games, seed, self._opponent, 1, unheard)
        point = CurvePoint(self._state.steps, games, round(result.loser_rate, 5))
        self._state.curve.append(point)
        if self._board:
            self._board.add_scalar("loser_rate", point.loser_rate, point.steps)
            for name, value in self.model.logger.name_to_value.items():
                self._board.add_scalar(name, value, point.steps)
        return point
