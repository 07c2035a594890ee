"""The options of a training run. docs/config.md lists them."""

import copy
import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
import yaml
from pydantic import Field

from drunkard_agents.trained.layers import Activation
from drunkard_agents.trained.network import Kind
from drunkard_env import Rules
from drunkard_env.cards import check_hands
from drunkard_env.layout import View, observation_layout, observation_size
from drunkard_env.policies.code import locate
from drunkard_training.config.reading import assign
from drunkard_training.config.types import (
    FormatVersion,
    Number,
    OneOrMore,
    Options,
    RulesOption,
    Seed,
    Whole,
    Word,
)

Algorithm = Literal["ppo", "maskable_ppo", "recurrent_ppo", "a2c", "dqn"]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Weight = Annotated[Number, Field(ge=0, le=100)]

SELF = "self"
MAX_JOBS = 1000
MAX_SNAPSHOTS = 64
MAX_BUFFER_BYTES = 8 * 2**30
MAX_WEIGHTS = 10_000_000

_CLIPPED = ("batch_size", "n_epochs", "clip_range")
_ON_POLICY = ("n_steps", "gae_lambda", "ent_coef", "vf_coef")
SB3_OPTIONS: dict[Algorithm, tuple[str, ...]] = {
    "ppo": _ON_POLICY + _CLIPPED,
    "maskable_ppo": _ON_POLICY + _CLIPPED,
    "recurrent_ppo": _ON_POLICY + _CLIPPED,
    "a2c": _ON_POLICY,
    "dqn": (
        *("batch_size", "buffer_size", "learning_starts", "gradient_steps", "n_steps"),
        *("target_update_interval", "exploration_fraction", "exploration_final_eps"),
    ),
}
"""The options that go to each algorithm under their own names."""


