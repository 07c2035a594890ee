"""The experiments: the jobs that each needs, and its part of results.json once they are done."""

import dataclasses
import itertools
from typing import Any

from drunkard_agents.registry import AGENTS
from drunkard_agents.strategies.counter import Counter
from drunkard_agents.strategies.search import Search
from drunkard_agents.strategies.simple import Heuristic, Random
from drunkard_agents.trained.pretrained import Pretrained
from drunkard_env import Rules
from drunkard_training.benchmark import cells
from drunkard_training.benchmark.plan import (
    Contestant,
    is_headline,
    reason_it_cannot_play,
    reason_to_skip,
    seed_for,
)
from drunkard_training.benchmark.store import Job, Store
from drunkard_training.evaluation.statistics import ALPHA, Sample, holm, verdict
from drunkard_training.settings.benchmark import BenchmarkConfig

Row = dict[str, Any]

_RUNGS = (Random, Heuristic, Pretrained, Counter, Search)


class Experiments:
    def __init__(
        self, config: BenchmarkConfig, contestants: list[Contestant], tables: list[Rules]
    ) -> None:
        self._config, self._contestants, self._tables = config, contestants, tables
        # A job, or the reason why there is none.
        self._cells: dict[tuple[Rules, str], Job | str] = {}
        for rules, who in itertools.product(tables, contestants):
            self._cells[rules, who.name] = reason_to_skip(who, rules) or self._cell(
                who, rules, who.games
            )
        self._solving = []
        if exact := config.exact:
            self._solving = [Job(cells.solve_cell, (exact,), 20)]
            for who in contestants:
                games = who.games * config.exact_factor
                self._cells[exact, who.name] = reason_it_cannot_play(who, exact) or self._cell(
                    who, exact, games
                )
        self._pairs = self._pair_up(config.round_robin) if config.round_robin else {}
        books = [
            Rules.from_options({"variant": "classic", "players": players, "tie_break": tie_break})
            for tie_break, players in itertools.product(
                dict.fromkeys(config.tie_breaks), dict.fromkeys(config.players)
            )
        ]
        self._lengths = {rules: self._deal_job(cells.game_lengths, rules) for rules in books}
        self._aces = {rules: self._deal_job(cells.losses_by_aces, rules) for rules in books}

    def jobs(self) -> list[Job]:
        cells_played = [job for job in self._cells.values() if isinstance(job, Job)]
        return [
            *cells_played,
            *self._solving,
            *self._pairs.values(),
            *self._lengths.values(),
            *self._aces.values(),
        ]

    def results(self, store: Store) -> dict[str, Any]:
        """Holm's correction goes over each of three families: cells, pairs and ladder steps."""
        exact = self._config.exact
        return {
            "cells": _judged([self._cell_row(store, *place) for place in self._cells]),
            "round_robin": _judged([_pair_row(store, job) for job in self._pairs.values()]),
            "ladder": _judged(
                [step for rules in self._ladder_tables() for step in self._steps(store, rules)]
            ),
            "exact": {"rules": vars(exact), **store[self._solving[0]]} if exact else None,
            "lengths": [
                {"rules": vars(rules), "seed": job.arguments[-1], **store[job]}
                for rules, job in self._lengths.items()
            ],
            "aces": [
                {"rules": vars(rules), "seed": job.arguments[-1], **store[job]}
                for rules, job in self._aces.items()
            ],
        }

    def _cell(self, who: Contestant, rules: Rules, games: int) -> Job:
        # All agents get a table's deals, so they can be compared game by game. In `classic` that
        # would be one and the same control over again, so there each gets its own.
        seed = seed_for(self._config, rules, who.name if rules.variant == "classic" else "")
        in_detail = is_headline(rules) or rules == self._config.exact
        return Job(
            cells.play_cell, (who, rules, games, seed, in_detail), _effort(games, rules, who)
        )

    def _pair_up(self, rules: Rules) -> dict[tuple[str, str], Job]:
        honest = [
            who
            for who in self._contestants
            if not who.cheats and not reason_it_cannot_play(who, rules)
        ]
        pairs, seed = {}, seed_for(self._config, "round robin", rules)
        for first, second in itertools.combinations(honest, 2):
            deals = max(
                round(min(first.games, second.games) * self._config.round_robin_share / 2), 1
            )
            effort = _effort(8 * deals, rules, first, second)
            pairs[first.name, second.name] = Job(
                cells.play_pair, (first, second, rules, deals, seed), effort
            )
        return pairs

    def _deal_job(self, work: Any, rules: Rules) -> Job:
        games = self._config.deal_games
        return Job(work, (rules, games, seed_for(self._config, work.__name__, rules)), games * 5e-6)

    def _cell_row(self, store: Store, rules: Rules, name: str) -> Row:
        job = self._cells[rules, name]
        is_control = next(who.is_control for who in self._contestants if who.name == name)
        row = {
            "agent": name,
            "rules": vars(rules),
            "control": is_control or rules.variant == "classic",
        }
        if isinstance(job, str):
            return row | {"not_played": job}
        return row | _played(store[job], job.arguments[3], 1 / rules.players)

    def _ladder_tables(self) -> list[Rules]:
        exact = [self._config.exact] if self._config.exact else []
        return [rules for rules in self._tables if is_headline(rules)] + exact

    def _steps(self, store: Store, rules: Rules) -> list[Row]:
        """Each rung against the one below, and each user's agent against every rung."""
        shares = {
            who.name: cells.shares_in(store[job])
            for who in self._contestants
            if isinstance(job := self._cells[rules, who.name], Job) and "shares" in store[job]
        }
        played = [who for who in self._contestants if who.name in shares]
        rungs = [
            who
            for kind in _RUNGS
            for who in sorted(played, key=lambda who: who.cheats)
            if isinstance(who.agent, kind)
        ]
        own = [who for who in played if who.source not in AGENTS]
        steps = []
        for below, above in [*itertools.pairwise(rungs), *itertools.product(rungs, own)]:
            games = min(len(shares[below.name]), len(shares[above.name]))
            differences = shares[above.name][:games] - shares[below.name][:games]
            sample = Sample(lowest=-1).plus(differences)
            steps.append(
                {"rules": vars(rules), "agent": above.name, "against": below.name, "games": games}
                | {"difference": sample.mean, "interval": sample.interval(), "test": (sample, 0.0)}
            )
        return steps


