"""The files that a run's opponents are made of, so that a resume notices when one has changed."""

import hashlib
import os
from pathlib import Path
from typing import TypeAlias

import drunkard_agents
import drunkard_env
import drunkard_training
from drunkard_env import AgentLike
from drunkard_env.policies import Player, reads
from drunkard_env.policies.code import Code
from drunkard_env.policies.remote import process_of
from drunkard_env.rules import Rules
from drunkard_training.evaluation.measuring import evaluate
from drunkard_training.progress import no_progress

Digests: TypeAlias = dict[str, str]
"""A digest of each file's content, by its path from the opponent's folder."""

_GAMES_TO_OPEN_FILES = 24
_SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/sys")


def digests_of(opponent: Player, rules: Rules) -> Digests:
    """For a saved agent, its file. For code, all that it opens to start and to play a few games."""
    process = process_of(opponent)
    folder = _folder_of(process.code if process else opponent)
    if folder is None:
        return {}
    if process:
        evaluate(opponent, rules, _GAMES_TO_OPEN_FILES, threads=1, progress=no_progress)
        files = filter(_is_its_own, map(Path, process.call(reads.noted)))
    else:
        files = filter(Path.is_file, [Path(str(opponent.source))])
    return {_path_from(folder, file): _digest(file) for file in files}


def first_changed(opponent: AgentLike, digests: Digests) -> Path | None:
    """The first file that is gone, or has another content than it had."""
    folder = _folder_of(opponent)
    if folder is None:
        return None
    for name, digest in digests.items():
        file = folder / name
        if not file.is_file() or _digest(file) != digest:
            return file
    return None


def _folder_of(opponent: AgentLike) -> Path | None:
    """None for a bundled agent, an object, or an installed module."""
    if isinstance(opponent, Code):
        return opponent.folder
    if isinstance(opponent, Player) and opponent.source and not opponent.bundled:
        return Path(opponent.source).parent
    return None


def _is_its_own(file: Path) -> bool:
    """The libraries and we open files in its process too."""
    ours = [*drunkard_env.__path__, *drunkard_agents.__path__, *drunkard_training.__path__]
    others = [*ours, *_SYSTEM_FOLDERS]
    return file.is_file() and not any(file.is_relative_to(folder) for folder in others)


def _path_from(folder: Path, file: Path) -> str:
    """It stays true when the whole project is moved."""
    if file.drive != folder.drive:
        return file.as_posix()
    return Path(os.path.relpath(file, folder)).as_posix()


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
