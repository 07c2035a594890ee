"""Drunkard for OpenSpiel. Importing this registers the game `python_drunkard`."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.steps import reward_for
from drunkard_env.cards import check_hands, rank_name
from drunkard_env.checks import whole_number
from drunkard_env.envs.arguments import most_picks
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
_PASS = 0
"""The one action of seat 0, where the deal alone ends the game."""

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
        """The state before the first card is dealt."""
        return DrunkardState(self)

    def max_chance_nodes_in_history(self) -> int:
        """Chance acts once for each card of the deal."""
        return self.rules.cards

    def make_py_observer(
        self,
        kind: "pyspiel.IIGObservationType | None" = None,
        params: Mapping[str, object] | None = None,
    ) -> "_Observer | None":
        """It shows all that one seat knows. None tells OpenSpiel that there is no other kind."""
        if params:
            raise ValueError("the observer of python_drunkard takes no parameters")
        kind = kind or pyspiel.IIGObservationType(perfect_recall=False)
        if kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return _Observer(self.rules, kind.perfect_recall)
        return None

    def __reduce__(self) -> tuple[object, ...]:
        """OpenSpiel's own pickle keeps only the part of a game that is C++."""
        return DrunkardGame, (self.get_parameters(),)


class _Pick(NamedTuple):
    seat: int
    rank: int
    events: bytes
    """Those that the seat saw since its pick before."""


class _Seen(NamedTuple):
    """An event, as one seat saw it."""

    kind: int
    role: int
    """The seat that it is about, counted from the one that saw it."""
    rank: int
    """-1 if it shows no card."""


@dataclasses.dataclass(frozen=True, eq=False)
class _Position:
    """A node of the game tree. It never changes, so a clone of a state can share it."""

    rules: Rules
    dealt: tuple[int, ...] = ()
    """Seat 0's ranks from the top down, then seat 1's, and so on."""
    game: Game | None = None
    """None until all cards are dealt."""
    picks: tuple[_Pick, ...] = ()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def cards_left(self) -> dict[int, int]:
        """For each rank that can still be dealt, its number of cards."""
        left = (self.rules.suits - self.dealt.count(rank) for rank in range(self.rules.ranks))
        return {rank: cards for rank, cards in enumerate(left) if cards}

    def picks_of(self, seat: int) -> list[_Pick]:
        """A seat knows these besides its events, since an order under way is not yet an event."""
        return [pick for pick in self.picks if pick.seat == seat]

    def events_of(self, seat: int) -> list[_Seen]:
        """All that the seat has seen since the deal."""
        if self.game is None:
            return []
        up_to_last_pick = b"".join(pick.events for pick in self.picks_of(seat))
        numbers = np.frombuffer(up_to_last_pick + _events_since_pick(self.game, seat), np.int8)
        events = list(map(_Seen._make, numbers.reshape(-1, len(_Seen._fields)).tolist()))
        if seat == self.game.to_move and all(event.kind != Event.LOOK for event in events):
            # In a resampled game, the other seats start with the cards already in their hands.
            events += [_Seen(kind=Event.LOOK, role=0, rank=rank) for rank in self.game.offer]
        return events


def _events_since_pick(game: Game, seat: int) -> bytes:
    return batch_of(game).events(row=0, seat=seat, ranks=True).tobytes()


def _seat_to_act(game: Game) -> int:
    """If the deal alone has ended the game, it is seat 0, which passes."""
    return game.to_move or 0


def _rank_names(ranks: Iterable[int], rules: Rules) -> str:
    return " ".join(rank_name(rank, rules) for rank in ranks)


_first_position = functools.lru_cache(_Position)


@functools.lru_cache(_POSITIONS_KEPT)
def _after(position: _Position, rank: int) -> _Position:
    if position.game is None:
        return _after_dealing(position, rank)
    game = position.game.copy()
    seat = _seat_to_act(game)
    pick = _Pick(seat, rank, _events_since_pick(game, seat))
    is_pass = game.over and not position.picks and rank == _PASS
    if not is_pass:
        game.choose(rank)
    return _Position(position.rules, position.dealt, game, (*position.picks, pick))


def _after_dealing(position: _Position, rank: int) -> _Position:
    rules = position.rules
    if rank not in position.cards_left():
        raise ValueError(f"no card of rank {rank} is left to deal")
    dealt = (*position.dealt, rank)
    if len(dealt) < rules.cards:
        return _Position(rules, dealt)
    hands = np.reshape(dealt, (rules.players, -1)).tolist()
    return _Position(rules, dealt, Game(rules, seed=0, hands=hands))


