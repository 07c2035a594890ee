"""`search` and `clairvoyant`: rollouts over sampled worlds."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.counting.values import card_values, fit_for
from drunkard_agents.strategies.counter import Counter
from drunkard_agents.strategies.simple import Thumb, rule_of_thumb
from drunkard_agents.strategies.tracker import Tracker
from drunkard_env import Agent, Decisions, Rules
from drunkard_env.agent import Policy, worlds_of
from drunkard_env.checks import whole_number
from drunkard_env.core.native import (
    Record,
    Records,
    branch,
    cards_laid,
    deck_value,
    draw_world,
    each_bit,
    in_tie,
    inlined,
    is_in,
    kernel,
    lays_through_offer,
    pick,
    play_until,
    rank_before_pick,
    rank_meant,
    ranks_on_offer,
    share_of_loss,
    to_move,
)
from drunkard_env.layout import VIEWS, View
from drunkard_env.rules import has_tie_choice

DEFAULT_BUDGET = 20_000
MAX_BUDGET = 1_000_000
LAYS_AFTER_PILE = 5
"""Longer rollouts add more noise than they see."""
_LAYS_PER_WORLD = 16
"""Drawing a world takes about as long as so many lays."""
_DOUBT = 0.25
"""A pick replaces the usual one only if it is ahead by so many standard errors."""
_TRACKER_DOUBT = 1.5
"""The tracker is right more often than the counter."""
_DECK_SHARE, _DECK_DOUBT = 0.25, 2.0
"""Arranging a deck takes many picks, each among many ranks, of which one is ahead by luck."""
_LONG_GAME_SHARE = 0.5
"""Without the tie choice, a game lasts much longer."""
_HOPELESS = 2.5
"""A pick is dropped once it is behind by so many."""
_SKILL = 1.4
"""Search is stronger than the counter, whose loser rate is the one on file."""


class Plan(NamedTuple):
    players: int
    ranks: int
    first_out: bool
    cheat: bool
    budget: float
    doubt: float
    values: NDArray[np.float32]
    usual_risk: float
    drift: float
    thumb: Thumb


def plan_for(rules: Rules, budget: float, cheat: bool) -> Plan:
    # In a gambler's ruin from an even start, this drift gives the counter's loser rate.
    rate = fit_for(rules)["loser_rate"]
    drift = _SKILL * max(2 * math.log((1 - rate) / rate / (rules.players - 1)), 1e-3)
    whole_deck = rules.reorder == "deck"
    budget *= _DECK_SHARE if whole_deck else 1.0
    if not has_tie_choice(rules):
        budget *= _LONG_GAME_SHARE
    tracked = (rules.players, rules.reorder) == (2, "trick") and not cheat
    return Plan(
        rules.players,
        rules.ranks,
        rules.mode == "first_out",
        cheat,
        budget,
        _DECK_DOUBT if whole_deck else _TRACKER_DOUBT if tracked else _DOUBT,
        card_values(rules),
        rate,
        drift,
        rule_of_thumb(rules),
    )


class Search(Agent):
    """Tries every pick in the same sampled worlds. `budget` is the lays for a typical decision."""

    view: View = "memory"
    plans = True
    thread_safe = True

    def __init__(self, budget: int = DEFAULT_BUDGET) -> None:
        self.budget = whole_number("budget", budget, 1, MAX_BUDGET)

    def bind(self, rules: Rules) -> Policy:
        cheat = VIEWS[self.view].cheats
        # A cheat keeps no card memory for the tracker to read.
        usual = (Counter() if cheat else Tracker()).bind(rules)
        plan = plan_for(rules, self.budget, cheat)

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks, worlds = np.array(usual(decisions)), worlds_of(decisions).records
            scratch = np.empty(2, worlds.dtype), np.zeros((3, rules.ranks))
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
    """Replace each of the usual picks where rollouts find a better one."""
    gains, squares = sums[1], sums[2]
    for index in range(len(games)):
        picks[index] = rank_meant(games[index], picks[index])
        ranks = _compare(plan, games[index], seeds[index], picks[index], copies, sums)
        best = 0.0
        for rank in each_bit(ranks):
            sure_gain = gains[rank] - plan.doubt * math.sqrt(squares[rank])
            if sure_gain > best:
                best, picks[index] = sure_gain, rank


@inlined
def _compare(plan: Plan, game: Record, seed: Any, usual: int, copies: Records, sums: Any) -> int:
    """Sum each rank's gain over the usual pick, and its square. Returns the ranks still in play."""
    risks, gains, squares = sums[0], sums[1], sums[2]
    seat = to_move(game)
    ranks, lays = ranks_on_offer(game, seat), lays_through_offer(game, seat) + LAYS_AFTER_PILE
    for rank in range(plan.ranks):
        gains[rank] = squares[rank] = 0
    spent, world, total_risk = 0, 0, 0.0
    while ranks != 1 << usual:
        copies[0] = game
        draw_world(game, copies[0], seat, plan.cheat, branch(seed, world))
        for rank in each_bit(ranks):
            copies[1] = copies[0]
            risks[rank] = roll_out(plan, copies[1], seat, rank, lays)
            spent += lays
        spent, world, total_risk = spent + _LAYS_PER_WORLD, world + 1, total_risk + risks[usual]
        for rank in each_bit(ranks):
            gains[rank] += risks[usual] - risks[rank]
            squares[rank] += (risks[usual] - risks[rank]) ** 2
            if gains[rank] < -_HOPELESS * math.sqrt(squares[rank]):
                ranks -= 1 << rank
        # Little can be gained in a game that is all but safe, so the budget goes by the risk.
        urgency = min(math.sqrt((total_risk + plan.usual_risk) / (world + 1) / plan.usual_risk), 2)
        if spent >= plan.budget * urgency:
            break
    return ranks


@inlined
def roll_out(plan: Plan, game: Record, seat: int, rank: int, lays: int) -> float:
    """The seat's expected loss after a pick, playing on by rule of thumb against random play."""
    until = cards_laid(game, seat) + lays
    pick(game, rank)
    while play_until(game, seat, until):
        pick(game, _by_thumb(plan, game, seat))
    return _risk(plan, game, seat) if is_in(game, seat) else share_of_loss(game, seat)


@inlined
def _by_thumb(plan: Plan, game: Record, seat: int) -> int:
    if in_tie(game):
        return plan.ranks - 1 if plan.first_out else 0
    high = rank_before_pick(game, seat, plan.thumb.back) >= plan.thumb.high_from
    return plan.thumb.after_high if high else plan.thumb.after_low


@inlined
def _risk(plan: Plan, game: Record, seat: int) -> float:
    """The expected loss from the value of each deck, bent by the seat's edge in later play."""
    mine = everyone = 0.0
    for holder in range(plan.players):
        if is_in(game, holder):
            strength = deck_value(game, holder, plan.values, 1e-3)
            danger = 1 / strength if plan.first_out else strength
            everyone += danger
            mine += danger * (holder == seat)
    return math.expm1(plan.drift * mine / everyone) / math.expm1(plan.drift)
