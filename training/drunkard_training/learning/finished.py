"""What `train` returns, and how it reads."""

import dataclasses
from pathlib import Path
from typing import Any

from drunkard_agents.trained.files import load_policy
from drunkard_env import Agent
from drunkard_env.layout import VIEWS
from drunkard_env.seating import Player
from drunkard_training.evaluation.result import Result
from drunkard_training.learning.folder import RunFolder


@dataclasses.dataclass(frozen=True, repr=False)
class Run:
    """A finished run."""

    folder: Path
    result: Result
    """Against random play."""
    _lines: list[str]

    @property
    def agent(self) -> Agent:
        """The trained policy."""
        return load_policy(self.folder)

    def __repr__(self) -> str:
        return "\n".join([f"The run is in {self.folder}", *self._lines])


@dataclasses.dataclass(frozen=True, repr=False)
class Sweep:
    """The runs of a config with `seeds` or a `grid`."""

    folder: Path
    runs: list[Run]
    """Those that finished, setting by setting and seed by seed."""
    settings: list[dict[str, Any]]
    """For each `setting` of the grid, its `loser_rate` and `interval` across the seeds."""
    failed: dict[str, str]
    """The errors, by folder."""

    def __repr__(self) -> str:
        failures = [f"The run in {path} failed: {why}" for path, why in self.failed.items()]
        settings = map(_describe_setting, self.settings)
        return "\n".join([f"The runs are in {self.folder}", *settings, *failures])


def finished_run(folder: RunFolder, opponents: dict[str, Player]) -> Run:
    result, responses = folder.read_result(), []
    policy = "the policy (cheats)" if VIEWS[result["view"]].cheats else "the policy"
    for opponent, met in result["opponents"].items():
        name = opponent + " (cheats)" * (opponent in opponents and opponents[opponent].cheats)
        points = 100 * met["exploited_by_at_least"]
        responses += [
            Result.from_json(met).sentence(policy, name),
            f"So {name} can be exploited by at least {points:.1f} points.",
        ]
    verdict = Result.from_json(result)
    baselines = [_describe_baseline(*each) for each in result.get("baselines", {}).items()]
    return Run(folder.path, verdict, [*responses, verdict.sentence(policy), *baselines])


def _describe_baseline(name: str, met: dict[str, Any]) -> str:
    low, high = (100 * end for end in met["interval"])
    finding = {"inconclusive": "Not clearly different from"}.get(
        met["verdict"], f"{met['verdict'].capitalize()} than"
    )
    return (
        f"{finding} {name}, which loses {met['loser_rate']:.2%}: {100 * met['difference']:+.1f} "
        f"points ({low:+.1f} to {high:+.1f}) on the same {met['games']:,} deals."
    )


def _describe_setting(row: dict[str, Any]) -> str:
    name = ", ".join(f"{option}={value}" for option, value in row["setting"].items()) or "All runs"
    name += " (cheats)" if VIEWS[row["view"]].cheats else ""
    if not row["seeds"]:
        return f"{name}: no run finished."
    spread = "one seed, so no interval"
    if row["interval"]:
        low, high = row["interval"]
        spread = f"95% interval across {len(row['seeds'])} seeds {low:.2%} to {high:.2%}"
    return (
        f"{name}: mean loser rate {row['loser_rate']:.2%} against random play "
        f"({spread}; fair rate {row['fair_rate']:.2%})."
    )
