"""Agents named in text: a bundled one or a saved one."""

import functools
import importlib
import importlib.metadata
import itertools
import os
from pathlib import Path
from typing import Any

POLICY_FILE, MODEL_FILE = "policy.npz", "model.zip"
"""A run's policy and its SB3 model, in its folder."""
BUNDLED = "bundled:"
"""Before a name, it rules out a file of that name."""


def bundled_name(given: object, beside: Path | None = None) -> str | None:
    """The bundled agent that it names, if any. A name that could as well mean a file is refused."""
    name = given.lower().removeprefix(BUNDLED) if isinstance(given, str) else ""
    if not name or name not in _from_other_packages("bundled"):
        return None
    for folder, file in itertools.product((Path(), beside or Path()), (given, f"{given}.zip")):
        path = folder / str(file)
        if path.is_file() or (path / POLICY_FILE).exists() or any(path.glob("*.zip")):
            raise ValueError(
                f"{given} could be the bundled agent or {path.resolve()}. "
                f"Write {BUNDLED}{name} for the first, or ./{file} for the second"
            )
    return name


def path_of(name: str, beside: Path | None) -> Path | None:
    """The absolute path of a file in the working folder, or else `beside` a config."""
    for each in (name, f"{name}.zip") if name else ():  # SB3's `save` adds the ending by itself.
        for path in (Path(each).expanduser(), (beside or Path()) / each):
            if os.path.exists(path):  # noqa: PTH110 (a name too long for a file is no error here)
                return path.resolve()
    return None


def look_up(
    given: str | os.PathLike[str], beside: Path | None, options: dict[str, Any]
) -> tuple[str, Any]:
    """Its bundled name or its path, and the agent."""
    if bundled := bundled_name(given, beside):
        return bundled, _from_other_packages("default")(bundled, **options)
    path = path_of(os.fspath(given), beside)
    if path and not any(path.glob("*.npz")) and (zips := sorted(path.glob("*.zip"))):
        if len(zips) > 1:
            raise ValueError(f"{path} holds {len(zips)} models: name one, such as {zips[0]}")
        path = zips[0]
    is_zip = Path(path or given).suffix.lower() == ".zip"
    return str(path), _from_other_packages("zip" if is_zip else "default")(path or given, **options)


@functools.cache
def _from_other_packages(kind: str) -> Any:
    """This package imports neither the agents nor torch, so entry points lead to them."""
    for entry in importlib.metadata.entry_points(group="drunkard_env.agents", name=kind):
        return entry.load()
    raise ValueError("agents can be named only once drunkard-env is installed with pip")
