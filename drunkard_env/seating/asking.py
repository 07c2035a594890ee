"""Asking an agent for its picks: what it is shown, and the checks on what it answers."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_env.agent import Agent, AgentLike, Decisions
from drunkard_env.checks import one_of
from drunkard_env.core import Batch, Pending, Rows, nearest_on_offer
from drunkard_env.layout import VIEWS, View, observation_layout
from drunkard_env.rules import Rules
from drunkard_env.sampler import Sampler
from drunkard_env.seating import as_agent
from drunkard_env.seating.blame import blaming, name_of, place_of


def check_ranks(what: str, ranks: Any, count: int, rules: Rules) -> Rows:
    try:
        array = np.asarray(ranks)
    except (ValueError, RuntimeError):  # It is ragged, or a tensor that is no whole number.
        array = np.empty(0)
    if array.shape != (count,) or array.dtype.kind not in "iu":
        listed = isinstance(ranks, list) and len(ranks) == count
        odd = [rank for rank in ranks if not isinstance(rank, int | np.integer)] if listed else []
        found = f"{odd[0]!r:.80}" if odd else f"{array.dtype} in the shape {array.shape}"
        raise ValueError(
            f"{what} must be whole numbers, one for each of {count} games, not {found}"
        )
    picks = array.astype(np.int64)  # A copy is contiguous and writable, as the kernels expect.
    if picks.view(np.uint64).max() >= rules.ranks:
        wrong = array[(array < 0) | (array >= rules.ranks)][0]
        raise ValueError(f"{what} must be ranks from 0 to {rules.ranks - 1}, not {wrong}")
    return picks


def seen_events(batch: Batch, row: int, seat: int) -> NDArray[np.int8]:
    """`info["events"]`: (kind, role, rank) for all that the seat saw since its last pick."""
    events = batch.events(row, seat)
    events[:, 2] >>= 2
    return events


class BoundAgent:
    """An agent bound to the rules, and all that stands between it and the real games.

    `as_game` makes a `Game` of a sampled world. It is passed in, since a `Game` asks agents.
    """

    def __init__(self, agent: Agent, rules: Rules, as_game: Callable[[Batch], Any]) -> None:
        self.name = name_of(agent)
        self.view: View = one_of(f"the view of {self.name}", agent.view, VIEWS)
        self.views = [self.view]
        self.plans = bool(getattr(agent, "plans", False))
        self.thread_safe = bool(getattr(agent, "thread_safe", False))
        self.history = getattr(agent, "history", False) is True  # It may be the agent's own log.
        self.slow = bool(getattr(agent, "slow", self.plans))
        self._cheats = VIEWS[self.view].cheats
        if self.plans and not (self._cheats or VIEWS[self.view].keeps_memory):
            raise ValueError(
                f"an agent that plans needs the view 'memory' or 'open', not {self.view!r}"
            )
        self._rules, self._as_game = rules, as_game
        self._layout = observation_layout(rules, self.view)
        with blaming(self.name, keeps_type=True):
            self._policy = agent.bind(rules)
        place = getattr(agent, "place", None) or place_of(self._policy)
        self._its_picks = f"the agent {self.name}{place} failed: an agent's picks"
        self._games_met: weakref.WeakKeyDictionary[Batch, Rows] = weakref.WeakKeyDictionary()

    def decisions(self, batch: Batch, rows: Rows) -> Decisions:
        pending, sampler = batch.pending(rows), None
        if self.plans:
            worlds = batch.redrawn(rows, pending.seats, self._cheats, pending.seeds)
            sampler = Sampler(worlds, pending.seats, self._cheats, self._as_game)
        if batch not in self._games_met:
            self._games_met[batch] = np.full(len(batch.rows) * self._rules.players, -1)
        met, places = self._games_met[batch], rows * self._rules.players + pending.seats
        starts, met[places] = met[places] != pending.games_begun, pending.games_begun
        return Decisions(
            observations=batch.observe(rows, pending.seats, self.view),
            offers=pending.offers,
            seeds=pending.seeds,
            game_seeds=pending.game_seeds,
            sampler=sampler,
            games=places + batch.first_id,
            starts=starts,
            infos=_infos(batch, rows, pending) if self.history else (),
            layout=self._layout,
        )

    def answer(self, decisions: Decisions) -> Any:
        with blaming(self.name, keeps_type=True):
            return self._policy(decisions)

    def checked(self, ranks: Any, count: int) -> Rows:
        return check_ranks(self._its_picks, ranks, count, self._rules)

    def picks(self, batch: Batch, rows: Rows) -> Rows:
        return self.checked(self.answer(self.decisions(batch, rows)), len(rows))


def _infos(batch: Batch, rows: Rows, pending: Pending) -> list[dict[str, Any]]:
    masks = (pending.offers > 0).astype(np.int8)
    games = zip(rows.tolist(), masks, pending.seats.tolist(), pending.tricks.tolist(), strict=True)
    return [
        {
            "action_mask": mask,
            "seat": seat,
            "tricks": tricks,
            "events": seen_events(batch, row, seat),
        }
        for row, mask, seat, tricks in games
    ]


class Advisers:
    """The agents that one game has asked. Those that remember, or had to be loaded, stay bound."""

    def __init__(self, as_game: Callable[[Batch], Any], usual_view: View = "memory") -> None:
        self._as_game, self._usual_view = as_game, usual_view
        self._kept: dict[str | int, tuple[AgentLike, BoundAgent]] = {}

    def ask(self, given: AgentLike, batch: Batch, row: int) -> int:
        """The rank on offer that the agent picks for the seat to move."""
        key = given if isinstance(given, str) else id(given)
        if key in self._kept:
            bound = self._kept[key][1]
        else:
            agent = as_agent(given, usual_view=self._usual_view)
            bound = BoundAgent(agent, batch.rules, self._as_game)
            if isinstance(given, str) or getattr(agent, "keeps_state", False):
                self._kept[key] = given, bound
        if bound.history:
            batch.keep_history()
        wish = int(bound.picks(batch, batch.rows[row : row + 1])[0])
        return nearest_on_offer([card >> 2 for card in batch.state(row).offer], wish)

    def __reduce__(self) -> tuple[Any, ...]:
        """Policies are often closures, which cannot be pickled, so a copy binds its agents anew."""
        return Advisers, (self._as_game, self._usual_view)
