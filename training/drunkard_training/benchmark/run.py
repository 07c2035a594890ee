"""A whole benchmark, from its config to the content of results.json."""

from pathlib import Path
from typing import Any

from drunkard_training.benchmark.experiments import Experiments
from drunkard_training.benchmark.folder import CELLS_FOLDER, FORMAT_VERSION
from drunkard_training.benchmark.plan import (
    check_more_games,
    contestants_of,
    describe_code,
    learning_curves,
)
from drunkard_training.benchmark.store import Store
from drunkard_training.config.benchmark import BenchmarkConfig
from drunkard_training.jobs import Progress
from drunkard_training.storage import versions


class Benchmark:
    """Making one checks the agents' names, and writes nothing."""

    def __init__(self, config: BenchmarkConfig, beside: Path) -> None:
        self._config, self._contestants = config, contestants_of(config, beside)
        check_more_games(config, self._contestants)
        self._curves = learning_curves(self._contestants)

    def run(
        self, out: Path, workers: int | None, scheduler: str | None, report: Progress
    ) -> tuple[dict[str, Any], list[str]]:
        """Play the cells that `out` lacks. Returns the results and the errors."""
        config, store = self._config, Store(out / CELLS_FOLDER)
        if scheduler and config.timeout:
            raise ValueError("timeout works on this machine only: leave out --scheduler")
        contestants = describe_code(self._contestants, workers, config.timeout, report)
        experiments = Experiments(config, contestants)
        store.fill(experiments.jobs(), workers, scheduler, config.timeout, report)
        agents = [
            {"name": who.name, "cheats": who.cheats, "control": who.source == "random"}
            | {"own": who.own}
            for who in contestants
        ]
        about = {"format_version": FORMAT_VERSION, "versions": versions()}
        about |= {"config": config.model_dump(), "agents": agents}
        results = about | experiments.results(store) | {"curves": self._curves}
        return results, experiments.failures(store)
