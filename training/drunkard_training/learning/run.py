"""One run. `train_and_evaluate` shows it from top to bottom."""

import base64
import contextlib
import dataclasses
import html
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from drunkard_agents.trained.files import load_policy
from drunkard_env import Agent, AgentLike
from drunkard_env.layout import VIEWS
from drunkard_env.policies import Player
from drunkard_training.config.training import TrainingConfig
from drunkard_training.evaluation.ranking import points
from drunkard_training.evaluation.result import Result
from drunkard_training.learning.checkpoints import last_checkpoint
from drunkard_training.learning.final_games import FinalGames
from drunkard_training.learning.folder import RunFolder
from drunkard_training.learning.opponent_files import Digests
from drunkard_training.progress import Progress, no_progress
from drunkard_training.versions import versions


class RunPlan(NamedTuple):
    """All that one run needs. It can be sent to another process or machine."""

    config: TrainingConfig
    opponents: dict[str, AgentLike]
    """Not loaded yet: each run loads its own, so that none meets what another left behind."""
    opponent_digests: dict[str, Digests]
    """Of the opponents' files, so that a resume notices a change."""
    folder: RunFolder
    setting: dict[str, Any]
    """Its values from a sweep's grid."""

    @property
    def is_trained(self) -> bool:
        """Whether the folder already holds a policy with the config's steps."""
        return self.folder.steps_trained >= self.config.steps


@dataclasses.dataclass(frozen=True, repr=False)
class Run:
    """A finished run."""

    folder: Path
    """Where its files are: the policy, the result and the learning curve."""
    result: Result
    """Against the opponents that it trained against, `self` left out."""
    against_random: Result
    """Against random play, whoever it trained against."""
    _lines: list[str]

    @property
    def agent(self) -> Agent:
        """The trained policy."""
        return load_policy(self.folder)

    def __repr__(self) -> str:
        return "\n".join([f"The run is in {self.folder}", *self._lines])

    def _repr_html_(self) -> str:
        page = "".join(f"<p>{html.escape(line)}</p>" for line in repr(self).splitlines())
        plot = RunFolder(self.folder).plot
        if plot.exists():
            source = f"data:image/png;base64,{base64.b64encode(plot.read_bytes()).decode()}"
            page += f'<img src="{source}" width="560" alt="The learning curve">'
        return page


def train_and_evaluate(
    plan: RunPlan,
    report: Progress = no_progress,
    threads: int | None = 1,
    callback: Callable[[int, float], object] | None = None,
) -> Result:
    """Train from the last checkpoint, if there is one, and measure the last policy.

    Args:
        plan: The config, its opponents and its folder.
        report: Is told what is being done, how much is done, and the total.
        threads: At most so many play the final games. None is one a core.
        callback: Gets the steps and the loser rate of each point of the learning curve.

    Returns:
        The policy's result against the opponents that it trained against.
    """
    folder = plan.folder
    final_games = FinalGames(plan.config, plan.opponents, report, threads)
    with folder.claim():
        folder.prepare(plan.config)
        if plan.is_trained:
            steps = folder.steps_trained
            _write_curve_again(folder)
        else:
            steps = _train(plan, final_games.opponent, report, callback)
        # It is the last policy, never a picked one, and even a finished run is measured anew.
        result, figures = final_games.play(load_policy(folder.policy))
        folder.write_json(folder.result, figures | {"steps": steps})
    return result


def _train(
    plan: RunPlan,
    curve_opponent: Player | None,
    report: Progress,
    callback: Callable[[int, float], object] | None,
) -> int:
    """Learn, and save what was learned. Returns the steps that the run has now done."""
    # These take seconds to import, so a config that is refused never waits for them.
    from drunkard_training.learning import learner, models
    from drunkard_training.learning.callback import RunCallback

    config = plan.config
    folder = plan.folder
    folder.move_aside([folder.result])  # A run that gets more steps is unfinished again.
    about = _about(plan)
    folder.write_json(folder.about, about)

    with models.torch_on_one_thread():
        checkpoint = last_checkpoint(folder.checkpoints)  # A new run gets an empty one.
        model = learner.model_at(checkpoint, config, plan.opponents)
        # As the model learns, this keeps `checkpoint` up to date.
        run_callback = RunCallback(config, folder, curve_opponent, checkpoint, report, callback)
        learner.learn(model, config, run_callback)
        learner.save_model(model, config, folder)
        learner.draw_curve(checkpoint, config, curve_opponent, folder)

    folder.write_json(folder.about, about | {"training_seconds": round(checkpoint.seconds, 1)})
    return checkpoint.steps


def _about(plan: RunPlan) -> dict[str, Any]:
    """What `run.json` holds."""
    return {
        "config": plan.config.resolved(),
        "seed": plan.config.seed,
        "versions": versions(),
        "opponents": plan.opponent_digests,
    }


def _write_curve_again(folder: RunFolder) -> None:
    """curve.csv may be out of date, if a spreadsheet had it open while the run tried to write."""
    with contextlib.suppress(ValueError):  # A finished run needs no checkpoint.
        curve = last_checkpoint(folder.checkpoints).curve
        if curve:
            folder.write_curve(curve)


def read_run(plan: RunPlan, measured: Result | None = None) -> Run:
    """The finished run that the plan's folder holds.

    Args:
        plan: Its config and its folder.
        measured: Its result, if this process has just played it. That has the single games too,
            which the file has not.
    """
    stored = plan.folder.read_result()
    return Run(
        folder=plan.folder.path,
        result=measured or _result_of(stored, plan.config),
        against_random=_result_of(stored["against_random"], plan.config),
        _lines=_summary(stored, plan.config),
    )


def _result_of(figures: dict[str, Any], config: TrainingConfig) -> Result:
    return dataclasses.replace(
        Result.from_json(figures),
        opponent=figures["opponent"],
        rules=config.rules,
        seed=config.seed,
        view=config.view,
    )


def _summary(stored: dict[str, Any], config: TrainingConfig) -> list[str]:
    """A sentence for each figure of `result.json`."""
    policy = "the policy"
    if VIEWS[config.view].cheats:
        policy += " (cheats)"
    lines = [_result_of(stored, config).sentence(policy, stored["opponent"])]
    for figures in stored["opponents"].values():
        opponent = figures["opponent"]
        lines.append(_result_of(figures, config).sentence(policy, opponent))
        gain = round(100 * figures["exploited_by_at_least"], 1)
        if gain:
            lines.append(f"So {opponent} can be exploited by at least {gain} points.")
    lines.append(_result_of(stored["against_random"], config).sentence(policy))
    for name, figures in stored["baselines"].items():
        lines.append(_describe_baseline(name, figures))
    return list(dict.fromkeys(lines))  # With a single opponent, one sentence has come twice.


def _describe_baseline(name: str, figures: dict[str, Any]) -> str:
    findings = {
        "better": "Better than",
        "worse": "Worse than",
        "inconclusive": "Not clearly different from",
    }
    low, high = figures["interval"]
    return (
        f"{findings[figures['verdict']]} {name}, which loses {figures['loser_rate']:.2%}: "
        f"{points(figures['difference'])} points ({points(low)} to {points(high)}) "
        f"on the same {figures['games']:,} deals."
    )
