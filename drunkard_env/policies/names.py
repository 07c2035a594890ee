"""Agents named in text: a bundled one or a saved one."""

import functools
import importlib.metadata
import itertools
import os
from pathlib import Path
from typing import Any

from drunkard_env.policies import submissions
from drunkard_env.policies.submissions import find_agent, is_code, possible_agents, refuse_if_packed

POLICY_FILE = submissions.POLICY_FILE
MODEL_FILE = "model.zip"
"""A run's policy and its SB3 model, in its folder."""
BUNDLED = "bundled:"
"""Before a name, it rules out a file of that name."""


def bundled_name(given: object, beside: Path | None = None) -> str | None:
    """The bundled agent that it names, if any. A name that could as well mean a file is refused."""
    if not isinstance(given, str):
        return None
    name = given.lower().removeprefix(BUNDLED)
    if not name or name not in _from_other_packages("bundled"):
        return None
    for folder, file in itertools.product((Path(), beside or Path()), (given, f"{given}.zip")):
        path = folder / file
        if path.is_file() or possible_agents(path):
            raise ValueError(
                f"{given} could be the bundled agent or {path.resolve()}. "
                f"Write {BUNDLED}{name} for the first, or ./{file} for the second"
            )
    return name


def path_of(name: str, beside: Path | None) -> Path | None:
    """The absolute path of a file or folder in the working folder, or else `beside` a config.

    The ending `.zip` may be left out, as in SB3's `save` and `load`.

    Raises:
        ValueError: There is one agent with that ending and another without it.
    """
    if not name:
        return None
    plain = _existing(name, beside)
    zipped = _existing(f"{name}.zip", beside)
    if not (plain and zipped):
        return plain or zipped
    if not possible_agents(zipped):
        return plain
    others = possible_agents(plain)
    if not others:
        return zipped
    raise ValueError(f"{name} could be {zipped} or {others[0]}. Write the one that you mean")


def code_in_folder(given: str | os.PathLike[str], beside: Path | None) -> Path | None:
    """The `agent.py` of the folder with this name. None unless it is a folder with exactly one."""
    if bundled_name(given, beside):
        return None
    path = path_of(os.fspath(given), beside)
    agents = possible_agents(path) if path and path.is_dir() else []
    if len(agents) == 1 and is_code(agents[0]):
        return agents[0]
    return None


def look_up(
    given: str | os.PathLike[str], beside: Path | None, options: dict[str, Any]
) -> tuple[str, Any]:
    """Open an agent that is not code. Returns its bundled name or its path, and the agent."""
    if bundled := bundled_name(given, beside):
        return bundled, _from_other_packages("default")(bundled, **options)
    path = path_of(os.fspath(given), beside)
    if path and path.is_dir():
        path = find_agent(path)
    elif path:
        refuse_if_packed(path)
    is_zip = Path(path or given).suffix.lower() == ".zip"
    open_agent = _from_other_packages("zip" if is_zip else "default")
    return str(path), open_agent(path or given, **options)


def _existing(name: str, beside: Path | None) -> Path | None:
    for path in (Path(name).expanduser(), (beside or Path()) / name):
        if not os.path.exists(path):  # noqa: PTH110 (a name too long for a file is no error here)
            continue
        if is_code(path):
            # Code runs in the folder where it was named, even if it is a link to a template.
            return path.parent.resolve() / path.name
        return path.resolve()
    return None


@functools.cache
def _from_other_packages(kind: str) -> Any:
    """This package imports neither the agents nor torch, so entry points lead to them."""
    for entry in importlib.metadata.entry_points(group="drunkard_env.agents", name=kind):
        return entry.load()
    raise ValueError("agents can be named only once drunkard-env is installed with pip")
