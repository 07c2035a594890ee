"""A trained policy as plain arrays. It plays without torch."""

import dataclasses
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Agent, Rules
from drunkard_env.agent import Policy
from drunkard_env.core.native import kernel
from drunkard_env.layout import View, check_observations

Activation = Literal["relu", "tanh"]


@dataclasses.dataclass(frozen=True, eq=False)
class Network(Agent):
    """A multilayer perceptron that picks the rank with the highest output."""

    rules: Rules
    """Those it was trained on. It plays any game with as many players and ranks."""
    weights: list[NDArray[np.float32]]
    """For each layer, (inputs, outputs)."""
    biases: list[NDArray[np.float32]]
    activation: Activation
    masked: bool
    """Whether it chooses among the ranks on offer, or among all and gets the nearest."""
    view: View = "memory"
    thread_safe: bool = True

    def bind(self, rules: Rules) -> Policy:
        if (rules.players, rules.ranks) != (self.rules.players, self.rules.ranks):
            raise ValueError(
                f"this policy is for {self.rules.players} players and {self.rules.ranks} ranks, "
                f"not for {rules.players} players and {rules.ranks} ranks"
            )
        return lambda decisions: self.pick(decisions.observations, decisions.offers)

    def pick(
        self, observations: NDArray[np.float32], offers: NDArray[np.int8]
    ) -> NDArray[np.int64]:
        signals = check_observations(observations, self.view, len(self.weights[0]))
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer:
                signals = np.maximum(signals, 0) if self.activation == "relu" else np.tanh(signals)
            inputs, signals = signals, np.empty((len(signals), len(biases)), np.float32)
            _dense(inputs, weights, biases, signals)
        if self.masked:
            signals[offers == 0] = -np.inf
        picks: NDArray[np.int64] = signals.argmax(axis=1)
        return picks


@kernel
def _dense(inputs: Any, weights: Any, biases: Any, outputs: Any) -> None:
    """Unlike BLAS, this rounds alike at every batch size, so a seed gives the same game."""
    for row in range(len(inputs)):
        sums = outputs[row]
        for column in range(len(sums)):
            sums[column] = biases[column]
        for source in range(len(weights)):
            signal, line = inputs[row, source], weights[source]
            if signal != 0:
                for column in range(len(sums)):
                    sums[column] += signal * line[column]
