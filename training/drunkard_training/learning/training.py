"""`train`: from a config and its options to a finished run or sweep."""

import contextlib
import itertools
import logging
import os
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import oslex

from drunkard_env.checks import thread_count
from drunkard_env.rules import has_tie_choice
from drunkard_training.config.reading import find_config, option_name
from drunkard_training.config.training import TrainingConfig, load_training_config
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.run import Run, RunPlan, read_run, train_and_evaluate
from drunkard_training.learning.sweep import (
    Sweep,
    check_begun,
    finish_runs,
    plan_runs,
    summarise,
)
from drunkard_training.progress import Progress, progress_bar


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

    `config` is a YAML file or the name of a bundled one: by default `ppo.yaml`, or with `resume`
    the run's own. Its options are changed by keywords, as in `steps=100_000` or
    `rules={"players": 3}`, or by `overrides`, as in `"rules.players=3"`. With `seeds` or a `grid`
    the result is a `Sweep`. `progress` gets what is being done, how much is done, and the total.
    `callback` gets the steps and the loser rate of each new point of the learning curve. If it
    returns False, the run ends there.
    """
    if resume and overwrite:
        raise ValueError("resume and overwrite rule each other out")
    workers = thread_count(workers, "workers")
    chosen = RunFolder(Path(out).expanduser()) if out else None
    if resume and chosen and not config and chosen.config.exists():
        config = chosen.config
    source, given = find_config(Path(config or "ppo.yaml")), _name_opponents(options)
    wanted = load_training_config(source, overrides, options)
    folder = chosen or RunFolder.default(source.stem, latest=True)
    if not (chosen or resume or overwrite or (wanted.is_sweep and folder.holds(wanted))):
        folder = RunFolder.default(source.stem, latest=False)
    if resume and not (folder.is_run or folder.config.exists()):
        raise ValueError(f"there is no run to resume in {folder.path}")

    settings = plan_runs(wanted, source, folder, given)
    plans = [plan for setting in settings for plan in setting]
    if callback and (wanted.is_sweep or scheduler):
        raise ValueError("a callback follows one run here: leave out seeds, grid and scheduler")
    changed = {option_name(re.split("[.=]", change)[0]) for change in (*overrides, *options)}
    is_stored = (folder.is_run and not overwrite) or RunFolder(source.parent).is_run
    _refuse_ignored_options(plans, changed, is_stored or wanted.format_version == 1)
    for plan in plans:
        _refuse_learning_nothing(plan.config, 0 if overwrite else plan.folder.steps_trained)
    with folder.claim(), progress_bar(progress) as report:
        if overwrite:
            folder.move_run_aside(wanted)
        elif folder.is_run and not (resume or wanted.is_sweep):
            raise ValueError(
                f"{folder.path} already holds a run. Go on with it with --resume, or start anew "
                "with --overwrite (in Python, resume=True or overwrite=True)"
            )
        folder.prepare(wanted)
        for plan in plans:
            check_begun(plan)
        try:
            if wanted.is_sweep:
                return summarise(settings, finish_runs(plans, workers, scheduler, report), folder)
            if not scheduler:
                plan = plans[0]
                with _global_generators_restored():
                    return read_run(plan, train_and_evaluate(plan, report, workers, callback))
            if errors := finish_runs(plans, workers, scheduler, report):
                raise ValueError(errors[str(folder.path)])
            return read_run(plans[0])
        except (KeyboardInterrupt, OSError):
            logging.getLogger(__name__).warning(
                f"Stopped. To go on, repeat it with --resume --out {oslex.quote(str(folder.path))} "
                f"(in Python, resume=True and out={str(folder.path)!r})"
            )
            raise


@contextlib.contextmanager
def _global_generators_restored() -> Iterator[None]:
    """SB3 seeds them for a run. The user's program then goes on with the numbers that it had."""
    import torch  # It takes seconds, so a config that is refused never waits for it.

    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _refuse_ignored_options(plans: list[RunPlan], changed: set[str], is_stored: bool) -> None:
    """A file's own options are let off if it is a stored one, or serves another learner."""
    ignored = set.intersection(*(plan.config.unused() for plan in plans))
    if "grid" in changed:
        changed = changed | plans[0].setting.keys()
    if is_stored or changed & {"algorithm", "opponent", "shaping"}:
        ignored &= changed
    for name, plan in itertools.product(sorted(ignored), plans):
        if getattr(plan.config, name) != TrainingConfig.model_fields[name].default:
            cause = "without self-play" if "snapshot" in name else f"on {plan.config.algorithm}"
            cause = "without shaping" if name in ("caution", "look_ahead") else cause
            raise ValueError(f"{name} has no effect {cause}: leave it out")


def _refuse_learning_nothing(config: TrainingConfig, steps_done: int) -> None:
    rules, left = config.rules, config.steps - steps_done
    if left > 0 and rules.reorder == "off" and not (has_tie_choice(rules) and rules.suits > 1):
        raise ValueError("nobody ever picks a card under these rules, so there is nothing to learn")
    if config.algorithm == "dqn" and 0 < left <= config.learning_starts:
        raise ValueError(
            f"DQN would learn nothing: its {left:,} steps to go end before learning_starts, "
            f"which is {config.learning_starts:,}"
        )


def _name_opponents(options: dict[str, Any]) -> dict[str, Any]:
    """A config holds only names, so put one in the place of each object. Returns the objects."""
    if "opponent" not in options:
        return {}
    opponents, given = options["opponent"], {}
    options["opponent"] = list(opponents) if isinstance(opponents, list | tuple) else [opponents]
    for place, opponent in enumerate(options["opponent"]):
        if not isinstance(opponent, str | os.PathLike):
            kind = getattr(opponent, "__name__", type(opponent).__name__)
            name = options["opponent"][place] = f"{kind} (Python object {place + 1})"
            given[name] = opponent
    return given
