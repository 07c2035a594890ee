"""A whole benchmark, from its config to the content of results.json."""

from pathlib import Path
from typing import Any

from drunkard_env.files import read_json, write_json
from drunkard_training.benchmark.contestants import (
    as_failure,
    contestants_of,
    described,
    failed_row,
    learning_curves,
)
from drunkard_training.benchmark.experiments import Experiments
from drunkard_training.benchmark.folder import CELLS_FOLDER, FORMAT_VERSION
from drunkard_training.benchmark.plan import check_more_games
from drunkard_training.config.benchmark import BenchmarkConfig
from drunkard_training.limits import Limits
from drunkard_training.progress import Progress
from drunkard_training.store import Store
from drunkard_training.versions import versions

_CELL_BYTES = 64 * 2**20


class Benchmark:
    """Making one checks the agents' names, and writes nothing."""

    def __init__(self, config: BenchmarkConfig, beside: Path) -> None:
        self._config, self._contestants = config, contestants_of(config, beside)
        check_more_games(config, [who.options.shown_name for who in self._contestants])
        self._curves = learning_curves(self._contestants)

    def run(
        self, out: Path, workers: int | None, scheduler: str | None, report: Progress
    ) -> tuple[dict[str, Any], list[str]]:
        """Play the cells that `out` lacks. Returns the results and the errors."""
        config, store = self._config, Store(out / CELLS_FOLDER, _read_cell, _write_cell, lasts=True)
        limits = Limits(config.timeout, config.memory)
        contestants = described(self._contestants, limits, workers, scheduler, report)
        experiments = Experiments(config, contestants)
        done, failures = {}, [who.failure for who in contestants if who.failure]
        for job, cell, error in store.run(experiments.jobs(), workers, scheduler, report):
            if error:
                failures.append(as_failure(job.name, error))
            done[job] = failed_row(failures[-1]) if error else cell
        agents = [
            {"name": who.name, "cheats": who.cheats}
            | {"control": who.bundled == "random", "own": not who.bundled}
            for who in contestants
        ]
        about = {"format_version": FORMAT_VERSION, "versions": versions()}
        about |= {"config": config.model_dump(), "agents": agents}
        results = about | experiments.results(done) | {"curves": self._curves}
        return results, list(map(str, failures))


def _read_cell(path: Path) -> Any:
    return read_json(path, _CELL_BYTES, FORMAT_VERSION)["cell"]


def _write_cell(path: Path, cell: dict[str, Any]) -> None:
    write_json(path, {"format_version": FORMAT_VERSION, "cell": cell})
