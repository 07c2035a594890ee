"""`train`: from a config and its options to a finished run or sweep."""

import contextlib
import logging
import os
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import oslex

from drunkard_env import AgentLike
from drunkard_env.checks import thread_count
from drunkard_training.config.reading import find_config
from drunkard_training.config.training import TrainingConfig, load_training_config
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.refusals import (
    refuse_changed_opponent,
    refuse_ignored_options,
    refuse_learning_nothing,
)
from drunkard_training.learning.run import Run, RunPlan, read_run, train_and_evaluate
from drunkard_training.learning.summary import Sweep, summarise
from drunkard_training.learning.sweep import finish_runs, plan_runs
from drunkard_training.progress import Progress, progress_bar

_DEFAULT_CONFIG = "ppo.yaml"


def train(
    config: str | os.PathLike[str] | None = None,
    *overrides: str,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    callback: Callable[[int, float], object] | None = None,
    **options: Any,
) -> Run | Sweep:
    """Train a policy, and measure it against its opponent, as `drunkard train` does.

    Args:
        config: A YAML file, or the name of a bundled one. By default it is `ppo.yaml`, or with
            `resume` the run's own.
        *overrides: Options of the config to change, as text: `"rules.players=3"`.
        out: The run's folder. By default it is a new one in `runs/`.
        resume: Go on from the last checkpoint.
        overwrite: Start anew. The folder's old run moves to `replaced/`.
        workers: How many cores to use. By default all. The result is the same.
        scheduler: The address of a Dask cluster to train on.
        progress: Takes the place of the bar. It gets what is being done, how much is done, and
            the total.
        callback: It gets the steps and the loser rate of each new point of the learning curve.
            If it returns False, the run ends there.
        **options: Options of the config to change, as values: `steps=100_000` or
            `rules={"players": 3}`. docs/config.md lists them.

    Returns:
        A `Sweep` if the config has `seeds` or a `grid`, and else a `Run`.
    """
    if resume and overwrite:
        raise ValueError("resume and overwrite rule each other out")
    workers = thread_count(workers, "workers")
    given_folder = RunFolder(Path(out).expanduser()) if out else None

    # Read the config.
    config_file = _config_file(config, given_folder, resume)
    opponent_objects = _put_names_for_objects(options)
    wanted = load_training_config(config_file, overrides, options)
    if callback and (wanted.is_sweep or scheduler):
        raise ValueError("a callback follows one run here: leave out seeds, grid and scheduler")

    # Plan its runs, and refuse what is wrong before anything is written.
    folder = given_folder or _default_folder(config_file.stem, wanted, resume or overwrite)
    if resume and not (folder.is_run or folder.config.exists()):
        raise ValueError(f"there is no run to resume in {folder.path}")
    plans_by_setting = plan_runs(wanted, config_file, folder, opponent_objects)
    plans = [plan for setting in plans_by_setting for plan in setting]
    continues_a_run = folder.is_run and not overwrite
    comes_from_a_run = RunFolder(config_file.parent).is_run
    is_stored = continues_a_run or comes_from_a_run or wanted.format_version == 1
    refuse_ignored_options(plans, changes=[*overrides, *options], is_stored=is_stored)
    for plan in plans:
        steps_done = 0 if overwrite else plan.folder.steps_trained
        refuse_learning_nothing(plan.config, steps_done)

    # Train. The claim is a lock, which keeps other processes out of the folder.
    with folder.claim(), progress_bar(progress) as report:
        _prepare(folder, wanted, plans, resume, overwrite)
        with _saying_how_to_go_on(folder):
            if wanted.is_sweep:
                failed = finish_runs(plans, workers, scheduler, report)
                return summarise(plans_by_setting, failed, folder)
            (plan,) = plans
            if scheduler:
                return _train_on_cluster(plan, scheduler, report)
            with _global_generators_restored():
                result = train_and_evaluate(plan, report, workers, callback)
            return read_run(plan, result)


def _config_file(
    config: str | os.PathLike[str] | None, folder: RunFolder | None, resume: bool
) -> Path:
    if config:
        return find_config(Path(config))
    if resume and folder and folder.config.exists():
        return folder.config
    return find_config(_DEFAULT_CONFIG)


def _put_names_for_objects(options: dict[str, Any]) -> dict[str, AgentLike]:
    """A config holds only names, so each opponent that is an object gets one in the options.

    Returns:
        The objects, by those names.
    """
    if "opponent" not in options:
        return {}
    given = options["opponent"]
    opponents = list(given) if isinstance(given, list | tuple) else [given]
    objects = {}
    for place, opponent in enumerate(opponents):
        if not isinstance(opponent, str | os.PathLike):
            kind = getattr(opponent, "__name__", type(opponent).__name__)
            name = f"{kind} (Python object {place + 1})"
            objects[name] = opponent
            opponents[place] = name
    options["opponent"] = opponents
    return objects


def _default_folder(name: str, config: TrainingConfig, takes_latest: bool) -> RunFolder:
    """A new one, unless the call is about the latest. A sweep that is given again goes on there."""
    latest = RunFolder.latest(name)
    if takes_latest or (config.is_sweep and latest.holds(config)):
        return latest
    return RunFolder.new(name)


def _prepare(
    folder: RunFolder, config: TrainingConfig, plans: list[RunPlan], resume: bool, overwrite: bool
) -> None:
    """Make a claimed folder ready, or refuse if that would harm a run in it."""
    if overwrite:
        folder.move_run_aside(config)
    elif folder.is_run and not (resume or config.is_sweep):
        raise ValueError(
            f"{folder.path} already holds a run. Go on with it with --resume, or start anew "
            "with --overwrite (in Python, resume=True or overwrite=True)"
        )
    folder.prepare(config)
    for plan in plans:
        plan.folder.check(plan.config)
        refuse_changed_opponent(plan)


def _train_on_cluster(plan: RunPlan, scheduler: str, report: Progress) -> Run:
    failed = finish_runs([plan], workers=1, scheduler=scheduler, report=report)
    if failed:
        raise ValueError(failed[str(plan.folder.path)])
    return read_run(plan)


@contextlib.contextmanager
def _saying_how_to_go_on(folder: RunFolder) -> Iterator[None]:
    """After Ctrl-C or a full disk, tell the user how to resume."""
    try:
        yield
    except (KeyboardInterrupt, OSError):
        path = str(folder.path)
        logging.getLogger(__name__).warning(
            f"Stopped. To go on, repeat it with --resume --out {oslex.quote(path)} "
            f"(in Python, resume=True and out={path!r})"
        )
        raise


@contextlib.contextmanager
def _global_generators_restored() -> Iterator[None]:
    """SB3 seeds the global random generators. Afterwards, give the user's program its own back."""
    import torch  # It takes seconds, so a config that is refused never waits for it.

    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