def _effort(games: int, rules: Rules, *contestants: Contestant) -> float:
    planning = any(getattr(who.agent, "plans", False) for who in contestants)
    return games * (0.03 if planning else 5e-5) * (rules.cards / 36) ** 2


def _played(cell: dict[str, Any], seed: int, fair_rate: float) -> Row:
    if "error" in cell:
        return {"not_played": f"it failed: {cell['error']}"}
    totals = cells.totals_in(cell)
    row = dataclasses.asdict(totals.result(fair_rate))
    row |= {
        "edge": fair_rate - totals.sample.mean,
        "seed": seed,
        "test": (totals.sample, fair_rate),
    }
    return row | ({"habits": cell["habits"]} if "habits" in cell else {})


def _pair_row(store: Store, job: Job) -> Row:
    first, second, rules, _, seed = job.arguments
    return {"agent": first.name, "against": second.name, "rules": vars(rules)} | _played(
        store[job], seed, 0.5
    )


def _judged(family: list[Row]) -> list[Row]:
    """Replace each row's `test`, a sample and its null, by a verdict that holds for the family."""
    tested: list[tuple[Any, ...]] = [(row, *row.pop("test")) for row in family if "test" in row]
    p_values = [sample.p_value(null) for _, sample, null in tested]
    for (row, sample, null), raw, adjusted in zip(tested, p_values, holm(p_values), strict=True):
        row |= {
            "p_value": raw,
            "holm_p_value": adjusted,
            "verdict": verdict(sample.mean, null, adjusted),
        }
        row["smallest_edge"] = sample.smallest_edge(ALPHA / len(tested))
    return family
