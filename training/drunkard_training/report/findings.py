"""The report's sentences. Every claim in them is computed from the results."""

import numpy as np

from drunkard_env import Rules
from drunkard_env.cards import rank_name
from drunkard_training.report.results import Results, Row, percent, span, table_name

_SHOWN_HABITS = 3
_CLEAR_HABIT = 0.1
"""A habit is told as a tip if it shifts this share of the picks."""


def answer(results: Results) -> list[str]:
    choosing = [rules for rules in results.full_tables if rules.variant != "classic"]
    beaten = [
        rules
        for rules in choosing
        if any(cell["verdict"] == "better" for cell in results.best_honest(rules))
    ]
    if not beaten:
        sentences = ["No: in these games, no honest agent was shown to beat random play."]
    else:
        best = results.best_honest(
            rules := next(each for each in [*results.headline, *beaten] if each in beaten)
        )[0]
        sentences = [
            f"Yes, once the game has decisions. An honest agent beat random play at {len(beaten)} "
            f"of the {len(choosing)} tables that have any.",
            f"In {table_name(rules)}, the best was {best['agent']}, with a loser rate of "
            f"{percent(best['loser_rate'])}% (95% interval {span(best)}) where "
            f"{percent(best['fair_rate'])}% is fair.",
        ]
    return [*sentences, controls(results), *obvious_orders(results)]


def controls(results: Results) -> str:
    cells = [cell for cell in results.played() if cell["control"]]
    wrong = [cell for cell in cells if cell["verdict"] != "inconclusive"]
    if wrong:
        first = f"{wrong[0]['agent']} in {table_name(wrong[0]['rules'])}"
        return (
            f"Warning: {len(wrong)} of {len(cells)} controls differ from the fair rate, first "
            f"{first}. Chance does that in under one benchmark in twenty; suspect a fault."
        )
    classic = sum(cell["rules"].variant == "classic" for cell in cells)
    book = (
        f"In the book game nobody decides anything, and none of its {classic} cells "
        "differs from fair. "
        if classic
        else ""
    )
    return f"{book}Random play itself differs from fair at no table."


def obvious_orders(results: Results) -> list[str]:
    rules = Rules.from_options({"variant": "reorder"})
    high, low = results.cell(rules, "high"), results.cell(rules, "low")
    if not high or not low:
        return []
    doubt = "" if high["verdict"] == low["verdict"] == "worse" else "it was not shown that "
    return [
        f"In two-player {table_name(rules)}, {doubt}both obvious orders do worse than random: "
        f"highest first loses {percent(high['loser_rate'])}% and lowest first "
        f"{percent(low['loser_rate'])}%."
    ]


def with_habits(results: Results, rules: Rules) -> list[Row]:
    return [cell for cell in results.best_honest(rules) if "habits" in cell][:_SHOWN_HABITS]


def looks_back(rules: Rules) -> int:
    """With the tie choice, neighbours are lifted together. Without, a tie skips one card."""
    return 1 if rules.tie_choice else 2


def tips(results: Results) -> list[str]:
    found = []
    for rules in results.headline:
        for best in with_habits(results, rules)[:1]:
            habits = [*_tie_habit(best), *_order_habit(best, rules)]
            if habits and best["verdict"] == "better":
                found.append(
                    f"In {table_name(rules)}, do as {best['agent']} does. {' '.join(habits)}"
                )
    return found


def _tie_habit(cell: Row) -> list[str]:
    lower, higher = cell["habits"]["ties"]
    if abs(lower - higher) <= 2 * _CLEAR_HABIT * (lower + higher):
        return []
    card, share = "lower" if lower > higher else "higher", max(lower, higher) / (lower + higher)
    return [f"In a tie, turn up the {card} card ({share:.0%} of its picks)."]


def _order_habit(cell: Row, rules: Rules) -> list[str]:
    counts, third = np.array(cell["habits"]["pairs"][looks_back(rules) - 1]), rules.ranks // 3
    after_low, after_high = (
        part[:, 0].sum() / max(part.sum(), 1) for part in (counts[:third], counts[-third:])
    )
    if abs(after_high - after_low) < _CLEAR_HABIT:
        return []
    place = "last card" if looks_back(rules) == 1 else "last card but one"
    lean = "lower" if after_high > after_low else "higher"
    high, low = rank_name(rules.ranks - third, rules), rank_name(third - 1, rules)
    return [
        f"When you win a pair and the {place} of your deck is {high} or better, lean to putting "
        f"the {lean} card first: it starts with the lower one {after_high:.0%} of the time then, "
        f"and {after_low:.0%} after {low} or less."
    ]


def against_optimum(results: Results) -> str:
    if results.small_game is None or results.optimum is None:
        return ""
    text = (
        f"In {table_name(results.small_game)}, nobody can lose less than "
        f"{100 * results.optimum:.2f}% against random play, even seeing all cards."
    )
    for best in results.best_honest(results.small_game)[:1]:
        gap = percent(best["loser_rate"] - results.optimum)
        text += f" The best honest agent there, {best['agent']}, is {gap} points above that."
    return text
