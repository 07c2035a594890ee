"""Whom the learner trains against."""

import collections
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.network import Network
from drunkard_env import Agent, Decisions, Rules
from drunkard_env.agent import Mix, Policy
from drunkard_env.layout import VIEWS, View
from drunkard_env.players import bind_all
from drunkard_env.policies import Player, resolve
from drunkard_env.policies.names import bundled_name
from drunkard_training.config.training import MAX_SNAPSHOTS, SELF, TrainingConfig
from drunkard_training.evaluation.measuring import evaluate

_SAMPLE_GAMES = 24
_COLUMNS = ("observations", "offers", "seeds", "game_seeds", "games", "starts")


class Snapshots(Agent):
    """Frozen copies of the learner. Each game meets one slot of the pool."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.networks: list[Network] = []

    def bind(self, rules: Rules) -> Policy:
        bound = functools.lru_cache(MAX_SNAPSHOTS)(lambda network: network.bind(rules))

        def policy(decisions: Decisions) -> NDArray[np.int64]:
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
) -> dict[str, Player]:
    """The config's opponents by name, checked against its rules. They travel with a job.

    `given` has those that came as Python objects. One that names no view gets the learner's.
    """
    view, seed = None if VIEWS[config.view].cheats else config.view, config.seed
    players = {
        name: resolve((given or {}).get(name, name), usual_view=view, beside=beside, seed=seed)
        for name in config.opponent
        if name != SELF
    }
    bind_all(list(players.values()), config.rules)
    return players


def opponent_for(config: TrainingConfig, agents: Mapping[str, Any]) -> Any:
    """What the config's list stands for, without those that `agents` lacks."""
    names = [name for name in config.opponent if name in agents]
    if set(names) <= {"random"}:
        return None
    weights = collections.Counter(names)
    chosen = [agents[name] for name in weights]
    return chosen[0] if len(chosen) == 1 else Mix(chosen, list(weights.values()))


def sample_play(
    config: TrainingConfig, beside: Path, given: Mapping[str, Any]
) -> dict[str, list[float] | None]:
    """How each opponent from a file fares on a few fixed deals, if that repeats.

    Its source would not tell what files it reads. One other pick changes a game's length.
    """
    files = [name for name in config.opponent if not (name in (SELF, *given) or bundled_name(name))]
    # Loaded anew, since playing may change them.
    opponents = load_opponents(config.model_copy(update={"opponent": files}), beside)

    def sample(opponent: Player) -> list[float]:
        result = evaluate(opponent, config.rules, _SAMPLE_GAMES, threads=1)
        return [result.loser_rate, result.mean_tricks]

    return {
        name: first if (first := sample(opponent)) == sample(opponent) else None
        for name, opponent in opponents.items()
    }
