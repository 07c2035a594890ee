"""`search` and `clairvoyant`: rollouts over sampled worlds."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.strategies.counter import Counter
from drunkard_agents.strategies.simple import Thumb, rule_of_thumb
from drunkard_agents.strategies.values import card_values, fitted_table
from drunkard_env import Agent, Decisions, Rules
from drunkard_env.agent import Policy
from drunkard_env.checks import whole_number
from drunkard_env.engine.base.bits import each_bit, has
from drunkard_env.engine.base.chance import branch
from drunkard_env.engine.base.jit import inlined, kernel
from drunkard_env.engine.base.tally import count
from drunkard_env.engine.decisions import pick, to_move
from drunkard_env.engine.knowledge.redraw import redraw
from drunkard_env.engine.play import loser_share, play_lay
from drunkard_env.engine.record import (
    OVER,
    TIE_CHOICE,
    TRICK_ORDER,
    WAITING,
    Record,
    Records,
    card_at,
    rank_of,
    seats,
)
from drunkard_env.layout import View
from drunkard_env.sampler import worlds_of

DEFAULT_BUDGET = 8_000
MAX_BUDGET = 1_000_000
_LAYS_AFTER_PILE = 6
_LAYS_PER_WORLD = 16
"""Drawing a world takes about as long as so many lays."""
_DOUBT = 0.5
"""A pick replaces the counter's only if it is ahead by so many standard errors."""
_SKILL = 1.0


class Plan(NamedTuple):
    cheat: bool
    budget: int
    values: NDArray[np.float32]
    drift: float
    thumb: Thumb
    extra: int
    doubt: float


class Search(Agent):
    """Tries every pick in the same sampled worlds. `budget` is the lays to spend on a decision."""

    view: View = "memory"
    plans = True
    thread_safe = True

    def __init__(self, budget: int = DEFAULT_BUDGET) -> None:
        self.budget = whole_number("budget", budget, 1, MAX_BUDGET)

    def bind(self, rules: Rules) -> Policy:
        counter = Counter().bind(rules)
        # In a gambler's ruin from an even start, this drift gives the counter's loser rate.
        rate = fitted_table(rules)["loser_rate"]
        drift = _SKILL * max(2 * math.log((1 - rate) / rate / (rules.players - 1)), 1e-3)
        plan = Plan(
            self.view == "open",
            self.budget,
            card_values(rules),
            drift,
            rule_of_thumb(rules),
            _LAYS_AFTER_PILE,
            _DOUBT,
        )

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks, worlds = np.array(counter(decisions)), worlds_of(decisions)
            scratch = np.empty(2, worlds.dtype), np.empty((3, rules.ranks))
            _improve(plan, worlds, decisions.seeds, *scratch, picks)
            return picks

        return policy


class Clairvoyant(Search):
    """Search with every card in view. It cheats."""

    view: View = "open"


@kernel
def _improve(
    plan: Plan, games: Records, seeds: Any, copies: Records, sums: Any, picks: Any
) -> None:
    """Replace each of the counter's picks where rollouts find a better one."""
    risks, gains, squares = sums[0], sums[1], sums[2]
    for index in range(len(games)):
        game, usual = games[index], picks[index]
        seat, ranks, options = to_move(game), 0, 0
        for rank in range(game.ranks):
            offered = int(count(game.on_offer[seat], rank) > 0)
            ranks, options = ranks | offered << rank, options + offered
            gains[rank] = squares[rank] = 0
        lays = game.offer_size[seat] + plan.extra
        lays += game.size[seat] if game.decision == TRICK_ORDER else 0
        for world in range(max(plan.budget // (options * lays + _LAYS_PER_WORLD), 1)):
            copies[0] = game
            copies[0].remembering_seats, copies[0].random_seats = 0, ~(1 << seat)
            redraw(game, copies[0], seat, plan.cheat, branch(seeds[index], world))
            for rank in each_bit(ranks):
                copies[1] = copies[0]
                risks[rank] = _roll_out(plan, copies[1], seat, rank, lays)
            for rank in each_bit(ranks):
                gains[rank] += risks[usual] - risks[rank]
                squares[rank] += (risks[usual] - risks[rank]) ** 2
        best = 0.0
        for rank in each_bit(ranks):
            sure_gain = gains[rank] - plan.doubt * math.sqrt(squares[rank])
            if sure_gain > best:
                best, picks[index] = sure_gain, rank


@inlined
def _roll_out(plan: Plan, game: Record, seat: int, rank: int, lays: int) -> float:
    """The seat's expected loss after a pick, playing on by rule of thumb against random play."""
    until = game.laid[seat] + lays
    while game.stage != OVER and has(game.playing, seat):
        if game.stage == WAITING:
            pick(game, rank if rank >= 0 else _by_thumb(plan.thumb, game, seat))
            rank = -1
        elif game.pot_size == 0 and game.laid[seat] >= until:
            return _risk(plan, game, seat)
        else:
            play_lay(game)
    return loser_share(game, seat)


@inlined
def _by_thumb(thumb: Thumb, game: Record, seat: int) -> int:
    if game.decision == TIE_CHOICE:
        return int(game.ranks - 1) if game.first_out else 0
    place = game.picked[seat] - thumb.back
    card = game.offer[seat, place] if place >= 0 else card_at(game, seat, game.size[seat] + place)
    return thumb.after_high if rank_of(card) >= thumb.high_from else thumb.after_low


@inlined
def _risk(plan: Plan, game: Record, seat: int) -> float:
    """The expected loss from the value of each deck, bent by the seat's edge in later play."""
    mine = everyone = 0.0
    for holder in range(seats(game)):
        if has(game.playing, holder):
            strength = 1e-3
            for depth in range(game.size[holder]):
                strength += plan.values[rank_of(card_at(game, holder, depth))]
            danger = 1 / strength if game.first_out else strength
            everyone += danger
            mine += danger * (holder == seat)
    return math.expm1(plan.drift * mine / everyone) / math.expm1(plan.drift)
