"""A whole benchmark, from its config to the content of results.json."""

from pathlib import Path

from drunkard_training.benchmark.entries import (
    Entry,
    as_failure,
    entries_of,
    learning_curves,
    with_code_loaded,
)
from drunkard_training.benchmark.experiments import Experiments
from drunkard_training.benchmark.folder import CELLS_FOLDER, FORMAT_VERSION, Document, Row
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
        self._entries = entries_of(config, beside)
        check_more_games(config, [entry.given_name for entry in self._entries])
        self._curves = learning_curves(self._entries)

    def run(
        self, out: Path, workers: int | None, scheduler: str | None, report: Progress
    ) -> tuple[Document, list[str]]:
        """Play the cells that `out` lacks. Returns the results and the errors."""
        limits = Limits(self._config.timeout, self._config.memory)
        entries = with_code_loaded(self._entries, limits, workers, scheduler, report)
        experiments = Experiments(self._config, entries, limits)
        store = Store(out / CELLS_FOLDER, workers, scheduler, report)
        done = store.run(experiments.jobs())
        results = {
            "format_version": FORMAT_VERSION,
            "versions": versions(),
            "config": self._config.model_dump(),
            "agents": [_about(entry) for entry in entries],
            **experiments.results(done),
            "curves": self._curves,
        }
        store.end()
        failures = [entry.failure for entry in entries if entry.failure]
        failures += [as_failure(job.name, error) for job, _, error in done.values() if error]
        return results, list(map(str, failures))


def _about(entry: Entry) -> Row:
    return {
        "name": entry.name,
        "cheats": entry.cheats,
        "control": entry.bundled == "random",
        "own": not entry.bundled,
    }
