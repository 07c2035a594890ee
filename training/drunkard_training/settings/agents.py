"""Agents as configs and flags name them: a bundled name, a policy's path or `module:callable`."""

import importlib
import re
import sys
from pathlib import Path

import cloudpickle

from drunkard_agents import make_agent
from drunkard_agents.registry import AGENTS
from drunkard_env import Agent

_IMPORT = re.compile(r"([A-Za-z_][\w.]*):([A-Za-z_]\w*)")


def load_agent(name: str, beside: Path | None = None, budget: int | None = None) -> Agent:
    """Modules and paths are looked for in the working folder, and then `beside` a config."""
    options = {} if budget is None else {"budget": budget}
    named = _IMPORT.fullmatch(name)
    if not named or Path(name).exists():
        return make_agent(locate(name, beside), **options)
    for folder in (Path.cwd(), beside):
        if folder and str(folder.resolve()) not in sys.path:
            sys.path.append(str(folder.resolve()))
    try:
        module = importlib.import_module(named[1])
        agent: Agent = getattr(module, named[2])(**options)
    except Exception as error:
        raise ValueError(f"cannot make the agent {name}: {type(error).__name__}: {error}") from None
    if not hasattr(agent, "view") or not hasattr(agent, "bind"):
        raise ValueError(f"{name} must return an agent, with a view and a bind(rules) method")
    if not named[1].startswith("drunkard_"):
        cloudpickle.register_pickle_by_value(module)  # So it travels to a cluster's workers.
    return agent


def locate(name: str, beside: Path | None) -> str:
    """A policy's absolute path, so that it is found again from any folder. Names stay names."""
    if name.lower() in AGENTS:
        return name.lower()
    found = [path for path in (Path(name).expanduser(), (beside or Path()) / name) if path.exists()]
    return str(found[0].resolve()) if name and found else name


def load_opponent(name: str, beside: Path | None = None) -> Agent | None:
    """Like `load_agent`, but random play is left to the engine, which is faster at it."""
    return None if name.lower() == "random" else load_agent(name, beside)


def label(name: str, agent: Agent | None) -> str:
    """An agent's name as it is shown. One that sees hidden cards always says so."""
    return f"{name} (cheats)" if agent is not None and agent.view == "open" else name
