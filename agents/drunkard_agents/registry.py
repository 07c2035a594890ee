"""Agents by name."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from drunkard_agents.solver.solution import Optimal
from drunkard_agents.strategies.counter import Counter
from drunkard_agents.strategies.search import Clairvoyant, Search
from drunkard_agents.strategies.simple import Heuristic, High, Low, Random, Uniform
from drunkard_agents.strategies.tracker import Tracker
from drunkard_agents.trained.files import load_policy
from drunkard_agents.trained.pretrained import Pretrained, SelfPlay
from drunkard_env import Agent
from drunkard_env.checks import did_you_mean, true_or_false

AGENTS: dict[str, Callable[..., Agent]] = {
    "random": Random,
    "uniform": Uniform,
    "high": High,
    "low": Low,
    "heuristic": Heuristic,
    "ppo": Pretrained,
    "self_play": SelfPlay,
    "counter": Counter,
    "tracker": Tracker,
    "search": Search,
    "clairvoyant": Clairvoyant,
    "optimal": Optimal,
}


def make_agent(name: str | os.PathLike[str], **options: Any) -> Agent:
    """A bundled agent by name, or a trained policy by the path of its file or run folder.

    `search` and `clairvoyant` take the option `budget`, and a trained policy `sample`: whether to
    draw its picks or take the likeliest. `clairvoyant` and `optimal` cheat.
    """
    if not isinstance(name, str | os.PathLike):
        raise TypeError(f"an agent's name must be text or a path, not {name!r}")
    make = AGENTS.get(name.lower()) if isinstance(name, str) else None
    allowed = ["budget"] if make in (Search, Clairvoyant) else [] if make else ["sample"]
    for option in options:
        if option not in allowed:
            has = f"only {allowed[0]}" if allowed else "none"
            raise ValueError(f"{name} has no option {option!r}: it has {has}")
    if make:
        return make(**options)
    if name and Path(name).expanduser().exists():
        network = load_policy(Path(name).expanduser())
        samples = true_or_false("sample", options.get("sample", network.samples))
        return dataclasses.replace(network, samples=samples)
    hint = did_you_mean(name, AGENTS)
    raise ValueError(
        f"{str(name)!r} is neither a policy file, a run folder nor an agent's name "
        f"({', '.join(AGENTS)}).{hint}"
    )
