"""All that stands between an agent and the real games: what it is shown, and what it may answer."""

import abc
import dataclasses
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drunkard_env._engine.batch import NOBODY, Batch, Pending, Rows
from drunkard_env._engine.for_agents import branch
from drunkard_env._engine.learner_batch import Turn
from drunkard_env.agent import AsGame, Decisions, Sampler, draw_members
from drunkard_env.checks import check_ranks
from drunkard_env.info import Info, make_info
from drunkard_env.layout import observation_layout
from drunkard_env.policies.failures import AgentError, blaming, failure_of, place_of
from drunkard_env.policies.player import (
    BatchPlayer,
    FunctionPlayer,
    GamePolicy,
    MixedPlayer,
    Player,
)
from drunkard_env.rules import Rules

if TYPE_CHECKING:
    from drunkard_env.tabular.states import States

Ask: TypeAlias = Callable[[NDArray[np.float32], NDArray[np.int8], Turn], int]
"""Asks for one seat's pick in one game. It gets all that `LearnerBatch.step_pick` returns."""


class BoundPlayer(abc.ABC):
    """A player under one set of rules.

    There are two ways to ask it. `picks` takes many games at once. `start_game` gives a function
    that asks it in one game, with less work for each pick.

    What it remembers is kept by *place*, which is a number for one seat in one row of a batch.
    """

    wants_offer = False
    """Whether its `Ask` must get the number of cards on offer of each rank, in place of a mask."""

    def __init__(self, player: Player, rules: Rules) -> None:
        self.player = player
        self._rules = rules
        self._states = _tabular_states(rules) if player.view == "tabular" else None
        """For a tabular agent: it turns a game into the number of its state."""
        self._games_met: weakref.WeakKeyDictionary[Batch, Rows] = weakref.WeakKeyDictionary()

    @abc.abstractmethod
    def picks(self, batch: Batch, rows: Rows) -> Rows:
        """Its rank for the seat to move in each of these games."""

    def picks_in_mix(self, batch: Batch, rows: Rows) -> Rows:
        """`picks`, in games for which a mix has drawn it."""
        return self.picks(batch, rows)

    def start_game(self, batch: Batch, row: int, seat: int, games_begun: int) -> Ask:
        """How to ask it in a game that has just been dealt. A kind may have a faster way."""
        rows = batch.rows[row : row + 1]
        return lambda _observation, _mask, _turn: int(self.picks(batch, rows)[0])

    def _observations(self, batch: Batch, rows: Rows, pending: Pending) -> NDArray[Any]:
        if self._states:
            return self._states.of_games(batch, rows)
        return batch.observe(rows, pending.seats, self.player.env_view)

    def _infos(self, batch: Batch, rows: Rows, pending: Pending) -> list[Info]:
        """What an env with `history=True` would give each seat to move."""
        masks = (pending.offers > 0).astype(np.int8)
        columns = zip(
            rows.tolist(), masks, pending.seats.tolist(), pending.tricks.tolist(), strict=True
        )
        return [
            make_info(mask, seat, tricks, batch.events(row, seat, ranks=True))
            for row, mask, seat, tricks in columns
        ]

    def _places(self, rows: Rows, pending: Pending) -> Rows:
        """The place of the seat to move in each of these games."""
        return rows * self._rules.players + pending.seats

    def _first_picks(self, batch: Batch, places: Rows, pending: Pending) -> NDArray[np.bool_]:
        """Whether it is asked in each of these games for the first time. It notes that it was."""
        met = self._met_in(batch)
        is_first: NDArray[np.bool_] = met[places] != pending.games_begun
        met[places] = pending.games_begun
        return is_first

    def _met_in(self, batch: Batch) -> Rows:
        """For each place, the `games_begun` of the game in which it was last asked."""
        if batch not in self._games_met:
            self._games_met[batch] = np.full(len(batch.rows) * self._rules.players, -1)
        return self._games_met[batch]


