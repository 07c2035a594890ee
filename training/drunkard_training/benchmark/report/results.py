"""results.json as the report reads it."""

import re
from typing import Any

from drunkard_agents.registry import AGENTS
from drunkard_env import Rules
from drunkard_training.benchmark.plan import FAILED, main_rule_sets

Row = dict[str, Any]

MOST_DRAWN = 16


def failure_in(reason: str) -> str | None:
    """`failed: CAUSE` or `failed in FILE, line N: CAUSE`, if that is why it was not played."""
    if not reason.startswith(FAILED):
        return None
    cause = reason.removeprefix(FAILED)
    named = re.match(r"the agent .*? (failed(?::| in ).*)", cause, re.DOTALL)
    return named[1] if named else f"failed: {cause}"


class Results:
    def __init__(self, document: dict[str, Any]) -> None:
        self.document, self.config = document, document["config"]
        agents = document["agents"]
        self.agents: list[str] = [agent["name"] for agent in agents]
        self.honest = [each["name"] for each in agents if not (each["cheats"] or each["control"])]
        self.cheats = [agent["name"] for agent in agents if agent["cheats"]]
        self.own = [agent["name"] for agent in agents if self._is_own(agent)]
        parts = document | {"own_pairs": document.get("own_pairs", [])}
        self.cells, self.pairs, self.steps, self.own_pairs, self.lengths, self.aces, self.curves = (
            [row | {"rules": Rules(**row["rules"])} for row in parts[part] if "error" not in row]
            for part in ("cells", "round_robin", "ladder", "own_pairs", "lengths", "aces", "curves")
        )
        exact, listed = document["exact"], self.config.get("rules") or []
        self.small_game = Rules(**exact["rules"]) if exact else None
        self.optimum: float | None = exact.get("optimal_loser_rate") if exact else None
        self._cells: dict[Rules, dict[str, Row]] = {}
        for cell in self.cells:
            self._cells.setdefault(cell["rules"], {})[cell["agent"]] = cell
        self.rule_sets = [Rules(**rules) for rules in listed] or [
            rules for rules in self._cells if rules != self.small_game
        ]
        self.rule_sets = list(dict.fromkeys(self.rule_sets))
        self.main = main_rule_sets(self.rule_sets, bool(listed))
        self.beaten = [
            rules
            for rules in dict.fromkeys([*self.main, *self.rule_sets])
            if rules.variant != "classic"
            and any(cell["verdict"] == "better" for cell in self.best_honest(rules))
        ]
        self.lead = (self.beaten or self.main)[0]
        """The rules that the report opens with."""

    def _is_own(self, agent: Row) -> bool:
        if "own" in agent:
            return bool(agent["own"])
        # The first release's results say it only in their config.
        return any(
            entry["agent"].lower() not in AGENTS
            and (entry["name"] or entry["agent"]) == agent["name"].removesuffix(" (cheats)")
            for entry in self.config["agents"]
        )

    def cell(self, rules: Rules, agent: str) -> Row | None:
        """None if it was not played."""
        cell = self._cells[rules][agent]
        return cell if "loser_rate" in cell else None

    def why_not(self, rules: Rules, agent: str) -> str:
        return str(self._cells[rules][agent]["not_played"])

    def played(self, rules: Rules | None = None) -> list[Row]:
        cells = self._cells.get(rules, {}).values() if rules else self.cells
        return [cell for cell in cells if "loser_rate" in cell]

    def ranked(self, rules: Rules) -> list[Row]:
        """Best first."""
        return sorted(self.played(rules), key=lambda cell: cell["loser_rate"])

    def best_honest(self, rules: Rules) -> list[Row]:
        return [cell for cell in self.ranked(rules) if cell["agent"] in self.honest]

    def failure(self, agent: str) -> str | None:
        """Its first failure against random play."""
        reasons = (cells[agent].get("not_played", "") for cells in self._cells.values())
        return next(filter(None, map(failure_in, reasons)), None)

    def drawn(self) -> list[str]:
        """The agents that pictures have room for: the bundled ones, and the best of the rest."""
        bundled = [agent for agent in self.agents if agent not in self.own]
        best_first = [cell["agent"] for cell in self.ranked(self.lead)]
        chosen = list(dict.fromkeys([*bundled, *best_first, *self.own]))[:MOST_DRAWN]
        return [agent for agent in self.agents if agent in chosen]
