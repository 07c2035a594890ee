"""`ppo` and `self_play`: the policies that ship."""

import dataclasses
import functools
from pathlib import Path

from drunkard_agents.trained.files import load_policy
from drunkard_env import Agent, Rules
from drunkard_env.agent import Policy
from drunkard_env.layout import View

WEIGHTS = Path(__file__).with_name("weights")

_load = functools.cache(load_policy)


class Pretrained(Agent):
    """One network for each number of players. It is told the rules, and takes any deck."""

    view: View = "memory"
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        network = _load(WEIGHTS / f"ppo-{rules.players}.npz")
        return dataclasses.replace(network, rules=rules).bind(rules)


class SelfPlay(Agent):
    """Trained against itself. It samples its picks, which makes them hard to foresee."""

    view: View = "memory"
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        network = _load(WEIGHTS / "self_play.npz")
        if not network.rules.plays_like(rules):
            changes = (f" --set rules.{name}={value}" for name, value in rules.changes().items())
            raise ValueError(
                "self_play plays only Drunkard-v0. For these rules, run: "
                f"drunkard train --config self_play.yaml{''.join(changes)}"
            )
        return network.bind(rules)
