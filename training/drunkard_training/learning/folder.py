"""A run's folder, and what keeps a run from harming another."""

import contextlib
import csv
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from drunkard_env.files import UNFINISHED_FILES, json_text, read_json, read_text
from drunkard_env.seating.names import MODEL_FILE, POLICY_FILE
from drunkard_training.config.training import TrainingConfig, as_yaml, load_training_config
from drunkard_training.config.wording import switch, worded
from drunkard_training.learning.checkpoints import CurvePoint, checkpoint_files
from drunkard_training.spreadsheets import csv_text
from drunkard_training.storage import LOCK, RECORD, GuardedFolder

FORMAT_VERSION = 1
RUNS = Path("runs")
CURVE_FILE = "curve.csv"
EVENTS_SUFFIX = ".drunkard"
"""Marks our TensorBoard files, which TensorBoard itself writes."""
_MAX_BYTES = 16 * 2**20


class RunFolder(GuardedFolder):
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
    def default(cls, name: str, latest: bool) -> "RunFolder":
        """The first of `runs/NAME`, `runs/NAME-2`, ... that is free, or the last that is taken."""
        paths = (
            RUNS / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1)
        )
        taken = RUNS / name
        while (path := next(paths)).exists():
            taken = path
        return cls(taken if latest else path)

    def job(self, setting: int, seed: int) -> "RunFolder":
        return RunFolder(self.jobs / f"setting-{setting}-seed-{seed}")

    @property
    def is_run(self) -> bool:
        """A sweep of the first release has no `run.json` of its own."""
        return bool(self.read_about() or self._jobs())

    @property
    def is_trained(self) -> bool:
        return self.result.exists() and self.policy.exists()

    def check(self, config: TrainingConfig, resume: bool = True, overwrite: bool = False) -> None:
        """Refuse if a run with this config would replace what it must not."""
        is_run = self.is_run
        if is_run and not resume and not overwrite:
            raise ValueError(
                f"{self.path} already holds a run. Go on with it with {switch('resume')}, replace "
                f"it with {switch('overwrite')}, or choose another {worded('--out', '`out`')}"
            )
        if is_run and not overwrite:
            self._check_same(config)
            return
        self.check_free(self._outputs(config.is_sweep))
        self.check_free([] if is_run else checkpoint_files(self.checkpoints))
        if not self.holds(config):  # Someone's own file may stay, if it says the same.
            self.check_free([self.config])

    def prepare(self, config: TrainingConfig, overwrite: bool = False) -> None:
        """Make a claimed folder ready for a run with this config."""
        if overwrite:
            self._clear()
        self._remove(self._leftovers())
        if overwrite or not self.read_about():
            self.write_json(self.about, {"config": config.resolved()})
        if not self.config.exists():
            self.write(self.config, config.to_yaml())

    def holds(self, config: TrainingConfig) -> bool:
        try:
            return not config.first_difference(load_training_config(self.config))
        except (OSError, ValueError):
            return False

    def write_json(self, path: Path, fields: dict[str, Any]) -> None:
        self.write(path, json_text({"format_version": FORMAT_VERSION} | fields))

    def write_csv(self, path: Path, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        self.write_spreadsheet(path, csv_text(header, rows))

    def write_curve(self, curve: Sequence[CurvePoint]) -> None:
        self.write_csv(self.curve, CurvePoint._fields, curve)

    def read_result(self) -> dict[str, Any]:
        return read_json(self.result, _MAX_BYTES, FORMAT_VERSION)

    def read_about(self) -> dict[str, Any]:
        """`run.json`, or nothing if there is none of ours."""
        with contextlib.suppress(OSError, ValueError):
            about = read_json(self.about, _MAX_BYTES, FORMAT_VERSION)
            if (self.path / RECORD).exists() or "drunkard-env" in str(about.get("versions")):
                return about
        return {}

    def _check_same(self, config: TrainingConfig) -> None:
        """Against `run.json` if it has the config, since `config.yaml` may have been edited."""
        about = self.read_about()
        if "config" in about:
            stored = TrainingConfig.checked(about["config"], str(self.about))
        else:
            known = about | (self.read_result() if self.is_trained else {})
            trained: dict[str, Any] = {
                name: known[name] for name in ("seed", "rules", "view") if name in known
            }
            stored = load_training_config(self.config, keywords=trained)
        if name := config.first_difference(stored):
            raise ValueError(
                f"the run in {self.path} has another {name}: {stored.model_dump()[name]}, not "
                f"{config.model_dump()[name]}. Give {switch('resume')} and "
                f"{worded('--out', '`out`')} alone to go on with its own config, or replace it "
                f"with {switch('overwrite')}"
            )

    def _outputs(self, is_sweep: bool = False) -> list[Path]:
        made = [self.summary] if is_sweep else [self.model, self.policy, self.plot, self.curve]
        return [self.result, *made, self.about]

    def _jobs(self) -> list["RunFolder"]:
        folders = map(RunFolder, sorted(self.jobs.glob("setting-*-seed-*")))
        return [job for job in folders if job.read_about() and not job.path.is_symlink()]

    def _first_release_files(self) -> Iterator[Path]:
        if self.is_run:
            yield from self._outputs(is_sweep=bool(self._jobs()))
            yield from self.tensorboard.glob("events.out.tfevents.*")
            with contextlib.suppress(OSError, ValueError, yaml.YAMLError):
                text = self.config.read_text("utf-8")
                # People write neither every option nor in just this layout.
                if "checkpoint_seconds" in text and text == as_yaml(yaml.safe_load(text)):
                    yield self.config

    def _leftovers(self) -> list[Path]:
        return [*self.path.glob(UNFINISHED_FILES), *self.checkpoints.glob(UNFINISHED_FILES)]

    def _clear(self) -> None:
        """The result goes first and `run.json` stays, so what a crash leaves is still a run."""
        own, jobs = self.own_files(), self._jobs()
        for job in jobs:
            with job.claim():  # Refuses while anything still trains there.
                job.check_free(job._outputs())
        self._remove([self.result] if self.result in own else [])
        for job in jobs:
            job._clear()
            self._remove([job.about, job.path / RECORD, job.path / LOCK, *job._leftovers()])
        events = self.tensorboard.glob(f"events.out.tfevents.*{EVENTS_SUFFIX}")
        self._remove([*checkpoint_files(self.checkpoints), *events])
        self._remove([path for path in own if path != self.about])

    def _remove(self, paths: list[Path]) -> None:
        """And the folders that this leaves empty."""
        for path in paths:
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                for folder in path.relative_to(self.path).parents[:-1]:
                    (self.path / folder).rmdir()


def read_curve(path: Path) -> list[CurvePoint]:
    try:
        rows = csv.DictReader(read_text(path, _MAX_BYTES).splitlines())
        return [
            CurvePoint(int(row["steps"]), int(row["games"]), float(row["loser_rate"]))
            for row in rows
        ]
    except (KeyError, TypeError, ValueError, csv.Error):
        raise ValueError(f"{path} must have the columns {', '.join(CurvePoint._fields)}") from None
