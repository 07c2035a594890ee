"""One run. `train_and_evaluate` shows it from top to bottom."""

import contextlib
import dataclasses
import io
import logging
from pathlib import Path
from typing import Any, NamedTuple

from drunkard_agents.registry import AGENTS
from drunkard_agents.trained.files import load_policy, policy_bytes
from drunkard_env import Agent
from drunkard_env.layout import VIEWS
from drunkard_env.policies import Player
from drunkard_env.policies.names import BUNDLED
from drunkard_training.config.training import SELF, TrainingConfig
from drunkard_training.evaluation.comparison import compare
from drunkard_training.evaluation.measuring import evaluate
from drunkard_training.evaluation.ranking import points
from drunkard_training.evaluation.result import Result
from drunkard_training.learning.checkpoints import last_checkpoint
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.opponents import Snapshots, opponent_for
from drunkard_training.progress import Progress, unheard
from drunkard_training.versions import versions

_BASELINES = [BUNDLED + name for name, bundled in AGENTS.items() if bundled.baseline]
_BASELINE_GAMES = 20_000


class RunPlan(NamedTuple):
    config: TrainingConfig
    opponents: dict[str, Player]
    samples: dict[str, list[float] | None]
    """How the opponents play now, so that a resume notices a change."""
    folder: RunFolder
    setting: dict[str, Any]
    """Its values from a sweep's grid."""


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


def train_and_evaluate(
    plan: RunPlan, report: Progress = unheard, threads: int | None = 1
) -> Result:
    """Train from the last checkpoint, if there is one. Returns the result against random play."""
    config, opponents, samples, folder, _ = plan
    with folder.claim():
        folder.prepare(config)
        if folder.is_trained:
            steps = folder.read_result().get("steps")
            with contextlib.suppress(ValueError):  # A spreadsheet may have had the curve open.
                if curve := last_checkpoint(folder.checkpoints).curve:
                    folder.write_curve(curve)
        else:
            # These take seconds to import, so a config that is refused never waits for them.
            from drunkard_training import plotting
            from drunkard_training.learning import models
            from drunkard_training.learning.callback import RunCallback
            from drunkard_training.learning.rewards import TrainingEnv

            if config.algorithm == "dqn" and config.steps <= config.learning_starts:
                logging.getLogger(__name__).warning(
                    "This run will learn nothing: its steps end before learning_starts."
                )
            about = {"config": config.resolved(), "seed": config.seed, "versions": versions()}
            about["opponents"] = samples
            folder.write_json(folder.about, about)

            with models.torch_on_one_thread():
                # Set up the games and the model.
                state, pool = last_checkpoint(folder.checkpoints), Snapshots(config.view)
                env = TrainingEnv(config, opponent_for(config, {**opponents, SELF: pool}))
                model = models.build_model(config, env, state.steps)
                if state.steps:
                    models.restore_model(model, state.model)
                elif SELF in config.opponent:
                    state.snapshots = [models.network_of(model, config)] * config.snapshots
                pool.networks = state.snapshots

                # Learn. SB3 adds the steps that it is given to those already done.
                left = max(config.steps - state.steps, 0)
                with contextlib.closing(RunCallback(config, folder, env, state, report)) as notes:
                    model.learn(left, callback=notes, reset_num_timesteps=False, log_interval=None)

                # Save what was learned.
                steps, archive = state.steps, io.BytesIO()
                model.save(archive)
                folder.write(folder.model, archive.getvalue())
                folder.write(folder.policy, policy_bytes(models.network_of(model, config)))
                plot = plotting.curve_figure(
                    {config.algorithm: state.curve}, 1 / config.rules.players
                )
                folder.write(folder.plot, plotting.picture_bytes(plot))
                folder.write_json(
                    folder.about, about | {"training_seconds": round(state.seconds, 1)}
                )

        # Evaluate the last policy, never a picked one. That is always done anew, so no result is
        # ever out of date.
        network = load_policy(folder.policy)
        result = _evaluate(network, config, "random play", None, report, threads)
        stored = result.figures()
        stored |= {"rules": vars(config.rules), "view": config.view, "seed": config.seed}
        stored["opponents"] = {
            name: _as_response(_evaluate(network, config, name, opponent, report, threads))
            for name, opponent in opponents.items()
            if name != "random"
        }
        stored["baselines"] = _baselines(network, config, report, threads)
        folder.write_json(folder.result, stored | {"steps": steps})
    return result


def _evaluate(
    network: Agent,
    config: TrainingConfig,
    name: str,
    opponent: Player | None,
    report: Progress,
    threads: int | None,
) -> Result:
    def progress(_what: str, played: int, games: int) -> None:
        report(f"Evaluating against {name}", played, games)

    games = config.evaluation_games
    return evaluate(network, config.rules, games, config.seed, opponent, threads, progress)


def _as_response(result: Result) -> dict[str, Any]:
    """A better response may exist, so the end of the interval is a lower bound."""
    exploited = max(result.fair_rate - result.interval[1], 0.0)
    return result.figures() | {"exploited_by_at_least": exploited}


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
        progress=lambda _what, done, total: report("Comparing", done, total),
    )
    rates = {row.agent: row.result.loser_rate for row in compared.rows if row.result}
    return {
        pair.second: {"loser_rate": rates[pair.second], "games": compared.games}
        | {"difference": pair.difference, "interval": pair.interval, "verdict": pair.verdict}
        for pair in compared.pairs[: len(_BASELINES)]
    }


def read_run(plan: RunPlan, measured: Result | None = None) -> Run:
    """A result that was `measured` in this process has its games, which the file has not."""
    opponents, folder = plan.opponents, plan.folder
    result, responses = folder.read_result(), []
    policy = "the policy (cheats)" if VIEWS[result["view"]].cheats else "the policy"
    for opponent, met in result["opponents"].items():
        cheats = opponent in opponents and opponents[opponent].cheats
        name = f"{opponent} (cheats)" if cheats else opponent
        gain = 100 * met["exploited_by_at_least"]
        responses += [
            Result.from_json(met).sentence(policy, name),
            f"So {name} can be exploited by at least {gain:.1f} points.",
        ]
    verdict = Result.from_json(result)
    baselines = [_describe_baseline(*each) for each in result.get("baselines", {}).items()]
    return Run(folder.path, measured or verdict, [*responses, verdict.sentence(policy), *baselines])


def _describe_baseline(name: str, met: dict[str, Any]) -> str:
    low, high = map(points, met["interval"])
    finding = {"inconclusive": "Not clearly different from"}.get(
        met["verdict"], f"{met['verdict'].capitalize()} than"
    )
    return (
        f"{finding} {name}, which loses {met['loser_rate']:.2%}: {points(met['difference'])} "
        f"points ({low} to {high}) on the same {met['games']:,} deals."
    )
