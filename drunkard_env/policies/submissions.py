"""Finding the agent in what a student hands in. Nothing is unpacked, run or guessed."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from drunkard_env.checks import printable

AGENT_FILE = "agent.py"
POLICY_FILE = "policy.npz"
"""A run's policy, in its folder."""
MAX_FILES = 20_000

_RUN_FILE = "run.json"
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".rar", ".7z")
_PART_OF_EVERY_MODEL = {".zip": "data", ".npz": "header.npy"}
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_NAMES_SHOWN = 5
_WRITE_AGENT_FILE = f"Put the code in a file {AGENT_FILE} that defines `policy`"


def find_agent(entry: Path) -> Path:
    """The file that holds a submission's agent.

    In a folder that is the one `agent.py`, in any letter case and at any depth, or else the one
    model. A run of `drunkard train` counts as one model. Hidden files and virtual environments
    are left out.

    Args:
        entry: A student's folder, one file of code, or a model.

    Returns:
        The path of a file of code, an SB3 zip or a policy file. It starts with `entry`.

    Raises:
        ValueError: There is no such file, or there are several. The text gives the remedy.
    """
    if entry.is_dir():
        return _agent_in_folder(entry)
    if not entry.is_file():
        raise ValueError(f"{_shown(entry)} is neither a file nor a folder. Is it a broken link?")
    if is_code(entry) or _is_model(entry):
        return entry
    refuse_if_packed(entry)
    raise ValueError(f"{_shown(entry)} is neither Python code nor a model. {_WRITE_AGENT_FILE}")


def possible_agents(entry: Path) -> list[Path]:
    """The files that `find_agent` has to choose from. A sound submission has exactly one."""
    if entry.is_dir():
        return _agents_among(list(_files_in(entry)))
    if entry.is_file() and (is_code(entry) or _is_model(entry)):
        return [entry]
    return []


def is_code(file: Path) -> bool:
    """By its ending, in any letter case."""
    return file.suffix.lower() == ".py"


def refuse_if_packed(file: Path) -> None:
    """Raise ValueError for a notebook or an archive, whose code has to be taken out first."""
    suffix = file.suffix.lower()
    if suffix == ".ipynb":
        raise ValueError(f"{_shown(file)} is a notebook, which is never run. {_WRITE_AGENT_FILE}")
    if suffix in _ARCHIVES and not _is_model(file):
        raise ValueError(
            f"{_shown(file)} is an archive of files, not a saved model, and it is never unpacked. "
            f"Unpack it, and give the folder that holds {AGENT_FILE}"
        )


def _agent_in_folder(folder: Path) -> Path:
    files = list(_files_in(folder))
    agents = _agents_among(files)
    if len(agents) == 1:
        return agents[0]
    if agents:
        kind = f"files called {AGENT_FILE}" if is_code(agents[0]) else "models"
        raise ValueError(
            f"{_shown(folder)} holds {len(agents)} {kind}: {_listed(agents, folder)}. "
            "Keep only one there, or name the one that you mean"
        )
    if (folder / _RUN_FILE).exists():
        raise ValueError(
            f"{_shown(folder)} has no {POLICY_FILE}: it is not the folder of a finished run"
        )
    for file in files:
        refuse_if_packed(file)
    contents = f"only {_listed(files, folder)}" if files else "nor any other file"
    raise ValueError(
        f"{_shown(folder)} holds no {AGENT_FILE} and no model, {contents}. {_WRITE_AGENT_FILE}"
    )


def _agents_among(files: Sequence[Path]) -> list[Path]:
    code = [file for file in files if file.name.lower() == AGENT_FILE]
    if code:
        return code
    # A run's checkpoints and its SB3 model are no further models: its policy stands for them.
    runs = {file.parent for file in files if file.name in (POLICY_FILE, _RUN_FILE)}
    return [
        file
        for file in files
        if file.name == POLICY_FILE or (runs.isdisjoint(file.parents) and _is_model(file))
    ]


def _is_model(file: Path) -> bool:
    """Whether it is an SB3 zip or a policy file, judged by the names of its parts."""
    part = _PART_OF_EVERY_MODEL.get(file.suffix.lower())
    if part is None:
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            return part in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return True  # It may be a damaged model, and opening it will say so.


def _files_in(folder: Path) -> Iterator[Path]:
    count = 0
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if _is_own_work(Path(place, name)))
        count += len(folders) + len(names)
        if count > MAX_FILES:
            raise ValueError(
                f"{_shown(folder)} holds more than {MAX_FILES:,} files, which is too many to "
                "search. Name the agent's file, or remove what it does not need"
            )
        yield from (Path(place, name) for name in sorted(names) if not name.startswith("."))


def _is_own_work(folder: Path) -> bool:
    """Tools leave copies and libraries behind, as in `.ipynb_checkpoints` or `__MACOSX`."""
    if folder.name.startswith((".", "__")):
        return False
    return not any((folder / sign).exists() for sign in _SIGNS_OF_AN_ENVIRONMENT)


def _listed(files: Sequence[Path], folder: Path) -> str:
    names = ", ".join(_shown(file.relative_to(folder)) for file in files[:_NAMES_SHOWN])
    others = len(files) - _NAMES_SHOWN
    return f"{names} and {others:,} more" if others > 0 else names


def _shown(path: Path) -> str:
    return printable(str(path))
