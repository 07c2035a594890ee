"""Drunkard for OpenSpiel. Importing this registers the game `python_drunkard`."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from drunkard_env._engine.steps import reward_for
from drunkard_env.cards import check_hands, rank_name
from drunkard_env.checks import whole_number
from drunkard_env.game import Game
from drunkard_env.layout import Event, observation_layout, observation_size
from drunkard_env.rules import RANGES, Rules

try:
    import pyspiel
except ModuleNotFoundError as error:
    error.add_note("This needs OpenSpiel, the extra [openspiel]: pip install open_spiel")
    raise

__all__: list[str] = []

MAX_TRICKS = 1_000_000
"""OpenSpiel counts a game's moves in 32 bits."""
_POSITIONS_KEPT = 10_000
"""Solvers walk one tree again and again, so the latest positions are kept."""

_GAME_TYPE = pyspiel.GameType(
    short_name="python_drunkard",
    long_name="Python Drunkard",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    min_num_players=RANGES["players"][0],
    max_num_players=RANGES["players"][1],
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=False,
    provides_observation_tensor=True,
    parameter_specification=dataclasses.asdict(Rules()),
)


class DrunkardGame(pyspiel.Game):  # type: ignore[misc]
    """Its parameters are the fields of `Rules`. An action is a rank, for chance and players."""

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        rules = Rules.from_options(params or {})
        check_hands(None, rules)
        whole_number("max_tricks for OpenSpiel", rules.max_tricks, 1, MAX_TRICKS)
        if rules.reorder != "trick" and rules.put_back == "random":
            raise ValueError(
                "python_drunkard has no chance after the deal, but put_back='random' shuffles each "
                "pot: give a fixed put_back, such as 'winner_first', or reorder='trick'"
            )
        info = pyspiel.GameInfo(
            num_distinct_actions=rules.ranks,
            max_chance_outcomes=rules.ranks,
            num_players=rules.players,
            min_utility=reward_for(1.0, rules.players),
            max_utility=reward_for(0.0, rules.players),
            utility_sum=0.0,
            # In a trick, a card is picked at most once for a tie and once for an order.
            max_game_length=2 * rules.cards * rules.max_tricks,
        )
        super().__init__(_GAME_TYPE, info, dict(params or {}))
        self.rules = rules

    def new_initial_state(self) -> "DrunkardState":
        return DrunkardState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self.rules.cards

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "_Observer":
        own = kind is None or (
            kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        )
        if params or not own:
            raise ValueError("python_drunkard shows only what one seat knows, with no parameters")
        return _Observer(self.rules, perfect_recall=kind is not None and kind.perfect_recall)


@dataclasses.dataclass(frozen=True, eq=False)
class _Position:
    """A node of the game tree. It never changes, so a clone of a state can share it."""

    rules: Rules
    dealt: tuple[int, ...] = ()
    """Seat 0's ranks from the top down, then seat 1's, and so on."""
    game: Game | None = None
    """None until all cards are dealt."""
    picks: tuple[tuple[int, int], ...] = ()
    """Each with its seat first."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def cards_left(self) -> dict[int, int]:
        left = (self.rules.suits - self.dealt.count(rank) for rank in range(self.rules.ranks))
        return {rank: cards for rank, cards in enumerate(left) if cards}


@functools.lru_cache
def _first_position(rules: Rules) -> _Position:
    return _Position(rules)


@functools.lru_cache(_POSITIONS_KEPT)
def _after(position: _Position, rank: int) -> _Position:
    rules = position.rules
    if position.game is None:
        if rank not in position.cards_left():
            raise ValueError(f"no card of rank {rank} is left to deal")
        dealt = (*position.dealt, rank)
        if len(dealt) < rules.cards:
            return _Position(rules, dealt)
        return _Position(
            rules, dealt, Game(rules, 0, np.reshape(dealt, (rules.players, -1)).tolist())
        )
    game = position.game.copy()
    game.choose(rank)
    pick = (position.game.to_move or 0, rank)
    return _Position(rules, position.dealt, game, (*position.picks, pick))


@functools.lru_cache(_POSITIONS_KEPT)
def _information_state(position: _Position, seat: int) -> str:
    """The seat's events, and its picks, since an order under way is not yet among the events."""
    events = [] if position.game is None else position.game.events(seat).tolist()
    seen = ", ".join(
        f"{Event(kind).name} {role} {rank_name(rank, position.rules) if rank >= 0 else ''}".strip()
        for kind, role, rank in events
    )
    picks = " ".join(rank_name(rank, position.rules) for by, rank in position.picks if by == seat)
    return f"seat {seat}; saw {seen}; picked {picks}"


class DrunkardState(pyspiel.State):  # type: ignore[misc]
    """Chance deals the cards one by one. From then on the engine plays."""

    def __init__(self, game: DrunkardGame) -> None:
        super().__init__(game)
        self.position = _first_position(game.rules)

    def as_game(self) -> Game:
        """A copy as a `Game`, hidden cards included. Its `ask(agent)` gives any agent's pick."""
        if self.position.game is None:
            raise ValueError("there is no game yet: chance is still dealing")
        return self.position.game.copy()

    def current_player(self) -> Any:
        game = self.position.game
        if game is None:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if game.over else game.to_move

    def is_terminal(self) -> bool:
        return self.position.game is not None and self.position.game.over

    def chance_outcomes(self) -> list[tuple[int, float]]:
        left = self.position.cards_left()
        return [(rank, cards / sum(left.values())) for rank, cards in left.items()]

    def returns(self) -> list[float]:
        game, players = self.position.game, self.position.rules.players
        if game is None or not game.over:
            return [0.0] * players
        return [reward_for(share, players) for share in game.loser_share]

    def _legal_actions(self, player: int) -> list[int]:
        return [] if self.position.game is None else sorted(set(self.position.game.offer))

    def _apply_action(self, action: int) -> None:
        self.position = _after(self.position, action)

    def _action_to_string(self, player: int, action: int) -> str:
        verb = "deal" if player == pyspiel.PlayerId.CHANCE else "pick"
        return f"{verb} {rank_name(action, self.position.rules)}"

    def __str__(self) -> str:
        rules = self.position.rules
        dealt = " ".join(rank_name(rank, rules) for rank in self.position.dealt)
        picks = " ".join(rank_name(rank, rules) for _, rank in self.position.picks)
        return f"dealt {dealt}; picked {picks}"


class _Observer:
    """With perfect recall a string, and without it the env's `memory` view as a tensor."""

    def __init__(self, rules: Rules, perfect_recall: bool) -> None:
        self.tensor: Any = None
        self.dict = {}
        if not perfect_recall:
            self.tensor = np.zeros(observation_size(rules, "memory"), np.float32)
            for name, part in observation_layout(rules).items():
                self.dict[name] = self.tensor[part.slice].reshape(part.shape)

    def set_from(self, state: DrunkardState, player: int) -> None:
        if self.tensor is not None:
            game = state.position.game
            self.tensor[:] = 0 if game is None else game.observe(player)

    def string_from(self, state: DrunkardState, player: int) -> str:
        return _information_state(state.position, player)


pyspiel.register_game(_GAME_TYPE, DrunkardGame)
