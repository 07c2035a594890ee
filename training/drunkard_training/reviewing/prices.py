"""Setting picks beside a reference agent's, and pricing the difference from what the seat knew."""

import dataclasses
import functools
import math
import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from drunkard_agents import solve
from drunkard_agents.strategies.rollouts import RolloutSettings, roll_on, rollout_settings
from drunkard_env import Rules
from drunkard_env._engine.batch import Batch, Rows, nearest_on_offer
from drunkard_env.players import bind
from drunkard_env.policies import AgentView, BoundPolicy, Player, resolve
from drunkard_env.policies.names import BUNDLED
from drunkard_env.policies.player import BATCH_GAMES, PLANNER_GAMES, cheats
from drunkard_env.tabular.states import states_of
from drunkard_training.evaluation.measuring import measure
from drunkard_training.reviewing.picks import Pick, Ranks, as_batch

REFERENCE = "tracker"
"""Rollouts have a bias of their own: by their favourite, even `tracker` seems to waste points."""
WORLDS = 1000
_CLEAR_ERRORS, _LEAST_MISTAKE = 3, 0.001
"""A mistake costs at least so many standard errors, and at least so much."""
_WORLDS_AT_ONCE = 2000
_EDGE_GAMES = _EDGE_TRICKS = 1000
"""The reference's edge is measured over so many games, cut short where they go round in circles."""


class Pricer:
    """For a seat with this `view`. `opponents` sit in order after it, and are None if unknown."""

    def __init__(
        self, rules: Rules, opponents: Sequence[Player | None] | None, view: AgentView | None = None
    ) -> None:
        self._rules, self._opponents, self._sees_all = rules, tuple(opponents or ()), cheats(view)
        self.against_agents = any(self._opponents)
        self.why_unpriced = _why_unpriced(opponents)
        self.reference, self.solution = resolve(BUNDLED + REFERENCE), None
        if view == "tabular" and opponents and not self.against_agents:
            self.solution = solve(rules)
            optimal = resolve(self.solution)  # It is quick, though it counts as a planner.
            self.reference = dataclasses.replace(optimal, name="optimal", usual_games=BATCH_GAMES)
        self._seated_reference = bind(self.reference, rules)

    def compared(self, picks: Sequence[Pick]) -> list[Pick]:
        """With the reference's picks. The reference also finishes an order that is only begun."""
        begun = [each for pick in picks for each in (pick, dataclasses.replace(pick, ranks=()))]
        orders = self._up_to_last_pick(begun)[2] if picks else []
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
            some = picks[first : first + at_once]
            others = [dataclasses.replace(pick, ranks=pick.reference) for pick in some]
            tried = list({*some, *others})
            risks = dict(zip(tried, self._risks(tried, seat, worlds), strict=True))
            for pick, other in zip(some, others, strict=True):
                own, costs = risks[pick], risks[pick] - risks[other]
                cost, error = float(costs.mean()), costs.std() / math.sqrt(len(costs))
                is_mistake = cost > max(_CLEAR_ERRORS * error, _LEAST_MISTAKE)
                better = pick.reference if is_mistake else None
                yield dataclasses.replace(pick, cost=cost, chance=float(own.mean()), better=better)

    def _up_to_last_pick(self, begun: Sequence[Pick]) -> tuple[Batch, Rows, list[Ranks]]:
        """The games as they wait for the last pick of each order, those picks, and the orders."""
        orders = [pick.ranks for pick in begun]
        games, last = as_batch(begun), np.zeros(len(begun), np.int64)
        rows, place = games.rows.tolist(), 0
        while rows:
            if asked := [row for row in rows if len(orders[row]) == place]:
                wishes = self._seated_reference.picks(games, np.array(asked)).tolist()
                for row, wish in zip(asked, wishes, strict=True):
                    orders[row] += (nearest_on_offer(begun[row].left_after(orders[row]), wish),)
            last[rows] = [orders[row][place] for row in rows]
            place += 1
            rows = [row for row in rows if begun[row].asks_after(orders[row][:place])]
            games.pick(games.rows[rows], last[rows])
        whole = [(*each, *begun[row].left_after(each)) for row, each in enumerate(orders)]
        return games, last, whole

    def _risks(self, orders: Sequence[Pick], seat: int, count: int) -> NDArray[np.float64]:
        """The chance of losing after each order, in each of `count` worlds."""
        games, last, _ = self._up_to_last_pick(orders)
        if self.solution:
            states = states_of(self._rules).of_games(games, games.rows)
            return np.asarray(1 - self.solution.Q[states, last][:, None]) / 2
        # The worlds follow from what the seat knew before, so two orders get the same ones.
        before, rows = as_batch(orders), games.rows.repeat(count)
        seen = before.observe(before.rows, np.full(len(orders), seat), "memory")
        firsts = [zlib.crc32(each.tobytes()) << 16 for each in seen]
        seeds = np.add.outer(firsts, np.arange(count)).ravel().astype(np.uint64)
        # Once the seat has picked, a world asks anew the opponents who pick at the same time.
        games.pick(games.rows, last)
        worlds = games.redrawn(rows, np.full(len(rows), seat), self._sees_all, seeds)
        return self._roll_out(worlds, seat, seeds).reshape(-1, count)

    def _roll_out(self, worlds: Batch, seat: int, seeds: NDArray[np.uint64]) -> NDArray[np.float64]:
        rows, ends, risks = worlds.rows, np.zeros_like(worlds.rows), np.full(len(seeds), np.nan)
        settings, rollouts = _settings(self._rules, self._opponents), (seeds, ends, risks)
        while True:
            roll_on(settings, worlds.records, seat, self.against_agents, rows, rollouts)
            if not len(rows := rows[np.isnan(risks[rows])]):
                return risks
            roles = (worlds.pending(rows).seats - seat) % self._rules.players
            for role, opponent in enumerate(self._seated_opponents, start=1):
                if len(due := rows[roles == role]):
                    worlds.pick(due, opponent.picks(worlds, due))

    @functools.cached_property
    def _seated_opponents(self) -> list[BoundPolicy]:
        random = resolve(f"{BUNDLED}random")
        return [bind(each or random, self._rules) for each in self._opponents]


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
