"""Several seeds and settings from one config, summarised across the seeds."""

import contextlib
import statistics
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from drunkard_env.files import write_atomically
from drunkard_env.seating import Player
from drunkard_training.config.training import TrainingConfig, sweep_runs
from drunkard_training.evaluation.statistics import across_seeds
from drunkard_training.jobs import Progress, run_jobs
from drunkard_training.learning.checkpoints import checkpoint_files
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.opponents import load_opponents
from drunkard_training.learning.verdict import check_opponents, finish_run

Files = dict[str, bytes]


class Job(NamedTuple):
    config: TrainingConfig
    opponents: dict[str, Player]
    folder: RunFolder


class Setting(NamedTuple):
    values: dict[str, Any]
    jobs: list[Job]


def plan_sweep(
    config: TrainingConfig, source: Path, folder: RunFolder, given: Mapping[str, Any]
) -> list[Setting]:
    """Check every run before any starts."""
    settings = []
    for number, (values, configs) in enumerate(sweep_runs(config, source), start=1):
        opponents = load_opponents(configs[0], source.parent, given)
        jobs = [Job(each, opponents, folder.job(number, each.seed)) for each in configs]
        settings.append(Setting(values, jobs))
    return settings


def check_jobs(settings: list[Setting]) -> None:
    """Refuse to go on if what is there already was trained on something else."""
    for setting in settings:
        for job in setting.jobs:
            job.folder.check(job.config, resume=True)
        config, opponents, _ = setting.jobs[0]
        check_opponents(config, opponents, [job.folder for job in setting.jobs])


def finish_jobs(
    jobs: list[Job], workers: int | None, scheduler: str | None, report: Progress
) -> dict[str, str]:
    """Train the runs that are not trained yet, and judge all. Returns the errors by folder."""
    trained = [job for job in jobs if job.folder.is_trained]
    due = [job for job in jobs if not job.folder.is_trained]
    if scheduler:
        parcels = [(job.config, job.opponents, _to_resume(job.folder)) for job in due]
        training = run_jobs(_finish_elsewhere, parcels, workers, scheduler, "processes")
    else:
        training = run_jobs(_finish_here, due, workers, None, "processes")
    judging = run_jobs(_finish_here, [(*job, workers) for job in trained], 1, None, "threads")
    errors, done = {}, 0
    report("Runs", done, len(jobs))
    for group, finishing in ((trained, judging), (due, training)):
        with contextlib.closing(finishing):
            for number, files, error in finishing:
                config, _, folder = group[number]
                if error:
                    errors[str(folder.path)] = str(error)
                elif files:
                    with folder.claim(config, resume=True):
                        _write_files(folder, files)
                done += 1
                report("Runs", done, len(jobs))
    return errors


def finish_on_cluster(job: Job, scheduler: str) -> None:
    """A single run, whose folder is claimed already."""
    parcel = (job.config, job.opponents, _to_resume(job.folder))
    ((_, files, error),) = run_jobs(_finish_elsewhere, [parcel], None, scheduler, "processes")
    if error:
        raise ValueError(f"the run in {job.folder.path} failed: {error}")
    _write_files(job.folder, files)


def summarise(
    settings: list[Setting], errors: dict[str, str], folder: RunFolder
) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for setting in settings:
        results = [
            job.folder.read_result() for job in setting.jobs if str(job.folder.path) not in errors
        ]
        rates = [result["loser_rate"] for result in results]
        rows.append(
            {
                "setting": setting.values,
                "seeds": [result["seed"] for result in results],
                "loser_rates": rates,
                "loser_rate": statistics.fmean(rates) if rates else None,
                "interval": across_seeds(rates),
                "fair_rate": 1 / setting.jobs[0].config.rules.players,
                "view": setting.jobs[0].config.view,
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
    folder.write_csv(folder.summary, header, lines)
    folder.write_json(folder.result, {"settings": rows, "failed": errors})
    return rows


def _finish_here(
    config: TrainingConfig, opponents: dict[str, Player], folder: RunFolder, threads: int | None = 1
) -> None:
    with folder.claim(config, resume=True):
        finish_run(config, opponents, folder, threads=threads)


def _finish_elsewhere(config: TrainingConfig, opponents: dict[str, Player], files: Files) -> Files:
    """A worker shares no disk with us, so a run's files travel there and back."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch))
        with folder.claim(config, resume=True):
            _write_files(folder, files)
            finish_run(config, opponents, folder, threads=1)
        paths = [path for path in folder.path.glob("**/[!.]*") if path.is_file()]
        return _read_files(folder, [path for path in paths if path != folder.config])


def _to_resume(folder: RunFolder) -> Files:
    checkpoints = checkpoint_files(folder.checkpoints)
    return _read_files(folder, [folder.about, *checkpoints] if checkpoints else [])


def _read_files(folder: RunFolder, paths: list[Path]) -> Files:
    return {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in paths}


def _write_files(folder: RunFolder, files: Files) -> None:
    """The result goes last, as in a run."""
    for name in sorted(files, key=lambda name: name == folder.result.name):
        path = folder.path / name
        if path.parent == folder.path:
            folder.write(path, files[name])
        else:
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, files[name])
