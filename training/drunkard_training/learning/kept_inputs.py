"""Working out a network's inputs once for each step, where PPO would do it again for each epoch."""

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.inputs import RankInputs
from drunkard_env._engine.for_training import Floats

Inputs = tuple[NDArray[np.bool_], Floats, Floats]
"""What `RankInputs` returns: the ranks on offer, a row for each of them, and the gains."""


class KeptInputs:
    """Keeps the inputs of a rollout while it is played, for the update that follows.

    They are looked up by the whole observation, so they cannot be those of another step.
    """

    def __init__(self, inputs: RankInputs) -> None:
        self._inputs = inputs
        self._start_rollout()

    def for_playing(self, observations: Floats) -> Inputs:
        """Work them out, and keep them. After an update, this starts the next rollout."""
        if self._joined:
            self._start_rollout()
        inputs = self._inputs(observations)
        self._batches.append(inputs)
        for observation in observations:
            self._step_of[observation.tobytes()] = self._steps
            self._steps += 1
        return inputs

    def for_learning(self, observations: Floats) -> Inputs:
        """Look them up. The observations must be from the rollout that was just played."""
        if not self._joined:
            self._join_batches()
        offered, rows, gains = self._batches[0]
        steps = [self._step_of[observation.tobytes()] for observation in observations]
        row_numbers = self._row_numbers[steps][offered[steps]]
        return offered[steps], rows[row_numbers], gains[steps]

    def _start_rollout(self) -> None:
        self._batches: list[Inputs] = []
        self._step_of: dict[bytes, int] = {}
        self._steps = 0
        self._joined = False

    def _join_batches(self) -> None:
        offered, rows, gains = (np.concatenate(each) for each in zip(*self._batches, strict=True))
        self._batches = [(offered, rows, gains)]
        # Rows come in the order of the ranks on offer, so counting those gives each its row.
        self._row_numbers = offered.cumsum().reshape(offered.shape) - 1
        self._joined = True
