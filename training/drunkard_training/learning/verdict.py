"""Bringing one run to its verdict. That is always measured anew, so none is ever out of date."""

import contextlib
import logging
from typing import Any

from drunkard_agents.registry import AGENTS
from drunkard_agents.trained.files import load_policy
from drunkard_env import Agent
from drunkard_env.seating import Player
from drunkard_training.config.training import TrainingConfig
from drunkard_training.evaluation.comparison import compare
from drunkard_training.evaluation.measuring import evaluate
from drunkard_training.evaluation.result import Result
from drunkard_training.jobs import Progress
from drunkard_training.learning.checkpoints import checkpoint_files, last_checkpoint
from drunkard_training.learning.folder import RunFolder
from drunkard_training.storage import versions

_SAMPLE_GAMES = 24
_BASELINES = [name for name, bundled in AGENTS.items() if bundled.baseline]
_BASELINE_GAMES = 20_000
_STORED = (
    *("loser_rate", "interval", "fair_rate", "games", "unfinished", "mean_tricks", "verdict"),
    "smallest_edge",
)


def finish_run(
    config: TrainingConfig,
    opponents: dict[str, Player],
    folder: RunFolder,
    report: Progress = lambda *_: None,
    threads: int | None = None,
) -> Result:
    """Train in a claimed folder, unless that is done, and write `result.json`."""
    if folder.is_trained:
        steps = folder.read_result().get("steps")
        with contextlib.suppress(ValueError):  # A spreadsheet may have had the curve open.
            if curve := last_checkpoint(folder.checkpoints).curve:
                folder.write_curve(curve)
    else:
        from drunkard_training.learning.run import learn  # Only this needs torch.

        if config.algorithm == "dqn" and config.steps <= config.learning_starts:
            logging.getLogger(__name__).warning(
                "This run will learn nothing: its steps end before learning_starts."
            )
        about = {"config": config.resolved(), "seed": config.seed, "versions": versions()}
        folder.write_json(folder.about, about | {"opponents": _samples(config, opponents)})
        steps = learn(config, opponents, folder, report)

    # The last policy, never a picked one, plays random play and then each fixed opponent.
    network, games = load_policy(folder.policy), config.evaluation_games

    def against(name: str, opponent: Player | None) -> Result:
        def progress(played: int) -> None:
            report(f"Evaluating against {name}", played, games)

        return evaluate(network, config.rules, games, config.seed, opponent, threads, progress)

    result, responses = against("random play", None), {}
    for name, opponent in opponents.items():
        if name != "random":
            met = against(name, opponent)
            # A better response may exist, so the end of the interval is a lower bound.
            exploited = max(met.fair_rate - met.interval[1], 0.0)
            responses[name] = _fields(met) | {"exploited_by_at_least": exploited}
    played = {"rules": vars(config.rules), "view": config.view, "seed": config.seed}
    met_too = {"opponents": responses, "baselines": _baselines(network, config, report, threads)}
    folder.write_json(folder.result, _fields(result) | played | met_too | {"steps": steps})
    return result


def _baselines(
    network: Agent, config: TrainingConfig, report: Progress, threads: int | None
) -> dict[str, Any]:
    """The policy against each, game by game, on the first of its evaluation deals."""
    compared = compare(
        network,
        *_BASELINES,
        games=min(config.evaluation_games, _BASELINE_GAMES),
        seed=config.seed,
        threads=threads,
        progress=lambda done, total: report("Comparing", done, total),
    )
    rates = {row.agent: row.result.loser_rate for row in compared.rows if row.result}
    return {
        pair.second: {"loser_rate": rates[pair.second], "games": compared.games}
        | {"difference": pair.difference, "interval": pair.interval, "verdict": pair.verdict}
        for pair in compared.pairs[: len(_BASELINES)]
    }


def check_opponents(
    config: TrainingConfig, opponents: dict[str, Player], folders: list[RunFolder]
) -> None:
    """Refuse to go on with training that was done against an opponent who now plays otherwise."""
    begun = [each for each in folders if each.is_trained or checkpoint_files(each.checkpoints)]
    now = _samples(config, opponents) if begun else {}
    for folder in begun:
        for name, sample in folder.read_about().get("opponents", {}).items():
            if sample and sample != now.get(name):
                raise ValueError(
                    f"the opponent {name} has changed since the run in {folder.path} trained "
                    "against it. Restore it, or start again with --overwrite"
                )


def _samples(config: TrainingConfig, opponents: dict[str, Player]) -> dict[str, list[float] | None]:
    """How each opponent fares on a few fixed deals, if that repeats.

    Its source would not tell what files it reads. One other pick changes a game's length.
    """

    def sample(opponent: Player) -> list[float]:
        result = evaluate(opponent, config.rules, _SAMPLE_GAMES, threads=1)
        return [result.loser_rate, result.mean_tricks]

    return {
        name: first if (first := sample(opponent)) == sample(opponent) else None
        for name, opponent in opponents.items()
        if name != "random"
    }


def _fields(result: Result) -> dict[str, Any]:
    return {name: getattr(result, name) for name in _STORED}
