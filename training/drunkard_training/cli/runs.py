"""`drunkard train` and `benchmark`, which run a config."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from drunkard_training.cli.flags import ChdirFlag, MemoryFlag, TimeoutFlag
from drunkard_training.progress import progress_bar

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
    from drunkard_env.files import json_text
    from drunkard_training.benchmark.folder import RESULTS_FILE, ReportFolder, read_results
    from drunkard_training.benchmark.report.writing import write_report
    from drunkard_training.benchmark.run import Benchmark
    from drunkard_training.config.benchmark import BenchmarkConfig
    from drunkard_training.config.reading import find_config

    errors: list[str] = []
    if redraw:
        results = redraw / RESULTS_FILE if redraw.is_dir() else redraw
        document, folder = read_results(results), ReportFolder(out or results.parent)
        with folder.claim():
            folder.check()
            folder.write(folder.path / RESULTS_FILE, results.read_bytes())
            print(write_report(document, results, folder))
    else:
        source = find_config(config)
        given = {"timeout": timeout, "memory": memory, "chdir": None if chdir else False}
        flags = {name: value for name, value in given.items() if value is not None}
        planned = Benchmark(BenchmarkConfig.load(source, overrides or (), flags), source.parent)
        folder = ReportFolder(out or Path("reports", source.stem))
        results = folder.path / RESULTS_FILE
        with folder.claim():
            folder.check()
            try:
                with progress_bar() as report:
                    document, errors = planned.run(folder.path, workers, scheduler, report)
            except KeyboardInterrupt:
                print("Stopped. The same command goes on from the finished cells.", file=sys.stderr)
                raise
            folder.write(results, json_text(document))
            print(write_report(document, results, folder))
    print(f"The report is in {folder.path / 'report.html'}")
    if errors:
        raise ValueError(f"not everything was played, and the report says so. First, {errors[0]}")
