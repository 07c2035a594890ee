"""The runs of a config, one for each seed and setting: planning them, and running them as jobs."""

import contextlib
import tempfile
from collections.abc import Mapping
from pathlib import Path

from drunkard_env import AgentLike
from drunkard_env.policies import explain
from drunkard_training.config.training import TrainingConfig, sweep_runs
from drunkard_training.jobs import Job, run_jobs
from drunkard_training.learning.checkpoints import checkpoint_files
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.opponent_files import digests_of
from drunkard_training.learning.opponents import find_opponents, load_opponents
from drunkard_training.learning.run import RunPlan, train_and_evaluate
from drunkard_training.progress import Progress

Files = dict[str, bytes]
"""A run's files, by their paths in its folder."""


def plan_runs(
    config: TrainingConfig,
    config_file: Path,
    folder: RunFolder,
    opponent_objects: Mapping[str, AgentLike],
) -> list[list[RunPlan]]:
    """For each setting, a plan for each seed. All opponents are checked before any run starts."""
    plans_by_setting = []
    for number, (setting, configs) in enumerate(sweep_runs(config, config_file), start=1):
        any_seed = configs[0]
        opponents = find_opponents(any_seed, config_file.parent, opponent_objects)
        loaded = load_opponents(any_seed, opponents)
        digests = {name: digests_of(player, any_seed.rules) for name, player in loaded.items()}
        plans = []
        for run_config in configs:
            run_folder = folder.job(number, run_config.seed) if config.is_sweep else folder
            plans.append(RunPlan(run_config, opponents, digests, run_folder, setting))
        plans_by_setting.append(plans)
    return plans_by_setting


def finish_runs(
    plans: list[RunPlan], workers: int, scheduler: str | None, report: Progress
) -> dict[str, str]:
    """Train and measure each run. One that fails stops no other. Returns the errors by folder."""
    trained = [plan for plan in plans if plan.is_trained]
    untrained = [plan for plan in plans if not plan.is_trained]
    # Measuring a trained policy again is not worth sending to a cluster.
    failed = _run_all(trained, workers, scheduler=None, report=report)
    return failed | _run_all(untrained, workers, scheduler, report)


def _run_all(
    plans: list[RunPlan], workers: int, scheduler: str | None, report: Progress
) -> dict[str, str]:
    def report_runs(_what: str, done: int, total: int) -> None:
        report("Runs", done, total)

    plan_of = {_job(plan, on_cluster=bool(scheduler)): plan for plan in plans}
    failed = {}
    with contextlib.closing(run_jobs(list(plan_of), workers, scheduler, report_runs)) as finishing:
        for job, files, error in finishing:
            if files:
                _unpack(files, plan_of[job])
            if error:
                failed[job.name] = explain(error)
    return failed


def _job(plan: RunPlan, on_cluster: bool) -> Job:
    """Even a lone run gets a new process, so that its figure does not depend on `workers`."""
    name = str(plan.folder.path)
    seed = plan.config.seed
    if not on_cluster:
        return Job(name, _train_in_place, (), {"plan": plan}, "process", seed=seed)
    to_resume_from = checkpoint_files(plan.folder.checkpoints)
    if to_resume_from:
        to_resume_from.insert(0, plan.folder.about)
    arguments = {"plan": plan, "files": _pack(plan.folder, to_resume_from)}
    return Job(name, _train_in_a_copy, (), arguments, "process", seed=seed)


def _train_in_place(plan: RunPlan) -> None:
    train_and_evaluate(plan)


def _train_in_a_copy(plan: RunPlan, files: Files) -> Files:
    """A cluster's worker shares no disk with us, so a run's files travel both ways."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch))
        plan = plan._replace(folder=folder)
        _unpack(files, plan)
        train_and_evaluate(plan)
        not_hidden = folder.path.glob("**/[!.]*")
        made = [path for path in not_hidden if path.is_file() and path != folder.config]
        return _pack(folder, made)


def _pack(folder: RunFolder, paths: list[Path]) -> Files:
    return {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in paths}


def _unpack(files: Files, plan: RunPlan) -> None:
    """The result goes last, since it marks a finished run."""
    folder = plan.folder
    with folder.claim():
        folder.prepare(plan.config)
        for name in sorted(files, key=lambda name: name == folder.result.name):
            folder.write(folder.path / name, files[name])
