"""Several seeds and settings from one config, summarised across the seeds."""

import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from drunkard_env import Agent
from drunkard_env.files import write_atomically, write_json
from drunkard_training.evaluation.result import FORMAT_VERSION
from drunkard_training.evaluation.statistics import across_seeds
from drunkard_training.jobs import run_jobs
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.opponents import load_opponents
from drunkard_training.settings.training import TrainingConfig, sweep_runs
from drunkard_training.spreadsheet import csv_text

Files = dict[str, bytes]


class Run(NamedTuple):
    config: TrainingConfig
    opponents: dict[str, Agent]
    folder: RunFolder


class Setting(NamedTuple):
    values: dict[str, Any]
    runs: list[Run]


def plan_sweep(config: TrainingConfig, source: Path, folder: RunFolder) -> list[Setting]:
    """Check every run before any starts."""
    settings = []
    for number, (values, configs) in enumerate(sweep_runs(config, source), start=1):
        opponents = load_opponents(configs[0], source.parent)
        paths = [folder.jobs / f"setting-{number}-seed-{each.seed}" for each in configs]
        runs = [
            Run(each, opponents, RunFolder(path)) for each, path in zip(configs, paths, strict=True)
        ]
        settings.append(Setting(values, runs))
    return settings


def finish_runs(
    runs: list[Run],
    workers: int | None,
    scheduler: str | None,
    report: Callable[[str, int, int], None],
) -> dict[str, str]:
    """Train the runs that have no result yet. Returns the errors by folder."""
    due, errors = [run for run in runs if not run.folder.result.exists()], {}
    report("Runs", len(runs) - len(due), len(runs))
    if scheduler:
        parcels = [
            (run.config, run.opponents, _files_in(run.folder.path, "checkpoints/*")) for run in due
        ]
        jobs = run_jobs(_train_elsewhere, parcels, workers, scheduler, prefer="processes")
    else:
        jobs = run_jobs(_train_here, due, workers, None, prefer="processes")
    for done, (number, files, error) in enumerate(jobs, start=len(runs) - len(due) + 1):
        folder = due[number].folder
        if error:
            errors[str(folder.path)] = error
        _write_files(folder, files or {})
        report("Runs", done, len(runs))
    return errors


def summarise(
    settings: list[Setting], errors: dict[str, str], folder: RunFolder
) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for setting in settings:
        results = [run.folder.read_result() for run in setting.runs if run.folder.result.exists()]
        rates = [result["loser_rate"] for result in results]
        rows.append(
            {
                "setting": setting.values,
                "seeds": [result["seed"] for result in results],
                "loser_rates": rates,
                "loser_rate": statistics.fmean(rates) if rates else None,
                "interval": across_seeds(rates),
                "fair_rate": 1 / setting.runs[0].config.rules.players,
                "view": setting.runs[0].config.view,
            }
        )
    header = [*settings[0].values, "seeds", "loser_rate", "low", "high", "fair_rate"]
    lines = [
        [
            *row["setting"].values(),
            len(row["seeds"]),
            row["loser_rate"],
            *(row["interval"] or ("", "")),
            row["fair_rate"],
        ]
        for row in rows
    ]
    write_atomically(folder.summary, csv_text(header, lines))
    write_json(
        folder.result, {"format_version": FORMAT_VERSION, "settings": rows, "failed": errors}
    )
    return rows


def _train_here(config: TrainingConfig, opponents: dict[str, Agent], folder: RunFolder) -> None:
    from drunkard_training.learning.run import train  # Only the workers need torch.

    with folder.claim(config, resume=True):
        train(config, opponents, folder, threads=1)


def _train_elsewhere(
    config: TrainingConfig, opponents: dict[str, Agent], checkpoints: Files
) -> Files:
    """A worker shares no disk with us, so a run's files travel there and back."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch))
        _write_files(folder, {folder.config.name: config.to_yaml().encode()} | checkpoints)
        _train_here(config, opponents, folder)
        return _files_in(folder.path, "**/[!.]*")


def _files_in(folder: Path, pattern: str) -> Files:
    paths = [path for path in folder.glob(pattern) if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _write_files(folder: RunFolder, files: Files) -> None:
    """The config goes first and the result last, as in a run."""
    for name in sorted(
        files, key=lambda name: (name == folder.result.name, name != folder.config.name)
    ):
        (folder.path / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder.path / name, files[name])
