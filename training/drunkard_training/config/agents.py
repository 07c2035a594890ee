"""Agents as configs and flags name them. `drunkard_env.seating` resolves the names."""

from pathlib import Path
from typing import Any

from drunkard_agents.registry import AGENTS
from drunkard_env import Agent
from drunkard_env.seating import as_agent, label

__all__ = ["label", "load_agent", "load_opponent", "locate"]


def load_agent(name: str, beside: Path | None = None, budget: int | None = None) -> Agent:
    """Modules and paths are looked for in the working folder, and then `beside` a config."""
    options: dict[str, Any] = {} if budget is None else {"budget": budget}
    return as_agent(locate(name, beside), beside=beside, **options)


def locate(name: str, beside: Path | None) -> str:
    """A policy's absolute path, so that it is found again from any folder. Names stay names."""
    if name.lower() in AGENTS:
        return name.lower()
    file, colon, attribute = name.rpartition(":") if ".py:" in name.lower() else (name, "", "")
    found = [path for path in (Path(file).expanduser(), (beside or Path()) / file) if path.exists()]
    return f"{found[0].resolve()}{colon}{attribute}" if name and found else name


def load_opponent(name: str, beside: Path | None = None) -> Agent | None:
    """Like `load_agent`, but random play is left to the engine, which is faster at it."""
    return None if name.lower() == "random" else load_agent(name, beside)
