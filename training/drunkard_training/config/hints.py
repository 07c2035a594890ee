"""What to say about an unknown option. A wrong guess is worse than none."""

import dataclasses
from collections.abc import Collection

from drunkard_env import Rules
from drunkard_env.checks import close_spelling

_OUR_NAMES = {
    "n_timesteps": "steps",
    "total_timesteps": "steps",
    "n_envs": "envs",
    "num_envs": "envs",
    "net_arch": "layers",
    "policy_kwargs": "layers",
    "activation_fn": "activation",
    "algo": "algorithm",
    "lr": "learning_rate",
    "lr_schedule": "anneal",
    "env_kwargs": "rules",
    "n_eval_episodes": "evaluation_games",
    "eval_episodes": "evaluation_games",
    "save_freq": "checkpoint_seconds",
}
"""For names from SB3 and RL Zoo."""
_ONLY_IN_SB3 = (
    *("clip_range_vf", "device", "env_wrapper", "exploration_initial_eps", "frame_stack"),
    *("max_grad_norm", "normalize", "normalize_advantage", "policy", "rms_prop_eps"),
    *("sde_sample_freq", "target_kl", "tau", "tensorboard_log", "train_freq", "use_rms_prop"),
    *("use_sde", "verbose"),
)
_RULES = (*(field.name for field in dataclasses.fields(Rules)), "variant")


def hint_for(name: str, options: Collection[str]) -> str:
    if _OUR_NAMES.get(name) in options:
        return f"Did you mean {_OUR_NAMES[name]!r}?"
    if name in _ONLY_IN_SB3 and "algorithm" in options:
        return "Configs do not set it: for that, train with SB3 itself, as docs/training.md shows."
    rules = {rule: f"rules.{rule}" for rule in _RULES if "rules" in options}
    meanings = rules | {option: option for option in options}
    if name.startswith("rules.") and rules:
        return f"In a file, write 'rules: {{{name.removeprefix('rules.')}: ...}}'."
    if nearest := close_spelling(name, meanings):
        return f"Did you mean {meanings[nearest]!r}?"
    return f"The options are {', '.join(options)}."