class BoundBatchPlayer(BoundPlayer):
    """Its policy gets `Decisions`, with a row for each game."""

    player: BatchPlayer

    def __init__(self, player: BatchPlayer, rules: Rules, as_game: AsGame) -> None:
        with blaming(player.name, refusal=ValueError):
            self._policy = player.make_policy(rules)
        super().__init__(player, rules)
        self._as_game = as_game
        self._layout = observation_layout(rules, player.env_view)
        self.wants_offer = not (player.plans or player.history or self._states)

    def picks(self, batch: Batch, rows: Rows) -> Rows:
        """See `BoundPlayer`."""
        return self._checked(self.answer(self.decisions(batch, rows)), len(rows))

    def picks_in_mix(self, batch: Batch, rows: Rows) -> Rows:
        """The member gets new game seeds. Its games' own are not uniform: they all drew it."""
        decisions = self.decisions(batch, rows)
        decisions = dataclasses.replace(decisions, game_seeds=branch(decisions.game_seeds, 0))
        return self._checked(self.answer(decisions), len(rows))

    def start_game(self, batch: Batch, row: int, seat: int, games_begun: int) -> Ask:
        """Most agents need only what the step has returned, which saves two compiled calls."""
        if not self.wants_offer:
            return super().start_game(batch, row, seat, games_begun)
        place = row * self._rules.players + seat
        places = np.array([place])
        met = self._met_in(batch)
        ranks = self._rules.ranks

        def ask(observation: NDArray[np.float32], offer: NDArray[np.int8], turn: Turn) -> int:
            _role, _games_begun, seed, game_seed, _outcome = turn
            seeds = np.array((seed, game_seed), np.uint64)  # One array is made faster than two.
            is_first = met.item(place) != games_begun
            met[place] = games_begun
            decisions = Decisions(
                observations=observation[None],
                offers=offer[None],
                seeds=seeds[:1],
                game_seeds=seeds[1:],
                games=places,
                starts=np.array([is_first]),
                layout=self._layout,
            )
            answer = self.answer(decisions)
            if type(answer) is np.ndarray and answer.shape == (1,):  # The full check is slow.
                rank = answer.item()
                if type(rank) is int and 0 <= rank < ranks:
                    return rank
            return int(self._checked(answer, 1)[0])

        return ask

    def decisions(self, batch: Batch, rows: Rows) -> Decisions:
        """All that the agent is shown of these games."""
        pending = batch.pending(rows)
        places = self._places(rows, pending)
        return Decisions(
            observations=self._observations(batch, rows, pending),
            offers=pending.offers,
            seeds=pending.seeds,
            game_seeds=pending.game_seeds,
            sampler=self._sampler(batch, rows, pending) if self.player.plans else None,
            games=places + batch.first_id,
            starts=self._first_picks(batch, places, pending),
            infos=self._infos(batch, rows, pending) if self.player.history else (),
            layout=self._layout,
        )

    def answer(self, decisions: Decisions) -> ArrayLike:
        """What its policy returns, unchecked."""
        try:
            return self._policy(decisions)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # As `blaming` does, which would slow each pick.
            raise failure_of(self.player.name, error) from error

    def _sampler(self, batch: Batch, rows: Rows, pending: Pending) -> Sampler:
        cheats = self.player.cheats
        worlds = batch.redrawn(rows, pending.seats, cheats, pending.seeds)
        return Sampler(worlds, pending.seats, cheats, self._as_game)

    def _checked(self, answer: ArrayLike, games: int) -> Rows:
        try:
            return check_ranks("an agent's picks", answer, games, self._rules.ranks)
        except ValueError as error:
            raise AgentError(self.player.name, str(error), place_of(self._policy)) from None


class BoundFunctionPlayer(BoundPlayer):
    """It has a policy for each game and seat, which gets one observation at a time."""

    def __init__(self, player: FunctionPlayer, rules: Rules) -> None:
        with blaming(player.name, refusal=ValueError):
            self._new_game = player.make_new_game(rules)
        super().__init__(player, rules)
        self._policies: weakref.WeakKeyDictionary[Batch, dict[int, GamePolicy]]
        self._policies = weakref.WeakKeyDictionary()
        """For each batch, by place."""

    def new_game(self) -> GamePolicy:
        """Tell the agent that a game starts, and get its policy for that game."""
        with blaming(self.player.name):
            return self._new_game()

    def picks(self, batch: Batch, rows: Rows) -> Rows:
        """See `BoundPlayer`."""
        pending = batch.pending(rows)
        places = self._places(rows, pending)
        is_first = self._first_picks(batch, places, pending)
        observations = self._observations(batch, rows, pending)
        infos = self._infos(batch, rows, pending) if self.player.history else [None] * len(rows)
        policies = self._policies.setdefault(batch, {})
        picks = np.empty(len(rows), np.int64)
        for index, place in enumerate(places.tolist()):
            if is_first[index]:
                policies[place] = self.new_game()
            observation = int(observations[index]) if self._states else observations[index]
            picks[index] = policies[place](observation, infos[index])
        return picks

    def start_game(self, batch: Batch, row: int, seat: int, games_begun: int) -> Ask:
        """See `BoundPlayer`."""
        policy = self.new_game()
        # If the learner goes out, the rest of the game is played by `picks`, with the same policy.
        place = row * self._rules.players + seat
        self._policies.setdefault(batch, {})[place] = policy
        self._met_in(batch)[place] = games_begun
        states = self._states
        wants_info = self.player.history
        if not (states or wants_info):
            return lambda observation, _mask, _turn: policy(observation, None)

        def ask(observation: NDArray[np.float32], mask: NDArray[np.int8], turn: Turn) -> int:
            role, _games_begun, _seed, _game_seed, outcome = turn
            _reward, _loser_share, _terminated, _learner, tricks = outcome
            info = None
            if wants_info:
                info = make_info(mask, seat, tricks, batch.events(row, seat, ranks=True))
            if states:
                return policy(states.of_game(batch, row, has_pick=role != NOBODY), info)
            return policy(observation, info)

        return ask


class BoundMix(BoundPlayer):
    """Each member has its own view, so the games are shared out before anything is observed."""

    def __init__(self, player: MixedPlayer, rules: Rules, as_game: AsGame) -> None:
        super().__init__(player, rules)
        self._weights = player.weights
        self._members = [bind_with(member, rules, as_game) for member in player.members]

    def picks(self, batch: Batch, rows: Rows) -> Rows:
        """See `BoundPlayer`."""
        drawn = draw_members(self._weights, batch.pending(rows).game_seeds)
        picks = np.empty(len(rows), np.int64)
        for number, member in enumerate(self._members):
            theirs = drawn == number
            if theirs.any():
                picks[theirs] = member.picks_in_mix(batch, rows[theirs])
        return picks


def bind_with(player: Player, rules: Rules, as_game: AsGame) -> BoundPlayer:
    """`players.bind`, for modules that `game.py` imports, which cannot import it in turn."""
    if isinstance(player, BatchPlayer):
        return BoundBatchPlayer(player, rules, as_game)
    if isinstance(player, FunctionPlayer):
        return BoundFunctionPlayer(player, rules)
    assert isinstance(player, MixedPlayer)
    return BoundMix(player, rules, as_game)


def _tabular_states(rules: Rules) -> "States":
    from drunkard_env.tabular.states import states_of  # Only tabular agents wait for it.

    return states_of(rules)
