"""The network of an opened zip, which picks as SB3's `predict` does in far less time.

Most of the time of one `predict` goes on checks and on a distribution object. That matters where
games are played one at a time, as against a user's function.
"""

from typing import Any

import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.preprocessing import preprocess_obs
from stable_baselines3.dqn.policies import DQNPolicy

_MASKED_LOGIT = -1e8
"""As in sb3-contrib."""


class ZipPolicy:
    """Takes the place of a plain `MlpPolicy`, for `predict(deterministic=True)` on a batch."""

    def __init__(self, policy: Any) -> None:
        self.observation_space = policy.observation_space
        self.action_space = policy.action_space
        self._has_logits = not isinstance(policy, DQNPolicy)
        if self._has_logits:
            layers = [*policy.mlp_extractor.policy_net, policy.action_net]
        else:
            layers = list(policy.q_net.q_net)
        self._layers = [layer.eval().requires_grad_(False) for layer in layers]

    def predict(
        self, observations: NDArray[Any], state: None, starts: Any, deterministic: bool
    ) -> tuple[NDArray[Any], None]:
        return self._best(self._scores(observations)), None

    def _scores(self, observations: NDArray[Any]) -> torch.Tensor:
        """Logits, or DQN's Q values."""
        values: Any = preprocess_obs(torch.tensor(observations), self.observation_space)
        values = values.flatten(start_dim=1)
        for layer in self._layers:
            values = layer.forward(values)
        return torch.as_tensor(values)

    def _best(self, scores: torch.Tensor) -> NDArray[Any]:
        if self._has_logits:
            # SB3 compares probabilities, and rounding can make two of those equal.
            scores = (scores - scores.logsumexp(dim=1, keepdim=True)).softmax(dim=1)
        return scores.argmax(dim=1).numpy()


class MaskedZipPolicy(ZipPolicy):
    """MaskablePPO's."""

    def predict(
        self,
        observations: NDArray[Any],
        state: None,
        starts: Any,
        deterministic: bool,
        action_masks: Any = True,
    ) -> tuple[NDArray[Any], None]:
        scores = self._scores(observations)
        logits = scores - scores.logsumexp(dim=1, keepdim=True)
        return self._best(torch.where(torch.as_tensor(action_masks), logits, _MASKED_LOGIT)), None


def zip_policy(policy: Any) -> ZipPolicy:
    if isinstance(policy, MaskableActorCriticPolicy):
        return MaskedZipPolicy(policy)
    return ZipPolicy(policy)
