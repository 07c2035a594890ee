"""Agents by name."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from drunkard_agents.solver.solution import Optimal
from drunkard_agents.strategies.counter import Counter
from drunkard_agents.strategies.search import Clairvoyant, Search
from drunkard_agents.strategies.simple import Heuristic, High, Low, Random, Uniform
from drunkard_agents.strategies.tracker import Tracker
from drunkard_agents.trained.files import load_policy
from drunkard_agents.trained.pretrained import Pretrained, SelfPlay
from drunkard_env import Agent
from drunkard_env.checks import did_you_mean, true_or_false


class Bundled(NamedTuple):
    """All that the benchmark, a run's verdict and the honesty tests know of a bundled agent."""

    make: Callable[..., Agent]
    seconds: float = 5e-5
    """A game's rough cost. The benchmark starts its longest jobs first."""
    on_ladder: bool = False
    """The benchmark compares each such agent with the one before it."""
    baseline: bool = False
    """A finished run is compared with it."""
    full_deck: bool = True
    """Whether it can play the 36-card game, and so is in the benchmark by default."""


AGENTS = {
    "random": Bundled(Random, on_ladder=True),
    "uniform": Bundled(Uniform),
    "high": Bundled(High),
    "low": Bundled(Low, baseline=True),
    "heuristic": Bundled(Heuristic, on_ladder=True, baseline=True),
    "self_play": Bundled(SelfPlay, 5e-4),
    "ppo": Bundled(Pretrained, 5e-4, on_ladder=True),
    "counter": Bundled(Counter, on_ladder=True, baseline=True),
    "tracker": Bundled(Tracker, 1e-3, on_ladder=True),
    "search": Bundled(Search, 0.03, on_ladder=True),
    "clairvoyant": Bundled(Clairvoyant, 0.03, on_ladder=True),
    "optimal": Bundled(Optimal, full_deck=False),
}


def make_agent(name: str | os.PathLike[str], **options: Any) -> Agent:
    """A bundled agent by name, or a trained policy by the path of its file or run folder.

    `search` and `clairvoyant` take the option `budget`, and a trained policy `sample`: whether to
    draw its picks or take the likeliest. `clairvoyant` and `optimal` cheat.
    """
    if not isinstance(name, str | os.PathLike):
        raise TypeError(f"an agent's name must be text or a path, not {name!r}")
    make = AGENTS[name.lower()].make if isinstance(name, str) and name.lower() in AGENTS else None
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
