"""The report's sentences. Every claim in them is computed from the results."""

import collections

import numpy as np

from drunkard_env import Rules
from drunkard_env.cards import rank_name
from drunkard_training.benchmark.report.results import Results, Row
from drunkard_training.benchmark.report.words import counted, game_in_words, percent, rule_set_name

_SHOWN_HABITS = 3
_CLEAR_HABIT = 0.1
"""A habit is told if it shifts this share of the picks."""
MOST_NAMED = 8
_AGAINST_RANDOM = {
    "better": "better than random play",
    "worse": "worse than random play",
    "inconclusive": "which these games cannot tell from random play",
}


def answer(results: Results) -> str:
    """Two plain sentences."""
    rules = results.lead
    if all(each.variant == "classic" for each in results.rule_sets):
        return (
            "No strategy can matter under these rules, since players decide nothing. "
            f"In {game_in_words(rules)}, everyone loses {percent(1 / rules.players)}% in the end."
        )
    if not (honest := results.best_honest(rules)):
        return (
            "This benchmark cannot say whether a strategy beats random play. "
            f"No honest strategy finished its games of {game_in_words(rules)}."
        )
    best = next((cell for cell in honest if cell["verdict"] == "better"), honest[0])
    finding = (
        "Yes, a strategy can beat random play."
        if results.beaten
        else "No strategy in this benchmark was shown to beat random play."
    )
    return (
        f"{finding} In {game_in_words(rules)}, the best one that does not cheat, {best['agent']}, "
        f"lost {percent(best['loser_rate'])}% of its games against random play, where chance "
        f"alone loses {percent(best['fair_rate'])}%."
    )


def own_agents(results: Results) -> list[str]:
    """A sentence for each of the user's agents, or one for a whole class."""
    if len(results.own) <= MOST_NAMED:
        return [_own_agent(results, agent) for agent in results.own]
    cells = [results.cell(results.lead, agent) for agent in results.own]
    verdicts = collections.Counter(cell["verdict"] if cell else "none" for cell in cells)
    return [
        f"Of your {len(cells)} agents, {verdicts['better']} did better than random play, "
        f"{verdicts['worse']} did worse, {verdicts['inconclusive']} could not be told from it, "
        f"and {verdicts['none']} failed or could not play. The ranking names each."
    ]


def _own_agent(results: Results, agent: str) -> str:
    cells = (
        results.cell(rules, agent) for rules in [results.lead, *results.main, *results.rule_sets]
    )
    cell = next((cell for cell in cells if cell and not cell["control"]), None)
    cell, failure = cell or results.cell(results.lead, agent), results.failure(agent)
    if cell is None and failure:
        return f"Your agent {agent} {failure}"
    if cell is None:
        return f"Your agent {agent} could not play: {results.why_not(results.lead, agent)}"
    where = "" if cell["rules"] == results.lead else f" in {rule_set_name(cell['rules'])}"
    return (
        f"Your agent {agent} lost {percent(cell['loser_rate'])}%{where}, "
        f"{_AGAINST_RANDOM[cell['verdict']]}."
    ) + (f" Under other rules it {failure}" if failure else "")


def overview(results: Results) -> list[str]:
    choosing, found = [rules for rules in results.rule_sets if rules.variant != "classic"], []
    if len(choosing) > 1:
        beaten = "all" if len(results.beaten) == len(choosing) else len(results.beaten) or "none"
        found.append(
            f"Of the {len(choosing)} rule sets with decisions, an honest agent was shown to beat "
            f"random play in {beaten}."
        )
    return [*found, *_obvious_orders(results), *_uniform(results), *controls(results)]


def controls(results: Results) -> list[str]:
    cells = [cell for cell in results.played() if cell["control"]]
    if wrong := [cell for cell in cells if cell["verdict"] != "inconclusive"]:
        first = f"{wrong[0]['agent']} in {rule_set_name(wrong[0]['rules'])}"
        return [
            f"Warning: {len(wrong)} of {len(cells)} controls differ from the fair rate, first "
            f"{first}. Chance does that in under one benchmark in twenty; suspect a fault."
        ]
    classic = any(cell["rules"].variant == "classic" for cell in cells)
    book = ", nor does any agent in classic, where nobody decides anything" if classic else ""
    return [f"As a control, random does not differ from the fair rate{book}."] if cells else []


