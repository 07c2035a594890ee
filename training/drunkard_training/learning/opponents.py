"""Whom the learner trains against."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.network import Network
from drunkard_env import Agent, Decisions, Rules
from drunkard_env.agent import Policy
from drunkard_env.layout import View
from drunkard_env.players import Mix, Player
from drunkard_env.seating import as_agent
from drunkard_training.config.agents import load_agent
from drunkard_training.config.training import MAX_SNAPSHOTS, SELF, TrainingConfig

_COLUMNS = ("observations", "offers", "seeds", "game_seeds", "games", "starts")


class Snapshots(Agent):
    """Frozen copies of the learner. Each game meets one slot of the pool."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.networks: list[Network] = []

    def bind(self, rules: Rules) -> Policy:
        bound = functools.lru_cache(MAX_SNAPSHOTS)(lambda network: network.bind(rules))

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            # The low bits have already drawn the agent, if this is part of a mix.
            slots = (decisions.game_seeds >> np.uint64(32)) % np.uint64(len(self.networks))
            picks = np.empty(len(slots), np.int64)
            for slot in np.unique(slots):
                games = slots == slot
                theirs = {name: getattr(decisions, name)[games] for name in _COLUMNS}
                picks[games] = bound(self.networks[slot])(Decisions(**theirs))
            return picks

        return policy


def load_opponents(
    config: TrainingConfig, beside: Path | None = None, given: Mapping[str, Any] | None = None
) -> dict[str, Agent]:
    """The config's opponents by name, checked against its rules. They travel with a job.

    `given` has those that came as Python objects.
    """
    given = given or {}
    agents = {
        name: as_agent(given[name]) if name in given else load_agent(name, beside)
        for name in config.opponent
        if name != SELF
    }
    for agent in agents.values():
        Player(agent, config.rules)
    return agents


def opponent_for(config: TrainingConfig, agents: dict[str, Agent]) -> Agent | None:
    if set(config.opponent) == {"random"}:
        return None
    chosen = [agents[name] for name in config.opponent]
    return chosen[0] if len(chosen) == 1 else Mix(chosen)
