"""Agents by name."""

import dataclasses
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from drunkard_agents.solver.solution import Optimal
from drunkard_agents.strategies.counter import Counter
from drunkard_agents.strategies.search import Clairvoyant, Search
from drunkard_agents.strategies.simple import Heuristic, High, Low, Random, Uniform
from drunkard_agents.strategies.tracker import Tracker
from drunkard_agents.trained.files import load_policy
from drunkard_agents.trained.network import Network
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
    has_budget: bool = False
    """Whether `make` takes a `budget`."""


AGENTS = {
    "random": Bundled(Random, on_ladder=True),
    "uniform": Bundled(Uniform),
    "high": Bundled(High),
    "low": Bundled(Low, baseline=True),
    "heuristic": Bundled(Heuristic, on_ladder=True, baseline=True),
    "self_play": Bundled(SelfPlay, seconds=5e-4),
    "ppo": Bundled(Pretrained, seconds=5e-4, on_ladder=True),
    "counter": Bundled(Counter, on_ladder=True, baseline=True),
    "tracker": Bundled(Tracker, seconds=1e-3, on_ladder=True),
    "search": Bundled(Search, seconds=0.03, on_ladder=True, has_budget=True),
    "clairvoyant": Bundled(Clairvoyant, seconds=0.03, on_ladder=True, has_budget=True),
    "optimal": Bundled(Optimal, full_deck=False),
}


def make_agent(
    name: str | os.PathLike[str], *, budget: int | None = None, sample: bool | None = None
) -> Agent:
    """Make a bundled agent, or load a policy that you trained.

    Args:
        name: The name of a bundled agent, in any letter case: `random`, `uniform`, `high`, `low`,
            `heuristic`, `self_play`, `ppo`, `counter`, `tracker`, `search`, `clairvoyant` or
            `optimal`. The last two cheat, since they see all cards. Or else the path of a policy
            file, or of the folder of a finished run.
        budget: Only for `search` and `clairvoyant`, which try each pick in imagined games. It is
            the number of cards that they may lay in those for a typical pick, from 1 to a
            million. The default is 20,000. More is stronger and slower.
        sample: Only for a trained policy. With True it draws each pick from its probabilities,
            and with False it takes the likeliest. By default it does what its file says.

    Returns:
        An agent. You can give it to `evaluate`, to `Game.ask`, or to an env as its `opponent`.

    Raises:
        TypeError: If `name` is neither text nor a path.
        ValueError: If there is no such agent or file, if the file is no usable policy, or if the
            agent does not have an option that you gave.
    """
    if not isinstance(name, str | os.PathLike):
        raise TypeError(f"an agent's name must be text or a path, not {name!r}")
    options = {"budget": budget, "sample": sample}
    given = {option: value for option, value in options.items() if value is not None}

    if isinstance(name, str) and name.lower() in AGENTS:
        bundled = AGENTS[name.lower()]
        _check_options(name, given, allowed="budget" if bundled.has_budget else None)
        return bundled.make(**given)

    path = Path(name).expanduser()
    if name and path.exists():
        _check_options(str(name), given, allowed="sample")
        return _trained_policy(path, sample)

    raise ValueError(
        f"{str(name)!r} is neither a policy file, a run folder nor an agent's name "
        f"({', '.join(AGENTS)}).{did_you_mean(name, AGENTS)}"
    )


def _check_options(name: str, given: Iterable[str], allowed: str | None) -> None:
    for option in given:
        if allowed is None:
            raise ValueError(f"{name} has no option {option!r}: it has none")
        if option != allowed:
            raise ValueError(f"{name} has no option {option!r}: it has only {allowed}")


def _trained_policy(path: Path, sample: bool | None) -> Network:
    network = load_policy(path)
    if sample is None:
        return network
    return dataclasses.replace(network, samples=true_or_false("sample", sample))
