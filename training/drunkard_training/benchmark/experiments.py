"""The experiments: the jobs that each needs, and its part of results.json once they are done."""

import itertools
from typing import Any

from drunkard_env import Rules
from drunkard_training.benchmark import cells
from drunkard_training.benchmark.comparisons import Row, Shares, judged, ladder_steps, own_pairs
from drunkard_training.benchmark.plan import (
    FAILED,
    Contestant,
    is_headline,
    main_rule_sets,
    reason_it_cannot_play,
    rule_sets_of,
    seed_for,
)
from drunkard_training.benchmark.store import Job, Store
from drunkard_training.config.benchmark import CLASS, BenchmarkConfig

_SECONDS = {"tracker": 1e-3, "ppo": 5e-4, "self_play": 5e-4}
"""A game's rough cost, for those far from the rest."""


class Experiments:
    def __init__(self, config: BenchmarkConfig, contestants: list[Contestant]) -> None:
        self._config, self._contestants = config, contestants
        rule_sets, exact = rule_sets_of(config), [config.exact] if config.exact else []
        self._main = main_rule_sets(rule_sets, listed=bool(config.rules))
        self._in_detail = list(dict.fromkeys(self._main + exact))
        self._cells = {
            (rules, who.name): self._cell(who, rules)
            for rules, who in itertools.product(dict.fromkeys(rule_sets + exact), contestants)
        }
        self._solving = [Job(cells.solve_cell, (rules,), 20) for rules in exact]
        self._pairs = self._pair_up(config.round_robin) if config.round_robin else []
        books = [
            Rules.from_options({"variant": "classic", "players": players, "tie_break": tie_break})
            for tie_break, players in itertools.product(config.tie_breaks, config.players)
            if not config.rules
        ]
        self._lengths = {rules: self._deal_job(cells.game_lengths, rules) for rules in books}
        self._aces = {rules: self._deal_job(cells.losses_by_aces, rules) for rules in books}

    def jobs(self) -> list[Job]:
        played = [job for job in self._cells.values() if isinstance(job, Job)]
        deals = [*self._lengths.values(), *self._aces.values()]
        return played + self._solving + self._pairs + deals

    def failures(self) -> list[str]:
        """Those that came before any game."""
        reasons = dict.fromkeys(job for job in self._cells.values() if isinstance(job, str))
        return [reason.removeprefix(FAILED) for reason in reasons if reason.startswith(FAILED)]

    def results(self, store: Store) -> dict[str, Any]:
        """Holm's correction goes over each of the first four parts by itself."""
        exact, controls = (
            self._config.exact,
            [who.name for who in self._contestants if who.is_control],
        )
        rows, steps, pairs = [], [], []
        for (rules, name), job in self._cells.items():
            control = name in controls or rules.variant == "classic"
            row = {"not_played": job} if isinstance(job, str) else _played(store, job, rules)
            rows.append({"agent": name, "rules": vars(rules), "control": control} | row)
        for rules in self._in_detail:
            # In `classic` each agent has deals of its own, and there is nothing to compare.
            shares = self._shares(store, rules) if rules.variant != "classic" else {}
            steps += ladder_steps(rules, self._contestants, shares)
            pairs += own_pairs(rules, self._contestants, shares)
        return {
            "cells": judged(rows),
            "round_robin": judged([_pair_row(store, job) for job in self._pairs]),
            "ladder": judged(steps),
            "own_pairs": judged(pairs),
            "exact": {"rules": vars(exact), **store[self._solving[0]]} if exact else None,
            "lengths": _deal_rows(store, self._lengths),
            "aces": _deal_rows(store, self._aces),
        }

    def _cell(self, who: Contestant, rules: Rules) -> Job | str:
        """A job, or the reason why there is none."""
        config, in_detail = self._config, rules in self._in_detail
        for_all = is_headline(rules) or rules == config.exact or bool(config.rules)
        if not (who.everywhere or who.error or for_all or (in_detail and not who.is_slow)):
            return "it plays only the main rule sets"
        if reason := reason_it_cannot_play(who, rules):
            return reason
        games = who.games
        if rules in self._main:
            games *= 1 if who.is_slow else config.main_factor
        elif rules == config.exact:
            games *= config.exact_factor
        # All agents get the same deals, so they can be compared game by game. In `classic` that
        # would be one and the same control over again, so there each gets its own.
        seed = seed_for(config, rules, who.name if rules.variant == "classic" else "")
        return Job(
            cells.play_cell, (who, rules, games, seed, in_detail), _effort(games, rules, who)
        )

    def _pair_up(self, rules: Rules) -> list[Job]:
        # The pairs of a class would take days.
        in_class = sum(not who.is_control for who in self._contestants) > CLASS
        honest = [
            who
            for who in self._contestants
            if not (who.cheats or (in_class and who.own) or reason_it_cannot_play(who, rules))
        ]
        pairs, seed = [], seed_for(self._config, "round robin", rules)
        for first, second in itertools.combinations(honest, 2):
            games = min(first.games, second.games) * self._config.round_robin_share
            deals = max(round(games / 2), 1)
            effort = _effort(8 * deals, rules, first, second)
            pairs.append(Job(cells.play_pair, (first, second, rules, deals, seed), effort))
        return pairs

    def _deal_job(self, work: Any, rules: Rules) -> Job:
        games = self._config.deal_games
        return Job(work, (rules, games, seed_for(self._config, work.__name__, rules)), games * 5e-6)

    def _shares(self, store: Store, rules: Rules) -> Shares:
        return {
            who.name: cells.shares_in(store[job])
            for who in self._contestants
            if isinstance(job := self._cells[rules, who.name], Job) and "shares" in store[job]
        }


def _effort(games: int, rules: Rules, *contestants: Contestant) -> float:
    seconds = max(0.03 if who.is_slow else _SECONDS.get(who.source, 5e-5) for who in contestants)
    return games * seconds * (rules.cards / 36) ** 2


def _played(store: Store, job: Job, rules: Rules) -> Row:
    cell, fair_rate = store[job], 1 / rules.players
    if "error" in cell:
        return {"not_played": FAILED + cell["error"]}
    totals = cells.totals_in(cell)
    return {
        "loser_rate": totals.sample.mean,
        "fair_rate": fair_rate,
        "games": totals.games,
        "unfinished": totals.unfinished,
        "mean_tricks": totals.tricks / totals.games,
        "edge": fair_rate - totals.sample.mean,
        "seed": job.arguments[3 if job.work is cells.play_cell else 4],
        "test": (totals.sample, fair_rate),
    } | ({"habits": cell["habits"]} if "habits" in cell else {})


def _pair_row(store: Store, job: Job) -> Row:
    first, second, rules, *_ = job.arguments
    who = {"agent": first.name, "against": second.name, "rules": vars(rules)}
    return who | _played(store, job, rules)


def _deal_rows(store: Store, jobs: dict[Rules, Job]) -> list[Row]:
    return [
        {"rules": vars(rules), "seed": job.arguments[-1], **store[job]}
        for rules, job in jobs.items()
    ]
