"""`drunkard train` and `benchmark`, which run a config."""

from pathlib import Path
from typing import Annotated

import typer

from drunkard_training.cli.flags import ChdirFlag, MemoryFlag, TimeoutFlag

SetFlags = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Override an option of the config. Repeatable."
    ),
]
WorkersFlag = Annotated[
    int | None, typer.Option(help="Jobs to run at once. By default one a core.")
]
SchedulerFlag = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
]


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
    from drunkard_training.learning.summary import Sweep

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


def benchmark(
    config: Annotated[
        str, typer.Option(help="A YAML file, or the name of a bundled one.")
    ] = "benchmark.yaml",
    out: Annotated[
        Path | None, typer.Option(help="The report's folder. By default one in reports/.")
    ] = None,
    overrides: SetFlags = None,
    redraw: Annotated[
        Path | None,
        typer.Option(metavar="RESULTS", help="Play nothing: draw the report of this results.json."),
    ] = None,
    workers: WorkersFlag = None,
    scheduler: SchedulerFlag = None,
    timeout: TimeoutFlag = None,
    memory: MemoryFlag = None,
    chdir: ChdirFlag = True,
) -> None:
    """Play all agents under all rule sets, and write the report."""
    from drunkard_training.benchmark.command import play_and_report, redraw_report
    from drunkard_training.config.benchmark import BenchmarkConfig
    from drunkard_training.config.reading import find_config

    if redraw:
        redraw_report(redraw, out)
        return
    flags: dict[str, object] = {}
    if timeout is not None:
        flags["timeout"] = timeout
    if memory is not None:
        flags["memory"] = memory
    if not chdir:
        flags["chdir"] = False
    source = find_config(config)
    options = BenchmarkConfig.load(source, overrides or (), flags)
    out = out or Path("reports", source.stem)
    play_and_report(options, source.parent, out, workers, scheduler)
