"""`drunkard benchmark`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from drunkard_training.cli.terminal import SchedulerFlag, SetFlags, WorkersFlag, progress_bar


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
) -> None:
    """Play all agents at all tables, and write the report. Finished cells are not played again."""
    from drunkard_training.benchmark.run import RESULTS_FILE, run_benchmark
    from drunkard_training.report.writing import write_report
    from drunkard_training.settings.benchmark import BenchmarkConfig
    from drunkard_training.settings.reading import find_config

    errors = []
    if redraw:
        results = redraw / RESULTS_FILE if redraw.is_dir() else redraw
        out = out or results.parent
    else:
        source = find_config(config)
        options = BenchmarkConfig.load(source, overrides or ())
        out = out or Path("reports", source.stem)
        results = out / RESULTS_FILE
        try:
            with progress_bar() as report:
                errors = run_benchmark(options, source.parent, out, workers, scheduler, report)
        except KeyboardInterrupt:
            print("Stopped. The same command goes on from the finished cells.", file=sys.stderr)
            raise
    print(write_report(results, out))
    print(f"The report is in {out / 'report.html'}")
    if errors:
        raise ValueError(
            f"{len(errors)} cells failed, and the report says so. The first: {errors[0]}"
        )
