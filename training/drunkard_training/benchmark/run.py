"""A whole benchmark, from its config to the content of results.json."""

from pathlib import Path
from typing import Any

from drunkard_training.benchmark.experiments import Experiments
from drunkard_training.benchmark.folder import CELLS_FOLDER, FORMAT_VERSION
from drunkard_training.benchmark.plan import contestants_of, learning_curves
from drunkard_training.benchmark.store import Store
from drunkard_training.config.benchmark import BenchmarkConfig
from drunkard_training.jobs import Progress
from drunkard_training.storage import versions


class Benchmark:
    """Making one loads the agents and plans the games, and writes nothing."""

    def __init__(self, config: BenchmarkConfig, beside: Path) -> None:
        self._config, self._contestants = config, contestants_of(config, beside)
        self._experiments = Experiments(config, self._contestants)
        self._curves = learning_curves(self._contestants)

    def run(
        self, out: Path, workers: int | None, scheduler: str | None, report: Progress
    ) -> tuple[dict[str, Any], list[str]]:
        """Play the cells that `out` lacks. Returns the results and the errors."""
        store = Store(out / CELLS_FOLDER)
        errors = self._experiments.failures()
        errors += store.fill(self._experiments.jobs(), workers, scheduler, report)
        about = {
            "format_version": FORMAT_VERSION,
            "versions": versions(),
            "config": self._config.model_dump(),
            "agents": [
                {"name": who.name, "cheats": who.cheats, "control": who.is_control, "own": who.own}
                for who in self._contestants
            ],
        }
        return about | self._experiments.results(store) | {"curves": self._curves}, errors
