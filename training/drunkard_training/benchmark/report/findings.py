"""What a benchmark found: its results.json, with the questions that the report asks of it."""

import re
from collections.abc import Iterable

from drunkard_agents.registry import AGENTS
from drunkard_env import Rules
from drunkard_training.benchmark.folder import Document, Row
from drunkard_training.benchmark.plan import main_rule_sets
from drunkard_training.evaluation.ranking import ranks_of

_MOST_DRAWN = 16
_MOST_WITH_HABITS = 3
_OLD_FAILURE = re.compile(
    r"it failed: (the agent .*? failed( in (?P<place>.*?, line \d+))?: )?(?P<cause>.*)", re.DOTALL
)


def _upgraded(document: Document) -> Document:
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
    upgraded: Document = {"own_pairs": [], "standings": None} | document | {"agents": agents}
    for part in ("cells", "round_robin"):
        upgraded[part] = [_with_failure(row) for row in document[part]]
    return upgraded


def _with_failure(row: Row) -> Row:
    """Older results tell of a failure only in a sentence."""
    failure = _OLD_FAILURE.match(row.get("not_played", ""))
    if failure:
        return {"failure": failure.groupdict()} | row
    return row


def _with_rules(rows: list[Row]) -> list[Row]:
    """Each row with real `Rules`. Rows of jobs that ended in an error are left out."""
    return [row | {"rules": Rules(**row["rules"])} for row in rows if "error" not in row]


class Findings:
    """A results.json. A cell is the row of one agent against random play under one rule set."""

    def __init__(self, document: Document) -> None:
        document = _upgraded(document)
        self.config = document["config"]
        self.versions = document["versions"]

        agents = document["agents"]
        self.agents: list[str] = [agent["name"] for agent in agents]
        self.honest = [each["name"] for each in agents if not (each["cheats"] or each["control"])]
        self.cheats = [agent["name"] for agent in agents if agent["cheats"]]
        self.own = [agent["name"] for agent in agents if agent["own"]]
        self.notes = [note for agent in agents for note in agent.get("assumed", ())]
        """Only stored results have any."""

        self.cells = _with_rules(document["cells"])
        self.pairs = _with_rules(document["round_robin"])
        self.steps = _with_rules(document["ladder"])
        self.own_pairs = _with_rules(document["own_pairs"])
        self.lengths = _with_rules(document["lengths"])
        self.aces = _with_rules(document["aces"])
        self.curves = _with_rules(document["curves"])
        self.standings: list[Row] | None = document["standings"]
        """None in results that were stored without them."""
        self._cells: dict[Rules, dict[str, Row]] = {}
        for cell in self.cells:
            self._cells.setdefault(cell["rules"], {})[cell["agent"]] = cell

        self.exact = document["exact"]
        self.small_game: Rules | None = None
        self.optimum: float | None = None
        if self.exact:
            self.small_game = Rules(**self.exact["rules"])
            self.optimum = self.exact.get("optimal_loser_rate")

        self.rule_sets = self._rule_sets()
        self.main = main_rule_sets(self.rule_sets, listed=bool(self.config.get("rules")))
        main_first = dict.fromkeys([*self.main, *self.rule_sets])
        self.beaten = [rules for rules in main_first if self._is_random_play_beaten(rules)]
        self.lead = (self.beaten or self.main)[0]
        """The rules that the report opens with."""

    def _rule_sets(self) -> list[Rules]:
        listed = self.config.get("rules")
        if listed:
            return list(dict.fromkeys(Rules(**rules) for rules in listed))
        return [rules for rules in self._cells if rules != self.small_game]

    def _is_random_play_beaten(self, rules: Rules) -> bool:
        if rules.variant == "classic":  # Nobody decides anything, so a verdict would be chance.
            return False
        return any(cell["verdict"] == "better" for cell in self.best_honest(rules))

    def row(self, rules: Rules, agent: str) -> Row:
        """The cell, whether it was played or not."""
        return self._cells[rules][agent]

    def cell(self, rules: Rules, agent: str) -> Row | None:
        """None if it was not played."""
        cell = self.row(rules, agent)
        if "loser_rate" in cell:
            return cell
        return None

    def played(self, rules: Rules | None = None) -> list[Row]:
        """The cells that have figures, under these rules or under all."""
        cells: Iterable[Row] = self.cells
        if rules:
            cells = self._cells.get(rules, {}).values()
        return [cell for cell in cells if "loser_rate" in cell]

    def ranked(self, rules: Rules) -> list[Row]:
        """Best first."""
        return sorted(self.played(rules), key=lambda cell: cell["loser_rate"])

    def ranks(self, rules: Rules) -> dict[str, int]:
        """Equal results share a rank, and an agent that cheats has none."""
        honest = [cell for cell in self.played(rules) if cell["agent"] not in self.cheats]
        return ranks_of({cell["agent"]: cell["loser_rate"] for cell in honest})

    def best_honest(self, rules: Rules) -> list[Row]:
        """Best first, without the control and the agents that cheat."""
        return [cell for cell in self.ranked(rules) if cell["agent"] in self.honest]

    def bundled_cell(self, agent: str, rules: Rules) -> Row | None:
        """None also if this name is that of an agent of the user's."""
        if agent in self.own:
            return None
        return next((cell for cell in self.played(rules) if cell["agent"] == agent), None)

    def main_cell(self, agent: str) -> Row | None:
        """The result to tell first: under the opening rules, or else where it had decisions."""
        cells = (self.cell(rules, agent) for rules in [self.lead, *self.main, *self.rule_sets])
        deciding = (cell for cell in cells if cell and not cell["control"])
        return next(deciding, self.cell(self.lead, agent))

    def first_failed(self, agent: str) -> Row | None:
        """The first cell in which this agent failed, if any."""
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
        return [(group, self._agents_under(group)) for group in groups.values()]

    def _agents_under(self, rule_sets: list[Rules]) -> list[str]:
        return [name for name in self.agents if any(self.cell(rules, name) for rules in rule_sets)]

    def drawn(self) -> list[str]:
        """The agents that pictures have room for: the bundled ones, and the best of the rest."""
        bundled = [agent for agent in self.agents if agent not in self.own]
        best_first = [cell["agent"] for cell in self.ranked(self.lead)]
        chosen = list(dict.fromkeys([*bundled, *best_first, *self.own]))[:_MOST_DRAWN]
        return [agent for agent in self.agents if agent in chosen]

    def drawn_pairs(self) -> list[Row]:
        """The played pairs of the round robin whose agents are both `drawn`."""
        drawn = set(self.drawn())
        played = [pair for pair in self.pairs if "loser_rate" in pair]
        return [pair for pair in played if {pair["agent"], pair["against"]} <= drawn]

    def with_habits(self, rules: Rules) -> list[Row]:
        """The cells of the best few honest agents whose habits were counted."""
        return [cell for cell in self.best_honest(rules) if "habits" in cell][:_MOST_WITH_HABITS]

    def rule_sets_with_habits(self) -> list[Rules]:
        """The main rule sets in which any habits were counted."""
        return [rules for rules in self.main if self.with_habits(rules)]
