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

CURVE_POINTS = 20
MOST_CURVE_GAMES = 1000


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
        self._config, self._folder, self._opponent = config, folder, opponent
        self._state, self._report, self._callback = state, report, callback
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
        if self._board:
            self._board.close()

    def _note_update(self, last: bool) -> None:
        config, state = self._config, self._state
        if not next(self.model.policy.parameters()).isfinite().all():
            raise ValueError("training diverged: try a lower learning_rate or reward_scale")
        before, state.steps = state.steps, self.model.num_timesteps

        def passed(every: int) -> bool:
            return state.steps // every > before // every

        is_due = last or not state.curve or passed(max(config.steps // CURVE_POINTS, 1))
        is_new = not state.curve or state.curve[-1].steps < state.steps
        # An opponent that holds one game is in the middle of it.
        is_free = last or not (self._opponent and self._opponent.holds_one_game)
        point = self._add_point() if is_due and is_new and is_free else None
        if SELF in config.opponent and passed(config.snapshot_steps):
            slot = state.steps // config.snapshot_steps % config.snapshots
            state.snapshots[slot] = network_of(self.model, config)
        now = time.monotonic()
        is_late = now - self._saved_at >= config.checkpoint_seconds
        if last or (state.steps > before and (point or is_late)):
            state.seconds += now - self._saved_at
            state.model, self._saved_at = model_state(self.model), now
            save_checkpoint(self._folder.checkpoints, state)
            self._folder.write_curve(state.curve)
        rate = f", losing {state.curve[-1].loser_rate:.1%}" if state.curve else ""
        self._report(f"Training{rate}", min(state.steps, config.steps), config.steps)
        if point and point.steps and self._callback:
            answer = self._callback(point.steps, point.loser_rate)
            # Only False stops the run: a callback may end in a call that happens to return 0.
            self._goes_on = answer is not False and answer is not np.False_

    def _add_point(self) -> CurvePoint:
        """It plays games of its own: of the training games, the short ones would end first."""
        config, network = self._config, network_of(self.model, self._config)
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
