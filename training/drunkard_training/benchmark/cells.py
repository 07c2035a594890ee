"""The benchmark's units of work. Each returns plain JSON data, and may run on another machine."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents import solve
from drunkard_env import Rules, observation_layout, simulate
from drunkard_env._engine.batch import Batch, Rows
from drunkard_env._engine.counting.rules import RANK
from drunkard_env.layout import LARGE_OFFER, VIEWS
from drunkard_env.players import bind_all
from drunkard_env.policies import AgentError, Player
from drunkard_training.benchmark.plan import is_headline
from drunkard_training.evaluation.matches import Match, dealt_batch, play_match
from drunkard_training.evaluation.result import add_up
from drunkard_training.evaluation.statistics import Sample

LENGTH_BIN, LENGTH_BINS = 20, 50
_DEALS_AT_ONCE = 8192


def play_cell(
    player: Player, *rivals: Player, rules: Rules, games: int, seed: int, in_detail: bool = False
) -> dict[str, Any]:
    """An agent against random play, or against a rival from both seats of each deal.

    `in_detail` keeps each outcome and the agent's habits.
    """
    try:
        bind_all([player, *rivals], rules)
    except AgentError:
        raise
    except ValueError as error:  # It says that it cannot play these rules, which is no failure.
        return {"not_played": str(error)}
    habits = [Habits(rules)] if in_detail and _shows_habits(player, rules) else []
    others = rivals or [None] * (rules.players - 1)
    match = Match(player, others, rules, games, seed, every_seat=bool(rivals), watchers=habits)
    jobs = [played.outcomes for played in play_match(match, threads=1)]
    sample, figures = add_up(jobs, games_per_deal=1 + len(rivals))
    figures |= {"fair_rate": 1 / rules.players, "seed": seed}
    cell: dict[str, Any] = {"sample": vars(sample), "figures": figures}
    if in_detail:
        twelfths = np.concatenate([np.rint(12 * job.loser_share) for job in jobs]).astype(np.uint8)
        cell["shares"] = base64.b64encode(zlib.compress(twelfths.tobytes())).decode()
    for counted in habits:
        figures["habits"] = {"ties": counted.ties.tolist(), "pairs": counted.pairs.tolist()}
    return cell


def shares_in(cell: dict[str, Any]) -> NDArray[np.float64]:
    return np.frombuffer(zlib.decompress(base64.b64decode(cell["shares"])), np.uint8) / 12


def solve_cell(rules: Rules) -> dict[str, Any]:
    solution = solve(rules)
    return {"optimal_loser_rate": solution.optimal_loser_rate, "positions": solution.positions}


def game_lengths(rules: Rules, games: int, seed: int) -> dict[str, Any]:
    tricks = simulate(rules, games, seed, threads=1).tricks
    counts = np.bincount(np.minimum(tricks // LENGTH_BIN, LENGTH_BINS), minlength=LENGTH_BINS + 1)
    return {
        "games": games,
        "mean": float(tricks.mean()),
        "median": float(np.median(tricks)),
        "longest": int(tricks.max()),
        "bin": LENGTH_BIN,
        "counts": counts[:LENGTH_BINS].tolist(),
    }


def losses_by_aces(rules: Rules, games: int, seed: int) -> dict[str, Any]:
    samples = [Sample()] * (rules.suits + 1)
    for first in range(0, games, _DEALS_AT_ONCE):
        numbers = np.arange(first, min(first + _DEALS_AT_ONCE, games))
        batch = dealt_batch(rules, [None] * rules.players, seed, numbers)
        aces = (batch.dealt_ranks() == rules.ranks - 1).sum(axis=1)
        batch.run_on(batch.rows)
        shares = batch.outcomes().loser_share
        samples = [sample.plus(shares[aces == count]) for count, sample in enumerate(samples)]
    return {
        "by_aces": [
            {
                "aces": aces,
                "games": sample.count,
                "loser_rate": sample.mean,
                "interval": sample.interval(),
            }
            for aces, sample in enumerate(samples)
            if sample.count
        ]
    }


def _shows_habits(player: Player, rules: Rules) -> bool:
    return VIEWS[player.env_view].keeps_memory and is_headline(rules) and rules.face_down_cards == 1


class Habits:
    """Watches how an agent picks between two cards, and counts: [lower, higher]."""

    def __init__(self, rules: Rules) -> None:
        self._layout, self._ranks = observation_layout(rules), rules.ranks
        self.ties = np.zeros(2, np.int64)
        self.pairs = np.zeros((2, rules.ranks, 2), np.int64)
        """Which of a won pair goes first, by the rank of the card one, and two, before it."""

    def __call__(self, batch: Batch, rows: Rows, _role: int, picks: Rows) -> None:
        seen = batch.observe(rows, batch.learners(rows), "memory")
        part = {name: seen[:, each.slice] for name, each in self._layout.items()}
        offered = part["offer"] > 0
        lowest, highest = offered.argmax(axis=1), self._ranks - 1 - offered[:, ::-1].argmax(axis=1)
        higher = (2 * picks > lowest + highest).astype(np.int64)
        in_tie, in_trick, _ = part["decision"].T > 0
        self.ties += np.bincount(higher[in_tie], minlength=2)
        is_pair = (
            in_trick & ~part["picked"].any(axis=1) & (part["offer_size"][:, 0] == 2 / LARGE_OFFER)
        )
        before = part["before"].reshape(-1, *self._layout["before"].shape)
        for back in range(2):
            rank = np.rint(before[:, -1 - back, RANK] * self._ranks - 1).astype(np.int64)
            counted = is_pair & (rank >= 0)
            np.add.at(self.pairs[back], (rank[counted], higher[counted]), 1)
