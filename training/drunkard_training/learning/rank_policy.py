"""SB3 policies in which one small network scores each rank on offer."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from drunkard_agents.trained.inputs import RankInputs
from drunkard_agents.trained.layers import Floats
from drunkard_env import Rules
from drunkard_env.layout import View
from drunkard_training.learning.kept_inputs import Inputs, KeptInputs

NOT_OFFERED = -1e4


class RankScores(nn.Module):
    """Takes the place of SB3's `MlpExtractor`.

    The critic gets the observation as it is, or else its start and the gain that is projected from
    the rest. With that gain it sees at once what a pick will bring many tricks later.
    """

    def __init__(self, inputs: RankInputs, widths: Any, activation: type[nn.Module]) -> None:
        super().__init__()
        widths = widths if isinstance(widths, dict) else {"pi": widths, "vf": widths}
        actor, critic = widths.get("pi", []), widths.get("vf", [])
        self.inputs, size = inputs, inputs.read_size + int(inputs.projects)
        self.policy_net = nn.Sequential(*create_mlp(inputs.width, 1, actor, activation))
        self.value_net = nn.Sequential(*create_mlp(size, -1, critic, activation))
        self.latent_dim_pi, self.latent_dim_vf = 1, [size, *critic][-1]
        self.kept: KeptInputs | None = None
        """A training run sets it, if each update learns only from the rollout before it."""

    def forward(self, observations: Tensor) -> Any:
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

    def forward_actor(self, observations: Tensor) -> Any:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Any:
        return self(observations)[1]


class _ScoresRanks:
    def __init__(
        self, *args: Any, rules: Rules, view: View = "memory", forecast: bool = True, **kwargs: Any
    ) -> None:
        self._game = {"rules": rules, "view": view, "forecast": forecast}
        self._inputs = RankInputs(rules, view, forecast)
        super().__init__(*args, **{"net_arch": [64], "activation_fn": nn.ReLU} | kwargs)

    def _get_constructor_parameters(self: Any) -> Any:
        return super()._get_constructor_parameters() | self._game  # type: ignore[misc]


class _ActsOnScores(_ScoresRanks):
    mlp_extractor: Any
    action_net: Any

    def _build_mlp_extractor(self: Any) -> None:
        self.mlp_extractor = RankScores(self._inputs, self.net_arch, self.activation_fn)

    def _build(self: Any, lr_schedule: Any) -> None:
        super()._build(lr_schedule)  # type: ignore[misc]
        self.action_net = nn.Identity()
        self.init_weights(self.mlp_extractor.policy_net[-1], gain=0.01)
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)


class RankPolicy(_ActsOnScores, ActorCriticPolicy):
    """For PPO and A2C: `PPO(RankPolicy, env, policy_kwargs={"rules": rules})`.

    It takes the env's `rules` and `view`, and picks only ranks on offer. With `forecast=False` it
    does without the counter's hand-made terms.
    """


class MaskableRankPolicy(_ActsOnScores, MaskableActorCriticPolicy):
    """The same for MaskablePPO."""


class RankQPolicy(_ScoresRanks, DQNPolicy):
    """The same for DQN."""

    def make_q_net(self) -> QNetwork:
        network: Any = super().make_q_net()
        network.q_net = _RankValues(self._inputs, self.net_arch, self.activation_fn)
        return network  # type: ignore[no-any-return]


class _RankValues(RankScores):
    """The position's value plus the rank's score over the offer's mean: a duelling network."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.value = nn.Linear(self.latent_dim_vf, 1)

    def forward(self, observations: Tensor) -> Any:
        scores, position = super().forward(observations)
        offered, ranks = scores > NOT_OFFERED, torch.arange(scores.shape[1], device=scores.device)
        scores = scores * offered
        scores = scores - scores.sum(1, keepdim=True) / offered.sum(1, keepdim=True).clamp(min=1)
        # DQN also explores ranks that are not on offer. Each is worth the one that it stands for.
        distances = (ranks[:, None] - ranks).abs() + len(ranks) * ~offered[:, None]
        return scores.gather(1, distances.argmin(2)) + self.value(position)
