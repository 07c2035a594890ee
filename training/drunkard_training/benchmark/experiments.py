"""The experiments: the jobs that each needs, and its part of results.json once they are done."""

import itertools
from collections.abc import Sequence
from typing import Any

from drunkard_agents.registry import AGENTS
from drunkard_env import Rules
from drunkard_env.policies import Player
from drunkard_training.benchmark import cells
from drunkard_training.benchmark.comparisons import Row, Shares, judged, ladder_steps, own_pairs
from drunkard_training.benchmark.contestants import Contestant, failed_row
from drunkard_training.benchmark.plan import is_headline, main_rule_sets, rule_sets_of, seed_for
from drunkard_training.config.benchmark import MOST_AGENTS_IN_FULL, BenchmarkConfig
from drunkard_training.evaluation.statistics import Sample
from drunkard_training.jobs import Job
from drunkard_training.limits import Limits

Done = dict[Job, dict[str, Any]]
"""What each job gave, or its `failed_row`."""


class Experiments:
    def __init__(self, config: BenchmarkConfig, contestants: list[Contestant]) -> None:
        self._config, self._contestants = config, contestants
        self._is_a_class = sum(who.bundled != "random" for who in contestants) > MOST_AGENTS_IN_FULL
        rule_sets, exact = rule_sets_of(config), [config.exact] if config.exact else []
        self._main = main_rule_sets(rule_sets, listed=bool(config.rules))
        self._in_detail = list(dict.fromkeys(self._main + exact))
        self._more_games = {(more.rules, more.agent): more.games for more in config.more_games}
        self._cells = {
            (rules, who.name): self._cell(who, rules)
            for rules, who in itertools.product(dict.fromkeys(rule_sets + exact), contestants)
        }
        self._solving = [
            Job("the solver", cells.solve_cell, (), {"rules": rules}, "thread", effort=20)
            for rules in exact
        ]
        self._pairs = self._pair_up(config.round_robin) if config.round_robin else {}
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
        return [*played, *self._solving, *self._pairs, *deals]

    def results(self, done: Done) -> dict[str, Any]:
        """Holm's correction goes over each of the first four parts by itself."""
        exact, rows, steps, pairs = self._config.exact, [], [], []
        controls = [who.name for who in self._contestants if who.bundled == "random"]
        for (rules, name), job in self._cells.items():
            control = name in controls or rules.variant == "classic"
            row = _tested(done[job]) if isinstance(job, Job) else job
            rows.append({"agent": name, "rules": vars(rules), "control": control} | row)
        # A pair of which one cannot play those rules is left out.
        met = [row | _tested(done[job]) for job, row in self._pairs.items()]
        met = [row for row in met if "failure" in row or "not_played" not in row]
        for rules in self._in_detail:
            # In `classic` each agent has deals of its own, and there is nothing to compare.
            shares = self._shares(done, rules) if rules.variant != "classic" else {}
            steps += ladder_steps(rules, self._contestants, shares)
            pairs += own_pairs(rules, self._contestants, shares)
        return {
            "cells": judged(rows),
            "round_robin": judged(met),
            "ladder": judged(steps),
            "own_pairs": judged(pairs),
            "exact": {"rules": vars(exact), **_facts(done, self._solving[0])} if exact else None,
            "lengths": _deal_rows(done, self._lengths),
            "aces": _deal_rows(done, self._aces),
        }

    def _cell(self, who: Contestant, rules: Rules) -> Job | dict[str, Any]:
        """A job, or the reason why there is none."""
        if who.failure:
            return failed_row(who.failure)
        config, in_detail = self._config, rules in self._in_detail
        everywhere = who.options.everywhere
        if everywhere is None:
            everywhere = not (who.plans or (self._is_a_class and not who.bundled))
        for_all = is_headline(rules) or rules == config.exact or bool(config.rules)
        more_games = self._more_games.get((rules, who.options.shown_name))
        if not (more_games or everywhere or for_all or (in_detail and not who.is_slow)):
            return {"not_played": "it plays only the main rule sets"}
        games = self._games(who)
        if more_games:
            games = more_games
        elif rules in self._main:
            games *= 1 if who.is_slow else config.main_factor
        elif rules == config.exact:
            games *= config.exact_factor
        # All agents get the same deals, so they can be compared game by game. In `classic` that
        # would be one and the same control over again, so there each gets its own.
        seed = seed_for(config, rules, who.name if rules.variant == "classic" else "")
        arguments = {"rules": rules, "games": games, "seed": seed, "in_detail": in_detail}
        return self._job([who], arguments, _effort(games, rules, who))

    def _job(self, who: Sequence[Contestant], arguments: Row, effort: float) -> Job:
        name, agents = " against ".join(each.name for each in who), tuple(e.agent for e in who)
        if not all(isinstance(agent, Player) for agent in agents):
            limits = Limits(self._config.timeout, self._config.memory)
            return Job(name, cells.play_cell, agents, arguments, "process", limits, effort)
        is_safe = all(isinstance(agent, Player) and agent.thread_safe for agent in agents)
        place: Any = "thread" if is_safe else "caller"
        return Job(name, cells.play_cell, agents, arguments, place, effort=effort)

    def _games(self, who: Contestant) -> int:
        return who.options.games or (
            self._config.planner_games if who.is_slow else self._config.games
        )

    def _pair_up(self, rules: Rules) -> dict[Job, Row]:
        # The pairs of a class would take days.
        honest = [
            who
            for who in self._contestants
            if not (who.failure or who.cheats or (self._is_a_class and not who.bundled))
        ]
        pairs, seed = {}, seed_for(self._config, "round robin", rules)
        for two in itertools.combinations(honest, 2):
            games = min(map(self._games, two)) * self._config.round_robin_share
            deals = max(round(games / 2), 1)
            arguments = {"rules": rules, "games": 2 * deals, "seed": seed}
            job = self._job(two, arguments, _effort(8 * deals, rules, *two))
            pairs[job] = {"agent": two[0].name, "against": two[1].name, "rules": vars(rules)}
        return pairs

    def _deal_job(self, work: Any, rules: Rules) -> Job:
        games, seed = self._config.deal_games, seed_for(self._config, work.__name__, rules)
        arguments = {"rules": rules, "games": games, "seed": seed}
        return Job("the classic game", work, (), arguments, "thread", effort=games * 5e-6)

    def _shares(self, done: Done, rules: Rules) -> Shares:
        return {
            who.name: cells.shares_in(done[job])
            for who in self._contestants
            if isinstance(job := self._cells[rules, who.name], Job) and "shares" in done[job]
        }


def _effort(games: int, rules: Rules, *contestants: Contestant) -> float:
    like = (AGENTS[who.bundled or ("search" if who.is_slow else "low")] for who in contestants)
    return games * max(each.seconds for each in like) * (rules.cards / 36) ** 2


def _facts(done: Done, job: Job) -> Row:
    return {"error": done[job]["failure"]["cause"]} if "failure" in done[job] else done[job]


def _tested(cell: Row) -> Row:
    if not (figures := cell.get("figures")):
        return cell
    return {**figures, "test": (Sample(**cell["sample"]), figures["fair_rate"])}


def _deal_rows(done: Done, jobs: dict[Rules, Job]) -> list[Row]:
    return [
        {"rules": vars(rules), "seed": job.arguments["seed"], **_facts(done, job)}
        for rules, job in jobs.items()
    ]
