"""A trained policy. It plays without torch."""

import dataclasses
from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.inputs import RankInputs
from drunkard_agents.trained.layers import (
    LSTM_GATES,
    Activation,
    Layer,
    run_layers,
    run_lstm,
)
from drunkard_env import Agent, Decisions, Rules
from drunkard_env._engine.for_agents import Floats
from drunkard_env.agent import ByGame, Policy
from drunkard_env.layout import View, check_observations, observation_size

Kind = Literal["plain", "ranks", "forecast"]
"""One pass over the observation, or one for each rank on offer, without or with its forecast."""
Scorer = Callable[[Decisions], Floats]
"""Gives a score for each game and rank. A rank that must not be picked gets minus infinity."""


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
        # An LSTM remembers earlier picks. The class is frozen, so plain assignment would fail.
        object.__setattr__(self, "keeps_state", self.lstm is not None)
        object.__setattr__(self, "thread_safe", self.lstm is None)

    @property
    def lstm_units(self) -> int:
        """The size of the LSTM's output and of its cell, or 0 if there is no LSTM."""
        if self.lstm is None:
            return 0
        return len(self.lstm.biases) // LSTM_GATES

    def bind(self, rules: Rules) -> Policy:
        """The policy scores the ranks, and then draws one or takes the best."""
        self._check_fits(rules)
        make_scorer = self._whole_view_scorer if self.kind == "plain" else self._rank_scorer
        score = make_scorer(rules)

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            scores = score(decisions)
            if self.samples:
                return _draw_from_softmax(scores, decisions.uniform())
            best: NDArray[np.int64] = scores.argmax(axis=1)
            return best

        return policy

    def _check_fits(self, rules: Rules) -> None:
        if (rules.players, rules.ranks) != (self.rules.players, self.rules.ranks):
            raise ValueError(
                f"this policy is for {self.rules.players} players and {self.rules.ranks} ranks, "
                f"not for {rules.players} players and {rules.ranks} ranks"
            )
        same_size = observation_size(rules, self.view) == observation_size(self.rules, self.view)
        if self.kind != "forecast" and not same_size:
            raise ValueError(f"this policy's {self.view} view has another size under these rules")

    def _whole_view_scorer(self, rules: Rules) -> Scorer:
        """One pass over the observation scores all ranks."""
        size = observation_size(rules, self.view)
        outputs_and_cells = ByGame(np.zeros((2, self.lstm_units), np.float32))

        def score(decisions: Decisions) -> Floats:
            features = check_observations(decisions.observations, self.view, size)
            if self.lstm:
                features = _lstm_step(self.lstm, outputs_and_cells, decisions, features)
            scores = run_layers(self.layers, self.activation, features)
            if self.masked:
                scores[decisions.offers == 0] = -np.inf
            return scores

        return score

    def _rank_scorer(self, rules: Rules) -> Scorer:
        """Each rank on offer is scored in a pass of its own."""
        inputs = RankInputs(rules, self.view, forecast=self.kind == "forecast")

        def score(decisions: Decisions) -> Floats:
            offered, rows, _ = inputs(decisions.observations)
            scores = np.empty(offered.shape, np.float32)
            scores.fill(-np.inf)  # For one game, `np.full` takes several times as long.
            scores[offered] = run_layers(self.layers, self.activation, rows).ravel()
            return scores

        return score


def _lstm_step(gates: Layer, states: ByGame, decisions: Decisions, seen: Floats) -> Floats:
    """Move each game's state on, and return the LSTM's output."""
    output, cell = states.of(decisions).swapaxes(0, 1)
    output, cell = run_lstm(gates, seen, output, cell)
    states.keep(decisions, np.stack([output, cell], axis=1))
    return output


def _draw_from_softmax(scores: Floats, uniform: NDArray[np.float64]) -> NDArray[np.int64]:
    """A rank for each game, given a random number from 0 up to 1 for each."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    running_total = odds.cumsum(axis=1)
    drawn = uniform[:, None] * running_total[:, -1:]
    first_beyond: NDArray[np.int64] = (running_total > drawn).argmax(axis=1)
    return first_beyond
