"""The runs of a config: one for each seed and setting. A plain run is a sweep of one."""

import contextlib
import dataclasses
import statistics
import tempfile
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path
from typing import Any

from drunkard_env.files import write_atomically
from drunkard_env.layout import VIEWS
from drunkard_env.seating import explain
from drunkard_training.config.training import TrainingConfig, sweep_runs
from drunkard_training.config.wording import switch
from drunkard_training.evaluation.result import Result
from drunkard_training.evaluation.statistics import across_seeds
from drunkard_training.jobs import Job, run_jobs
from drunkard_training.learning.checkpoints import checkpoint_files
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.opponents import load_opponents, sample_play
from drunkard_training.learning.run import Run, RunPlan, read_run, train_and_evaluate
from drunkard_training.progress import Progress

Files = dict[str, bytes]
Ending = tuple[RunPlan, Result | Exception | None]
"""A run with its error, or with its result if it ran in this process."""


@dataclasses.dataclass(frozen=True, repr=False)
class Sweep:
    """The runs of a config with `seeds` or a `grid`."""

    folder: Path
    runs: list[Run]
    """Those that finished, setting by setting and seed by seed."""
    settings: list[dict[str, Any]]
    """For each `setting` of the grid, its `loser_rate` and `interval` across the seeds."""
    failed: dict[str, str]
    """The errors, by folder."""

    def __repr__(self) -> str:
        failures = [f"The run in {path} failed: {why}" for path, why in self.failed.items()]
        settings = map(_describe_setting, self.settings)
        return "\n".join([f"The runs are in {self.folder}", *settings, *failures])


def plan_runs(
    config: TrainingConfig, source: Path, folder: RunFolder, given: Mapping[str, Any]
) -> list[list[RunPlan]]:
    """For each setting, a plan for each seed. All are checked before any starts."""
    settings = []
    for number, (setting, configs) in enumerate(sweep_runs(config, source), start=1):
        opponents = load_opponents(configs[0], source.parent, given)
        folders = [folder.job(number, each.seed) if config.is_sweep else folder for each in configs]
        settings.append(
            [
                RunPlan(each, opponents, at, setting)
                for each, at in zip(configs, folders, strict=True)
            ]
        )
    return settings


def check_begun(plans: list[RunPlan]) -> None:
    """Refuse to go on with a setting's runs if they were trained on something else."""
    for plan in plans:
        plan.folder.check(plan.config)
    folders = [plan.folder for plan in plans]
    begun = [each for each in folders if each.is_trained or checkpoint_files(each.checkpoints)]
    now = sample_play(plans[0].config, plans[0].opponents) if begun else {}
    for folder in begun:
        for name, sample in folder.read_about().get("opponents", {}).items():
            if sample and sample != now.get(name):
                raise ValueError(
                    f"the opponent {name} has changed since the run in {folder.path} trained "
                    f"against it. Restore it, or start again with {switch('overwrite')}"
                )


def finish_runs(
    plans: list[RunPlan], workers: int, scheduler: str | None, report: Progress
) -> Generator[Ending, None, None]:
    """Yield each run as it ends. One that fails does not stop the rest.

    Only training is worth sending elsewhere. `report` hears of the runs in this process.
    """
    due = [plan for plan in plans if not plan.folder.is_trained]
    away = due if scheduler or min(workers, len(due)) > 1 else []
    for plan in [plan for plan in plans if plan.folder.is_trained or not away]:
        try:
            yield plan, train_and_evaluate(plan, report, workers)
        except Exception as error:
            yield plan, error
    jobs = []
    for plan in away:
        arguments = {"plan": plan, "files": _to_resume(plan.folder) if scheduler else None}
        jobs.append(Job(str(plan.folder.path), _in_worker, (), arguments, "process"))
    with contextlib.closing(run_jobs(jobs, workers, scheduler)) as ending:
        for job, files, failure in ending:
            if files:
                _unpack(files, job.arguments["plan"])
            yield job.arguments["plan"], failure


def _in_worker(plan: RunPlan, files: Files | None) -> Files | None:
    """A cluster's worker shares no disk with us, so there a run's files travel both ways."""
    if files is None:
        train_and_evaluate(plan)
        return None
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch))
        _unpack(files, plan._replace(folder=folder))
        train_and_evaluate(plan._replace(folder=folder))
        paths = [path for path in folder.path.glob("**/[!.]*") if path.is_file()]
        return _pack(folder, [path for path in paths if path != folder.config])


def _to_resume(folder: RunFolder) -> Files:
    checkpoints = checkpoint_files(folder.checkpoints)
    return _pack(folder, [folder.about, *checkpoints] if checkpoints else [])


def _pack(folder: RunFolder, paths: list[Path]) -> Files:
    return {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in paths}


def _unpack(files: Files, plan: RunPlan) -> None:
    """The result goes last, as in a run."""
    config, _, folder, _ = plan
    with folder.claim(lambda: folder.check(config)):
        folder.prepare(config)
        for name in sorted(files, key=lambda name: name == folder.result.name):
            path = folder.path / name
            if path.parent == folder.path:
                folder.write(path, files[name])
            else:
                path.parent.mkdir(exist_ok=True)
                write_atomically(path, files[name])


def failures_in(ending: Iterable[Ending], total: int, report: Progress) -> dict[str, str]:
    """Wait for all runs. Returns the errors by folder."""
    failed = {}
    report("Runs", 0, total)
    for done, (plan, end) in enumerate(ending, start=1):
        if isinstance(end, Exception):
            failed[str(plan.folder.path)] = explain(end)
        report("Runs", done, total)
    return failed


def summarise(settings: list[list[RunPlan]], failed: dict[str, str], folder: RunFolder) -> Sweep:
    """Write each setting's mean loser rate across its seeds."""
    rows: list[dict[str, Any]] = []
    runs: list[Run] = []
    for plans in settings:
        config, _, _, setting = plans[0]
        done = {
            plan.config.seed: read_run(plan)
            for plan in plans
            if str(plan.folder.path) not in failed
        }
        rates = [run.result.loser_rate for run in done.values()]
        runs += done.values()
        rows.append(
            {
                "setting": setting,
                "seeds": list(done),
                "loser_rates": rates,
                "loser_rate": statistics.fmean(rates) if rates else None,
                "interval": across_seeds(rates),
                "fair_rate": 1 / config.rules.players,
                "view": config.view,
            }
        )
    header = [*rows[0]["setting"], "seeds", "loser_rate", "low", "high", "fair_rate"]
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
    folder.write_json(folder.result, {"settings": rows, "failed": failed})
    return Sweep(folder.path, runs, rows, failed)


def _describe_setting(row: dict[str, Any]) -> str:
    name = ", ".join(f"{option}={value}" for option, value in row["setting"].items()) or "All runs"
    name += " (cheats)" if VIEWS[row["view"]].cheats else ""
    if not row["seeds"]:
        return f"{name}: no run finished."
    spread = "one seed, so no interval"
    if row["interval"]:
        low, high = row["interval"]
        spread = f"95% interval across {len(row['seeds'])} seeds {low:.2%} to {high:.2%}"
    return (
        f"{name}: mean loser rate {row['loser_rate']:.2%} against random play "
        f"({spread}; fair rate {row['fair_rate']:.2%})."
    )
