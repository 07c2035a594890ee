"""The experiments: the jobs that each needs, and its part of results.json once they are done."""

import itertools
from collections.abc import Callable, Mapping
from typing import TypeAlias

from drunkard_env import Rules
from drunkard_env.policies import AgentError
from drunkard_training.benchmark import cells, references
from drunkard_training.benchmark.comparisons import Results, answered, ladder_steps, own_pairs
from drunkard_training.benchmark.entries import Entry, as_failure, effort_of, job_for
from drunkard_training.benchmark.folder import Document, Row
from drunkard_training.benchmark.plan import is_headline, main_rule_sets, rule_sets_of, seed_for
from drunkard_training.benchmark.round_robin import RoundRobin
from drunkard_training.config.benchmark import MOST_AGENTS_IN_FULL, BenchmarkConfig
from drunkard_training.evaluation.statistics import Sample, judge_together
from drunkard_training.jobs import Finished, Job
from drunkard_training.limits import Limits

Done: TypeAlias = Mapping[Job, Finished]

_SECONDS_TO_SOLVE = 20
_SECONDS_OF_A_CLASSIC_GAME = 5e-6


class Experiments:
    """All that a benchmark plays: cells, the round robin, the solver and the classic game."""

    def __init__(self, config: BenchmarkConfig, entries: list[Entry], limits: Limits) -> None:
        self._config = config
        self._entries = entries
        self._limits = limits
        besides_the_control = [entry for entry in entries if entry.bundled != "random"]
        self._is_a_class = len(besides_the_control) > MOST_AGENTS_IN_FULL
        self._more_games = {(more.rules, more.agent): more.games for more in config.more_games}
        rule_sets = rule_sets_of(config)
        small_games = []
        if config.exact:
            small_games.append(config.exact)
        self._main = main_rule_sets(rule_sets, listed=bool(config.rules))
        self._in_detail = list(dict.fromkeys(self._main + small_games))
        self._cells = {
            (rules, entry): self._cell_job(entry, rules)
            for rules, entry in itertools.product(dict.fromkeys(rule_sets + small_games), entries)
        }
        self._solving = [_solving_job(rules) for rules in small_games]
        self._round_robin = self._pair_up()
        self._lengths = self._classic_jobs(references.game_lengths)
        self._aces = self._classic_jobs(references.losses_by_aces)

    def jobs(self) -> list[Job]:
        """They do not depend on each other, so they can run in any order."""
        played = [job for job in self._cells.values() if job]
        return [*played, *self._solving, *self._round_robin.pairs, *self._lengths, *self._aces]

    def results(self, done: Done) -> Document:
        """Holm's correction goes over the cells, the round robin, the ladder and the own pairs."""
        steps = []
        pairs = []
        for rules in self._in_detail:
            # In `classic` each agent has deals of its own, and there is nothing to compare.
            if rules.variant != "classic":
                results = self._results_under(rules, done)
                steps += ladder_steps(rules, results)
                pairs += own_pairs(rules, results)
        return {
            "cells": _judged(self._cell_rows(done)),
            "round_robin": _judged(self._pair_rows(done)),
            "standings": [place._asdict() for place in self._round_robin.standings(done)],
            "ladder": answered(steps),
            "own_pairs": answered(pairs),
            "exact": next((_facts(done[job]) for job in self._solving), None),
            "lengths": [_facts(done[job]) for job in self._lengths],
            "aces": [_facts(done[job]) for job in self._aces],
        }

    def _cell_job(self, entry: Entry, rules: Rules) -> Job | None:
        if entry.failure or not self._plays(entry, rules):
            return None
        games = self._games_under(entry, rules)
        seed = self._seed_of_cell(entry, rules)
        arguments = {
            "rules": rules,
            "games": games,
            "seed": seed,
            "deal_seed": seed,
            "keeps_outcomes": rules in self._in_detail,
            "counts_habits": rules in self._in_detail,
        }
        effort = effort_of(games, rules, [entry])
        return job_for(
            entry.name, cells.play_cell_if_able, [entry], arguments, self._limits, effort
        )

    def _seed_of_cell(self, entry: Entry, rules: Rules) -> int:
        """All agents get the same deals, so they can be compared game by game."""
        if rules.variant == "classic":  # There the same deals would only repeat one control.
            return seed_for(self._config, rules, entry.name)
        return seed_for(self._config, rules, "")

    def _plays(self, entry: Entry, rules: Rules) -> bool:
        config = self._config
        if config.rules or is_headline(rules) or rules == config.exact:
            return True
        if (rules, entry.given_name) in self._more_games:
            return True
        if rules in self._in_detail and not entry.is_slow:
            return True
        if entry.everywhere is None:
            return not (entry.plans or self._is_in_a_class(entry))
        return entry.everywhere

    def _is_in_a_class(self, entry: Entry) -> bool:
        return self._is_a_class and not entry.bundled

    def _games_under(self, entry: Entry, rules: Rules) -> int:
        if (rules, entry.given_name) in self._more_games:
            return self._more_games[rules, entry.given_name]
        games = self._usual_games(entry)
        if rules in self._main and entry.is_slow:
            return games
        if rules in self._main:
            return games * self._config.main_factor
        if rules == self._config.exact:
            return games * self._config.exact_factor
        return games

    def _usual_games(self, entry: Entry) -> int:
        if entry.games:
            return entry.games
        if entry.is_slow:
            return self._config.planner_games
        return self._config.games

    def _pair_up(self) -> RoundRobin:
        """A class stays out, since its pairs would take hours. `drunkard mark` is for that."""
        config = self._config
        honest = [entry for entry in self._entries if not (entry.failure or entry.cheats)]
        playing = []
        if config.round_robin:
            playing = [entry for entry in honest if not self._is_in_a_class(entry)]

        def games_of(first: Entry, second: Entry) -> float:
            fewer = min(self._usual_games(first), self._usual_games(second))
            return fewer * config.round_robin_share

        rules = config.round_robin or Rules()
        seed = seed_for(config, "round robin", rules)
        return RoundRobin(playing, rules, games_of, seed, self._limits)

    def _classic_jobs(self, work: Callable[..., Row]) -> list[Job]:
        config = self._config
        if config.rules:
            return []
        jobs = []
        for tie_break, players in dict.fromkeys(
            itertools.product(config.tie_breaks, config.players)
        ):
            options = {"variant": "classic", "players": players, "tie_break": tie_break}
            rules = Rules.from_options(options)
            seed = seed_for(config, work.__name__, rules)
            arguments = {"rules": rules, "games": config.deal_games, "seed": seed}
            effort = config.deal_games * _SECONDS_OF_A_CLASSIC_GAME
            jobs.append(Job("the classic game", work, (), arguments, "thread", effort=effort))
        return jobs

    def _cell_rows(self, done: Done) -> list[Row]:
        rows = []
        for (rules, entry), job in self._cells.items():
            is_control = entry.bundled == "random" or rules.variant == "classic"
            row = {"agent": entry.name, "rules": vars(rules), "control": is_control}
            if job:
                rows.append(row | _figures(done[job]))
            elif entry.failure:
                rows.append(row | _failed(entry.failure))
            else:
                rows.append(row | {"not_played": "it plays only the main rule sets"})
        return rows

    def _pair_rows(self, done: Done) -> list[Row]:
        rows = []
        for job, (first, second) in self._round_robin.pairs.items():
            row = {"agent": first.name, "against": second.name}
            row |= {"rules": vars(job.arguments["rules"])} | _figures(done[job])
            # A pair of which one cannot play those rules is left out.
            if "failure" in row or "not_played" not in row:
                rows.append(row)
        return rows

    def _results_under(self, rules: Rules, done: Done) -> Results:
        results = {}
        for entry in self._entries:
            job = self._cells[rules, entry]
            if job and not done[job].error and "figures" in done[job].value:
                results[entry] = cells.result_in(done[job].value, entry.name)
        return results


