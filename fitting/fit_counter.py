"""Fit the numbers behind `counter` and `search`, and write them into the agents' package.

    python fitting/fit_counter.py [NAME ...]  # such as house/first_out/face_down/2; by default all

Card values come from a regression of random games' results on the cards held part-way. They are
only printed, since the envs' observations and rewards depend on them.

The counter's weights come from natural policy gradient: a softened counter plays, and the result is
regressed on how the terms of its picks differed from their expected values.
"""

import dataclasses
import json
import sys
from typing import Any

import numpy as np
from exploring import explore
from numpy.typing import NDArray

from drunkard_agents.fits import FITTED_FILE, fit_name, fitted
from drunkard_env import Agent, Rules, observation_layout
from drunkard_env._engine.counting.forecast import TERMS, new_scratch
from drunkard_env._engine.counting.rules import counting_rules
from drunkard_env._engine.counting.values import value_basis
from drunkard_env.agent import Policy
from drunkard_env.layout import View
from drunkard_env.players import bind
from drunkard_env.policies import resolve
from drunkard_training.benchmark.plan import rule_sets_of
from drunkard_training.config.benchmark import BenchmarkConfig
from drunkard_training.evaluation.matches import dealt_batch
from drunkard_training.evaluation.seeds import stream

ROUNDS = {2: 22, 3: 12, 4: 12}
"""By the number of players: two leave the most room for skill."""
BATCHES_PER_ROUND = 10
GAMES_PER_BATCH = 2048
DAMPING = 0.01
STEP = 2.5
"""Each round moves the log-probability of a typical game by this much."""


def fit_card_values() -> list[float]:
    """Stop random games part-way, note the cards that each side holds, and play them out."""
    rules = Rules.from_options({"variant": "classic"})
    leads, results = [], []
    for late in range(60):
        numbers, stopped = (
            np.arange(late, 200_000, 60),
            dataclasses.replace(rules, max_tricks=20 + late),
        )
        part_way, whole = (
            dealt_batch(each, [None, None], stream(0, "fitting"), numbers)
            for each in (stopped, rules)
        )
        for batch in (part_way, whole):
            batch.run_on(batch.rows)
        going = part_way.rows[part_way.outcomes().unfinished]
        decks = part_way.observe(going, part_way.learners(going), "open")
        mine, theirs = np.hsplit(decks[:, observation_layout(rules)["decks"].slice], 2)
        leads.append((mine - theirs) @ value_basis(rules))
        results.append(whole.outcomes().loser_share[going] - 0.5)
    weights = np.linalg.lstsq(np.concatenate(leads), np.concatenate(results))[0]
    return [round(float(weight), 4) for weight in weights]


class Watcher(Agent):
    """Gets the counter's view, and leaves the picking to `explore`."""

    view: View = "memory"

    def bind(self, rules: Rules) -> Policy:
        return lambda decisions: decisions.offers.argmax(axis=1)


def play_softly(rules: Rules, weights: NDArray[np.float32], seed: int) -> tuple[Any, Any]:
    counting, player = counting_rules(rules), bind(resolve(Watcher()), rules)
    batch = dealt_batch(
        rules, [player] + [None] * (rules.players - 1), seed, np.arange(GAMES_PER_BATCH)
    )
    surprises, rows = np.zeros((GAMES_PER_BATCH, len(TERMS))), batch.rows
    while len(rows := rows[batch.run_on(rows) == 0]):
        decisions, picks = player.decisions(batch, rows), np.zeros(len(rows), np.int64)
        explore(
            counting,
            weights,
            decisions.observations,
            decisions.uniform(),
            *new_scratch(),
            rows,
            surprises,
            picks,
            np.empty(rules.ranks),
        )
        batch.pick(rows, picks)
    return surprises, batch.outcomes().loser_share


def fit_rule_set(rules: Rules) -> dict[str, Any]:
    weights = np.zeros(len(TERMS), np.float32)
    # These games are short and leave little room for skill, so they take more to see it.
    batches = BATCHES_PER_ROUND * (6 if rules.mode == "first_out" and rules.players > 2 else 1)
    for round_number in range(ROUNDS[rules.players]):
        seeds = [stream(0, "fitting", round_number, batch) for batch in range(batches)]
        played = [play_softly(rules, weights, seed) for seed in seeds]
        surprises, shares = (np.concatenate(column) for column in zip(*played, strict=True))
        spread = surprises.T @ surprises
        if round_number == 0:
            # A term that the policy no longer varies would otherwise get a wild step.
            damping = np.diag(DAMPING * spread.diagonal() + 1e-3)
        direction = np.linalg.solve(spread + damping, surprises.T @ (shares.mean() - shares))
        length = direction @ (spread + damping) @ direction
        # Noise alone explains about one variance for each term, and earns no step.
        signal = max(1 - np.count_nonzero(direction.round(9)) * shares.var() / length, 0)
        weights += direction * STEP * np.sqrt(signal * len(shares) / length)
        print(f"{shares.mean():.3f}", end=" ", flush=True)
    return {
        "weights": [round(float(weight), 3) for weight in weights],
        "loser_rate": round(float(shares.mean()), 3),
    }


def main(names: list[str]) -> None:
    numbers = fitted()
    for name in set(names) - set(numbers["fits"]):
        sys.exit(f"There is no rule set {name!r}. They are {', '.join(numbers['fits'])}.")
    if not names:
        print(f"Card values, for FITTED_MIX in the engine: {fit_card_values()}")
    for rules in rule_sets_of(BenchmarkConfig(variants=["tie", "reorder", "deck", "house"])):
        if not names or fit_name(rules) in names:
            print(fit_name(rules), end=": ")
            numbers["fits"][fit_name(rules)] = fit_rule_set(rules)
            print()
    fits = ",\n".join(f'"{name}": {json.dumps(fit)}' for name, fit in numbers["fits"].items())
    text = f'{{"fits": {{\n{fits}\n}}}}\n'
    FITTED_FILE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
