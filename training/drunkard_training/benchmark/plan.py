"""What a benchmark will play. All of it is fixed by the config before any game is dealt."""

import hashlib
import itertools
import sys
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from drunkard_agents.strategies.simple import Random
from drunkard_agents.trained.files import policy_bytes
from drunkard_agents.trained.network import Network
from drunkard_agents.trained.pretrained import WEIGHTS, Pretrained, pretrained_name
from drunkard_env import Agent, Rules
from drunkard_env.players import Player
from drunkard_training.learning.curve import CURVE_FILE, Point, read_curve
from drunkard_training.seeds import stream
from drunkard_training.settings.agents import label, load_agent, locate
from drunkard_training.settings.benchmark import BenchmarkConfig, Entry


class Contestant(NamedTuple):
    name: str
    agent: Agent
    games: int
    everywhere: bool
    fingerprint: str
    """Changes with the agent's code or weights, so that stale cells are played again."""
    source: str

    @property
    def cheats(self) -> bool:
        return self.agent.view == "open"

    @property
    def is_control(self) -> bool:
        return isinstance(self.agent, Random)


def contestants_of(config: BenchmarkConfig, beside: Path) -> list[Contestant]:
    entries = list(config.agents)
    if not any(entry.agent.lower() == "random" for entry in entries):
        entries.insert(0, Entry(agent="random"))
    contestants = []
    for entry in entries:
        agent = load_agent(entry.agent, beside, entry.budget)
        plans = getattr(agent, "plans", False)
        contestants.append(
            Contestant(
                name=label(entry.shown_name, agent),
                agent=agent,
                games=entry.games or (config.planner_games if plans else config.games),
                everywhere=not plans if entry.everywhere is None else entry.everywhere,
                fingerprint=_fingerprint(entry, agent),
                source=locate(entry.agent, beside),
            )
        )
    if len({contestant.name for contestant in contestants}) < len(contestants):
        raise ValueError("the name 'random' is the control's: give your agent another")
    return contestants


def tables_of(config: BenchmarkConfig) -> list[Rules]:
    tables = [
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
        for rules in dict.fromkeys(tables)
        if rules.tie_break == "face_down" or not rules.tie_choice
    ]


def is_headline(rules: Rules) -> bool:
    """The tables at which everyone plays, and where the ladder is measured."""
    return rules.players == 2 and rules.reorder == "trick" and rules.tie_break == "face_down"


def reason_to_skip(contestant: Contestant, rules: Rules) -> str | None:
    if not contestant.everywhere and not is_headline(rules):
        return "it plays only two-player house and reorder"
    return reason_it_cannot_play(contestant, rules)


def reason_it_cannot_play(contestant: Contestant, rules: Rules) -> str | None:
    try:
        Player(contestant.agent, rules)
    except ValueError as error:
        return (
            "no pretrained policy fits" if isinstance(contestant.agent, Pretrained) else str(error)
        )
    return None


def seed_for(config: BenchmarkConfig, *what: object) -> int:
    """Depends on nothing else, so adding an agent or a table leaves all other cells as they are."""
    return stream(config.seed, "benchmark", zlib.crc32(repr(what).encode()))


def learning_curves(contestants: list[Contestant], tables: list[Rules]) -> list[dict[str, Any]]:
    """Those of the shipped policies at the headline tables, and of users' run folders."""
    found: list[tuple[str, Rules, list[Point]]] = []
    for contestant in contestants:
        source = Path(contestant.source)
        if isinstance(contestant.agent, Pretrained):
            paths = {
                rules: WEIGHTS / f"{pretrained_name(rules)}.csv"
                for rules in tables
                if is_headline(rules)
            }
        elif isinstance(contestant.agent, Network):
            paths = {
                contestant.agent.rules: (source if source.is_dir() else source.parent) / CURVE_FILE
            }
        else:
            continue
        found += [
            (contestant.name, rules, read_curve(path))
            for rules, path in paths.items()
            if path.exists()
        ]
    return [{"agent": name, "rules": vars(rules), "points": curve} for name, rules, curve in found]


def _fingerprint(entry: Entry, agent: Agent) -> str:
    digest = hashlib.sha256(f"{entry.agent} {entry.budget}".encode())
    if isinstance(agent, Network):
        digest.update(policy_bytes(agent))
    for module in (entry.agent.partition(":")[0], type(agent).__module__):
        if file := getattr(sys.modules.get(module), "__file__", None):
            digest.update(Path(file).read_bytes())
    return digest.hexdigest()[:16]