class TrainingConfig(Options):
    """The options of a run, or of a sweep of runs."""

    format_version: FormatVersion = 2
    """The version of this format. A file of version 1 may set options that have no effect."""
    algorithm: Word[Algorithm] = "ppo"
    """`ppo`, `maskable_ppo`, `recurrent_ppo`, `a2c` or `dqn`."""
    rules: RulesOption = Rules()
    """The game: any option of [the rules](rules.md), or a `variant`."""
    view: Word[View] = "memory"
    """What the learner sees: any [view](environment.md#observations)."""
    opponent: Annotated[OneOrMore[str], Field(max_length=64)] = ["random"]
    """An agent, `self`, or a list from which each game draws. Repeat a name to weight it."""
    seed: Seed = 0
    """Fixes the whole run."""
    steps: Annotated[Whole, Field(ge=1, le=10**11)] = 7_000_000
    """How long to train. A step is one pick. It is rounded up to a whole update."""
    envs: Annotated[Whole, Field(ge=1, le=65_536)] = 1024
    """Games played side by side."""
    evaluation_games: Annotated[Whole, Field(ge=1, le=10**8)] = 50_000
    """Games that measure the trained policy. Training never sees their deals."""
    checkpoint_seconds: Annotated[Number, Field(ge=0, le=25)] = 15
    """The time between checkpoints."""
    network: Word[Kind] = "plain"
    """A [network](training.md#networks): `plain`, `ranks` or `forecast`. An LSTM's is `plain`."""
    head_start: Annotated[list[Weight], Field(min_length=2, max_length=2)] = [0, 0]
    """The weights of `counter`'s score and of any [gain](agents.md#tracker) in a new network."""
    lstm_size: Annotated[Whole, Field(ge=1, le=1024)] = 64
    """For `recurrent_ppo`, the width of the LSTM before the layers."""
    sample: bool = False
    """Whether the trained policy draws its picks, or takes the likeliest. DQN never draws."""
    layers: Annotated[OneOrMore[Annotated[Whole, Field(ge=1, le=4096)]], Field(max_length=8)] = [
        64,
        64,
    ]
    """The widths of the hidden layers."""
    activation: Word[Activation] = "relu"
    """`relu` or `tanh`."""
    learning_rate: Annotated[Number, Field(gt=0, le=1)] = 3e-3
    """The optimiser's step size at the start."""
    anneal: bool = True
    """Lower the learning rate in a straight line, to reach 0 after the last update."""
    gamma: Fraction = 0.96
    """The discount per pick."""
    reward_scale: Annotated[Number, Field(gt=0, le=1000)] = 1.0
    """Multiplies the reward, in training only."""
    shaping: Annotated[Number, Field(ge=0, le=1000)] = 20.0
    """The weight of the [shaped reward](training.md#the-reward). 0 turns it off."""
    look_ahead: bool = False
    """Whether the shaped reward is the env's `look_ahead`, and not its `share`."""
    caution: Annotated[Number, Field(ge=0, le=20)] = 0.0
    """Makes the shaped reward's losses count more than its gains."""
    n_steps: Annotated[Whole, Field(ge=1, le=65_536)] = 32
    """Steps of each game per update. For DQN, the length of its multi-step returns."""
    batch_size: Annotated[Whole, Field(ge=2, le=2**20)] = 2048
    """Samples per gradient step."""
    n_epochs: Annotated[Whole, Field(ge=1, le=100)] = 1
    """Passes over each rollout."""
    clip_range: Annotated[Number, Field(gt=0, le=1)] = 0.2
    """How far one update may move the policy."""
    gae_lambda: Fraction = 0.9
    """The weight of later steps when a pick's advantage is estimated."""
    ent_coef: Fraction = 0.01
    """The bonus for keeping the policy random."""
    vf_coef: Annotated[Number, Field(ge=0, le=100)] = 0.5
    """The weight of the value loss."""
    buffer_size: Annotated[Whole, Field(ge=1)] = 500_000
    """Steps in the replay buffer."""
    learning_starts: Annotated[Whole, Field(ge=0, le=10**11)] = 50_000
    """Steps that fill the replay buffer before learning, at the start and after a resume."""
    gradient_steps: Annotated[Whole, Field(ge=1, le=1000)] = 1
    """Gradient steps after each step of all games."""
    target_update_interval: Annotated[Whole, Field(ge=1, le=10**11)] = 20_000
    """Steps between copies to the target network."""
    exploration_fraction: Annotated[Number, Field(gt=0, le=1)] = 0.3
    """The part of the run over which exploration falls."""
    exploration_final_eps: Fraction = 0.05
    """The share of random actions after that."""
    snapshots: Annotated[Whole, Field(ge=1, le=MAX_SNAPSHOTS)] = 8
    """In self-play, the frozen copies of the learner that it meets."""
    snapshot_steps: Annotated[Whole, Field(ge=1, le=10**11)] = 500_000
    """In self-play, the steps after which the oldest copy is replaced."""
    seeds: Annotated[OneOrMore[Seed], Field(max_length=MAX_JOBS)] | None = None
    """For a sweep: train once with each, in place of `seed`."""
    grid: dict[str, OneOrMore[Any]] | None = None
    """For a sweep: options, each with a list of values. Every combination is trained."""

    @pydantic.model_validator(mode="after")
    def _check_together(self) -> Self:
        check_hands(None, self.rules)
        if self.seeds and len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds has a seed twice, which would count one run as two")
        jobs = len(self.seeds or [0]) * math.prod(map(len, (self.grid or {}).values()))
        if jobs > MAX_JOBS:
            raise ValueError(f"seeds and grid make {jobs:,} runs; the limit is {MAX_JOBS:,}")
        self._check_last_batch()
        if any(self.head_start):
            self._check_head_start()
        self._check_sizes()
        return self

    def _check_last_batch(self) -> None:
        last_batch = self.envs * self.n_steps
        if self.algorithm != "a2c":  # A2C learns from a whole rollout at once.
            last_batch %= self.batch_size
        if self.algorithm != "dqn" and last_batch == 1:
            raise ValueError("envs × n_steps leaves a batch of one sample, which has no variance")

    def _check_head_start(self) -> None:
        needs = {
            "network: forecast": self.network == "forecast",
            "a view with card memory": "meets" in observation_layout(self.rules, self.view),
            "activation: relu": self.activation == "relu",
            "layers of 2 units or more": min(self.layers) >= 2,
            "algorithm: ppo, maskable_ppo or a2c": self.algorithm not in ("dqn", "recurrent_ppo"),
        }
        for need, is_met in needs.items():
            if not is_met:
                raise ValueError(f"head_start needs {need}")

    def _check_sizes(self) -> None:
        widths = [observation_size(self.rules, self.view), *self.layers, self.rules.ranks]
        weights = sum(before * after for before, after in itertools.pairwise(widths))
        if weights > MAX_WEIGHTS:
            raise ValueError(f"layers make {weights:,} weights; the limit is {MAX_WEIGHTS:,}")
        # An LSTM's states are kept for each step, and any other network may run for each rank.
        states = 0
        passes = 1
        if self.algorithm == "recurrent_ppo":
            states = 2 * self.lstm_size
        elif self.network != "plain":
            passes = self.rules.ranks
        step_bytes = 8 * (widths[0] + states)
        if self.algorithm == "dqn":
            _check_bytes("buffer_size", self.buffer_size * step_bytes)
        else:
            _check_bytes("envs × n_steps", self.envs * self.n_steps * step_bytes)
        pass_bytes = 16 * (sum(widths) + 2 * states)
        _check_bytes("a batch through these layers", self._largest_batch() * passes * pass_bytes)

    def _largest_batch(self) -> int:
        rollout = self.envs * self.n_steps
        if self.algorithm == "a2c":
            return rollout
        if self.algorithm == "dqn":
            return self.batch_size
        return min(self.batch_size, rollout)

    @property
    def is_sweep(self) -> bool:
        """Whether it stands for several runs."""
        return bool(self.seeds or self.grid)

    def unused(self) -> set[str]:
        """The options that have no effect on this run."""
        if self.is_sweep:
            return set()
        names = set(itertools.chain(*SB3_OPTIONS.values())) - set(SB3_OPTIONS[self.algorithm])
        names |= {"seeds", "grid"}
        if SELF not in self.opponent:
            names |= {"snapshots", "snapshot_steps"}
        if not self.shaping:
            names |= {"caution", "look_ahead"}
        if self.algorithm == "dqn":
            names.add("sample")
        if self.algorithm == "recurrent_ppo":
            names.add("network")
        else:
            names.add("lstm_size")
        return names

    def resolved(self) -> dict[str, Any]:
        """The options that have an effect, with their defaults filled in."""
        return self.model_dump(exclude=self.unused())

    def first_difference(self, other: "TrainingConfig") -> str | None:
        """The first option that matters to this config, and that the other has otherwise."""
        names = [name for name in self.resolved() if name not in ("format_version", "grid")]
        names += ["seeds", "grid"]
        for name in names:
            if self._meaning_of(name) != other._meaning_of(name):
                return name
        return None

    def _meaning_of(self, name: str) -> object:
        """A grid is compared by its runs, since one file may have `"1e-3"` for another's 0.001."""
        if name != "grid" or not self.grid:
            return getattr(self, name)
        settings = sweep_runs(self, Path())
        return [runs[0].model_dump(exclude={"format_version"}) for _, runs in settings]

    def to_yaml(self) -> str:
        """As a run's folder keeps it."""
        return yaml.safe_dump(
            self.resolved(), sort_keys=False, default_flow_style=None, allow_unicode=True
        )


