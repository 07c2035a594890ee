"""A whole benchmark, from its config to the content of results.json."""

from pathlib import Path
from typing import Any

from drunkard_training.benchmark.contestants import (
    Contestant,
    as_failure,
    contestants_of,
    described,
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


class Benchmark:
    """Making one checks the agents' names, and writes nothing."""

    def __init__(self, config: BenchmarkConfig, beside: Path) -> None:
        self._config = config
        self._contestants = contestants_of(config, beside)
        check_more_games(config, [who.given_name for who in self._contestants])
        self._curves = learning_curves(self._contestants)

    def run(
        self, out: Path, workers: int | None, scheduler: str | None, report: Progress
    ) -> tuple[dict[str, Any], list[str]]:
        """Play the cells that `out` lacks. Returns the results and the errors."""
        limits = Limits(self._config.timeout, self._config.memory)
        contestants = described(self._contestants, limits, workers, scheduler, report)
        experiments = Experiments(self._config, contestants, limits)
        store = Store(out / CELLS_FOLDER, workers, scheduler, report)
        done = store.run(experiments.jobs())
        results = {
            "format_version": FORMAT_VERSION,
            "versions": versions(),
            "config": self._config.model_dump(),
            "agents": [_about(who) for who in contestants],
            **experiments.results(done),
            "curves": self._curves,
        }
        store.end()
        failures = [who.failure for who in contestants if who.failure]
        failures += [as_failure(job.name, error) for job, _, error in done.values() if error]
        return results, list(map(str, failures))


def _about(who: Contestant) -> dict[str, Any]:
    return {
        "name": who.name,
        "cheats": who.cheats,
        "control": who.bundled == "random",
        "own": not who.bundled,
    }
