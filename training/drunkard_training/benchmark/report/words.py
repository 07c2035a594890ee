"""The report's words for rules, numbers and verdicts. A negative difference is always better."""

from drunkard_env import Rules
from drunkard_env.rules import has_tie_choice
from drunkard_training.benchmark.report.findings import Findings, Row
from drunkard_training.evaluation.ranking import points

_NAMED = ("tie_choice", "reorder", "mode", "players", "tie_break", "ranks", "suits")
_LOSERS = {
    "last_with_cards": "the last player with cards loses",
    "first_out": "the first player out of cards loses",
}
_NUMBERS = {2: "two", 3: "three", 4: "four"}
_MARKS = {"better": "▼", "worse": "▲", "inconclusive": "≈"}


def rule_set_name(rules: Rules) -> str:
    parts = [rules.variant or "tie and deck", rules.mode]
    parts += [f"{rules.players} players"] if rules.players > 2 else []
    parts += ["face-up ties"] if rules.tie_break == "face_up" else []
    return ", ".join(parts + _house_rules(rules))


def name_in_grid(rules: Rules) -> str:
    """A grid's title gives the players and the kind of tie."""
    name = rule_set_name(rules)
    return name.replace(f", {rules.players} players", "").replace(", face-up ties", "")


def _house_rules(rules: Rules) -> list[str]:
    changes = rules.changes()
    deck = [f"{rules.ranks} × {rules.suits} deck"] if {"ranks", "suits"} & set(changes) else []
    return deck + [f"{name}={value}" for name, value in changes.items() if name not in _NAMED]


def game_in_words(rules: Rules) -> str:
    """For someone who knows no option's name."""
    game = f"the {_NUMBERS[rules.players]}-player game"
    game += f" with {rules.cards} cards" if rules.cards != Rules().cards else ""
    return f"{game} where {_LOSERS[rules.mode]}"


def names_explained(rule_sets: list[Rules]) -> str:
    """A sentence for each variant and each mode in the names of these rule sets."""
    variants = [
        f"In {each.variant}, {choices_in_words(each)}." for each in rule_sets if each.variant
    ]
    modes = [f"In {each.mode}, {_LOSERS[each.mode]}." for each in rule_sets]
    return " ".join(dict.fromkeys(variants + modes))


def choices_in_words(rules: Rules) -> str:
    choices = ["pick the face-up card of a tie"] if has_tie_choice(rules) else []
    choices += {"off": [], "trick": ["order the cards that they win"]}.get(
        rules.reorder, ["order their whole deck"]
    )
    return f"players {' and '.join(choices) or 'decide nothing'}"


def card_before(rules: Rules) -> str:
    """The card of one's deck that `pair_orders` counts by."""
    return "last card" if rules.tie_choice else "last card but one"


def percent(rate: float, digits: int = 1) -> str:
    return f"{100 * rate:.{digits}f}"


def signed(difference: float) -> str:
    return points(difference).replace("-", "−")


def span(row: Row) -> str:
    if "difference" in row:
        return " to ".join(map(signed, row["interval"]))
    return "–".join(map(percent, row["interval"]))


def rank_range(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best} to {worst}"


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def verdict_of(row: Row) -> str:
    if failure := row.get("failure"):
        place = f" in {failure['place']}" if failure["place"] else ""
        culprit = f"{failure['agent']} " if "against" in row and "agent" in failure else ""
        return f"{culprit}failed{place}: {failure['cause']}"
    if "not_played" in row:
        return f"not played: {row['not_played']}"
    if row.get("same_picks"):
        return "the same picks in every game"
    if row["verdict"] != "inconclusive":
        return str(row["verdict"])
    (low, high), null = row["interval"], row.get("fair_rate", 0.0)
    if not low <= null <= high:
        return (
            f"inconclusive: the interval alone says {'better' if high < null else 'worse'}, "
            "but among so many comparisons that may be chance"
        )
    return f"inconclusive: a gap under {percent(row['smallest_edge'])} points would not show"


def marked(cell: Row | None) -> str:
    return f"{percent(cell['loser_rate'])} {_MARKS[cell['verdict']]}" if cell else "–"


def families(findings: Findings) -> str:
    """The groups of verdicts that Holm's correction went over."""
    sizes = {
        "result": len(findings.played()),
        "round-robin pair": sum("loser_rate" in pair for pair in findings.pairs),
        "ladder step": len(findings.steps),
    }
    named = [counted(size, name) for name, size in sizes.items() if size]
    return ", ".join(named + (["all pairs of your agents"] if findings.own_pairs else []))


def provenance(findings: Findings) -> str:
    versions = (f"{name} {version}" for name, version in findings.versions.items())
    return f"Seed {findings.config['seed']}; {', '.join(versions)}."
