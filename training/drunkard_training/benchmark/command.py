"""`drunkard benchmark` from top to bottom: play, write the report, and tell the user."""

import sys
from pathlib import Path

from drunkard_env.files import json_text
from drunkard_training.benchmark.folder import RESULTS_FILE, Document, ReportFolder, read_results
from drunkard_training.benchmark.report.writing import write_report
from drunkard_training.benchmark.run import Benchmark
from drunkard_training.config.benchmark import BenchmarkConfig
from drunkard_training.progress import progress_bar


def play_and_report(
    config: BenchmarkConfig, beside: Path, out: Path, workers: int | None, scheduler: str | None
) -> None:
    """Play a benchmark, and write its report to `out`. `beside` is the config's folder.

    Raises:
        ValueError: If the config is wrong, or, once the report is written, if an agent failed.
    """
    benchmark = Benchmark(config, beside)
    folder = ReportFolder(out)
    with folder.claim():
        folder.check()
        try:
            with progress_bar() as report:
                document, errors = benchmark.run(out, workers, scheduler, report)
        except KeyboardInterrupt:
            print("Stopped. The same command goes on from the finished cells.", file=sys.stderr)
            raise
        folder.write(out / RESULTS_FILE, json_text(document))
        _write_and_tell(document, out / RESULTS_FILE, folder)
    if errors:
        raise ValueError(f"not everything was played, and the report says so. First, {errors[0]}")


def redraw_report(results: Path, out: Path | None) -> None:
    """Write the report of a results.json, or of a folder that has one. Nothing is played."""
    if results.is_dir():
        results = results / RESULTS_FILE
    document = read_results(results)
    folder = ReportFolder(out or results.parent)
    with folder.claim():
        folder.check()
        folder.write(folder.path / RESULTS_FILE, results.read_bytes())
        _write_and_tell(document, results, folder)


def _write_and_tell(document: Document, source: Path, folder: ReportFolder) -> None:
    answer = write_report(document, source, folder)
    print(answer)
    print(f"The report is in {folder.path / 'report.html'}")
