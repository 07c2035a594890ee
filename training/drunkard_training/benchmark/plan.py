"""The rule sets and deals of a benchmark. Its config fixes them before any game is played."""

import itertools
import zlib

from drunkard_env import Rules
from drunkard_training.config.benchmark import BenchmarkConfig
from drunkard_training.evaluation.seeds import stream

_MAIN_RULE_SETS = 4


def rule_sets_of(config: BenchmarkConfig) -> list[Rules]:
    """The config's `rules`, or else each combination of its players, variants, modes and ties."""
    if config.rules:
        return list(dict.fromkeys(config.rules))
    rule_sets = [
        Rules.from_options(
            {"tie_break": tie_break, "players": players, "variant": variant, "mode": mode}
        )
        for tie_break, players, variant, mode in itertools.product(
            config.tie_breaks, config.players, config.variants, config.modes
        )
    ]
    # Face up there is no tie choice, so `tie` would repeat `classic`, and `house` `reorder`.
    return [
        rules
        for rules in dict.fromkeys(rule_sets)
        if rules.tie_break == "face_down" or not rules.tie_choice
    ]


def check_more_games(config: BenchmarkConfig, names: list[str]) -> None:
    """Refuse `more_games` for an agent or a rule set that the benchmark does not have."""
    for more in config.more_games:
        if more.agent not in names:
            raise ValueError(f"more_games names {more.agent!r}, which is not among the agents")
        if more.rules not in (*rule_sets_of(config), config.exact):
            raise ValueError(f"more_games has {more.rules}, which this benchmark does not play")


def is_headline(rules: Rules) -> bool:
    """Two-player `house` and `reorder`."""
    return rules.players == 2 and rules.reorder == "trick" and rules.tie_break == "face_down"


def main_rule_sets(rule_sets: list[Rules], listed: bool) -> list[Rules]:
    """Where agents are compared game by game. `listed` says that the config's `rules` gave them."""
    if listed:
        return rule_sets
    choosing = [rules for rules in rule_sets if rules.variant != "classic"] or rule_sets
    best = list(filter(is_headline, rule_sets)) or choosing
    return sorted(best, key=lambda rules: rules.variant != "house")[:_MAIN_RULE_SETS]


def seed_for(config: BenchmarkConfig, *what: object) -> int:
    """Depends on nothing else, so adding an agent or a rule set changes no other cell."""
    return stream(config.seed, "benchmark", zlib.crc32(repr(what).encode()))