def _solving_job(rules: Rules) -> Job:
    arguments = {"rules": rules}
    work = references.solve_cell
    return Job("the solver", work, (), arguments, "thread", effort=_SECONDS_TO_SOLVE)


def _figures(finished: Finished) -> Row:
    """What a cell adds to its row. `_judged` takes the sample out again."""
    job, cell, error = finished
    if error:
        return _failed(as_failure(job.name, error))
    if "not_played" in cell:
        return {"not_played": cell["not_played"]}
    row = cell["figures"] | {"seed": job.arguments["deal_seed"], "sample": cell["sample"]}
    if "habits" in cell:
        row["habits"] = cell["habits"]
    return dict(row)


def _failed(failure: AgentError) -> Row:
    cause = {"agent": failure.name, "place": failure.place, "cause": failure.cause}
    return {"not_played": f"it failed: {failure}", "failure": cause}


def _judged(rows: list[Row]) -> list[Row]:
    """Give the played rows verdicts that hold together, in place of each one's own."""
    played = [row for row in rows if "sample" in row]
    tests = [(Sample(**row.pop("sample")), row["fair_rate"]) for row in played]
    for row, judgement in zip(played, judge_together(tests), strict=True):
        row.update(judgement._asdict())
    return rows


def _facts(finished: Finished) -> Row:
    """The row of a job in which no agent plays."""
    job, facts, error = finished
    row: Row = {"rules": vars(job.arguments["rules"])}
    if "seed" in job.arguments:
        row["seed"] = job.arguments["seed"]
    if error:
        return row | {"error": as_failure(job.name, error).cause}
    return row | dict(facts)
