"""Setting picks beside a reference agent's, and pricing the difference from what the seat knew."""

import dataclasses
import functools
import math
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_agents import solve
from drunkard_agents.strategies.rollouts import RolloutSettings, roll_on, rollout_settings
from drunkard_env import Rules
from drunkard_env._engine.for_training import Batch, Rows, nearest_on_offer
from drunkard_env.players import bind
from drunkard_env.policies import AgentView, BoundPlayer, Player
from drunkard_env.policies.names import BUNDLED
from drunkard_env.policies.player import BATCH_GAMES, PLANNER_GAMES, cheats
from drunkard_env.policies.resolving import resolve
from drunkard_env.tabular.states import states_of
from drunkard_training.evaluation.measuring import measure
from drunkard_training.reviewing.picks import Pick, Ranks, as_batch

REFERENCE = "tracker"
"""Rollouts have a bias of their own: by their favourite, even `tracker` seems to waste points."""
WORLDS = 1000
"""For a full price. A world is one way that the hidden cards could lie."""
_CLEAR_ERRORS = 3
_LEAST_MISTAKE = 0.001
"""A mistake costs at least this, and at least `_CLEAR_ERRORS` standard errors."""
_WORLDS_AT_ONCE = 2000
_EDGE_GAMES = 1000
_EDGE_TRICKS = 1000
"""The reference's edge is measured over so many games, cut short where they go round in circles."""


class _AtLastPick(NamedTuple):
    """Some games, each of which waits for the last pick of an order."""

    games: Batch
    last_ranks: Rows
    orders: list[Ranks]
    """Each whole, with the cards that need no pick."""


class Pricer:
    """Works out what picks cost, by playing on from them in many worlds.

    Args:
        rules: Those of the games.
        opponents: One for each seat after the one that is priced, with None for random play. It is
            None itself if nobody knows who played.
        view: That of the seat. If it sees all cards, the worlds keep them.
    """

    def __init__(
        self, rules: Rules, opponents: Sequence[Player | None] | None, view: AgentView | None = None
    ) -> None:
        self._rules = rules
        self._opponents = tuple(opponents or ())
        self._sees_all = cheats(view)
        self.against_agents = any(self._opponents)
        self.why_unpriced = _why_unpriced(opponents)
        self.reference = resolve(BUNDLED + REFERENCE)
        self.solution = None
        if view == "tabular" and opponents and not self.against_agents:
            self.solution = solve(rules)
            optimal = resolve(self.solution)  # It is quick, though it counts as a planner.
            self.reference = dataclasses.replace(optimal, name="optimal", usual_games=BATCH_GAMES)
        self._seated_reference = bind(self.reference, rules)

    def compared(self, picks: Sequence[Pick]) -> list[Pick]:
        """With the reference's picks. The reference also finishes an order that is only begun."""
        if not picks:
            return []
        in_pairs = []
        for pick in picks:
            in_pairs += [pick, dataclasses.replace(pick, ranks=())]
        orders = self._up_to_last_pick(in_pairs).orders
        return [
            dataclasses.replace(pick, ranks=own, reference=other)
            for pick, own, other in zip(picks, orders[::2], orders[1::2], strict=True)
        ]

    def priced(self, picks: Sequence[Pick], seat: int, worlds: int = WORLDS) -> Iterator[Pick]:
        """Give it picks that have been compared. Where there is no price, they stay as they are."""
        if self.why_unpriced:
            yield from picks
            return
        at_once = _WORLDS_AT_ONCE // worlds
        for first in range(0, len(picks), at_once):
            own = picks[first : first + at_once]
            references = [dataclasses.replace(pick, ranks=pick.reference) for pick in own]
            distinct = list({*own, *references})
            risks = dict(zip(distinct, self._risks(distinct, seat, worlds), strict=True))
            for pick, reference in zip(own, references, strict=True):
                yield _with_price(pick, risks[pick], risks[reference])

    def _up_to_last_pick(self, begun: Sequence[Pick]) -> _AtLastPick:
        """Play each order but for its last pick. Where it breaks off, the reference goes on."""
        games = as_batch(begun)
        orders = [pick.ranks for pick in begun]
        last_ranks = np.zeros(len(begun), np.int64)
        rows = games.rows.tolist()
        place = 0
        while rows:
            broken_off = [row for row in rows if len(orders[row]) == place]
            if broken_off:
                wishes = self._seated_reference.picks(games, np.array(broken_off)).tolist()
                for row, wish in zip(broken_off, wishes, strict=True):
                    orders[row] += (nearest_on_offer(begun[row].left_after(orders[row]), wish),)
            last_ranks[rows] = [orders[row][place] for row in rows]
            place += 1
            rows = [row for row in rows if begun[row].asks_after(orders[row][:place])]
            games.pick(games.rows[rows], last_ranks[rows])
        whole = [(*order, *begun[row].left_after(order)) for row, order in enumerate(orders)]
        return _AtLastPick(games, last_ranks, whole)

    def _risks(self, picks: Sequence[Pick], seat: int, count: int) -> NDArray[np.float64]:
        """The chance of losing after each pick, in each of `count` worlds."""
        games, last_ranks, _ = self._up_to_last_pick(picks)
        if self.solution:
            states = states_of(self._rules).of_games(games, games.rows)
            rewards = self.solution.Q[states, last_ranks]  # 1 for a sure win, -1 for a sure loss
            return np.asarray(1 - rewards[:, None]) / 2
        seeds = _world_seeds(picks, seat, count)
        # Once the seat has picked, a world asks anew the opponents who pick at the same time.
        games.pick(games.rows, last_ranks)
        rows = games.rows.repeat(count)
        worlds = games.redrawn(rows, np.full(len(rows), seat), self._sees_all, seeds)
        return self._roll_out(worlds, seat, seeds).reshape(-1, count)

    def _roll_out(self, worlds: Batch, seat: int, seeds: NDArray[np.uint64]) -> NDArray[np.float64]:
        """Play each world on, and return its chance of losing.

        Compiled code plays until an agent among the opponents must pick, and Python asks that one.
        """
        settings = _settings(self._rules, self._opponents)
        rows = worlds.rows
        ends = np.zeros_like(rows)
        risks = np.full(len(seeds), np.nan)  # A world keeps its NaN until its rollout has ended.
        while True:
            roll_on(settings, worlds.records, seat, self.against_agents, rows, (seeds, ends, risks))
            rows = rows[np.isnan(risks[rows])]
            if not len(rows):
                return risks
            roles = (worlds.pending(rows).seats - seat) % self._rules.players
            for role, opponent in enumerate(self._seated_opponents, start=1):
                due = rows[roles == role]
                if len(due):
                    worlds.pick(due, opponent.picks(worlds, due))

    @functools.cached_property
    def _seated_opponents(self) -> list[BoundPlayer]:
        random = resolve(f"{BUNDLED}random")
        return [bind(each or random, self._rules) for each in self._opponents]


