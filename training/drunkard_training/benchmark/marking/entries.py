"""The entries of a class's folder, each under its own name."""

import os
from pathlib import Path

from drunkard_env import Rules
from drunkard_env.checks import printable
from drunkard_env.policies import AgentError, explain
from drunkard_env.policies.submissions import AGENT_FILE, POLICY_FILE, find_agent
from drunkard_training.benchmark.entries import Entry, look_up

_LEFT_BY_TOOLS = ("__pycache__", "__macosx", "thumbs.db", "desktop.ini")


def is_one_submission(folder: Path) -> bool:
    """Whether it is one student's work: a file, or a folder with its agent right in it."""
    if not folder.is_dir():
        return True
    return any(path.name.lower() in (AGENT_FILE, POLICY_FILE) for path in folder.iterdir())


def entry_paths(folder: Path, out: Path) -> dict[str, Path]:
    """By name, all that `folder` holds but for hidden files, tools' leavings and `out`."""
    if is_one_submission(folder):
        return {name_of(folder): folder}
    paths = {}
    for path in sorted(folder.iterdir(), key=lambda path: (path.name.casefold(), path.name)):
        is_hidden = path.name.startswith(".") or path.name.lower() in _LEFT_BY_TOOLS
        # `Path.resolve` would raise for a link that leads to itself.
        if is_hidden or os.path.realpath(path) == os.path.realpath(out):
            continue
        name = printable(path.name)
        if name in paths:  # One has a control character, and the other spells that out.
            raise ValueError(f"two entries of {folder} are both shown as {name}: rename one")
        paths[name] = path
    if not paths:
        raise ValueError(f"{folder} is empty, so there is nothing to mark")
    return paths


def name_of(folder: Path) -> str:
    """The folder `.` has a name too."""
    return printable(folder.resolve().name)


def entry_at(path: Path, name: str, rules: Rules) -> Entry:
    """Whatever is wrong with an entry is its own failure, and stops no other."""
    try:
        return look_up(name, str(find_agent(path).absolute()), [rules])
    except (ValueError, OSError) as error:
        return Entry(name, agent=None, failure=AgentError(name, explain(error)))
