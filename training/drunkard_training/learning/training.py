"""`train`: from a config and its options to a finished run or sweep."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from drunkard_training.config.reading import find_config
from drunkard_training.config.training import load_training_config
from drunkard_training.config.wording import shell_word, switch, worded
from drunkard_training.jobs import worker_count
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.run import Run, read_run
from drunkard_training.learning.sweep import (
    Sweep,
    check_begun,
    failures_in,
    finish_runs,
    plan_runs,
    summarise,
)
from drunkard_training.progress import Progress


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
        raise ValueError(f"{switch('resume')} and {switch('overwrite')} rule each other out")
    workers, report = worker_count(workers), progress or _unheard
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
    with folder.claim(lambda: folder.check(wanted, resume or wanted.is_sweep, overwrite)):
        folder.prepare(wanted, overwrite)
        for setting in settings:
            check_begun(setting)
        # A sweep reports how many runs are done, and a single run how far it has come.
        ending = finish_runs(plans, workers, scheduler, _unheard if wanted.is_sweep else report)
        with _saying_how_to_go_on(folder.path), contextlib.closing(ending):
            if wanted.is_sweep:
                return summarise(settings, failures_in(ending, len(plans), report), folder)
            ((plan, end),) = ending
            if isinstance(end, Exception):
                raise end
            run = read_run(plan)
            return dataclasses.replace(run, result=end or run.result)


def _unheard(_what: str, _done: int, _total: int) -> None:
    pass


@contextlib.contextmanager
def _saying_how_to_go_on(folder: Path) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, OSError) as stop:
        again = worded(
            f"--resume --out {shell_word(str(folder))}", f"resume=True, out={str(folder)!r}"
        )
        stop.add_note(f"Stopped. To go on, repeat it with: {again}")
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
