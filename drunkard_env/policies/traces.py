"""Traces in a model of a wrapper that it was trained behind. A saved model keeps no wrapper."""

from typing import Any

import gymnasium
import numpy as np

from drunkard_env.layout import LARGE_OFFER, View, observation_layout, observation_size
from drunkard_env.rules import Rules
from drunkard_env.stamps import stamp_on

_WITH_STATISTICS = "in Python, load it with load(path, env=VecNormalize.load(statistics, env))"
_WITH_WRAPPERS = "in Python, give them as evaluate(..., wrappers=[...])"


def missing_wrapper(model: Any, vec_wrappers: list[Any], here: Any) -> str | None:
    """What the model's traces show to be missing, and how to mend it.

    Args:
        model: An SB3 model or policy.
        vec_wrappers: The `VecEnv` wrappers that will be applied.
        here: An env inside the Gymnasium wrappers that were given.

    Returns:
        The end of a sentence about the agent, or None if there is no such trace.
    """
    had_own_actions = stamp_on(model.observation_space) and not stamp_on(model.action_space)
    if had_own_actions and stamp_on(here.action_space):
        return f"was trained with wrappers, one of which changed its actions: {_WITH_WRAPPERS}"
    if model.action_space != here.action_space:
        return None  # It may be for another game, where anything might be seen.
    normalisers = [each for each in vec_wrappers if getattr(each, "norm_obs", False)]
    for normaliser in normalisers:
        counted = getattr(normaliser.obs_rms, "count", np.inf)
        if counted < normaliser.num_envs + 1 < model.num_timesteps:
            return f"has a VecNormalize with no statistics in it: {_WITH_STATISTICS}"
    return _changed_observations(model, here, is_normalised=bool(normalisers))


def _changed_observations(model: Any, here: Any, is_normalised: bool) -> str | None:
    """SB3 keeps the last observations of training, from before and from after any VecNormalize."""
    env = here.unwrapped
    is_wrapped = here is not env
    before = getattr(model, "_last_original_obs", None)
    after = getattr(model, "_last_obs", None)
    real_before = _could_be_seen(before, env.rules, env.view)
    real_after = _could_be_seen(after, env.rules, env.view)
    earliest_is_real = real_after if before is None else real_before
    if not is_wrapped and earliest_is_real is False:
        return (
            "was trained with wrappers, for it holds an observation that this env never gives: "
            + _WITH_WRAPPERS
        )
    if is_wrapped and not real_before:  # Only the wrappers' own bounds can tell.
        real_before = _is_within(here.observation_space, before)
        real_after = _is_within(here.observation_space, after)
        if not real_before or real_after is None:
            return None
    if is_normalised or real_after:
        return None
    if real_before and real_after is False:
        return f"was trained with VecNormalize: {_WITH_STATISTICS}"
    return _changed_inputs(model, here, before, after)


def _changed_inputs(model: Any, here: Any, before: Any, after: Any) -> str | None:
    """For a model whose last observations do not settle it. Loading with an env clears `after`."""
    unchanged = None
    if here is here.unwrapped:
        unchanged = _inputs_were_unchanged(getattr(model, "policy", model), here.rules, here.view)
    if unchanged is False:
        return (
            "was trained on changed observations, as its optimiser shows. If VecNormalize changed "
            f"them: {_WITH_STATISTICS}. If other wrappers did: {_WITH_WRAPPERS}"
        )
    # An off-policy model has `before` with no VecNormalize too.
    had_normaliser = before is not None and hasattr(model, "rollout_buffer")
    if had_normaliser and after is None and not unchanged:
        return (
            f"was trained with VecNormalize: {_WITH_STATISTICS}. If that changed only rewards, "
            "load it with no env"
        )
    return None


def _is_within(space: Any, observations: Any) -> bool | None:
    """None if they are not laid out as this space."""
    is_box = isinstance(space, gymnasium.spaces.Box)
    if not is_box or getattr(observations, "shape", ())[1:] != space.shape:
        return None
    return bool(((observations >= space.low) & (observations <= space.high)).all())


def _could_be_seen(observations: Any, rules: Rules, view: View) -> bool | None:
    """Whether the env could have given these. None if they are not laid out as this view."""
    if not isinstance(observations, np.ndarray) or observations.ndim < 2:
        return None
    size = observation_size(rules, view)
    if observations.shape[-1] % size:
        return None
    frames = observations.reshape(-1, size)
    parts = observation_layout(rules, "table")
    decision = frames[:, parts["decision"].slice]
    cards_on_offer = frames[:, parts["offer_size"].slice] * LARGE_OFFER
    counts = np.hstack([decision, cards_on_offer])
    are_in_range = ((frames >= 0) & (frames <= 1)).all()
    counts_are_whole = (counts == counts.round()).all()
    has_one_decision = decision.sum(axis=1).max() <= 1
    return bool(are_in_range and counts_are_whole and has_one_decision)


def _inputs_were_unchanged(policy: Any, rules: Rules, view: View) -> bool | None:
    """A seat that picks is a contender, so that number of its observation is always 1.

    Its weights then get the same gradients as the biases, and the optimiser keeps their squares.
    """
    optimiser = getattr(policy, "optimizer", None)
    is_plain = type(policy).__module__.startswith(("stable_baselines3.", "sb3_contrib."))
    if not (optimiser and is_plain) or hasattr(policy, "lstm_actor"):
        return None
    first = next(each for each in policy.modules() if hasattr(each, "weight"))
    fits = getattr(first, "in_features", 0) == observation_size(rules, view)
    flattens = policy.features_extractor_class.__name__ == "FlattenExtractor"
    if not (flattens and fits) or optimiser.defaults.get("weight_decay"):
        return None
    of_weights = _squared_gradients(optimiser, first.weight)
    of_biases = _squared_gradients(optimiser, first.bias)
    if of_biases is None or not of_biases.sum():
        return None
    always_one = observation_layout(rules)["contenders"].slice.start
    of_its_weights = of_weights[:, always_one]
    if of_its_weights.allclose(of_biases, rtol=0.05, atol=0):
        return True
    # A game with no pick has a 0 there, so only a large gap shows a change.
    if 0.02 < of_its_weights.sum() / of_biases.sum() < 4:
        return None
    return False


def _squared_gradients(optimiser: Any, parameter: Any) -> Any:
    """Their running mean, by Adam's name for it or by RMSprop's. None before the first update."""
    moments = optimiser.state.get(parameter, {})
    return moments.get("exp_avg_sq", moments.get("square_avg"))
