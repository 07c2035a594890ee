"""`train`: from a config and its options to a finished run or sweep."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from drunkard_training.config.reading import find_config
from drunkard_training.config.training import load_training_config
from drunkard_training.jobs import Progress, worker_count
from drunkard_training.learning import sweep
from drunkard_training.learning.finished import Run, Sweep, finished_run
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.opponents import load_opponents
from drunkard_training.learning.verdict import finish_run


def train(
    config: str | os.PathLike[str] | None = None,
    *overrides: str,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Run | Sweep:
    """Train a policy, and measure it against random play, as `drunkard train` does.

    `config` is a YAML file or the name of a bundled one: by default `ppo.yaml`, or with `resume`
    the run's own. Its options are changed by keywords, as in `steps=100_000` or
    `rules={"players": 3}`, or by `overrides`, as in `"rules.players=3"`. With `seeds` or a `grid`
    the result is a `Sweep`. `progress` gets what is being done, how much is done, and the total.
    """
    if resume and overwrite:
        raise ValueError("--resume and --overwrite rule each other out")
    workers, report = worker_count(workers), progress or (lambda *_: None)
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

    if wanted.is_sweep:
        settings = sweep.plan_sweep(wanted, source, folder, given)
    else:
        only = sweep.Job(wanted, load_opponents(wanted, source.parent, given), folder)
        settings = [sweep.Setting({}, [only])]
    jobs = [job for setting in settings for job in setting.jobs]
    with folder.claim(wanted, resume or wanted.is_sweep, overwrite):
        sweep.check_jobs(settings)
        try:
            if wanted.is_sweep:
                errors = sweep.finish_jobs(jobs, workers, scheduler, report)
                rows = sweep.summarise(settings, errors, folder)
                finished = [job for job in jobs if str(job.folder.path) not in errors]
                runs = [finished_run(job.folder, job.opponents) for job in finished]
                return Sweep(folder.path, runs, rows, errors)
            if scheduler and not folder.is_trained:
                sweep.finish_on_cluster(only, scheduler)
                return finished_run(folder, only.opponents)
            result = finish_run(*only, report, workers)
            return dataclasses.replace(finished_run(folder, only.opponents), result=result)
        except (KeyboardInterrupt, OSError) as stop:
            stop.add_note(f"Stopped. To go on, repeat it with: --resume --out {folder.path}")
            raise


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
