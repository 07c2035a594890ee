"""A trained policy. It plays without torch."""

import dataclasses
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.inputs import RankInputs
from drunkard_agents.trained.layers import (
    LSTM_GATES,
    Activation,
    Floats,
    Layer,
    run_layers,
    run_lstm,
)
from drunkard_env import Agent, Decisions, Rules
from drunkard_env.agent import ByGame, Policy
from drunkard_env.layout import View, check_observations, observation_size

Kind = Literal["plain", "ranks", "forecast"]
"""One pass over the observation, or one for each rank on offer, without or with its forecast."""


@dataclasses.dataclass(frozen=True, eq=False)
class Network(Agent):
    """A multilayer perceptron that gives each rank a score."""

    rules: Rules
    """Those it was trained on. It plays any game with as many players and ranks."""
    layers: list[Layer]
    activation: Activation
    masked: bool
    """Whether it chooses among the ranks on offer, or among all and gets the nearest."""
    view: View = "memory"
    kind: Kind = "plain"
    samples: bool = False
    """Whether it draws its pick from the softmax of the scores, or takes the highest."""
    lstm: Layer | None = None
    """The gates of an LSTM between the observation and the layers of a plain network."""
    thread_safe: bool = True
    keeps_state: bool = False
    name = "the policy"

    def __post_init__(self) -> None:
        object.__setattr__(self, "keeps_state", self.lstm is not None)
        object.__setattr__(self, "thread_safe", self.lstm is None)

    def bind(self, rules: Rules) -> Policy:
        if (rules.players, rules.ranks) != (self.rules.players, self.rules.ranks):
            raise ValueError(
                f"this policy is for {self.rules.players} players and {self.rules.ranks} ranks, "
                f"not for {rules.players} players and {rules.ranks} ranks"
            )
        inputs = RankInputs(rules, self.view, self.kind == "forecast")
        size = observation_size(rules, self.view)
        if self.kind != "forecast" and size != observation_size(self.rules, self.view):
            raise ValueError(f"this policy's {self.view} view has another size under these rules")
        units = len(self.lstm.biases) // LSTM_GATES if self.lstm else 0
        states = ByGame(np.zeros((2, units), np.float32))

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            if self.kind == "plain":
                seen = check_observations(decisions.observations, self.view, size)
                features = _lstm_step(self.lstm, states, decisions, seen) if self.lstm else seen
                scores = run_layers(self.layers, self.activation, features)
                if self.masked:
                    scores[decisions.offers == 0] = -np.inf
            else:
                offered, rows, _ = inputs(decisions.observations)
                scores = np.empty(offered.shape, np.float32)
                scores.fill(-np.inf)
                scores[offered] = run_layers(self.layers, self.activation, rows).ravel()
            if self.samples:
                odds = np.exp(scores - scores.max(axis=1, keepdims=True)).cumsum(axis=1)
                scores = (odds > decisions.uniform()[:, None] * odds[:, -1:]).astype(np.float32)
            picks: NDArray[np.int64] = scores.argmax(axis=1)
            return picks

        return policy


def _lstm_step(gates: Layer, states: ByGame, decisions: Decisions, seen: Floats) -> Floats:
    """Move each game's state on, and return the LSTM's output."""
    output, cell = run_lstm(gates, seen, *states.of(decisions).swapaxes(0, 1))
    states.keep(decisions, np.stack([output, cell], axis=1))
    return output
