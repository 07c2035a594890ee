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
from typing import NamedTuple

import numpy as np
from exploring import explore
from numpy.typing import NDArray

from drunkard_agents.fits import FITTED_FILE, Fit, all_fits, fit_name
from drunkard_agents.strategies.counter import Counter
from drunkard_env import Rules, observation_layout
from drunkard_env._engine.for_agents import TERMS, counting_rules, new_scratch, value_basis
from drunkard_env._engine.for_training import NOBODY, Batch
from drunkard_env.players import bind
from drunkard_env.policies.bound import BoundBatchPlayer
from drunkard_env.policies.resolving import resolve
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
VALUE_GAMES = 200_000
EARLIEST_STOP = 20
STOPS = 60
"""For the card values, each game is stopped after one of so many numbers of tricks."""


def fit_card_values() -> list[float]:
    """Stop random games part-way, note the cards that each side holds, and play them out."""
    rules = Rules.from_options({"variant": "classic"})
    leads = []
    results = []
    for stop in range(STOPS):
        numbers = np.arange(stop, VALUE_GAMES, STOPS)
        part_way = random_games(
            dataclasses.replace(rules, max_tricks=EARLIEST_STOP + stop), numbers
        )
        to_the_end = random_games(rules, numbers)
        stopped = part_way.rows[part_way.outcomes().unfinished]
        seen = part_way.observe(stopped, part_way.learners(stopped), "open")
        mine, theirs = np.hsplit(seen[:, observation_layout(rules)["decks"].slice], 2)
        leads.append((mine - theirs) @ value_basis(rules))
        results.append(to_the_end.outcomes().loser_share[stopped] - 0.5)
    weights, *_ = np.linalg.lstsq(np.concatenate(leads), np.concatenate(results))
    return [round(float(weight), 4) for weight in weights]


def random_games(rules: Rules, numbers: NDArray[np.int64]) -> Batch:
    """The fitting's games of these numbers, played out by two random players."""
    batch = dealt_batch(rules, [None, None], stream(0, "fitting"), numbers)
    batch.run_on(batch.rows)
    return batch


class Played(NamedTuple):
    """Some games of the softened counter, one row a game."""

    surprises: NDArray[np.float64]
    """(games, terms), as `exploring.py` explains."""
    loser_shares: NDArray[np.float64]


def play_softly(rules: Rules, weights: NDArray[np.float32], seed: int) -> Played:
    """Play one batch of games against random play."""
    counting = counting_rules(rules)
    terms, slots = new_scratch()
    odds = np.empty(rules.ranks)
    # The counter takes the seat only so that its view is kept. `explore` makes the picks.
    player = bind(resolve(Counter()), rules)
    assert isinstance(player, BoundBatchPlayer)
    opponents = [None] * (rules.players - 1)
    batch = dealt_batch(rules, [player, *opponents], seed, np.arange(GAMES_PER_BATCH))

    surprises = np.zeros((GAMES_PER_BATCH, len(TERMS)))
    rows = batch.rows[batch.run_on(batch.rows) != NOBODY]
    while len(rows):
        decisions = player.decisions(batch, rows)
        seen = decisions.observations
        picks = np.zeros(len(rows), np.int64)
        so_far = surprises[rows]
        explore(counting, weights, seen, decisions.uniform(), terms, slots, odds, so_far, picks)
        surprises[rows] = so_far
        batch.pick(rows, picks)
        rows = rows[batch.run_on(rows) != NOBODY]
    return Played(surprises, batch.outcomes().loser_share)


def play_round(rules: Rules, weights: NDArray[np.float32], round_number: int) -> Played:
    """Play all the games for one step of the weights."""
    batches = BATCHES_PER_ROUND
    if rules.mode == "first_out" and rules.players > 2:
        # These games are short and leave little room for skill, so they take more to see it.
        batches *= 6
    seeds = [stream(0, "fitting", round_number, batch) for batch in range(batches)]
    played = [play_softly(rules, weights, seed) for seed in seeds]
    return Played(
        surprises=np.concatenate([each.surprises for each in played]),
        loser_shares=np.concatenate([each.loser_shares for each in played]),
    )


def natural_step(played: Played, damped_spread: NDArray[np.float64]) -> NDArray[np.float64]:
    """The change of the weights that makes the games with less loss likelier."""
    shares = played.loser_shares
    gradient = played.surprises.T @ (shares.mean() - shares)
    direction = np.linalg.solve(damped_spread, gradient)
    length = direction @ damped_spread @ direction
    # Noise alone explains about one variance for each term, and earns no step.
    terms_in_use = np.count_nonzero(direction.round(9))
    signal = max(1 - terms_in_use * shares.var() / length, 0)
    return np.asarray(direction * STEP * np.sqrt(signal * len(shares) / length))


def fit_rule_set(rules: Rules) -> Fit:
    """Start from weights of 0, and print the loser rate of each round."""
    weights = np.zeros(len(TERMS), np.float32)
    for round_number in range(ROUNDS[rules.players]):
        played = play_round(rules, weights, round_number)
        spread = played.surprises.T @ played.surprises
        if round_number == 0:
            # A term that the policy no longer varies would otherwise get a wild step.
            damping = np.diag(DAMPING * spread.diagonal() + 1e-3)
        weights += natural_step(played, spread + damping)
        loser_rate = float(played.loser_shares.mean())
        print(f"{loser_rate:.3f}", end=" ", flush=True)
    return Fit(
        weights=[round(float(weight), 3) for weight in weights], loser_rate=round(loser_rate, 3)
    )


def write_fits(fits: dict[str, Fit]) -> None:
    """One line for each rule set, so that a diff shows which have changed."""
    lines = ",\n".join(f'"{name}": {json.dumps(fit)}' for name, fit in fits.items())
    FITTED_FILE.write_text('{"fits": {\n' + lines + "\n}}\n", encoding="utf-8")


def main(names: list[str]) -> None:
    """Fit the rule sets of these names, or with no names all of them and the card values."""
    fits = dict(all_fits())
    unknown = [name for name in names if name not in fits]
    if unknown:
        sys.exit(f"There is no rule set {unknown[0]!r}. They are {', '.join(fits)}.")
    if not names:
        print(f"Card values, for FITTED_MIX in the engine: {fit_card_values()}")
    for rules in rule_sets_of(BenchmarkConfig(variants=["tie", "reorder", "deck", "house"])):
        name = fit_name(rules)
        if not names or name in names:
            print(name, end=": ")
            fits[name] = fit_rule_set(rules)
            print()
    write_fits(fits)


if __name__ == "__main__":
    main(sys.argv[1:])
