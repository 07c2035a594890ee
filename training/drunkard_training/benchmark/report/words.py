"""The report's words for rules, numbers and verdicts. A negative difference is always better."""

from drunkard_env import Rules
from drunkard_env.rules import has_tie_choice
from drunkard_training.benchmark.folder import Row
from drunkard_training.benchmark.report.findings import Findings
from drunkard_training.evaluation.ranking import points

_NAMED = ("tie_choice", "reorder", "mode", "players", "tie_break", "ranks", "suits")
_LOSERS = {
    "last_with_cards": "the last player with cards loses",
    "first_out": "the first player out of cards loses",
}
_NUMBERS = {2: "two", 3: "three", 4: "four"}
_MARKS = {"better": "▼", "worse": "▲", "inconclusive": "≈"}


def rule_set_name(rules: Rules) -> str:
    """Such as “house, first_out, 3 players”."""
    parts = [rules.variant or "tie and deck", rules.mode]
    if rules.players > 2:
        parts.append(f"{rules.players} players")
    if rules.tie_break == "face_up":
        parts.append("face-up ties")
    return ", ".join(parts + _house_rules(rules))


def name_in_grid(rules: Rules) -> str:
    """A grid's title gives the players and the kind of tie."""
    name = rule_set_name(rules)
    return name.replace(f", {rules.players} players", "").replace(", face-up ties", "")


def _house_rules(rules: Rules) -> list[str]:
    changes = rules.changes()
    parts = []
    if "ranks" in changes or "suits" in changes:
        parts.append(f"{rules.ranks} × {rules.suits} deck")
    return parts + [f"{name}={value}" for name, value in changes.items() if name not in _NAMED]


def game_in_words(rules: Rules) -> str:
    """For someone who knows no option's name."""
    game = f"the {_NUMBERS[rules.players]}-player game"
    if rules.cards != Rules().cards:
        game += f" with {rules.cards} cards"
    return f"{game} where {_LOSERS[rules.mode]}"


def names_explained(rule_sets: list[Rules]) -> str:
    """A sentence for each variant and each mode in the names of these rule sets."""
    variants = [
        f"In {each.variant}, {choices_in_words(each)}." for each in rule_sets if each.variant
    ]
    modes = [f"In {each.mode}, {_LOSERS[each.mode]}." for each in rule_sets]
    return " ".join(dict.fromkeys(variants + modes))


def choices_in_words(rules: Rules) -> str:
    """What players decide, as part of a sentence."""
    choices = []
    if has_tie_choice(rules):
        choices.append("pick the face-up card of a tie")
    if rules.reorder == "trick":
        choices.append("order the cards that they win")
    elif rules.reorder != "off":
        choices.append("order their whole deck")
    return f"players {' and '.join(choices) or 'decide nothing'}"


def card_before(rules: Rules) -> str:
    """The card of one's deck that `pair_orders` counts by."""
    if rules.tie_choice:
        return "last card"
    return "last card but one"


def percent(rate: float, digits: int = 1) -> str:
    """A rate in %, without that sign."""
    return f"{100 * rate:.{digits}f}"


def signed(difference: float) -> str:
    """A difference in points, with a true minus sign."""
    return points(difference).replace("-", "−")


def span(row: Row) -> str:
    """A row's interval: in points if it is that of a difference, or else in %."""
    if "difference" in row:
        return " to ".join(map(signed, row["interval"]))
    return "–".join(map(percent, row["interval"]))


def rank_range(best: int, worst: int) -> str:
    """Such as “3 to 9”, or only “3”."""
    if best == worst:
        return str(best)
    return f"{best} to {worst}"


def counted(number: int, thing: str) -> str:
    """Such as “1 game” or “2,000 games”."""
    if number == 1:
        return f"1 {thing}"
    return f"{number:,} {thing}s"


def verdict_of(row: Row) -> str:
    """A row's verdict, or the reason why it has none."""
    if row.get("failure"):
        return _failure_in_words(row)
    if "not_played" in row:
        return f"not played: {row['not_played']}"
    if row.get("same_picks"):
        return "the same picks in every game"
    if row["verdict"] == "inconclusive":
        return f"inconclusive: {_why_inconclusive(row)}"
    return str(row["verdict"])


def _failure_in_words(row: Row) -> str:
    failure = row["failure"]
    text = "failed"
    if "against" in row and "agent" in failure:  # In a pair, say which of the two it was.
        text = f"{failure['agent']} failed"
    if failure["place"]:
        text += f" in {failure['place']}"
    return f"{text}: {failure['cause']}"


def _why_inconclusive(row: Row) -> str:
    low, high = row["interval"]
    by_chance = row.get("fair_rate", 0.0)  # The row of a difference has no fair rate.
    doubt = "but among so many comparisons that may be chance"
    if high < by_chance:
        return f"the interval alone says better, {doubt}"
    if low > by_chance:
        return f"the interval alone says worse, {doubt}"
    return f"a gap under {percent(row['smallest_edge'])} points would not show"


def marked(cell: Row | None) -> str:
    """A loser rate with the sign of its verdict, or a dash if it was not played."""
    if not cell:
        return "–"
    return f"{percent(cell['loser_rate'])} {_MARKS[cell['verdict']]}"


def families(findings: Findings) -> str:
    """The groups of verdicts that Holm's correction went over."""
    sizes = {
        "result": len(findings.played()),
        "round-robin pair": sum("loser_rate" in pair for pair in findings.pairs),
        "ladder step": len(findings.steps),
    }
    named = [counted(size, name) for name, size in sizes.items() if size]
    if findings.own_pairs:
        named.append("all pairs of your agents")
    return ", ".join(named)


def provenance(findings: Findings) -> str:
    """The seed and the versions, with which the results can be made again."""
    versions = (f"{name} {version}" for name, version in findings.versions.items())
    return f"Seed {findings.config['seed']}; {', '.join(versions)}."
