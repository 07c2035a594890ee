"""The networks that ship, and the agents `ppo` and `self_play`."""

import dataclasses
import functools
from pathlib import Path

from drunkard_agents.fits import fit_name
from drunkard_agents.trained.files import load_policy
from drunkard_agents.trained.network import Network
from drunkard_env import Agent, Rules
from drunkard_env.agent import Policy
from drunkard_env.layout import View

WEIGHTS = Path(__file__).with_name("weights")

_load = functools.cache(load_policy)


def weights_file(agent: str, rules: Rules) -> Path:
    """Where the agent's network for these rules belongs. `fitting/train_networks.py` writes it."""
    name = fit_name(rules).replace("/", "-")
    if (rules.ranks, rules.suits) != (Rules.ranks, Rules.suits):
        name += f"-{rules.ranks}x{rules.suits}"
    return WEIGHTS / agent / f"{name}.npz"


def nearest_network(agent: str, rules: Rules) -> Network:
    """The agent's network for these rules. A deck that has none gets that of 36 cards."""
    path = weights_file(agent, rules)
    if not path.exists():
        usual_deck = dataclasses.replace(rules, ranks=Rules.ranks, suits=Rules.suits)
        path = weights_file(agent, usual_deck)
    return dataclasses.replace(_load(path), rules=rules)


class Pretrained(Agent):
    """`ppo`: networks that were trained against random play, on the default view."""

    view: View = "memory"
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        """Each rule set has a network of its own."""
        return nearest_network("ppo", rules).bind(rules)


class SelfPlay(Agent):
    """Trained against itself. It samples its picks, which makes them hard to foresee."""

    view: View = "full_memory"
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        """There is one network, so any rules but the default ones are refused."""
        network = _load(weights_file("self_play", Rules()))
        if not network.rules.plays_like(rules):
            changes = (f" --set rules.{name}={value}" for name, value in rules.changes().items())
            raise ValueError(
                "self_play plays only Drunkard-v0. For these rules, run: "
                f"drunkard train --config self_play.yaml{''.join(changes)}"
            )
        return network.bind(rules)
