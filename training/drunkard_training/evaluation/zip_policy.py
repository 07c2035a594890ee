"""The policy of an opened zip, which makes a single pick far faster than SB3's `predict` does.

Most of the time of one `predict` is overhead, which is the same for any number of games. That
matters where games are played one at a time, as against a user's function.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.dqn.policies import DQNPolicy

Layer = Callable[[NDArray[Any]], NDArray[Any]]
Picks = tuple[NDArray[Any], None]
"""As `predict` returns them. The None is the state, which only a recurrent model has."""

_ROUNDING = 1e-5
"""Torch and NumPy round differently, so scores as close as this might swap places."""


class ZipPolicy:
    """Takes the place of a plain `MlpPolicy`, for `predict` on a batch of observations."""

    def __init__(self, policy: Any) -> None:
        self.observation_space = policy.observation_space
        self.action_space = policy.action_space
        self._policy = policy
        self._layers = _numpy_layers(policy)

    def predict(
        self,
        observations: NDArray[Any],
        state: None,
        starts: NDArray[np.bool_],
        deterministic: bool,
    ) -> Picks:
        """As SB3's. `state` and `starts` are unused, since only a recurrent model needs them."""
        if deterministic and (picks := self._quick_pick(observations)):
            return picks
        return self._policy.predict(observations, deterministic=deterministic)[0], None

    def _quick_pick(
        self, observations: NDArray[Any], mask: NDArray[np.bool_] | None = None
    ) -> Picks | None:
        """None unless there is one observation, and one action that is clearly the best."""
        if len(observations) != 1 or not self._layers:
            return None
        values = observations.reshape(-1)
        for layer in self._layers:
            values = layer(values)
        if mask is not None:
            values = np.where(mask[0], values, -np.inf)
        scores = values.tolist()
        *_, second, best = sorted(scores)
        if best - second > _ROUNDING * (1 + abs(best)):
            return np.array([scores.index(best)]), None
        return None


class MaskedZipPolicy(ZipPolicy):
    """MaskablePPO's, whose `predict` takes masks too."""

    def predict(
        self,
        observations: NDArray[Any],
        state: None,
        starts: NDArray[np.bool_],
        deterministic: bool,
        action_masks: NDArray[np.bool_] | None = None,
    ) -> Picks:
        """As sb3-contrib's. `action_masks` marks the actions that each game allows."""
        if deterministic and (picks := self._quick_pick(observations, action_masks)):
            return picks
        actions, _ = self._policy.predict(
            observations, deterministic=deterministic, action_masks=action_masks
        )
        return actions, None


def zip_policy(policy: BasePolicy) -> ZipPolicy:
    """Wrap an SB3 policy that was built from a zip."""
    if isinstance(policy, MaskableActorCriticPolicy):
        return MaskedZipPolicy(policy)
    return ZipPolicy(policy)


def _numpy_layers(policy: Any) -> list[Layer]:
    """From an observation to the logits or Q values. Empty unless all is as usual."""
    if not isinstance(policy.observation_space, spaces.Box) or policy.action_space.n < 2:
        return []
    if isinstance(policy, DQNPolicy):
        modules = list(policy.q_net.q_net)
    else:
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
    layers: list[Layer] = []
    for module in modules:
        if isinstance(module, torch.nn.Linear):
            weights = module.weight.detach().numpy()
            biases = module.bias.detach().numpy()
            layers.append(functools.partial(_linear, weights, biases))
        elif isinstance(module, torch.nn.Tanh):
            layers.append(np.tanh)
        elif isinstance(module, torch.nn.ReLU):
            layers.append(functools.partial(np.maximum, 0))
        else:
            return []
    return layers


def _linear(weights: NDArray[Any], biases: NDArray[Any], inputs: NDArray[Any]) -> NDArray[Any]:
    outputs: NDArray[Any] = weights @ inputs + biases
    return outputs
