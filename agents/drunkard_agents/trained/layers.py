"""The layers of a network, as plain arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.for_agents import kernel

COMPILES = "a network"
Activation = Literal["relu", "tanh"]
Floats = NDArray[np.float32]
LSTM_GATES = 4


class Layer(NamedTuple):
    weights: Floats
    """(inputs, outputs)"""
    biases: Floats

    @classmethod
    def read(cls, arrays: Mapping[str, Any], name: object) -> "Layer":
        return cls(
            *(np.ascontiguousarray(arrays[f"{of}_{name}"], np.float32) for of in cls._fields)
        )

    def arrays(self, name: object) -> dict[str, Any]:
        return {f"{of}_{name}": array for of, array in self._asdict().items()}

    def __call__(self, inputs: Floats, relu: bool = False) -> Floats:
        outputs = np.empty((len(inputs), len(self.biases)), np.float32)
        _dense(inputs, self.weights, self.biases, relu, outputs)
        return outputs


def run_layers(layers: Sequence[Layer], activation: Activation, features: Floats) -> Floats:
    for layer in layers[:-1]:
        features = layer(features, relu=True) if activation == "relu" else np.tanh(layer(features))
    return layers[-1](features)


def run_lstm(gates: Layer, inputs: Floats, output: Floats, cell: Floats) -> tuple[Floats, Floats]:
    """The next output and cell. The gates are in torch's order."""
    sums = gates(np.hstack([inputs, output]))
    let_in, keep, _, let_out = np.hsplit(np.tanh(sums / 2) / 2 + 0.5, LSTM_GATES)
    next_cell: Any = keep * cell + let_in * np.tanh(np.hsplit(sums, LSTM_GATES)[2])
    return let_out * np.tanh(next_cell), next_cell


@kernel
def _dense(inputs: Any, weights: Any, biases: Any, relu: bool, outputs: Any) -> None:
    """Unlike BLAS, this rounds alike at every batch size, so a seed gives the same game."""
    for row in range(len(inputs)):
        sums = outputs[row]
        for column in range(len(sums)):
            sums[column] = biases[column]
        for source in range(len(weights)):
            feature, line = inputs[row, source], weights[source]
            if feature != 0:
                for column in range(len(sums)):
                    sums[column] += feature * line[column]
        for column in range(len(sums) if relu else 0):
            sums[column] = max(sums[column], np.float32(0))
