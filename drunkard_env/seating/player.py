"""An agent as all our code meets it: what it is shown, and the checks on what it answers."""

import contextlib
import dataclasses
import weakref
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from drunkard_env.agent import Decisions, Policy
from drunkard_env.core import Batch, Rows
from drunkard_env.core.native import branch
from drunkard_env.layout import VIEWS, View, observation_layout
from drunkard_env.rules import Rules
from drunkard_env.sampler import Sampler
from drunkard_env.seating.failures import AgentError, blaming, place_of
from drunkard_env.seating.info import pending_infos
from drunkard_env.tabular.states import states_of

AgentView: TypeAlias = View | Literal["tabular"]
"""`tabular` is the number of a state of `DrunkardTabular-v0`."""


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Player:
    """An agent of any form, resolved. `Agent` explains the needs that it has too."""

    name: str
    view: AgentView
    bind: Callable[[Rules], Policy]
    given: Any = None
    """The object that it was made from, once any name was looked up."""
    rules: Rules | None = None
    """Those that it was made for, if it knows them."""
    plans: bool = False
    history: bool = False
    thread_safe: bool = False
    keeps_state: bool = False
    pace: Literal["fast", "python", "slow"] = "fast"
    """A batch agent; a function, a class or a model; a planner."""
    assumed: tuple[str, ...] = ()
    """What had to be assumed about it, in sentences that go with its result."""
    folder: contextlib.AbstractContextManager[Any] = contextlib.nullcontext()  # noqa: RUF009
    """Its code runs inside this."""
    members: tuple["Player", ...] = ()
    """Of a `Mix`, which has no policy of its own."""

    @property
    def env_view(self) -> View:
        """A state's number stands for both decks."""
        return "open" if self.view == "tabular" else self.view

    @property
    def cheats(self) -> bool:
        return VIEWS[self.env_view].cheats

    @property
    def label(self) -> str:
        """Its name as it is shown. One that sees hidden cards always says so."""
        return f"{self.name} (cheats)" if self.cheats else self.name


class SeatedPlayer:
    """A player under some rules, and all that stands between it and the real games."""

    def __init__(self, player: Player, rules: Rules) -> None:
        self.player, self._rules = player, rules
        self.members = [SeatedPlayer(member, rules) for member in player.members]
        with blaming(player.name, keeps_type=True), player.folder:
            self.policy = player.bind(rules)
        self._states = states_of(rules) if player.view == "tabular" else None
        self._layout = observation_layout(rules, player.env_view)
        self._games_met: weakref.WeakKeyDictionary[Batch, Rows] = weakref.WeakKeyDictionary()

    def picks(self, batch: Batch, rows: Rows, in_mix: bool = False) -> Rows:
        if self.members:
            return self._mixed_picks(batch, rows)
        decisions = self.decisions(batch, rows)
        if in_mix:  # Its bits drew this member, so they are random no more.
            decisions = dataclasses.replace(decisions, game_seeds=branch(decisions.game_seeds, 0))
        answer = self.answer(decisions)
        try:
            return check_ranks("an agent's picks", answer, len(rows), self._rules)
        except ValueError as error:
            raise AgentError(self.player.name, str(error), place_of(self.policy)) from None

    def decisions(self, batch: Batch, rows: Rows) -> Decisions:
        player, pending, sampler = self.player, batch.pending(rows), None
        if player.plans:
            worlds = batch.redrawn(rows, pending.seats, player.cheats, pending.seeds)
            sampler = Sampler(worlds, pending.seats, player.cheats)
        if batch not in self._games_met:
            self._games_met[batch] = np.full(len(batch.rows) * self._rules.players, -1)
        met, places = self._games_met[batch], rows * self._rules.players + pending.seats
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
            infos=pending_infos(batch, rows, pending) if player.history else (),
            layout=self._layout,
        )

    def answer(self, decisions: Decisions) -> Any:
        with blaming(self.player.name, keeps_type=True), self.player.folder:
            return self.policy(decisions)

    def _mixed_picks(self, batch: Batch, rows: Rows) -> Rows:
        """Each member has its own view, so the games are shared out before anything is observed."""
        drawn = self.player.given.draw(batch.pending(rows).game_seeds)
        picks = np.empty(len(rows), np.int64)
        for number, member in enumerate(self.members):
            if (theirs := drawn == number).any():
                picks[theirs] = member.picks(batch, rows[theirs], in_mix=True)
        return picks


def check_ranks(what: str, ranks: Any, count: int, rules: Rules) -> Rows:
    try:
        array = np.asarray(ranks)
    except (ValueError, RuntimeError):  # It is ragged, or a tensor that is no whole number.
        array = np.empty(0)
    if array.shape != (count,) or array.dtype.kind not in "iu":
        hint = ": for scores, return scores.argmax(axis=1)" * (array.shape == (count, rules.ranks))
        raise ValueError(
            f"{what} must be whole numbers, one for each of {count} games, "
            f"not {array.dtype} in the shape {array.shape}{hint}"
        )
    picks = array.astype(np.int64)  # A copy is contiguous and writable, as the kernels expect.
    if picks.view(np.uint64).max() >= rules.ranks:
        wrong = array[(array < 0) | (array >= rules.ranks)][0]
        raise ValueError(f"{what} must be ranks from 0 to {rules.ranks - 1}, not {wrong}")
    return picks
