"""All that stands between an agent and the real games: what it is shown, and what it may answer."""

import dataclasses
import weakref
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from drunkard_env._engine.batch import NOBODY, Batch, Pending, Rows
from drunkard_env._engine.for_agents import branch
from drunkard_env._engine.learner_batch import Turn
from drunkard_env.agent import AsGame, Decisions, Sampler
from drunkard_env.layout import observation_layout
from drunkard_env.policies.failures import AgentError, blaming, failure_of, place_of
from drunkard_env.policies.player import Act, Player
from drunkard_env.rules import Rules
from drunkard_env.tabular.states import states_of

Picker: TypeAlias = Callable[[Any, Any, Turn], int]
"""Asks for one seat's pick in one game, given all that `LearnerBatch.step_pick` returns."""
# Making a NumPy number takes a twentieth of a step, so the usual ones are made once.
_NUMBERS, _NO_SHARE = tuple(np.arange(2048, dtype=np.int64)), np.float64(0)


def make_info(
    mask: Any, seat: int, tricks: int, events: Any = None, loser_share: float = 0
) -> dict[str, Any]:
    """TorchRL needs the same keys at every step, and a NumPy type for each value."""
    info = {
        "action_mask": mask,
        "seat": _NUMBERS[seat],
        "tricks": _NUMBERS[tricks] if tricks < 2048 else np.int64(tricks),
        "loser_share": np.float64(loser_share) if loser_share else _NO_SHARE,
    }
    if events is not None:
        info["events"] = events
    return info


