"""A whole benchmark, from its config to results.json."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from drunkard_env.files import read_json, write_json
from drunkard_training.benchmark.experiments import Experiments
from drunkard_training.benchmark.plan import contestants_of, learning_curves, tables_of
from drunkard_training.benchmark.store import Store
from drunkard_training.own_files import hold
from drunkard_training.provenance import versions
from drunkard_training.settings.benchmark import BenchmarkConfig

FORMAT_VERSION = 1
RESULTS_FILE = "results.json"
_CELLS_FOLDER = "cells"
_MAX_BYTES = 64 * 2**20


def run_benchmark(
    config: BenchmarkConfig,
    beside: Path,
    out: Path,
    workers: int | None,
    scheduler: str | None,
    report: Callable[[str, int, int], None],
) -> list[str]:
    """Play the cells that `out` lacks, and write results.json. Returns the errors."""
    contestants, tables = contestants_of(config, beside), tables_of(config)
    experiments, curves = (
        Experiments(config, contestants, tables),
        learning_curves(contestants, tables),
    )
    if (out / RESULTS_FILE).exists() and not (out / _CELLS_FOLDER).is_dir():
        raise ValueError(
            f"{out} holds a {RESULTS_FILE} that could not be made again; choose another --out"
        )
    out.mkdir(parents=True, exist_ok=True)
    with hold(out):
        store = Store(out / _CELLS_FOLDER)
        errors = store.fill(experiments.jobs(), workers, scheduler, report)
        about = {
            "format_version": FORMAT_VERSION,
            "versions": versions(),
            "config": config.model_dump(),
            "agents": [
                {"name": who.name, "cheats": who.cheats, "control": who.is_control}
                for who in contestants
            ],
        }
        write_json(out / RESULTS_FILE, about | experiments.results(store) | {"curves": curves})
    return errors


def read_results(path: Path) -> dict[str, Any]:
    return read_json(path, _MAX_BYTES, FORMAT_VERSION)