def load_training_config(
    path: Path, overrides: Sequence[str] = (), keywords: Mapping[str, object] | None = None
) -> TrainingConfig:
    """The file's config, changed by `overrides` such as `"steps=1e5"` and by `keywords`."""
    return _located(TrainingConfig.load(path, overrides, keywords), path.parent)


def sweep_runs(
    config: TrainingConfig, source: Path
) -> list[tuple[dict[str, Any], list[TrainingConfig]]]:
    """Each setting of the grid, with a config for each seed."""
    grid = config.grid or {}
    runs = []
    for values in itertools.product(*grid.values()):
        setting = _setting_of(dict(zip(grid, values, strict=True)), source)
        options = config.model_dump(exclude={"seeds", "grid"})
        for name, value in setting.items():
            assign(options, name, copy.deepcopy(value))
        configs = []
        for seed in config.seeds or [config.seed]:
            checked = TrainingConfig.checked(options | {"seed": seed}, f"{source}: grid")
            configs.append(_located(checked, source.parent))
        runs.append((setting, configs))
    return runs


def _setting_of(chosen: dict[str, Any], source: Path) -> dict[str, Any]:
    """One value for each option. A key such as `"view, algorithm"` names several options."""
    setting: dict[str, Any] = {}
    for key, value in chosen.items():
        names = [name.strip() for name in key.split(",")]
        values = value if len(names) > 1 else [value]
        if not isinstance(values, list) or len(values) != len(names):
            raise ValueError(f"{source}: grid: {key!r} takes lists of {len(names)} values")
        setting |= dict(zip(names, values, strict=True))
    for name in ("seed", "seeds", "grid"):
        if name in setting:
            raise ValueError(f"{source}: grid cannot vary {name}; list the seeds under 'seeds'")
    return setting


def _check_bytes(name: str, size: int) -> None:
    if size > MAX_BUFFER_BYTES:
        raise ValueError(
            f"{name} would take {size / 2**30:,.0f} GB; the limit is {MAX_BUFFER_BYTES // 2**30} GB"
        )


def _located(config: TrainingConfig, folder: Path) -> TrainingConfig:
    """With its opponents' paths made absolute, so that it means the same in a run's folder."""

    def located(names: Any) -> Any:
        if isinstance(names, list):
            return [located(name) for name in names]
        return SELF if str(names).lower() == SELF else locate(str(names), folder)

    grid = config.grid
    if grid and "opponent" in grid:
        grid = grid | {"opponent": located(grid["opponent"])}
    return config.model_copy(update={"opponent": located(config.opponent), "grid": grid})
