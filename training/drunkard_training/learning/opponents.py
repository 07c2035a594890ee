"""Whom the learner trains against."""

import collections
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.network import Network
from drunkard_env import Agent, AgentLike, Decisions, Rules
from drunkard_env.agent import Mix, Policy
from drunkard_env.layout import VIEWS, View
from drunkard_env.players import bind_all
from drunkard_env.policies import Player
from drunkard_env.policies.opponents import with_files_found
from drunkard_env.policies.resolving import resolve
from drunkard_training.config.training import MAX_SNAPSHOTS, SELF, TrainingConfig

_COLUMNS = ("observations", "offers", "seeds", "game_seeds", "games", "starts")


class Snapshots(Agent):
    """Frozen copies of the learner. Each game meets one slot of the pool."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.networks: list[Network] = []

    def bind(self, rules: Rules) -> Policy:
        """The pool may change later, so a network is bound only when a game meets it."""
        bound = functools.lru_cache(MAX_SNAPSHOTS)(lambda network: network.bind(rules))

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            # A game's seed never changes, so the game keeps its slot.
            slots = (decisions.game_seeds >> np.uint64(32)) % np.uint64(len(self.networks))
            picks = np.empty(len(slots), np.int64)
            for slot in np.unique(slots):
                games = slots == slot
                theirs = {name: getattr(decisions, name)[games] for name in _COLUMNS}
                picks[games] = bound(self.networks[slot])(Decisions(**theirs))
            return picks

        return policy


def find_opponents(
    config: TrainingConfig, beside: Path, objects: Mapping[str, AgentLike]
) -> dict[str, AgentLike]:
    """The config's opponents by name, in a form that can travel to another process or machine.

    Args:
        config: It names them. `self` is left out.
        beside: The folder of the config's file.
        objects: Those that were given as Python objects, by the names that the config has for them.
    """
    names = [name for name in config.opponent if name != SELF]
    return {name: with_files_found(objects.get(name, name), beside) for name in names}


def load_opponents(config: TrainingConfig, found: Mapping[str, AgentLike]) -> dict[str, Player]:
    """Load what `find_opponents` gave, and check it against the config's rules.

    Code gets a new process with the run's seed. One that names no view gets the learner's.
    """
    view = None if VIEWS[config.view].cheats else config.view
    players = {
        name: resolve(opponent, usual_view=view, seed=config.seed + role)
        for role, (name, opponent) in enumerate(found.items(), start=1)
    }
    bind_all(list(players.values()), config.rules)  # Only to refuse one that cannot play them.
    return players


def opponent_for(config: TrainingConfig, agents: Mapping[str, Any]) -> Any:
    """The config's list of opponents as one agent: a `Mix` of several, or None for random play.

    A name that is listed twice is drawn twice as often. One that `agents` lacks is left out.
    """
    names = [name for name in config.opponent if name in agents]
    if set(names) <= {"random"}:
        return None
    weights = collections.Counter(names)
    chosen = [agents[name] for name in weights]
    return chosen[0] if len(chosen) == 1 else Mix(chosen, list(weights.values()))
