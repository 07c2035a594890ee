"""One run. `train_and_evaluate` shows it from top to bottom."""

import base64
import contextlib
import copy
import dataclasses
import html
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from drunkard_agents.registry import AGENTS
from drunkard_agents.trained.files import load_policy, policy_bytes
from drunkard_env import Agent
from drunkard_env.layout import VIEWS
from drunkard_env.policies import Player, resolve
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

    @property
    def is_trained(self) -> bool:
        return self.folder.steps_trained >= self.config.steps


@dataclasses.dataclass(frozen=True, repr=False)
class Run:
    """A finished run."""

    folder: Path
    result: Result
    """Against the opponents that it trained against, `self` left out."""
    against_random: Result
    _lines: list[str]

    @property
    def agent(self) -> Agent:
        """The trained policy."""
        return load_policy(self.folder)

    def __repr__(self) -> str:
        return "\n".join([f"The run is in {self.folder}", *self._lines])

    def _repr_html_(self) -> str:
        page = "".join(f"<p>{html.escape(line)}</p>" for line in repr(self).splitlines())
        if (plot := RunFolder(self.folder).plot).exists():
            source = f"data:image/png;base64,{base64.b64encode(plot.read_bytes()).decode()}"
            page += f'<img src="{source}" width="560" alt="The learning curve">'
        return page


def train_and_evaluate(
    plan: RunPlan,
    report: Progress = unheard,
    threads: int | None = 1,
    callback: Callable[[int, float], object] | None = None,
) -> Result:
    """Train from the last checkpoint, if there is one, and measure the last policy."""
    config, opponents, samples, folder, _ = plan
    # A policy's result against itself is always the fair rate, so `self` is no measure.
    # Code from a file is loaded anew, so that measuring cannot change what the learner meets.
    rivals = {name: copy.deepcopy(one) if one.source else one for name, one in opponents.items()}
    rival = resolve(mix) if (mix := opponent_for(config, rivals)) else None
    with folder.claim():
        folder.prepare(config)
        if plan.is_trained:
            steps = folder.steps_trained
            with contextlib.suppress(ValueError):  # A spreadsheet may have had the curve open.
                if curve := last_checkpoint(folder.checkpoints).curve:
                    folder.write_curve(curve)
        else:
            # These take seconds to import, so a config that is refused never waits for them.
            from drunkard_training import plotting
            from drunkard_training.learning import models
            from drunkard_training.learning.callback import RunCallback
            from drunkard_training.learning.training_env import training_env

            folder.move_aside([folder.result])  # A run that gets more steps is unfinished again.
            about = {"config": config.resolved(), "seed": config.seed, "versions": versions()}
            about["opponents"] = samples
            folder.write_json(folder.about, about)

            with models.torch_on_one_thread():
                # Set up the games and the model.
                state, pool = last_checkpoint(folder.checkpoints), Snapshots(config.view)
                env = training_env(config, opponent_for(config, {**opponents, SELF: pool}))
                model = models.build_model(config, env, state.steps)
                if state.steps:
                    models.restore_model(model, state.model)
                elif SELF in config.opponent:
                    state.snapshots = [models.network_of(model, config)] * config.snapshots
                pool.networks = state.snapshots

                # Learn. SB3 adds the steps that it is given to those already done.
                left = max(config.steps - state.steps, 0)
                notes = RunCallback(config, folder, rival, state, report, callback)
                with contextlib.closing(notes):
                    model.learn(left, callback=notes, reset_num_timesteps=False, log_interval=None)

                # Save what was learned.
                steps, archive = state.steps, io.BytesIO()
                model.save(archive)
                folder.write(folder.model, archive.getvalue())
                folder.write(folder.policy, policy_bytes(models.network_of(model, config)))
                label = f"against {rival.label if rival else 'random play'}"
                plot = plotting.curve_figure({label: state.curve}, 1 / config.rules.players)
                folder.write(folder.plot, plotting.picture_bytes(plot))
                folder.write_json(
                    folder.about, about | {"training_seconds": round(state.seconds, 1)}
                )

        # Evaluate the last policy, never a picked one. That is always done anew, so no result is
        # ever out of date.
        network, games = load_policy(folder.policy), config.evaluation_games
        others = {name: each for name, each in rivals.items() if name != "random"}
        met = {
            each: evaluate(network, config.rules, games, config.seed, each, threads, report)
            for each in dict.fromkeys([rival, *others.values(), None])
        }
        stored = _as_stored(met[rival]) | {"against_random": _as_stored(met[None])}
        stored |= {"rules": vars(config.rules), "view": config.view, "seed": config.seed}
        stored["opponents"] = {name: _as_stored(met[each]) for name, each in others.items()}
        stored["baselines"] = _baselines(network, config, report, threads)
        folder.write_json(folder.result, stored | {"steps": steps})
    return met[rival]


def _as_stored(result: Result) -> dict[str, Any]:
    """A better response may exist, so the end of the interval is a lower bound."""
    exploited = max(result.fair_rate - result.interval[1], 0.0)
    return result.figures() | {"opponent": result.opponent, "exploited_by_at_least": exploited}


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
    config, stored = plan.config, plan.folder.read_result()
    policy = "the policy (cheats)" if VIEWS[config.view].cheats else "the policy"

    def result_of(met: dict[str, Any]) -> Result:
        about: dict[str, Any] = {"rules": config.rules, "seed": config.seed, "view": config.view}
        return dataclasses.replace(Result.from_json(met), opponent=met["opponent"], **about)

    result, against_random = result_of(stored), result_of(stored["against_random"])
    lines = [result.sentence(policy, result.opponent)]
    for met in stored["opponents"].values():
        lines.append(result_of(met).sentence(policy, met["opponent"]))
        if gain := round(100 * met["exploited_by_at_least"], 1):
            lines.append(f"So {met['opponent']} can be exploited by at least {gain} points.")
    lines.append(against_random.sentence(policy))
    lines += [_describe_baseline(*each) for each in stored["baselines"].items()]
    return Run(plan.folder.path, measured or result, against_random, list(dict.fromkeys(lines)))


def _describe_baseline(name: str, met: dict[str, Any]) -> str:
    low, high = map(points, met["interval"])
    is_clear = met["verdict"] != "inconclusive"
    finding = f"{met['verdict'].capitalize()} than" if is_clear else "Not clearly different from"
    return (
        f"{finding} {name}, which loses {met['loser_rate']:.2%}: {points(met['difference'])} "
        f"points ({low} to {high}) on the same {met['games']:,} deals."
    )
