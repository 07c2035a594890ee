"""The runs of a config: one for each seed and setting."""

import contextlib
import dataclasses
import statistics
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from drunkard_env.layout import VIEWS
from drunkard_env.policies import explain
from drunkard_training.config.training import TrainingConfig, sweep_runs
from drunkard_training.evaluation.statistics import across_seeds
from drunkard_training.jobs import Job, run_jobs
from drunkard_training.learning.checkpoints import checkpoint_files
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.opponent_files import digests_of, first_changed
from drunkard_training.learning.opponents import find_opponents, load_opponents
from drunkard_training.learning.run import Run, RunPlan, read_run, train_and_evaluate
from drunkard_training.progress import Progress

Files = dict[str, bytes]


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
        found = find_opponents(configs[0], source.parent, given)
        loaded = load_opponents(configs[0], found)
        digests = {name: digests_of(each, configs[0].rules) for name, each in loaded.items()}
        plans = []
        for each in configs:
            place = folder.job(number, each.seed) if config.is_sweep else folder
            plans.append(RunPlan(each, found, digests, place, setting))
        settings.append(plans)
    return settings


def check_begun(plan: RunPlan) -> None:
    """Refuse to go on with a run that was trained on something else."""
    folder = plan.folder
    folder.check(plan.config)
    if not (folder.steps_trained or checkpoint_files(folder.checkpoints)):
        return
    for name, digests in folder.read_about().get("opponents", {}).items():
        if not isinstance(digests, dict):  # A stored run may not have noted its opponents' files.
            continue
        if changed := first_changed(plan.opponents.get(name), digests):
            raise ValueError(
                f"{changed}, a file of the opponent, has changed since the run in {folder.path} "
                "trained against it. Restore it, or overwrite the run"
            )


def finish_runs(
    plans: list[RunPlan], workers: int, scheduler: str | None, report: Progress
) -> dict[str, str]:
    """Returns the errors by folder. A run that fails does not stop the rest."""
    failed = {}
    # Measuring a trained policy again is not worth sending to a cluster.
    for is_trained, cluster in ((True, None), (False, scheduler)):
        some = [plan for plan in plans if plan.is_trained == is_trained]
        jobs = [_job(plan, on_cluster=bool(cluster)) for plan in some]
        ending = run_jobs(jobs, workers, cluster, lambda _, *done: report("Runs", *done))
        with contextlib.closing(ending):
            for job, files, error in ending:
                if files:
                    _unpack(files, job.arguments["plan"])
                if error:
                    failed[job.name] = explain(error)
    return failed


def _job(plan: RunPlan, on_cluster: bool) -> Job:
    """Even a lone run gets a new process, so that its figure does not depend on `workers`."""
    checkpoints = checkpoint_files(plan.folder.checkpoints)
    to_resume = [plan.folder.about, *checkpoints] if checkpoints else []
    arguments = {"plan": plan, "files": _pack(plan.folder, to_resume) if on_cluster else None}
    return Job(str(plan.folder.path), _in_worker, (), arguments, "process", seed=plan.config.seed)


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


def _pack(folder: RunFolder, paths: list[Path]) -> Files:
    return {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in paths}


def _unpack(files: Files, plan: RunPlan) -> None:
    """The result goes last, as in a run."""
    folder = plan.folder
    with folder.claim():
        folder.prepare(plan.config)
        for name in sorted(files, key=lambda name: name == folder.result.name):
            folder.write(folder.path / name, files[name])


def summarise(settings: list[list[RunPlan]], failed: dict[str, str], folder: RunFolder) -> Sweep:
    """Write each setting's mean loser rate across its seeds."""
    rows: list[dict[str, Any]] = []
    runs: list[Run] = []
    for plans in settings:
        config, setting = plans[0].config, plans[0].setting
        done = {
            plan.config.seed: read_run(plan)
            for plan in plans
            if str(plan.folder.path) not in failed
        }
        rates = [run.result.loser_rate for run in done.values()]
        at_random = [run.against_random.loser_rate for run in done.values()]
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
                "against": runs[-1].result.opponent if done else None,
                "loser_rate_against_random": statistics.fmean(at_random) if done else None,
            }
        )
    last = ["fair_rate", "against", "loser_rate_against_random"]
    header = [*rows[0]["setting"], "seeds", "loser_rate", "low", "high", *last]
    lines = []
    for row in rows:
        figures = len(row["seeds"]), row["loser_rate"], *(row["interval"] or ("", ""))
        lines.append([*row["setting"].values(), *figures, *(row[name] for name in last)])
    folder.write_csv(folder.summary, header, lines)
    folder.write_json(folder.result, {"settings": rows, "failed": failed})
    return Sweep(folder.path, runs, rows, failed)


def _describe_setting(row: dict[str, Any]) -> str:
    name = (
        ", ".join(f"{option}={_as_typed(value)}" for option, value in row["setting"].items())
        or "All runs"
    )
    name += " (cheats)" if VIEWS[row["view"]].cheats else ""
    if not row["seeds"]:
        return f"{name}: no run finished."
    spread = "one seed, so no interval"
    if row["interval"]:
        low, high = row["interval"]
        spread = f"95% interval across {len(row['seeds'])} seeds {low:.2%} to {high:.2%}"
    return (
        f"{name}: mean loser rate {row['loser_rate']:.2%} against {row['against']} "
        f"({spread}; fair rate {row['fair_rate']:.2%})."
    )


def _as_typed(value: object) -> str:
    """A grid's values stay text until their option reads them, and a list would show its quotes."""
    if isinstance(value, list):
        return f"[{', '.join(map(_as_typed, value))}]"
    return str(value)
