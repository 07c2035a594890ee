"""Checkpoints: `.npz` files of plain arrays, from which a run goes on."""

import dataclasses
import io
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.files import parse_policy, policy_bytes, read_arrays
from drunkard_agents.trained.network import Network
from drunkard_env.files import check_format_version, write_atomically

FORMAT_VERSION = 2
KEPT = 2
"""So many stay on disk, so that a damaged one has another before it."""


class CurvePoint(NamedTuple):
    """How the policy did after so many steps."""

    steps: int
    games: int
    loser_rate: float


@dataclasses.dataclass
class Checkpoint:
    """How far a run has got. `snapshots` are its opponents in self-play."""

    steps: int = 0
    seconds: float = 0.0
    curve: list[CurvePoint] = dataclasses.field(default_factory=list)
    snapshots: list[Network] = dataclasses.field(default_factory=list)
    model: dict[str, NDArray[Any]] = dataclasses.field(default_factory=dict)


def save_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    """Write it under its number of steps, and delete those that are no longer needed."""
    header = {
        "format_version": FORMAT_VERSION,
        "steps": checkpoint.steps,
        "seconds": checkpoint.seconds,
        "curve": checkpoint.curve,
        "snapshots": len(checkpoint.snapshots),
    }
    arrays: dict[str, Any] = {f"model/{name}": array for name, array in checkpoint.model.items()}
    for slot, network in enumerate(checkpoint.snapshots):
        arrays[f"snapshot/{slot}"] = np.frombuffer(policy_bytes(network), np.uint8)
    content = io.BytesIO()
    np.savez(content, header=np.array(json.dumps(header)), **arrays)
    folder.mkdir(exist_ok=True)
    write_atomically(folder / f"{checkpoint.steps:012}.npz", content.getvalue())
    so_far = [path for path in checkpoint_files(folder) if int(path.stem) <= checkpoint.steps]
    for old in so_far[:-KEPT]:
        old.unlink()


def last_checkpoint(folder: Path) -> Checkpoint:
    """The newest one that is whole. A run that has saved none starts from the beginning."""
    problems = []
    for path in reversed(checkpoint_files(folder)):
        try:
            return _load(path)
        except (ValueError, KeyError, TypeError, OSError) as error:
            problems.append(f"{path}: {error}")
    if problems:
        raise ValueError(f"no checkpoint can be read ({problems[0]}); delete them to start again")
    return Checkpoint()


def checkpoint_files(folder: Path) -> list[Path]:
    """The oldest first."""
    return sorted(folder.glob("[0-9]" * 12 + ".npz"))


def _load(path: Path) -> Checkpoint:
    arrays = read_arrays(path.read_bytes())
    header = json.loads(str(arrays["header"]))
    check_format_version(header, FORMAT_VERSION)
    return Checkpoint(
        steps=header["steps"],
        seconds=header["seconds"],
        # The curve of version 1 counted the training games, which is another measure.
        curve=[CurvePoint(*point) for point in header["curve"] if header["format_version"] > 1],
        snapshots=[
            parse_policy(arrays[f"snapshot/{slot}"].tobytes(), str(path))
            for slot in range(header["snapshots"])
        ],
        model={
            name.removeprefix("model/"): array
            for name, array in arrays.items()
            if name.startswith("model/")
        },
    )