def _named(results: Results, rules: Rules, agent: str) -> Row | None:
    """A bundled agent's cell, if it was played."""
    cells = results.played(rules) if agent not in results.own else []
    return next((cell for cell in cells if cell["agent"] == agent), None)


def _obvious_orders(results: Results) -> list[str]:
    rules = Rules.from_options({"variant": "reorder"})
    high, low = _named(results, rules, "high"), _named(results, rules, "low")
    if not high or not low:
        return []
    doubt = "" if high["verdict"] == low["verdict"] == "worse" else "it was not shown that "
    return [
        f"In two-player {rule_set_name(rules)}, {doubt}both obvious orders do worse than random: "
        f"highest first loses {percent(high['loser_rate'])}% and lowest first "
        f"{percent(low['loser_rate'])}%."
    ]


def _uniform(results: Results) -> list[str]:
    cell = _named(results, results.lead, "uniform")
    if not cell or cell["verdict"] != "better":
        return []
    return [
        "Beating random play is a low bar: uniform, which samples any action as an untrained "
        f"network does, loses {percent(cell['loser_rate'])}% in {rule_set_name(results.lead)}."
    ]


def with_habits(results: Results, rules: Rules) -> list[Row]:
    return [cell for cell in results.best_honest(rules) if "habits" in cell][:_SHOWN_HABITS]


def looks_back(rules: Rules) -> int:
    """With the tie choice, neighbours are lifted together. Without, a tie skips one card."""
    return 1 if rules.tie_choice else 2


def habits(results: Results, rule_sets: list[Rules]) -> list[str]:
    found = []
    for rules in rule_sets:
        best = with_habits(results, rules)[0]
        seen = [*_tie_habit(best), *_order_habit(best, rules)]
        if seen and best["verdict"] == "better":
            found.append(f"In {rule_set_name(rules)}, {best['agent']} {', and '.join(seen)}.")
    return found


def _tie_habit(cell: Row) -> list[str]:
    lower, higher = cell["habits"]["ties"]
    if abs(lower - higher) <= 2 * _CLEAR_HABIT * (lower + higher):
        return []
    card, share = "lower" if lower > higher else "higher", max(lower, higher) / (lower + higher)
    return [f"turns up the {card} card in {share:.0%} of ties"]


def _order_habit(cell: Row, rules: Rules) -> list[str]:
    counts, middle = np.array(cell["habits"]["pairs"][looks_back(rules) - 1]), rules.ranks // 2
    halves = counts[:middle], counts[middle:]
    if not all(half.sum() for half in halves):
        return []
    after_low, after_high = (half[:, 0].sum() / half.sum() for half in halves)
    if abs(after_high - after_low) < _CLEAR_HABIT:
        return []
    place = "last card" if looks_back(rules) == 1 else "last card but one"
    return [
        f"puts the lower of two won cards under first {after_high:.0%} of the time if its {place} "
        f"is {rank_name(middle, rules)} or better, but {after_low:.0%} if not"
    ]


def against_optimum(results: Results, rules: Rules, optimum: float) -> str:
    text = (
        f"In {rule_set_name(rules)}, nobody can lose less than {100 * optimum:.2f}% against random "
        "play, even seeing all cards."
    )
    for best in results.best_honest(rules)[:1]:
        text += (
            f" The best honest agent there, {best['agent']}, lost {percent(best['loser_rate'])}% "
            f"of {counted(best['games'], 'game')}."
        )
    return text


def provenance(results: Results) -> str:
    versions = (f"{name} {version}" for name, version in results.document["versions"].items())
    return f"Seed {results.config['seed']}; {', '.join(versions)}."
