"""The layers of a network, as plain arrays."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from drunkard_env._engine.for_agents import Float32, Floats, inlined, kernel

COMPILES = "a network"
Activation = Literal["relu", "tanh"]
LSTM_GATES = 4


class Layer(NamedTuple):
    """A fully connected layer."""

    weights: Floats
    """(inputs, outputs)"""
    biases: Floats
    """(outputs,)"""

    def __call__(self, inputs: Floats, relu: bool = False) -> Floats:
        """`inputs @ weights + biases`. With `relu`, results below 0 become 0."""
        outputs = np.empty((len(inputs), len(self.biases)), np.float32)
        _dense(inputs, self.weights, self.biases, relu, outputs)
        return outputs


def run_layers(layers: Sequence[Layer], activation: Activation, features: Floats) -> Floats:
    """Pass the features through the layers, with the activation after all but the last."""
    for layer in layers[:-1]:
        features = layer(features, relu=activation == "relu")
        if activation == "tanh":
            features = np.tanh(features)
    return layers[-1](features)


def run_lstm(gates: Layer, inputs: Floats, output: Floats, cell: Floats) -> tuple[Floats, Floats]:
    """The next output and cell. The gates are in torch's order."""
    sums = gates(np.hstack([inputs, output]))
    sigmoids = np.tanh(sums / 2) / 2 + 0.5  # Unlike the form with `exp`, this cannot overflow.
    input_gate, forget_gate, _, output_gate = np.hsplit(sigmoids, LSTM_GATES)
    _, _, candidate, _ = np.hsplit(sums, LSTM_GATES)
    next_cell = np.asarray(forget_gate * cell + input_gate * np.tanh(candidate), np.float32)
    next_output = np.asarray(output_gate * np.tanh(next_cell), np.float32)
    return next_output, next_cell


@kernel
def _dense(inputs: Floats, weights: Floats, biases: Floats, relu: bool, outputs: Floats) -> None:
    """Unlike BLAS, this rounds alike at every batch size, so a seed gives the same game."""
    for row in range(len(inputs)):
        sums = outputs[row]
        for column in range(len(sums)):
            sums[column] = biases[column]
        for source in range(len(weights)):
            feature = inputs[row, source]
            if feature != 0:  # Many features are 0, and skipping them saves time.
                _add_multiple(sums, feature, weights[source])
        if relu:
            for column in range(len(sums)):
                sums[column] = max(sums[column], np.float32(0))


@inlined
def _add_multiple(sums: Floats, factor: Float32, numbers: Floats) -> None:
    for column in range(len(sums)):
        sums[column] += factor * numbers[column]