class BoundPolicy:
    """A player's policy under some rules. `picks` asks it in many games, and a `picker` in one."""

    def __init__(self, player: Player, rules: Rules, as_game: AsGame) -> None:
        self.player, self._rules, self._as_game = player, rules, as_game
        self.members = [BoundPolicy(member, rules, as_game) for member in player.members]
        with blaming(player.name, refusal=ValueError):
            self._policy = player.bind(rules)
        self._states = states_of(rules) if player.view == "tabular" else None
        self._layout = observation_layout(rules, player.env_view)
        needs_more = player.plans or player.history or self._states or self.members
        self.takes_plain_decisions = not (player.one_at_a_time or needs_more)
        """Whether it is a batch agent that needs nothing but what `step_pick` returns."""
        self._games_met: weakref.WeakKeyDictionary[Batch, Rows] = weakref.WeakKeyDictionary()
        self._acts: weakref.WeakKeyDictionary[Batch, dict[int, Act]] = weakref.WeakKeyDictionary()

    def picks(self, batch: Batch, rows: Rows, in_mix: bool = False) -> Rows:
        if self.members:
            return self._mixed_picks(batch, rows)
        decisions = self.decisions(batch, rows)
        if self.player.one_at_a_time:
            return np.array([self._ask_alone(batch, decisions, i) for i in range(len(rows))])
        if in_mix:  # Its bits drew this member, so they are random no more.
            decisions = dataclasses.replace(decisions, game_seeds=branch(decisions.game_seeds, 0))
        return self._checked(self.answer(decisions), len(rows))

    def picker(self, batch: Batch, row: int, seat: int, games_begun: int) -> Picker:
        """For a game that has just been dealt."""
        rows, place = batch.rows[row : row + 1], row * self._rules.players + seat
        met, numbers, ranks = self._met_in(batch), np.array([place]), self._rules.ranks
        states, history = self._states, self.player.history

        def ask_function(observation: Any, mask: Any, turn: Turn) -> int:
            info = None
            if history:
                tricks = turn[-1][-1]
                info = make_info(mask, seat, tricks, batch.events(row, seat, ranks=True))
            seen = states.of_game(batch, row, turn[0] != NOBODY) if states else observation
            return act(seen, info)

        def ask_batch_agent(observation: Any, offer: Any, turn: Turn) -> int:
            starts, met[place] = met.item(place) != games_begun, games_begun
            seeds = np.array(turn[2:4], np.uint64)
            decisions = Decisions(
                observations=observation[None],
                offers=offer[None],
                seeds=seeds[:1],
                game_seeds=seeds[1:],
                games=numbers,
                starts=np.array([starts]),
                layout=self._layout,
            )
            answer = self.answer(decisions)
            if type(answer) is np.ndarray and answer.shape == (1,):  # The full check is slow.
                rank = answer.item()
                if type(rank) is int and 0 <= rank < ranks:
                    return rank
            return int(self._checked(answer, 1)[0])

        if self.player.one_at_a_time and not self.members:
            act = self._acts.setdefault(batch, {})[place] = self.new_game()
            met[place] = games_begun
            return ask_function
        if self.takes_plain_decisions:
            return ask_batch_agent
        return lambda *_: int(self.picks(batch, rows)[0])

    def new_game(self) -> Act:
        with blaming(self.player.name):
            act: Act = self._policy()
        return act

    def decisions(self, batch: Batch, rows: Rows) -> Decisions:
        player, pending, sampler = self.player, batch.pending(rows), None
        if player.plans:
            worlds = batch.redrawn(rows, pending.seats, player.cheats, pending.seeds)
            sampler = Sampler(worlds, pending.seats, player.cheats, self._as_game)
        met, places = self._met_in(batch), rows * self._rules.players + pending.seats
        starts, met[places] = met[places] != pending.games_begun, pending.games_begun
        observations: Any = (
            self._states.of_games(batch, rows)
            if self._states
            else batch.observe(rows, pending.seats, player.env_view)
        )
        return Decisions(
            observations=observations,
            offers=pending.offers,
            seeds=pending.seeds,
            game_seeds=pending.game_seeds,
            sampler=sampler,
            games=places + batch.first_id,
            starts=starts,
            infos=_pending_infos(batch, rows, pending) if player.history else (),
            layout=self._layout,
        )

    def answer(self, decisions: Decisions) -> Any:
        try:
            return self._policy(decisions)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # As `blaming` does, which would slow each pick.
            raise failure_of(self.player.name, error) from error

    def _ask_alone(self, batch: Batch, decisions: Decisions, index: int) -> int:
        acts, game = self._acts.setdefault(batch, {}), int(decisions.games[index])
        if decisions.starts[index]:
            acts[game] = self.new_game()
        seen, infos = decisions.observations[index], decisions.infos
        return acts[game](int(seen) if self._states else seen, infos[index] if infos else None)

    def _mixed_picks(self, batch: Batch, rows: Rows) -> Rows:
        """Each member has its own view, so the games are shared out before anything is observed."""
        drawn, picks = self._policy(batch.pending(rows).game_seeds), np.empty(len(rows), np.int64)
        for number, member in enumerate(self.members):
            if (theirs := drawn == number).any():
                picks[theirs] = member.picks(batch, rows[theirs], in_mix=True)
        return picks

    def _checked(self, answer: Any, count: int) -> Rows:
        try:
            return check_ranks("an agent's picks", answer, count, self._rules)
        except ValueError as error:
            raise AgentError(self.player.name, str(error), place_of(self._policy)) from None

    def _met_in(self, batch: Batch) -> Rows:
        """For each row and seat, the `games_begun` of the game in which it was last asked."""
        if batch not in self._games_met:
            self._games_met[batch] = np.full(len(batch.rows) * self._rules.players, -1)
        return self._games_met[batch]


def _pending_infos(batch: Batch, rows: Rows, pending: Pending) -> list[dict[str, Any]]:
    """What an env with `history=True` would give each seat to move."""
    masks, seats = (pending.offers > 0).astype(np.int8), pending.seats.tolist()
    events = [batch.events(*each, ranks=True) for each in zip(rows.tolist(), seats, strict=True)]
    return list(map(make_info, masks, seats, pending.tricks.tolist(), events))


def check_ranks(what: str, ranks: Any, count: int, rules: Rules) -> Rows:
    try:
        array = np.asarray(ranks)
    except (ValueError, RuntimeError):  # It is ragged, or a tensor that is no whole number.
        array = np.empty(0)
    if array.shape != (count,) or array.dtype.kind not in "iu":
        are_scores = array.shape == (count, rules.ranks)
        raise ValueError(
            f"{what} must be whole numbers, one for each of {count} games, "
            f"not {array.dtype} in the shape {array.shape}"
            + (": for scores, return scores.argmax(axis=1)" if are_scores else "")
        )
    picks = array.astype(np.int64)  # A copy is contiguous and writable, as the kernels expect.
    if picks.view(np.uint64).max() >= rules.ranks:
        wrong = array[(array < 0) | (array >= rules.ranks)][0]
        raise ValueError(f"{what} must be ranks from 0 to {rules.ranks - 1}, not {wrong}")
    return picks
