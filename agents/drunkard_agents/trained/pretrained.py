"""`ppo`: the policies that ship, picked by the rules."""

import functools
from pathlib import Path

from drunkard_agents.trained.files import load_policy
from drunkard_env import Agent, Rules
from drunkard_env.agent import Policy
from drunkard_env.layout import View

WEIGHTS = Path(__file__).with_name("weights")

_load = functools.cache(load_policy)


class Pretrained(Agent):
    view: View = "memory"
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        path = WEIGHTS / f"{pretrained_name(rules)}.npz"
        if path.exists() and _load(path).rules.plays_like(rules):
            return _load(path).bind(rules)
        if rules.variant == "classic":
            raise ValueError("there is no pretrained policy for a game in which nobody decides")
        settings = "".join(
            f" --set rules.{name}={value}" for name, value in rules.changes().items()
        )
        raise ValueError(
            "no pretrained policy fits these rules. Train one with: "
            f"drunkard train --config ppo.yaml{settings}"
        )


def pretrained_name(rules: Rules) -> str:
    """The name of the weights, and of the config in configs/pretrained that rebuilds them."""
    deck = "" if rules.cards == Rules().cards else f"-{rules.ranks}x{rules.suits}"
    return f"{rules.variant}-{rules.mode}-{rules.players}{deck}"
