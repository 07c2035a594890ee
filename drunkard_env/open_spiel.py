"""Drunkard for OpenSpiel. Importing this registers the game `python_drunkard`."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from drunkard_env._engine.steps import reward_for
from drunkard_env.cards import check_hands, rank_name
from drunkard_env.checks import whole_number
from drunkard_env.envs.episodes import most_picks
from drunkard_env.game import Game, batch_of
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
CARDS_RECALLED = 128
"""A tensor has one size, so it holds only the latest events that showed the seat a card."""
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
    provides_information_state_tensor=True,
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
            max_game_length=most_picks(rules),
        )
        super().__init__(_GAME_TYPE, info, dict(params or {}))
        self.rules = rules

    def new_initial_state(self) -> "DrunkardState":
        return DrunkardState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self.rules.cards

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "_Observer | None":
        """It shows all that one seat knows. None tells OpenSpiel that there is no other kind."""
        if params:
            raise ValueError("the observer of python_drunkard takes no parameters")
        kind = kind or pyspiel.IIGObservationType(perfect_recall=False)
        own = kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        return _Observer(self.rules, kind.perfect_recall) if own else None

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own pickle keeps only the part of a game that is C++."""
        return DrunkardGame, (self.get_parameters(),)


@dataclasses.dataclass(frozen=True, eq=False)
class _Position:
    """A node of the game tree. It never changes, so a clone of a state can share it."""

    rules: Rules
    dealt: tuple[int, ...] = ()
    """Seat 0's ranks from the top down, then seat 1's, and so on."""
    game: Game | None = None
    """None until all cards are dealt."""
    picks: tuple[tuple[int, int, bytes], ...] = ()
    """Each is a seat, its rank, and the events that the seat saw since its pick before."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def cards_left(self) -> dict[int, int]:
        left = (self.rules.suits - self.dealt.count(rank) for rank in range(self.rules.ranks))
        return {rank: cards for rank, cards in enumerate(left) if cards}

    def known_to(self, seat: int) -> tuple[list[list[int]], list[int]]:
        """The seat's events, and its picks, since an order under way is not yet an event."""
        if self.game is None:
            return [], []
        own = [(rank, seen) for by, rank, seen in self.picks if by == seat]
        past = b"".join(seen for _, seen in own) + _since_pick(self.game, seat)
        events = np.frombuffer(past, np.int8).reshape(-1, 3).tolist()
        if seat == self.game.to_move and all(kind != Event.LOOK for kind, *_ in events):
            # In a resampled game, the other seats start with the cards already in their hands.
            events += [[Event.LOOK, 0, rank] for rank in self.game.offer]
        return events, [rank for rank, _ in own]


def _since_pick(game: Game, seat: int) -> bytes:
    return batch_of(game).events(0, seat, ranks=True).tobytes()


_first_position = functools.lru_cache(_Position)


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
    game, seat = position.game.copy(), position.game.to_move or 0
    pick = (seat, rank, _since_pick(game, seat))
    if position.picks or rank or not game.over:  # Else it is the pass, in a game with no pick.
        game.choose(rank)
    return _Position(rules, position.dealt, game, (*position.picks, pick))


@functools.lru_cache(_POSITIONS_KEPT)
def _information_state(position: _Position, seat: int) -> str:
    events, ranks = position.known_to(seat)
    seen = ", ".join(
        f"{Event(kind).name} {role} {rank_name(rank, position.rules) if rank >= 0 else ''}".strip()
        for kind, role, rank in events
    )
    picks = " ".join(rank_name(rank, position.rules) for rank in ranks)
    return f"seat {seat}; saw {seen}; picked {picks}"


class DrunkardState(pyspiel.State):  # type: ignore[misc]
    """Chance deals the cards one by one. From then on the engine plays.

    If the deal alone ends the game, seat 0 passes once: `rl_environment` needs a first decision.
    """

    def __init__(self, game: DrunkardGame) -> None:
        super().__init__(game)
        self.position = _first_position(game.rules)

    def as_game(self) -> Game:
        """A copy as a `Game`, hidden cards included. Its `ask(agent)` gives any agent's pick."""
        if self.position.game is None:
            raise ValueError("there is no game yet: chance is still dealing")
        return self.position.game.copy()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "DrunkardState":
        """A state from `Game.resample`. It has no history, and the other seats remember nothing."""
        state, position = DrunkardState(self.get_game()), self.position
        world = self.as_game().resample(player, int(sampler() * 2**53))
        picks = tuple(pick for pick in position.picks if pick[0] == player)
        state.position = _Position(position.rules, (), world, picks)
        return state

    def current_player(self) -> Any:
        game = self.position.game
        if game is None:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.is_terminal() else game.to_move or 0

    def is_terminal(self) -> bool:
        game = self.position.game
        return game is not None and game.over and bool(self.position.picks)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        left = self.position.cards_left()
        return [(rank, cards / sum(left.values())) for rank, cards in left.items()]

    def returns(self) -> list[float]:
        game, players = self.position.game, self.position.rules.players
        if game is None or not self.is_terminal():
            return [0.0] * players
        return [reward_for(share, players) for share in game.loser_share]

    def _legal_actions(self, player: int) -> list[int]:
        return [] if self.position.game is None else sorted(set(self.position.game.offer)) or [0]

    def _apply_action(self, action: int) -> None:
        self.position = _after(self.position, action)

    def _action_to_string(self, player: int, action: int) -> str:
        verb = "deal" if player == pyspiel.PlayerId.CHANCE else "pick"
        return f"{verb} {rank_name(action, self.position.rules)}"

    def __str__(self) -> str:
        rules = self.position.rules
        dealt = " ".join(rank_name(rank, rules) for rank in self.position.dealt)
        picks = " ".join(rank_name(rank, rules) for _, rank, _ in self.position.picks)
        return f"dealt {dealt}; picked {picks}"


class _Observer:
    """The `memory` view. Perfect recall adds the seat, its events and its picks, newest first."""

    def __init__(self, rules: Rules, perfect_recall: bool) -> None:
        shapes = {name: part.shape for name, part in observation_layout(rules).items()}
        self._memory = slice(observation_size(rules, "memory"))
        if perfect_recall:
            shapes["seat"] = (rules.players,)
            shapes["event_kinds"] = (CARDS_RECALLED, len(Event))
            shapes["event_seats"] = (CARDS_RECALLED, rules.players)
            shapes["event_ranks"] = (CARDS_RECALLED, rules.ranks)
            shapes["picks"] = (rules.cards, rules.ranks)  # Earlier ones are among the events.
        ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(shapes, np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shapes[name]) for name, part in parts}

    def set_from(self, state: DrunkardState, player: int) -> None:
        self.tensor[:] = 0
        if (game := state.position.game) is not None:
            self.tensor[self._memory] = game.observe(player)
        if "seat" in self.dict:
            self.dict["seat"][player] = 1
            events, picks = state.position.known_to(player)
            # Events with no card follow from those with one.
            shown = np.array([event for event in events if event[2] >= 0], int).reshape(-1, 3)
            names = ("event_kinds", "event_seats", "event_ranks", "picks")
            for name, values in zip(names, [*shown.T, np.array(picks, int)], strict=True):
                latest = values[::-1][: len(self.dict[name])]
                self.dict[name][np.arange(len(latest)), latest] = 1

    def string_from(self, state: DrunkardState, player: int) -> str:
        return _information_state(state.position, player)


pyspiel.register_game(_GAME_TYPE, DrunkardGame)
