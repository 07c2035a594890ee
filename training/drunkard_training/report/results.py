"""results.json as the report reads it, and the words for its tables and numbers."""

from typing import Any

from drunkard_env import Rules
from drunkard_training.benchmark.plan import is_headline

Row = dict[str, Any]


class Results:
    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self.agents: list[str] = [agent["name"] for agent in document["agents"]]
        self.honest = [
            agent["name"]
            for agent in document["agents"]
            if not agent["cheats"] and not agent["control"]
        ]
        self.cells, self.pairs, self.steps, self.lengths, self.aces, self.curves = (
            [row | {"rules": Rules(**row["rules"])} for row in document[part] if "error" not in row]
            for part in ("cells", "round_robin", "ladder", "lengths", "aces", "curves")
        )
        exact = document["exact"]
        self.small_game = Rules(**exact["rules"]) if exact else None
        self.optimum: float | None = exact.get("optimal_loser_rate") if exact else None
        self.tables = list(dict.fromkeys(cell["rules"] for cell in self.cells))
        self.full_tables = [rules for rules in self.tables if rules != self.small_game]
        self.headline = sorted(
            filter(is_headline, self.full_tables), key=lambda rules: not rules.tie_choice
        )

    def cell(self, rules: Rules, agent: str) -> Row | None:
        """None if it was not played."""
        return next((cell for cell in self.played(rules) if cell["agent"] == agent), None)

    def played(self, rules: Rules | None = None) -> list[Row]:
        return [
            cell for cell in self.cells if "loser_rate" in cell and rules in (None, cell["rules"])
        ]

    def best_honest(self, rules: Rules) -> list[Row]:
        """Best first."""
        cells = [cell for cell in self.played(rules) if cell["agent"] in self.honest]
        return sorted(cells, key=lambda cell: cell["loser_rate"])


def table_name(rules: Rules) -> str:
    name = f"{rules.variant}, {rules.mode}"
    name += f", {rules.players} players" if rules.players > 2 else ""
    name += ", face-up ties" if rules.tie_break == "face_up" else ""
    return name + (f", {rules.ranks} × {rules.suits} deck" if rules.cards != Rules().cards else "")


def percent(rate: float) -> str:
    return f"{100 * rate:.1f}"


def signed(difference: float) -> str:
    return f"{100 * difference:+.1f}".replace("-", "−")


def span(row: Row) -> str:
    return "–".join(map(percent, row["interval"]))


def verdict_of(row: Row) -> str:
    if row["verdict"] != "inconclusive":
        return str(row["verdict"])
    return f"inconclusive (could find {percent(row['smallest_edge'])})"
