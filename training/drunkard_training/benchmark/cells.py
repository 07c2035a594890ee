"""The benchmark's units of work. Each returns plain JSON data, and may run on another machine."""

import base64
import contextlib
import dataclasses
import threading
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents import solve
from drunkard_env import Agent, Decisions, Rules, observation_layout, simulate
from drunkard_env.agent import Policy
from drunkard_env.seating.asking import check_ranks
from drunkard_env.seating.blame import name_of, place_of
from drunkard_training.benchmark.plan import is_headline
from drunkard_training.evaluation.matches import dealt_batch, play_matches
from drunkard_training.evaluation.result import Totals, add_up
from drunkard_training.evaluation.statistics import Sample

LENGTH_BIN, LENGTH_BINS = 20, 50
_DEALS_AT_ONCE = 8192
# Cells run in threads, which a user's agent need not expect.
_NOT_THREAD_SAFE = threading.Lock()


def play_cell(agent: Agent, rules: Rules, games: int, seed: int, in_detail: bool) -> dict[str, Any]:
    """An agent against random play. `in_detail` keeps each outcome and the agent's habits."""
    watched = Habits(agent, rules) if in_detail and _shows_habits(agent, rules) else None
    with _guard(agent):
        jobs = list(play_matches(watched or agent, rules, games, seed, threads=1))
    cell: dict[str, Any] = {"totals": dataclasses.asdict(add_up(jobs))}
    if in_detail:
        twelfths = np.concatenate([np.rint(12 * job.loser_share) for job in jobs]).astype(np.uint8)
        cell["shares"] = base64.b64encode(zlib.compress(twelfths.tobytes())).decode()
    if watched:
        cell["habits"] = {"ties": watched.ties.tolist(), "pairs": watched.pairs.tolist()}
    return cell


def play_pair(agent: Agent, opponent: Agent, rules: Rules, deals: int, seed: int) -> dict[str, Any]:
    with _guard(agent, opponent):
        jobs = play_matches(agent, rules, 2 * deals, seed, opponent, threads=1, every_seat=True)
        return {"totals": dataclasses.asdict(add_up(jobs, games_per_deal=2))}


def totals_in(cell: dict[str, Any]) -> Totals:
    return Totals(**cell["totals"] | {"sample": Sample(**cell["totals"]["sample"])})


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
        dealt = batch.observe(batch.rows, batch.learners(batch.rows), "open")
        own_aces = observation_layout(rules)["decks"].slice.start + rules.ranks - 1
        aces = np.rint(dealt[:, own_aces] * rules.suits)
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


def _shows_habits(agent: Agent, rules: Rules) -> bool:
    return agent.view == "memory" and is_headline(rules) and rules.face_down_cards == 1


class Habits(Agent):
    """Plays as the agent does, and counts how it picks between two cards: [lower, higher]."""

    def __init__(self, agent: Agent, rules: Rules) -> None:
        self._agent, self.view, self.name = agent, agent.view, name_of(agent)
        for flag in ("plans", "slow", "history", "keeps_state"):
            if hasattr(agent, flag):
                setattr(self, flag, getattr(agent, flag))
        self.ties = np.zeros(2, np.int64)
        self.pairs = np.zeros((2, rules.ranks, 2), np.int64)
        """Which of a won pair goes first, by the rank of the card one, and two, before it."""

    def bind(self, rules: Rules) -> Policy:
        policy, layout = self._agent.bind(rules), observation_layout(rules)
        before = layout["before"]
        self.place = getattr(self._agent, "place", None) or place_of(policy)

        def watch(decisions: Decisions) -> Any:
            # The agent may write to its decisions.
            seen, offered = decisions.observations.copy(), decisions.offers.sum(axis=1)
            answer = policy(decisions)
            try:
                picks = check_ranks("picks", answer, len(seen), rules)
            except ValueError:
                return answer  # Whoever asked says what is wrong with it.
            lowest, highest = np.rint(seen[:, layout["offer_range"].slice] * rules.ranks - 1).T
            higher = (2 * picks > lowest + highest).astype(np.int64)
            in_tie, in_trick, _ = seen[:, layout["decision"].slice].T > 0
            self.ties += np.bincount(higher[in_tie], minlength=2)
            untouched = seen[:, layout["picked"].slice.start] == 0
            is_pair = in_trick & untouched & (offered == 2)
            for back in range(2):
                column = before.slice.stop - (back + 1) * before.shape[1]
                rank = np.rint(seen[:, column] * rules.ranks - 1).astype(np.int64)
                counted = is_pair & (rank >= 0)
                np.add.at(self.pairs[back], (rank[counted], higher[counted]), 1)
            return picks

        return watch


def _guard(*agents: Agent) -> contextlib.AbstractContextManager[Any]:
    safe = all(getattr(agent, "thread_safe", False) for agent in agents)
    return contextlib.nullcontext() if safe else _NOT_THREAD_SAFE
