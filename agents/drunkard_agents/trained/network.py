"""A trained policy. It plays without torch."""

import dataclasses
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.inputs import RankInputs
from drunkard_agents.trained.layers import Activation, Layer, Signals, run_layers, run_lstm
from drunkard_env import Agent, Decisions, Rules
from drunkard_env.agent import Policy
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
        size = observation_size(self.rules, self.view)
        if size != observation_size(rules, self.view):
            raise ValueError(f"this policy's {self.view} view has another size under these rules")
        inputs = RankInputs(rules, self.view, self.kind == "forecast")
        memory = self.lstm and _Memory(self.lstm)

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            seen = check_observations(decisions.observations, self.view, size)
            if self.kind == "plain":
                signals = memory.recall(decisions, seen) if memory else seen
                scores = run_layers(self.layers, self.activation, signals)
                if self.masked:
                    scores[decisions.offers == 0] = -np.inf
            else:
                scores = rank_scores(self.layers, self.activation, *inputs(seen))
            if self.samples:
                odds = np.exp(scores - scores.max(axis=1, keepdims=True)).cumsum(axis=1)
                scores = (odds > decisions.uniform()[:, None] * odds[:, -1:]).astype(np.float32)
            picks: NDArray[np.int64] = scores.argmax(axis=1)
            return picks

        return policy


def rank_scores(
    layers: list[Layer], activation: Activation, offered: NDArray[np.bool_], rows: Signals
) -> Signals:
    scores = np.full(offered.shape, -np.inf, np.float32)
    scores[offered] = run_layers(layers, activation, rows)[:, 0]
    return scores


class _Memory:
    """An LSTM's state in each game under way."""

    def __init__(self, gates: Layer) -> None:
        self._gates, self._states = gates, dict[int, Signals]()
        self._blank = np.zeros((2, len(gates.biases) // 4), np.float32)

    def recall(self, decisions: Decisions, seen: Signals) -> Signals:
        games = decisions.games.tolist()
        before = np.stack([self._states.get(game, self._blank) for game in games])
        before[decisions.starts] = 0
        after = run_lstm(self._gates, seen, before)
        # A row that was not copied would keep its whole batch alive.
        self._states.update(zip(games, map(np.copy, after), strict=True))
        return np.ascontiguousarray(after[:, 0])
