"""`drunkard train`."""

from pathlib import Path
from typing import Annotated

import typer

from drunkard_training.cli.terminal import SchedulerFlag, SetFlags, WorkersFlag


def train(
    config: Annotated[
        str | None,
        typer.Option(help="A YAML file, or the name of a bundled one. [default: ppo.yaml]"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder. By default a new one in runs/.")
    ] = None,
    overrides: SetFlags = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the last checkpoint.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Start anew. The old run moves to replaced/.")
    ] = False,
    workers: WorkersFlag = None,
    scheduler: SchedulerFlag = None,
) -> None:
    """Train a policy, and say whether it beats random play."""
    from drunkard_training.learning import training
    from drunkard_training.learning.sweep import Sweep

    run = training.train(
        config,
        *overrides or (),
        out=out,
        resume=resume,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
    )
    print(run)
    if isinstance(run, Sweep) and run.failed:
        raise ValueError(
            f"{len(run.failed)} of the runs failed, and the same command tries them again. "
            f"The first: {next(iter(run.failed.values()))}"
        )
