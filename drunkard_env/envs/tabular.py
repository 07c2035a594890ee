"""`DrunkardTabular-v0`: a small deck as a Markov decision process with all its numbers."""

from collections.abc import Sequence
from typing import Any, SupportsIndex, Unpack

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from drunkard_env.cards import rank_name
from drunkard_env.checks import whole_number
from drunkard_env.drawing import RENDER_FPS, RENDER_MODES, check_render_mode
from drunkard_env.drawing.words import PROMPTS
from drunkard_env.envs.arguments import FixedArguments, RuleOptions, check_action
from drunkard_env.info import Info
from drunkard_env.rules import Rules, rules_from_keywords
from drunkard_env.stamps import stamped
from drunkard_env.tabular.graph import unpack
from drunkard_env.tabular.positions import ENDINGS
from drunkard_env.tabular.states import FIRST_PICK, USUAL_RULES
from drunkard_env.tabular.transitions import model_of

_ENDS = ("the other player loses", "you share the loss", "you lose")
_NOT_BEGUN = -1


class DrunkardTabularEnv(FixedArguments, gymnasium.Env[int, int]):
    """Two players with open cards, against random play. `drunkard_agents.solve` has the answers.

    As in FrozenLake, `P[state][action]` lists (probability, next state, reward, terminated),
    `initial_state_distrib` gives the chance of each first state, and `s` is the state now.
    Actions and rewards are those of `Drunkard-v0`. `gym.make` truncates after 1,000 steps.

    An observation is a state's number, and `describe(state)` shows one as cards. In states 0, 1
    and 2 the game is over: the other lost, both did, or the learner did. A game in which the
    learner never picks starts in 3, 4 or 5, and any action leads to its end. All other states are
    picks.

    Args:
        render_mode: `"ansi"`, `"human"` or `"rgb_array"`.
        rules: The rules to start from. By default the deck is 4 ranks × 2 suits.
        opponent: It can only be random play.
        **options: Rules to change, such as `ranks=3`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        render_mode: str | None = None,
        rules: Rules | None = None,
        *,
        opponent: str | None = None,
        **options: Unpack[RuleOptions],
    ) -> None:
        if opponent not in (None, "random"):
            raise ValueError(
                "the tabular env's opponent is random play, since a state does not hold what an "
                "agent remembers. For another, use Drunkard-v0 with ranks=4, suits=2, view='open'"
            )
        self.render_mode = check_render_mode(render_mode)
        self._fix(rules=rules_from_keywords(options, rules or USUAL_RULES))
        self._states, first_states, transitions = model_of(self.rules)
        self.initial_state_distrib = first_states.copy()
        self.P = {
            state: {action: list(listed) for action, listed in enumerate(actions)}
            for state, actions in enumerate(transitions)
        }
        self.observation_space: Any = stamped(spaces.Discrete(len(self.P)), self.rules, "tabular")
        self.action_space: Any = stamped(spaces.Discrete(self.rules.ranks), self.rules, "tabular")
        self.s = _NOT_BEGUN

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, Info]:
        """Draw a first state.

        Args:
            seed: Fixes this episode and all later ones.
            options: There are none.

        Returns:
            The state and the info.
        """
        if options:
            raise ValueError("this env has no reset options: to start from a state, set its `s`")
        super().reset(seed=seed)
        totals = self.initial_state_distrib.cumsum()
        self.s = int(totals.searchsorted(totals[-1] * self.np_random.random(), "right"))
        return self.s, self._arrive(chance=1.0)

    def step(self, action: SupportsIndex) -> tuple[int, float, bool, bool, Info]:
        """Draw one of the transitions in `P`.

        Args:
            action: The rank to pick.

        Returns:
            The state, the reward, whether the episode is terminated, False for whether it is
            truncated, and the info.
        """
        chance_left = self.np_random.random()
        transitions = self.P[self._state()][check_action(action, self.rules.ranks)]
        for transition in transitions:
            chance, next_state, reward, terminated = transition
            chance_left -= chance
            if chance_left < 0:
                break
        self.s = next_state
        return self.s, reward, terminated, False, self._arrive(chance)

    def action_masks(self) -> NDArray[np.bool_]:
        """The ranks on offer, for MaskablePPO. With nothing on offer, all of them."""
        return np.array(self._states.masks[self._state()], np.bool_)

    def describe(self, state: int) -> str:
        """A state as cards. Decks are written top first, and suits never matter.

        Args:
            state: The state's number.
        """
        state = whole_number("state", state, 0, len(self.P) - 1)
        lines = []
        for label, ranks in self._rows_of(state).items():
            if ranks is None:
                lines.append(label)
            else:
                cards = " ".join(rank_name(rank, self.rules) for rank in ranks)
                lines.append(f"{label + ':':<11} {cards or '-'}")
        return "\n".join(lines)

    def render(self) -> Any:
        """The state now: text for `"ansi"`, and a picture for `"rgb_array"`."""
        if self.render_mode == "rgb_array":
            # Pillow is imported only by those who draw pictures.
            from drunkard_env.drawing.picture import draw_open_cards

            return draw_open_cards(self._rows_of(self._state()), self.rules)
        if self.render_mode == "ansi":
            return self.describe(self._state())
        if self.render_mode == "human":
            print(self.describe(self._state()), end="\n\n")
        return None

    def _rows_of(self, state: int) -> dict[str, Sequence[int] | None]:
        """Each row's label and ranks. A state with no pick is a label alone."""
        if state < FIRST_PICK:
            when = "The game is over" if state < ENDINGS else "You get no pick in this game"
            return {f"{when}: {_ENDS[state % ENDINGS]}": None}
        decision, cards = unpack(self._states.key(state), self.rules)
        return dict(zip(("Your deck", "Other deck", "Pot", PROMPTS[decision]), cards, strict=True))

    def _state(self) -> int:
        if self.s == _NOT_BEGUN:
            raise ResetNeeded("the episode has not begun: call reset() first")
        return self.s

    def _arrive(self, chance: float) -> Info:
        if self.render_mode == "human":
            self.render()
        return {"prob": np.float64(chance), "action_mask": self._states.masks[self.s].copy()}
