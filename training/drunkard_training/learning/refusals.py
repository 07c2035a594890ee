"""Runs that `train` refuses, since they would not do what the user expects."""

import re
from collections.abc import Iterable

from drunkard_env.rules import has_tie_choice
from drunkard_training.config.reading import option_name
from drunkard_training.config.training import TrainingConfig
from drunkard_training.learning.checkpoints import checkpoint_files
from drunkard_training.learning.opponent_files import first_changed
from drunkard_training.learning.run import RunPlan

_CHOICES_OF_LEARNER = {"algorithm", "opponent", "shaping"}
"""These decide which other options have an effect."""


def refuse_ignored_options(plans: list[RunPlan], changes: Iterable[str], is_stored: bool) -> None:
    """Refuse an option that is set, but has no effect in any of the runs.

    The file's own options are let off in two cases: it is a stored config, which must keep its
    meaning, or the user has turned it into that of another learner.

    Args:
        plans: The runs.
        changes: What the user changed, each as `KEY=VALUE` or as a keyword.
        is_stored: Whether the config is that of a run, or of an earlier format.
    """
    changed = {_option_of(change) for change in changes}
    if "grid" in changed:
        changed |= plans[0].setting.keys()
    ignored = set.intersection(*(plan.config.unused() for plan in plans))
    if is_stored or changed & _CHOICES_OF_LEARNER:
        ignored &= changed
    for name in sorted(ignored):
        default = TrainingConfig.model_fields[name].default
        for plan in plans:
            if getattr(plan.config, name) != default:
                raise ValueError(f"{name} has no effect {_why(name, plan.config)}: leave it out")


def _option_of(change: str) -> str:
    """`rules` for `rules.players=3`."""
    option, *_ = re.split("[.=]", change)
    return option_name(option)


def _why(option: str, config: TrainingConfig) -> str:
    if option in ("caution", "look_ahead"):
        return "without shaping"
    if "snapshot" in option:
        return "without self-play"
    return f"on {config.algorithm}"


def refuse_learning_nothing(config: TrainingConfig, steps_done: int) -> None:
    """Refuse a run whose steps to go could teach its policy nothing."""
    steps_left = config.steps - steps_done
    if steps_left <= 0:
        return
    rules = config.rules
    has_ties_to_choose_in = has_tie_choice(rules) and rules.suits > 1
    if rules.reorder == "off" and not has_ties_to_choose_in:
        raise ValueError("nobody ever picks a card under these rules, so there is nothing to learn")
    if config.algorithm == "dqn" and steps_left <= config.learning_starts:
        raise ValueError(
            f"DQN would learn nothing: its {steps_left:,} steps to go end before learning_starts, "
            f"which is {config.learning_starts:,}"
        )


def refuse_changed_opponent(plan: RunPlan) -> None:
    """Refuse to go on with a run that has trained against other files than there are now."""
    folder = plan.folder
    if not (folder.steps_trained or checkpoint_files(folder.checkpoints)):
        return
    for name, digests in folder.read_about().get("opponents", {}).items():
        if not isinstance(digests, dict):  # A stored run may not have noted its opponents' files.
            continue
        changed = first_changed(plan.opponents.get(name), digests)
        if changed:
            raise ValueError(
                f"{changed}, a file of the opponent, has changed since the run in {folder.path} "
                "trained against it. Restore it, or overwrite the run"
            )
