"""Agents named in text: a bundled one, a saved one, `module:name` or `file.py:name`."""

import functools
import importlib
import importlib.metadata
import itertools
import os
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from drunkard_env.seating.code_folder import CodeFolder
from drunkard_env.seating.failures import AgentError, blaming

POLICY_FILE, MODEL_FILE = "policy.npz", "model.zip"
"""A run's policy and its SB3 model, in its folder."""
BUNDLED = "bundled:"
"""Before a name, it rules out a file of that name."""
_FILE = re.compile(r"(.+\.(?i:py))(?::(\w+))?", re.DOTALL)
_MODULE = re.compile(rf"(?!{BUNDLED})([A-Za-z_][\w.]*):([A-Za-z_]\w*)")


class Found(NamedTuple):
    agent: Any
    options: dict[str, Any]
    """Those that are still to be applied."""
    folder: CodeFolder | None = None


def names_code(given: object, or_module: bool) -> bool:
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
    return bool(_FILE.fullmatch(name) or (or_module and _MODULE.fullmatch(name)))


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


def locate(given: str | os.PathLike[str], beside: Path | None = None) -> str:
    """A file's absolute path, so that it is found again from any folder. Names stay names.

    It is looked for in the working folder, and then `beside` a config.
    """
    name = os.fspath(given)
    code = _FILE.fullmatch(name)
    if not code and isinstance(given, str) and name.lower() in _from_other_packages("bundled"):
        return name.lower()
    file = code[1] if code else name
    # SB3's `save` adds the ending by itself.
    for each in (file, f"{file}.zip") if file else ():
        for path in (Path(each).expanduser(), (beside or Path()) / each):
            if os.path.exists(path):  # noqa: PTH110 (a name too long for a file is no error here)
                return f"{path.resolve()}{name.removeprefix(file)}"
    return name


def look_up(
    given: str | os.PathLike[str], beside: Path | None, chdir: bool, options: dict[str, Any]
) -> Found:
    if bundled := bundled_name(given, beside):
        return Found(_from_other_packages("default")(bundled, **options), {})
    name, located, folder = os.fspath(given), locate(given, beside), None
    if code := _FILE.fullmatch(located):
        if not (file := Path(code[1])).is_file():
            raise AgentError(name, f"there is no file {file}")
        folder = CodeFolder(file.parent, chdir)
        with blaming(name), folder:
            module = folder.run(file)
    elif code := _MODULE.fullmatch(located):
        for each in (Path.cwd(), beside):
            if each and str(each.resolve()) not in sys.path:
                sys.path.append(str(each.resolve()))
        with blaming(name):
            module = importlib.import_module(code[1])
        if not module.__name__.startswith("drunkard_"):
            cloudpickle.register_pickle_by_value(module)  # So it travels to a cluster's workers.
    else:
        return _open(located if isinstance(given, str) else Path(located), options)
    if not hasattr(module, attribute := code[2] or "policy"):
        raise AgentError(name, f"it defines no {attribute!r}")
    return Found(getattr(module, attribute), options, folder)


def _open(name: str | Path, options: dict[str, Any]) -> Found:
    path = Path(name)
    if path.is_absolute() and not any(path.glob("*.npz")) and (zips := sorted(path.glob("*.zip"))):
        if len(zips) > 1:
            raise ValueError(f"{name} holds {len(zips)} models: name one, such as {zips[0]}")
        name = path = zips[0]
    opener = _from_other_packages("zip" if path.suffix.lower() == ".zip" else "default")
    return Found(opener(name, **options), {})


@functools.cache
def _from_other_packages(kind: str) -> Any:
    """This package imports neither the agents nor torch, so entry points lead to them."""
    for entry in importlib.metadata.entry_points(group="drunkard_env.agents", name=kind):
        return entry.load()
    raise ValueError("agents can be named only once drunkard-env is installed with pip")
