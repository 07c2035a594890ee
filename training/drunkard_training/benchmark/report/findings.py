"""What a benchmark found: its results.json, with the questions that the report asks of it."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.registry import AGENTS
from drunkard_env import Rules
from drunkard_training.benchmark.plan import main_rule_sets
from drunkard_training.evaluation.ranking import ranks_of

Row = dict[str, Any]
"""A row of results.json. A cell is the row of one agent against random play under one rule set."""

_MOST_DRAWN = 16
_MOST_WITH_HABITS = 3
_CLEAR_HABIT = 0.1
"""A habit is told if it shifts this share of the picks."""
_OLD_FAILURE = re.compile(
    r"it failed: (the agent .*? failed( in (?P<place>.*?, line \d+))?: )?(?P<cause>.*)", re.DOTALL
)


def _upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """With the parts that stored results may lack."""
    own = [
        entry["name"] or entry["agent"]
        for entry in document["config"]["agents"]
        if entry["agent"].lower() not in AGENTS
    ]
    agents = [
        {"own": agent["name"].removesuffix(" (cheats)") in own} | agent
        for agent in document["agents"]
    ]

    def with_failure(row: Row) -> Row:
        failure = _OLD_FAILURE.match(row.get("not_played", ""))
        return {"failure": failure.groupdict()} | row if failure else row

    rows = {part: list(map(with_failure, document[part])) for part in ("cells", "round_robin")}
    return {"own_pairs": [], "standings": None} | document | {"agents": agents} | rows


class Findings:
    def __init__(self, document: dict[str, Any]) -> None:
        document = _upgraded(document)
        self.config, self.versions = document["config"], document["versions"]
        agents = document["agents"]
        self.agents: list[str] = [agent["name"] for agent in agents]
        self.honest = [each["name"] for each in agents if not (each["cheats"] or each["control"])]
        self.cheats = [agent["name"] for agent in agents if agent["cheats"]]
        self.own = [agent["name"] for agent in agents if agent["own"]]
        self.notes = [note for agent in agents for note in agent.get("assumed", ())]
        """Only stored results have any."""
        self.cells, self.pairs, self.steps, self.own_pairs, self.lengths, self.aces, self.curves = (
            [row | {"rules": Rules(**row["rules"])} for row in document[part] if "error" not in row]
            for part in ("cells", "round_robin", "ladder", "own_pairs", "lengths", "aces", "curves")
        )
        self.standings: list[Row] | None = document["standings"]
        """None in results that were stored without them."""
        self.exact, listed = document["exact"], self.config.get("rules") or []
        self.small_game = Rules(**self.exact["rules"]) if self.exact else None
        self.optimum: float | None = self.exact.get("optimal_loser_rate") if self.exact else None
        self._cells: dict[Rules, dict[str, Row]] = {}
        for cell in self.cells:
            self._cells.setdefault(cell["rules"], {})[cell["agent"]] = cell
        self.rule_sets = list(dict.fromkeys(Rules(**rules) for rules in listed)) or [
            rules for rules in self._cells if rules != self.small_game
        ]
        self.main = main_rule_sets(self.rule_sets, bool(listed))
        self.beaten = [
            rules
            for rules in dict.fromkeys([*self.main, *self.rule_sets])
            if rules.variant != "classic"
            and any(cell["verdict"] == "better" for cell in self.best_honest(rules))
        ]
        self.lead = (self.beaten or self.main)[0]
        """The rules that the report opens with."""

    def row(self, rules: Rules, agent: str) -> Row:
        """The cell, whether it was played or not."""
        return self._cells[rules][agent]

    def cell(self, rules: Rules, agent: str) -> Row | None:
        """None if it was not played."""
        cell = self.row(rules, agent)
        return cell if "loser_rate" in cell else None

    def played(self, rules: Rules | None = None) -> list[Row]:
        cells = self._cells.get(rules, {}).values() if rules else self.cells
        return [cell for cell in cells if "loser_rate" in cell]

    def ranked(self, rules: Rules) -> list[Row]:
        """Best first."""
        return sorted(self.played(rules), key=lambda cell: cell["loser_rate"])

    def ranks(self, rules: Rules) -> dict[str, int]:
        """Equal results share a rank, and an agent that cheats has none."""
        honest = [cell for cell in self.played(rules) if cell["agent"] not in self.cheats]
        return ranks_of({cell["agent"]: cell["loser_rate"] for cell in honest})

    def best_honest(self, rules: Rules) -> list[Row]:
        return [cell for cell in self.ranked(rules) if cell["agent"] in self.honest]

    def bundled_cell(self, agent: str, rules: Rules) -> Row | None:
        cells = self.played(rules) if agent not in self.own else []
        return next((cell for cell in cells if cell["agent"] == agent), None)

    def main_cell(self, agent: str) -> Row | None:
        """The result to tell first: under the opening rules, or else where it had decisions."""
        cells = (self.cell(rules, agent) for rules in [self.lead, *self.main, *self.rule_sets])
        deciding = (cell for cell in cells if cell and not cell["control"])
        return next(deciding, self.cell(self.lead, agent))

    def first_failed(self, agent: str) -> Row | None:
        rows = (cells[agent] for cells in self._cells.values())
        return next((row for row in rows if "failure" in row), None)

    def by_rules(self, rows: list[Row]) -> dict[Rules, list[Row]]:
        """The opening rules come first."""
        groups: dict[Rules, list[Row]] = {}
        for row in sorted(rows, key=lambda row: row["rules"] != self.lead):
            groups.setdefault(row["rules"], []).append(row)
        return groups

    def grids(self) -> list[tuple[list[Rules], list[str]]]:
        """The rule sets of each number of players and kind of tie, and who played any of them."""
        groups: dict[tuple[int, str], list[Rules]] = {}
        for rules in self.rule_sets:
            groups.setdefault((rules.players, rules.tie_break), []).append(rules)
        return [
            (group, [who for who in self.agents if any(self.cell(rules, who) for rules in group)])
            for group in groups.values()
        ]

    def drawn(self) -> list[str]:
        """The agents that pictures have room for: the bundled ones, and the best of the rest."""
        bundled = [agent for agent in self.agents if agent not in self.own]
        best_first = [cell["agent"] for cell in self.ranked(self.lead)]
        chosen = list(dict.fromkeys([*bundled, *best_first, *self.own]))[:_MOST_DRAWN]
        return [agent for agent in self.agents if agent in chosen]

    def drawn_pairs(self) -> list[Row]:
        drawn = set(self.drawn())
        played = [pair for pair in self.pairs if "loser_rate" in pair]
        return [pair for pair in played if {pair["agent"], pair["against"]} <= drawn]

    def with_habits(self, rules: Rules) -> list[Row]:
        return [cell for cell in self.best_honest(rules) if "habits" in cell][:_MOST_WITH_HABITS]

    def rule_sets_with_habits(self) -> list[Rules]:
        return [rules for rules in self.main if self.with_habits(rules)]


def pair_orders(cell: Row) -> NDArray[np.int64]:
    """How often the lower and the higher of two won cards went under first, by the rank before.

    With the tie choice, neighbours are lifted together, so that is the rank of the deck's last
    card. Without, a tie skips one card, so it is the last but one.
    """
    return np.array(cell["habits"]["pairs"][0 if cell["rules"].tie_choice else 1])


def tie_habit(cell: Row) -> Row | None:
    """Which card it mostly turns up in a tie, and how often."""
    lower, higher = cell["habits"]["ties"]
    if abs(lower - higher) <= 2 * _CLEAR_HABIT * (lower + higher):
        return None
    share = max(lower, higher) / (lower + higher)
    return {"card": "lower" if lower > higher else "higher", "share": share}


def order_habit(cell: Row) -> Row | None:
    """How often it puts the lower card first, after ranks below the middle and after the rest."""
    counts, middle = pair_orders(cell), cell["rules"].ranks // 2
    halves = counts[:middle], counts[middle:]
    if not all(half.sum() for half in halves):
        return None
    after_low, after_high = (half[:, 0].sum() / half.sum() for half in halves)
    if abs(after_high - after_low) < _CLEAR_HABIT:
        return None
    return {"middle": middle, "after_low": after_low, "after_high": after_high}
