"""Which agents the benchmark compares game by game, and the rows of results.json for them."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from drunkard_agents.registry import AGENTS
from drunkard_env import Rules
from drunkard_training.benchmark.entries import Entry
from drunkard_training.benchmark.folder import Row
from drunkard_training.evaluation.pairs import compare_pairs
from drunkard_training.evaluation.result import Result

Results: TypeAlias = Mapping[Entry, Result]
"""Those of all who played one rule set."""

ALL_PAIRS_UP_TO = 6


class Question(NamedTuple):
    """Is this agent better than that one?"""

    rules: Rules
    agent: Result
    against: Result
    is_shown: bool = True


def ladder_steps(rules: Rules, results: Results) -> list[Question]:
    """Each rung against the one below, and each of the user's agents against every rung."""
    ladder = [name for name, bundled in AGENTS.items() if bundled.on_ladder]
    rungs = [results[entry] for rung in ladder for entry in results if entry.bundled == rung]
    own = [results[entry] for entry in results if not entry.bundled]
    pairs = [*itertools.pairwise(rungs), *itertools.product(rungs, own)]
    return [Question(rules, above, below) for below, above in pairs]


def own_pairs(rules: Rules, results: Results) -> list[Question]:
    """Each of the user's agents against each that lost less.

    Of many, only those against the best and the next above are shown. All count in the
    correction, since the results chose which to show.
    """
    own = [results[entry] for entry in results if not entry.bundled]
    best_first = sorted(own, key=lambda result: result.loser_rate)
    questions = []
    for lower, result in enumerate(best_first):
        for upper in range(lower):
            is_shown = len(own) <= ALL_PAIRS_UP_TO or upper in (0, lower - 1)
            questions.append(Question(rules, result, best_first[upper], is_shown))
    return questions


def answered(questions: Sequence[Question]) -> list[Row]:
    """A row for each that is shown. The verdicts hold together over all their rule sets."""
    pairs = compare_pairs([(question.agent, question.against) for question in questions])
    rows = []
    for question, pair in zip(questions, pairs, strict=True):
        figures = pair._asdict()
        names = {"agent": figures.pop("first"), "against": figures.pop("second")}
        if question.is_shown:
            rows.append({"rules": vars(question.rules), **names, **figures})
    return rows