@functools.lru_cache(_POSITIONS_KEPT)
def _information_state(position: _Position, seat: int) -> str:
    seen = ", ".join(_event_text(event, position.rules) for event in position.events_of(seat))
    picked = _rank_names((pick.rank for pick in position.picks_of(seat)), position.rules)
    return f"seat {seat}; saw {seen}; picked {picked}"


def _event_text(event: _Seen, rules: Rules) -> str:
    text = f"{Event(event.kind).name} {event.role}"
    if event.rank >= 0:
        text += f" {rank_name(event.rank, rules)}"
    return text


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
        seed = int(sampler() * 2**53)  # A float has 53 random bits.
        state = DrunkardState(self.get_game())
        state.position = _Position(
            self.position.rules,
            game=self.as_game().resample(player, seed),
            picks=tuple(self.position.picks_of(player)),
        )
        return state

    def current_player(self) -> "int | pyspiel.PlayerId":
        """Chance during the deal, and then the seat that must pick."""
        game = self.position.game
        if game is None:
            return pyspiel.PlayerId.CHANCE
        if self.is_terminal():
            return pyspiel.PlayerId.TERMINAL
        return _seat_to_act(game)

    def is_terminal(self) -> bool:
        """Whether the game is over, and somebody has picked or passed."""
        game = self.position.game
        return game is not None and game.over and bool(self.position.picks)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each rank that can be dealt next, with its chance."""
        left = self.position.cards_left()
        total = sum(left.values())
        return [(rank, cards / total) for rank, cards in left.items()]

    def returns(self) -> list[float]:
        """Each seat's reward, as in `Drunkard-v0`. All are 0 until the end."""
        game = self.position.game
        players = self.position.rules.players
        if game is None or not self.is_terminal():
            return [0.0] * players
        return [reward_for(share, players) for share in game.loser_share]

    def _legal_actions(self, player: int) -> list[int]:
        game = self.position.game
        if game is None:
            return []
        return sorted(set(game.offer)) or [_PASS]

    def _apply_action(self, action: int) -> None:
        self.position = _after(self.position, action)

    def _action_to_string(self, player: int, action: int) -> str:
        verb = "deal" if player == pyspiel.PlayerId.CHANCE else "pick"
        return f"{verb} {rank_name(action, self.position.rules)}"

    def __str__(self) -> str:
        rules = self.position.rules
        dealt = _rank_names(self.position.dealt, rules)
        picked = _rank_names((pick.rank for pick in self.position.picks), rules)
        return f"dealt {dealt}; picked {picked}"


class _Observer:
    """The `memory` view. Perfect recall adds the seat, its events and its picks, newest first.

    OpenSpiel reads `tensor`, and `dict`, which holds its parts by name.
    """

    def __init__(self, rules: Rules, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        self._memory = slice(observation_size(rules, "memory"))
        shapes = {name: part.shape for name, part in observation_layout(rules).items()}
        if perfect_recall:
            shapes["seat"] = (rules.players,)
            shapes["event_kinds"] = (CARDS_RECALLED, len(Event))
            shapes["event_seats"] = (CARDS_RECALLED, rules.players)
            shapes["event_ranks"] = (CARDS_RECALLED, rules.ranks)
            shapes["picks"] = (rules.cards, rules.ranks)  # Earlier ones are among the events.
        self.tensor = np.zeros(sum(map(math.prod, shapes.values())), np.float32)
        self.dict: dict[str, NDArray[np.float32]] = {}
        start = 0
        for name, shape in shapes.items():
            stop = start + math.prod(shape)
            self.dict[name] = self.tensor[start:stop].reshape(shape)
            start = stop

    def set_from(self, state: DrunkardState, player: int) -> None:
        position = state.position
        self.tensor[:] = 0
        if position.game is not None:
            self.tensor[self._memory] = position.game.observe(player)
        if not self._perfect_recall:
            return
        self.dict["seat"][player] = 1
        # Events with no card follow from those with one.
        events = [event for event in position.events_of(player) if event.rank >= 0]
        self._set_one_hot("event_kinds", [event.kind for event in events])
        self._set_one_hot("event_seats", [event.role for event in events])
        self._set_one_hot("event_ranks", [event.rank for event in events])
        self._set_one_hot("picks", [pick.rank for pick in position.picks_of(player)])

    def string_from(self, state: DrunkardState, player: int) -> str:
        return _information_state(state.position, player)

    def _set_one_hot(self, name: str, values: list[int]) -> None:
        """Give each of the latest values a row of that part, newest first."""
        part = self.dict[name]
        latest = np.array(values[::-1][: len(part)], np.int64)
        part[np.arange(len(latest)), latest] = 1


pyspiel.register_game(_GAME_TYPE, DrunkardGame)
