"""What a sweep found: each setting's mean loser rate across its seeds."""

import dataclasses
import statistics
from pathlib import Path
from typing import Any, TypedDict

from drunkard_env.layout import VIEWS, View
from drunkard_training.evaluation.statistics import across_seeds
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.run import Run, RunPlan, read_run


class SettingResult(TypedDict):
    """One setting of a grid, as result.json has it. A figure is None if no run has finished."""

    setting: dict[str, Any]
    """Its values from the grid, by option."""
    seeds: list[int]
    """Those of its runs that finished."""
    loser_rates: list[float]
    """One for each of those seeds."""
    loser_rate: float | None
    """Their mean."""
    interval: tuple[float, float] | None
    """The mean's 95% interval across the seeds. One seed gives none."""
    fair_rate: float
    """1 / players."""
    view: View
    """What the learner saw."""
    against: str | None
    """The opponent that those figures are against."""
    loser_rate_against_random: float | None
    """The mean against random play."""


@dataclasses.dataclass(frozen=True, repr=False)
class Sweep:
    """The runs of a config with `seeds` or a `grid`."""

    folder: Path
    """It holds `summary.csv`, and the runs' folders in `jobs/`."""
    runs: list[Run]
    """Those that finished, setting by setting and seed by seed."""
    settings: list[SettingResult]
    """For each `setting` of the grid, a dict with its `loser_rate` and `interval` across seeds."""
    failed: dict[str, str]
    """The errors, by folder."""

    def __repr__(self) -> str:
        failures = [f"The run in {path} failed: {why}" for path, why in self.failed.items()]
        settings = map(_describe, self.settings)
        return "\n".join([f"The runs are in {self.folder}", *settings, *failures])


def summarise(
    plans_by_setting: list[list[RunPlan]], failed: dict[str, str], folder: RunFolder
) -> Sweep:
    """Read the finished runs, and write summary.csv and result.json."""
    all_runs: list[Run] = []
    results = []
    for plans in plans_by_setting:
        finished = [plan for plan in plans if str(plan.folder.path) not in failed]
        runs = {plan.config.seed: read_run(plan) for plan in finished}
        all_runs += runs.values()
        results.append(_result_of_setting(plans[0], runs))
    _write_table(results, folder)
    folder.write_json(folder.result, {"settings": results, "failed": failed})
    return Sweep(folder.path, all_runs, results, failed)


def _result_of_setting(plan: RunPlan, runs_by_seed: dict[int, Run]) -> SettingResult:
    runs = list(runs_by_seed.values())
    rates = [run.result.loser_rate for run in runs]
    return SettingResult(
        setting=plan.setting,
        seeds=list(runs_by_seed),
        loser_rates=rates,
        loser_rate=_mean(rates),
        interval=across_seeds(rates),
        fair_rate=1 / plan.config.rules.players,
        view=plan.config.view,
        against=runs[0].result.opponent if runs else None,
        loser_rate_against_random=_mean([run.against_random.loser_rate for run in runs]),
    )


def _mean(rates: list[float]) -> float | None:
    return statistics.fmean(rates) if rates else None


def _write_table(results: list[SettingResult], folder: RunFolder) -> None:
    figures = ("seeds", "loser_rate", "low", "high", "fair_rate", "against")
    header = [*results[0]["setting"], *figures, "loser_rate_against_random"]
    rows = [
        [
            *result["setting"].values(),
            len(result["seeds"]),
            result["loser_rate"],
            *(result["interval"] or ("", "")),
            result["fair_rate"],
            result["against"],
            result["loser_rate_against_random"],
        ]
        for result in results
    ]
    folder.write_csv(folder.summary, header, rows)


def _describe(result: SettingResult) -> str:
    options = [f"{option}={_as_typed(value)}" for option, value in result["setting"].items()]
    name = ", ".join(options) or "All runs"
    if VIEWS[result["view"]].cheats:
        name += " (cheats)"
    if not result["seeds"]:
        return f"{name}: no run finished."
    spread = "one seed, so no interval"
    if result["interval"]:
        low, high = result["interval"]
        spread = f"95% interval across {len(result['seeds'])} seeds {low:.2%} to {high:.2%}"
    return (
        f"{name}: mean loser rate {result['loser_rate']:.2%} against {result['against']} "
        f"({spread}; fair rate {result['fair_rate']:.2%})."
    )


def _as_typed(value: object) -> str:
    """A grid's values stay text until their option reads them, and a list would show its quotes."""
    if isinstance(value, list):
        return f"[{', '.join(map(_as_typed, value))}]"
    return str(value)