def _with_price(
    pick: Pick, risks: NDArray[np.float64], reference_risks: NDArray[np.float64]
) -> Pick:
    """From the chance of losing in each world, after the pick and after the reference's."""
    costs = risks - reference_risks
    cost = float(costs.mean())
    standard_error = costs.std() / math.sqrt(len(costs))
    priced = dataclasses.replace(pick, cost=cost, chance=float(risks.mean()), better=None)
    if cost > max(_CLEAR_ERRORS * standard_error, _LEAST_MISTAKE):
        return dataclasses.replace(priced, better=pick.reference)
    return priced


def _world_seeds(picks: Sequence[Pick], seat: int, count: int) -> NDArray[np.uint64]:
    """They follow from what the seat knew before a pick, so two picks there get the same worlds."""
    before = as_batch(picks)
    observations = before.observe(before.rows, np.full(len(picks), seat), "memory")
    first_seeds = [zlib.crc32(observation.tobytes()) << 16 for observation in observations]
    return np.add.outer(first_seeds, np.arange(count)).ravel().astype(np.uint64)


def _why_unpriced(opponents: Sequence[Player | None] | None) -> str:
    """A user's code may keep state, so it is never called in a game that is not real."""
    if opponents is None:
        return "No prices: this game does not name its opponents. If you know them, give opponent."
    for each in filter(None, opponents):
        is_ours = type(each.given).__module__.startswith("drunkard_agents.")
        if not is_ours or each.keeps_state or each.usual_games <= PLANNER_GAMES:
            return f"No prices: rollouts cannot play the opponent {each.name}."
    return ""


@functools.lru_cache(maxsize=8)
def _settings(rules: Rules, opponents: tuple[Player | None, ...]) -> RolloutSettings:
    """What a deck is worth at a rollout's end depends on the edge over these very opponents."""
    if rules.cards % rules.players:  # Only given hands can play this deck.
        return rollout_settings(rules)
    short = dataclasses.replace(rules, max_tricks=min(rules.max_tricks, _EDGE_TRICKS))
    result = measure(resolve(BUNDLED + REFERENCE), [*opponents], short, _EDGE_GAMES, 0, kept=0)
    return rollout_settings(rules, loser_rate=max(result.loser_rate, 1 / _EDGE_GAMES))
