"""The layers of a network, as plain arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env.core.native import kernel

Activation = Literal["relu", "tanh"]
Signals = NDArray[np.float32]


class Layer(NamedTuple):
    weights: Signals
    """(inputs, outputs)"""
    biases: Signals

    @classmethod
    def read(cls, arrays: Mapping[str, Any], name: object) -> "Layer":
        return cls(
            *(np.ascontiguousarray(arrays[f"{of}_{name}"], np.float32) for of in cls._fields)
        )

    def arrays(self, name: object) -> dict[str, Any]:
        return {f"{of}_{name}": array for of, array in self._asdict().items()}

    def __call__(self, inputs: Signals) -> Signals:
        outputs = np.empty((len(inputs), len(self.biases)), np.float32)
        _dense(inputs, self.weights, self.biases, outputs)
        return outputs


def run_layers(layers: Sequence[Layer], activation: Activation, signals: Signals) -> Signals:
    for layer in layers[:-1]:
        signals = np.maximum(layer(signals), 0) if activation == "relu" else np.tanh(layer(signals))
    return layers[-1](signals)


def run_lstm(gates: Layer, inputs: Signals, state: Signals) -> Signals:
    """The next state: (rows, 2, width), output and cell. The gates are in torch's order."""
    sums = gates(np.hstack([inputs, state[:, 0]]))
    let_in, keep, _, let_out = np.hsplit(np.tanh(sums / 2) / 2 + 0.5, 4)
    cell = keep * state[:, 1] + let_in * np.tanh(np.hsplit(sums, 4)[2])
    return np.stack([let_out * np.tanh(cell), cell], axis=1)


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
