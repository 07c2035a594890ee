"""A run's folder, and what keeps a run from harming another."""

import contextlib
import csv
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from drunkard_env.files import json_text, read_json, read_text
from drunkard_env.policies.names import MODEL_FILE, POLICY_FILE
from drunkard_training.config.training import TrainingConfig, load_training_config
from drunkard_training.learning.checkpoints import CurvePoint, checkpoint_files
from drunkard_training.output_folder import OutputFolder, refuse_if_taken
from drunkard_training.spreadsheets import csv_bytes, csv_text

FORMAT_VERSION = 2
"""In version 1, a result's own figures are against random play, whoever the opponent was."""
RUNS = Path("runs")
CURVE_FILE = "curve.csv"
_JOBS = "setting-*-seed-*"
_MAX_BYTES = 16 * 2**20


class RunFolder(OutputFolder):
    """The files of one run, or of a sweep, whose runs are in `jobs`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.config = path / "config.yaml"
        self.about = path / "run.json"
        self.curve = path / CURVE_FILE
        self.plot = path / "curve.png"
        self.tensorboard = path / "tensorboard"
        self.checkpoints = path / "checkpoints"
        self.policy = path / POLICY_FILE
        self.model = path / MODEL_FILE
        self.jobs = path / "jobs"
        self.summary = path / "summary.csv"
        self.result = path / "result.json"
        """Written last, so it marks a finished run."""

    @classmethod
    def new(cls, name: str) -> "RunFolder":
        """The first of `runs/NAME`, `runs/NAME-2`, ... that is free."""
        return cls(next(path for path in _default_paths(name) if not path.exists()))

    @classmethod
    def latest(cls, name: str) -> "RunFolder":
        """The one before that, or `runs/NAME` if none is taken."""
        taken = list(itertools.takewhile(Path.exists, _default_paths(name)))
        return cls(taken[-1] if taken else RUNS / name)

    def job(self, setting: int, seed: int) -> "RunFolder":
        """The folder of one run of this sweep."""
        return RunFolder(self.jobs / f"setting-{setting}-seed-{seed}")

    @property
    def is_run(self) -> bool:
        """A stored sweep may have no `run.json` of its own."""
        return bool(self.read_about() or self._jobs())

    @property
    def steps_trained(self) -> int:
        """0 until the run has its result."""
        if not (self.result.exists() and self.policy.exists()):
            return 0
        return int(self.read_result().get("steps", 0))

    def check(self, config: TrainingConfig) -> None:
        """Refuse unless the folder holds a run of this config, or nothing that one would write."""
        if self.is_run:
            self._check_same(config)
            return
        if not self.holds(config):  # Someone's own config.yaml may stay, if it says the same.
            refuse_if_taken([self.config])
        refuse_if_taken(self._files())

    def prepare(self, config: TrainingConfig) -> None:
        """Make a claimed folder ready for a run with this config."""
        self.check(config)
        about = self.read_about()
        if about.get("config", {}).get("steps") == config.steps:
            return
        if not self.holds(config):
            self.write(self.config, config.to_yaml())
        self.write_json(self.about, about | {"config": config.resolved()})

    def move_run_aside(self, config: TrainingConfig) -> None:
        """Make room for a new run with this config. The old one is kept in `replaced/`."""
        for job in self._jobs():
            with job.claim():  # Refuses while anything still trains there.
                pass
        same_config = self.config.read_bytes() if self.holds(config) else None
        self.move_aside([*self._files(), self.config])
        if same_config:  # It may be someone's own, with their comments.
            self.write(self.config, same_config)

    def holds(self, config: TrainingConfig) -> bool:
        """Whether its config.yaml says the same as this config."""
        try:
            return not config.first_difference(load_training_config(self.config))
        except (OSError, ValueError):
            return False

    def write_json(self, path: Path, fields: dict[str, Any]) -> None:
        """With the format version first."""
        self.write(path, json_text({"format_version": FORMAT_VERSION} | fields))

    def write_csv(self, path: Path, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        """A file that a spreadsheet program has open is left as it is."""
        self.write_spreadsheet(path, csv_bytes(csv_text(header, rows)))

    def write_curve(self, curve: Sequence[CurvePoint]) -> None:
        """Write curve.csv."""
        self.write_csv(self.curve, CurvePoint._fields, curve)

    def read_result(self) -> dict[str, Any]:
        """The content of result.json."""
        return read_json(self.result, _MAX_BYTES, FORMAT_VERSION)

    def read_about(self) -> dict[str, Any]:
        """`run.json`, or nothing if there is none of ours."""
        with contextlib.suppress(OSError, ValueError):
            about = read_json(self.about, _MAX_BYTES, FORMAT_VERSION)
            if "config" in about or "versions" in about:
                return about
        return {}

    def _check_same(self, config: TrainingConfig) -> None:
        """Against `run.json` if it has the config, since `config.yaml` may have been edited."""
        about = self.read_about()
        if "config" in about:
            stored = TrainingConfig.checked(about["config"], str(self.about))
        else:
            known = about | (self.read_result() if self.steps_trained else {})
            trained: dict[str, Any] = {
                name: known[name] for name in ("seed", "rules", "view") if name in known
            }
            stored = load_training_config(self.config, keywords=trained)
        stored = stored.model_copy(update={"steps": max(stored.steps, config.steps)})
        name = config.first_difference(stored)
        if name:
            raise ValueError(
                f"the run in {self.path} has another {name}: {stored.model_dump()[name]}, not "
                f"{config.model_dump()[name]}. Only its steps may grow"
            )

    def _files(self) -> list[Path]:
        """The result is first and `run.json` last, so that half a move leaves an unfinished run."""
        return [
            *(self.result, self.summary, self.model, self.policy, self.plot, self.curve),
            *checkpoint_files(self.checkpoints),
            *self.tensorboard.glob("events.out.tfevents.*"),
            *self.jobs.glob(_JOBS),
            self.about,
        ]

    def _jobs(self) -> list["RunFolder"]:
        return [job for job in map(RunFolder, self.jobs.glob(_JOBS)) if job.read_about()]


def _default_paths(name: str) -> Iterator[Path]:
    yield RUNS / name
    for number in itertools.count(2):
        yield RUNS / f"{name}-{number}"


def read_curve(path: Path) -> list[CurvePoint]:
    """The points in a run's curve.csv."""
    try:
        rows = csv.DictReader(read_text(path, _MAX_BYTES).splitlines())
        return [
            CurvePoint(int(row["steps"]), int(row["games"]), float(row["loser_rate"]))
            for row in rows
        ]
    except (KeyError, TypeError, ValueError, csv.Error):
        raise ValueError(f"{path} must have the columns {', '.join(CurvePoint._fields)}") from None
