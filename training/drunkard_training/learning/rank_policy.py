"""SB3 policies in which one small network scores each rank on offer."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from drunkard_agents.trained.inputs import RankInputs
from drunkard_env import Rules
from drunkard_env._engine.for_training import Floats
from drunkard_env.layout import View
from drunkard_training.learning.kept_inputs import Inputs, KeptInputs

NOT_OFFERED = -1e4
"""The score of a rank that is not on offer. A softmax gives it no chance."""
Widths = list[int] | dict[str, list[int]]
"""SB3's `net_arch`: the hidden layers of both networks, or of `pi` (actor) and `vf` (critic)."""


class RankScores(nn.Module):
    """Takes the place of SB3's `MlpExtractor`.

    The critic gets the observation as it is, or else its start and the gain that is projected from
    the rest. With that gain it sees at once what a pick will bring many tricks later.
    """

    def __init__(self, inputs: RankInputs, widths: Widths, activation: type[nn.Module]) -> None:
        super().__init__()
        if not isinstance(widths, dict):
            widths = {"pi": widths, "vf": widths}
        actor_widths = widths.get("pi", [])
        critic_widths = widths.get("vf", [])
        critic_inputs = inputs.read_size + int(inputs.projects)
        self.inputs = inputs
        self.policy_net = nn.Sequential(*create_mlp(inputs.width, 1, actor_widths, activation))
        # With -1 outputs, SB3 adds no last layer. Its policy has one for the value.
        self.value_net = nn.Sequential(*create_mlp(critic_inputs, -1, critic_widths, activation))
        self.latent_dim_pi = 1
        self.latent_dim_vf = [critic_inputs, *critic_widths][-1]
        self.kept: KeptInputs | None = None
        """A training run sets it, if each update learns only from the rollout before it."""

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Each rank's score, and the features of the position for the critic."""
        arrays = self._inputs_of(observations.cpu().numpy())
        offered, rows, gains = (torch.as_tensor(a, device=observations.device) for a in arrays)
        scores = rows.new_full(offered.shape, NOT_OFFERED)
        seen = observations[:, : self.inputs.read_size]
        if self.inputs.projects:
            seen = torch.column_stack([seen, gains])
        return scores.masked_scatter(offered, self.policy_net(rows)), self.value_net(seen)

    def _inputs_of(self, observations: Floats) -> Inputs:
        if not self.kept:
            return self.inputs(observations)
        if self.training:  # SB3 sets this for an update, and clears it for a rollout.
            return self.kept.for_learning(observations)
        return self.kept.for_playing(observations)

    def forward_actor(self, observations: Tensor) -> Tensor:
        """The scores alone."""
        scores, _ = self.forward(observations)
        return scores

    def forward_critic(self, observations: Tensor) -> Tensor:
        """The critic's features alone."""
        _, features = self.forward(observations)
        return features


class _ScoresRanks:
    """What the policies below share: the game that their inputs are made for."""

    def __init__(
        self, *args: Any, rules: Rules, view: View = "memory", forecast: bool = True, **kwargs: Any
    ) -> None:
        self._game = {"rules": rules, "view": view, "forecast": forecast}
        self._inputs = RankInputs(rules, view, forecast)
        defaults = {"net_arch": [64], "activation_fn": nn.ReLU}
        super().__init__(*args, **(defaults | kwargs))

    def _get_constructor_parameters(self: Any) -> Any:
        return super()._get_constructor_parameters() | self._game  # type: ignore[misc]


class _ActsOnScores(_ScoresRanks):
    """For actor-critic policies: the scores are the logits, with no layer after them."""

    mlp_extractor: Any
    action_net: nn.Module

    def _build_mlp_extractor(self: Any) -> None:
        self.mlp_extractor = RankScores(self._inputs, self.net_arch, self.activation_fn)

    def _build(self: Any, lr_schedule: Any) -> None:
        super()._build(lr_schedule)  # type: ignore[misc]
        self.action_net = nn.Identity()
        self.init_weights(self.mlp_extractor.policy_net[-1], gain=0.01)
        # SB3's optimiser still holds the layer that was just replaced.
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)


class RankPolicy(_ActsOnScores, ActorCriticPolicy):
    """For PPO and A2C: `PPO(RankPolicy, env, policy_kwargs={"rules": rules})`.

    One small network scores each rank on offer, so the policy picks no other.

    Args:
        *args: What SB3 gives every policy: the spaces and the learning rate.
        rules: Those of the env.
        view: That of the env.
        forecast: Whether the network also gets the card counter's hand-made terms.
        **kwargs: SB3's own `policy_kwargs`, such as `net_arch`.
    """


class MaskableRankPolicy(_ActsOnScores, MaskableActorCriticPolicy):
    """The same for MaskablePPO."""


class RankQPolicy(_ScoresRanks, DQNPolicy):
    """The same for DQN."""

    def make_q_net(self) -> QNetwork:
        """SB3's network, with its layers replaced by ours."""
        network: Any = super().make_q_net()
        network.q_net = _RankValues(self._inputs, self.net_arch, self.activation_fn)
        return network  # type: ignore[no-any-return]


class _RankValues(RankScores):
    """The position's value plus the rank's score over the offer's mean: a duelling network."""

    def __init__(self, inputs: RankInputs, widths: Widths, activation: type[nn.Module]) -> None:
        super().__init__(inputs, widths, activation)
        self.value = nn.Linear(self.latent_dim_vf, 1)

    def forward(self, observations: Tensor) -> Tensor:  # type: ignore[override]
        scores, position = super().forward(observations)
        offered = scores > NOT_OFFERED
        scores = scores * offered
        mean = scores.sum(1, keepdim=True) / offered.sum(1, keepdim=True).clamp(min=1)
        # DQN also explores ranks that are not on offer. Each is worth the one that it stands for.
        advantages = (scores - mean).gather(1, _nearest_on_offer(offered))
        values: Tensor = advantages + self.value(position)
        return values


def _nearest_on_offer(offered: Tensor) -> Tensor:
    """For each game and action, the rank that the env would pick."""
    ranks = torch.arange(offered.shape[1], device=offered.device)
    distances = (ranks[:, None] - ranks).abs()
    too_far = len(ranks) * ~offered[:, None]
    return (distances + too_far).argmin(2)
