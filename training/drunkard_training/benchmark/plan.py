"""What a benchmark will play. All of it is fixed by the config before any game is dealt."""

import glob
import hashlib
import itertools
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from drunkard_agents.registry import AGENTS
from drunkard_agents.trained.files import policy_bytes
from drunkard_agents.trained.network import Network
from drunkard_env import Agent, Rules
from drunkard_env.layout import VIEWS
from drunkard_env.players import Player
from drunkard_env.seating.blame import explain
from drunkard_training.config.agents import label, load_agent, locate
from drunkard_training.config.benchmark import CLASS, BenchmarkConfig, Entry, check_entries
from drunkard_training.evaluation.seeds import stream
from drunkard_training.learning.curve import CURVE_FILE, read_curve

FAILED = "it failed: "
"""How the reason starts for a cell that an error kept from being played."""
_MAIN_RULE_SETS = 4


class Contestant(NamedTuple):
    name: str
    source: str
    agent: Agent | None
    """None if it could not be made."""
    error: str | None
    games: int
    is_slow: bool
    everywhere: bool
    fingerprint: str | None
    """All that its play depends on besides our code. Of a user's code, nobody can know that."""

    @property
    def cheats(self) -> bool:
        return self.agent is not None and VIEWS[self.agent.view].cheats

    @property
    def is_control(self) -> bool:
        return self.source == "random"

    @property
    def own(self) -> bool:
        """Whether it is the user's own."""
        return self.source not in AGENTS


def contestants_of(config: BenchmarkConfig, beside: Path) -> list[Contestant]:
    entries = [each for entry in config.agents for each in _matching(entry, beside)]
    check_entries(entries)
    in_class = len(entries) > CLASS
    if not any(entry.agent.lower() == "random" for entry in entries):
        entries.insert(0, Entry(agent="random"))
    contestants = [_contestant(entry, config, beside, in_class) for entry in entries]
    if len({contestant.name for contestant in contestants}) < len(contestants):
        raise ValueError("the name 'random' is the control's: give your agent another")
    return contestants


def _matching(entry: Entry, beside: Path) -> list[Entry]:
    """`submissions/*.py` stands for each such file."""
    if "*" not in entry.agent or Path(locate(entry.agent, beside)).exists():
        return [entry]
    for folder in (Path(), beside):
        if paths := sorted(glob.glob(entry.agent, root_dir=folder)):  # noqa: PTH207
            return [entry.model_copy(update={"agent": path}) for path in paths]
    raise ValueError(f"no file matches the agents {entry.agent!r}")


def _contestant(entry: Entry, config: BenchmarkConfig, beside: Path, in_class: bool) -> Contestant:
    source, agent, error = locate(entry.agent, beside), None, None
    try:
        agent = load_agent(entry.agent, beside, entry.budget)
        name = label(entry.shown_name, agent)
    except (ValueError, TypeError, KeyError, OSError) as failure:
        if source in AGENTS or not (":" in source or Path(source).exists()):
            raise  # That is a slip in the config, and not the agent's failure.
        agent, name, error = None, entry.shown_name, explain(failure)
    plans = getattr(agent, "plans", False) is True
    is_slow = getattr(agent, "slow", plans) is True
    fingerprint = f"{source} {entry.budget}" if source in AGENTS else None
    if type(agent) is Network:
        fingerprint = hashlib.sha256(policy_bytes(agent)).hexdigest()
    usually_everywhere = not plans and not (in_class and source not in AGENTS)
    return Contestant(
        name=name,
        source=source,
        agent=agent,
        error=error,
        games=entry.games or (config.planner_games if is_slow else config.games),
        is_slow=is_slow,
        everywhere=usually_everywhere if entry.everywhere is None else entry.everywhere,
        fingerprint=fingerprint,
    )


def rule_sets_of(config: BenchmarkConfig) -> list[Rules]:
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


def reason_it_cannot_play(contestant: Contestant, rules: Rules) -> str | None:
    if contestant.error:
        return FAILED + contestant.error
    try:
        Player(contestant.agent, rules)
    except ValueError as error:
        return str(error)
    except Exception as error:
        return FAILED + explain(error)
    return None


def seed_for(config: BenchmarkConfig, *what: object) -> int:
    """Depends on nothing else, so adding an agent or a rule set changes no other cell."""
    return stream(config.seed, "benchmark", zlib.crc32(repr(what).encode()))


def learning_curves(contestants: list[Contestant]) -> list[dict[str, Any]]:
    """Those of users' run folders."""
    curves = []
    for who in contestants:
        source = Path(who.source)
        path = (source if source.is_dir() else source.parent) / CURVE_FILE
        if isinstance(who.agent, Network) and source.exists() and path.exists():
            rules = vars(who.agent.rules)
            curves.append({"agent": who.name, "rules": rules, "points": read_curve(path)})
    return curves
