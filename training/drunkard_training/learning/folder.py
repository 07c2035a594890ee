"""A run's folder, and the guards that keep one run from harming another."""

import contextlib
import itertools
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock

from drunkard_agents.trained.files import POLICY_FILE
from drunkard_env.files import UNFINISHED_FILES, read_json, write_atomically
from drunkard_training.evaluation.result import FORMAT_VERSION
from drunkard_training.learning.curve import CURVE_FILE, Point
from drunkard_training.settings.training import TrainingConfig, load_training_config
from drunkard_training.spreadsheet import csv_text

RUNS = Path("runs")
_LOCK = ".lock"
_MAX_RESULT_BYTES = 16 * 2**20


class RunFolder:
    """The files of one run, or of a sweep, whose runs are in `jobs`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.about = path / "run.json"
        self.curve = path / CURVE_FILE
        self.plot = path / "curve.png"
        self.tensorboard = path / "tensorboard"
        self.checkpoints = path / "checkpoints"
        self.policy = path / POLICY_FILE
        self.model = path / "model.zip"
        self.jobs = path / "jobs"
        self.summary = path / "summary.csv"
        self.result = path / "result.json"
        """Written last, so it marks a finished run."""

    @classmethod
    def default(cls, name: str, latest: bool) -> "RunFolder":
        """The first of `runs/NAME`, `runs/NAME-2`, ... that is free, or the last that is taken."""
        paths = (
            RUNS / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1)
        )
        taken = RUNS / name
        while (path := next(paths)).exists():
            taken = path
        return cls(taken if latest else path)

    @contextlib.contextmanager
    def claim(
        self, config: TrainingConfig, resume: bool, overwrite: bool = False
    ) -> Iterator[None]:
        """Hold the folder for a run with this config."""
        self._check(config, resume, overwrite)
        self.path.mkdir(parents=True, exist_ok=True)
        with hold(self.path):
            self._check(config, resume, overwrite)  # Another run may have come and gone.
            if overwrite:
                self._clear()
            for folder in (self.path, self.checkpoints):
                for leftover in folder.glob(UNFINISHED_FILES):
                    leftover.unlink()
            if not self.config.exists():
                write_atomically(self.config, config.to_yaml())
            yield

    def holds(self, config: TrainingConfig) -> bool:
        return self.config.exists() and self.config.read_text("utf-8") == config.to_yaml()

    def write_curve(self, curve: Sequence[Point]) -> None:
        write_atomically(self.curve, csv_text(Point._fields, curve))

    def read_result(self) -> dict[str, Any]:
        return read_json(self.result, _MAX_RESULT_BYTES, FORMAT_VERSION)

    def _check(self, config: TrainingConfig, resume: bool, overwrite: bool) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise ValueError(f"{self.path} is a file, not a folder")
        if not any(own.exists() for own in self._files()):
            return
        if not self.config.exists():
            raise ValueError(f"{self.path} holds files that are not a run's; choose another --out")
        if not resume and not overwrite:
            raise ValueError(
                f"{self.path} already holds a run. Go on with it with --resume, "
                "replace it with --overwrite, or choose another --out"
            )
        if overwrite and self.about.exists():
            return  # It is a run, even if its config no longer reads.
        stored, wanted = load_training_config(self.config).model_dump(), config.model_dump()
        changed = [name for name in config.resolved() if stored[name] != wanted[name]]
        changed += [name for name in ("seeds", "grid") if stored[name] != wanted[name]]
        if changed and not overwrite:
            raise ValueError(
                f"the run in {self.path} has another {changed[0]}: {stored.get(changed[0])}, not "
                f"{wanted.get(changed[0])}. Give --resume and --out alone to go on with its own "
                "config, or replace it with --overwrite"
            )

    def _files(self) -> list[Path]:
        return [path for name, path in vars(self).items() if name != "path"]

    def _clear(self) -> None:
        """The result goes first and the config last, so what a crash leaves is still a run."""
        for path in reversed(self._files()):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


@contextlib.contextmanager
def hold(folder: Path) -> Iterator[None]:
    """The system lets go of the lock when its process dies, however that happens."""
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise ValueError(f"{folder} is in use by another process") from None
    with lock:
        yield
