"""What a run notes after each update: the learning curve, self-play snapshots and checkpoints."""

import importlib.util
import time
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from drunkard_training.config.training import SELF, TrainingConfig
from drunkard_training.learning.checkpoints import Checkpoint, CurvePoint, save_checkpoint
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.models import model_state, network_of
from drunkard_training.learning.rewards import TrainingEnv
from drunkard_training.progress import Progress

CURVE_POINTS = 50


class RunCallback(BaseCallback):
    """Keeps `state` up to date. Only the checkpoints go by the clock, and they change nothing."""

    def __init__(
        self,
        config: TrainingConfig,
        folder: RunFolder,
        env: TrainingEnv,
        state: Checkpoint,
        report: Progress,
    ) -> None:
        super().__init__()
        self._config, self._folder, self._env = config, folder, env
        self._state, self._report = state, report
        self._saved_at = time.monotonic()
        self._board: Any = None
        if importlib.util.find_spec("tensorboard"):
            from torch.utils.tensorboard import SummaryWriter

            self._board = SummaryWriter(folder.tensorboard, purge_step=state.steps + 1)

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self._note_update(last=False)

    def _on_training_end(self) -> None:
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

        if self._env.loser_shares and (last or passed(max(config.steps // CURVE_POINTS, 1))):
            self._add_point()
        if SELF in config.opponent and passed(config.snapshot_steps):
            slot = state.steps // config.snapshot_steps % config.snapshots
            state.snapshots[slot] = network_of(self.model, config)
        now = time.monotonic()
        if last or (state.steps > before and now - self._saved_at >= config.checkpoint_seconds):
            state.seconds += now - self._saved_at
            state.model, self._saved_at = model_state(self.model), now
            save_checkpoint(self._folder.checkpoints, state)
            self._folder.write_curve(state.curve)
        rate = f", losing {state.curve[-1].loser_rate:.1%} with exploration" if state.curve else ""
        self._report(f"Training{rate}", min(state.steps, config.steps), config.steps)

    def _add_point(self) -> None:
        shares = self._env.loser_shares
        point = CurvePoint(self._state.steps, len(shares), round(sum(shares) / len(shares), 5))
        self._state.curve.append(point)
        shares.clear()
        if self._board:
            self._board.add_scalar("loser_rate", point.loser_rate, point.steps)
            for name, value in self.model.logger.name_to_value.items():
                self._board.add_scalar(name, value, point.steps)
