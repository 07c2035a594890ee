"""The chance of each next state, with all random picks in between summed out."""

import functools
import itertools

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from drunkard_env.rules import Rules
from drunkard_env.tabular.graph import count_between_tricks
from drunkard_env.tabular.positions import ENDINGS
from drunkard_env.tabular.states import FIRST_PICK, REWARDS, States, states_of

MAX_BETWEEN_TRICKS = 20_000

Transition = tuple[float, int, float, bool]
"""The probability, the next state, the reward, and whether the game is then over."""


@functools.lru_cache(maxsize=1)
def model_of(rules: Rules) -> tuple[States, NDArray[np.float64], list[list[list[Transition]]]]:
    """The states, the chance of each as the first, and the transitions by state and action."""
    if count_between_tricks(rules) > MAX_BETWEEN_TRICKS:
        raise ValueError(
            f"{rules.ranks} ranks × {rules.suits} suits are too many to list every transition: "
            "the tabular env takes up to 4 × 2, 2 × 4 or 6 × 1"
        )
    states = states_of(rules)
    graph, size = states.graph, len(states.numbers)
    led_to, rows = np.unique(graph.to[states.moves], return_inverse=True)
    deals = np.bincount(graph.to[graph.deals], minlength=size) / graph.deals.stop
    starts = sparse.vstack(
        [sparse.eye_array(size, format="csr")[led_to], sparse.csr_array([deals])]
    )
    chances = _play_on(states, sparse.csr_array(starts))
    first = chances[[len(led_to)]].toarray()[0]
    first[:FIRST_PICK] = np.roll(first[:FIRST_PICK], ENDINGS)

    rewards = [*REWARDS, *[0.0] * (states.count - ENDINGS)]
    listed = [
        (chance, state, rewards[state], state < ENDINGS)
        for chance, state in zip(chances.data.tolist(), chances.indices.tolist(), strict=True)
    ]
    after = [listed[start:stop] for start, stop in itertools.pairwise(chances.indptr)]
    over = [[[(1.0, end, 0.0, True)]] * rules.ranks for end in range(ENDINGS)]
    no_pick = [[[(1.0, end, REWARDS[end], True)]] * rules.ranks for end in range(ENDINGS)]
    picks = [[after[row] for row in each] for each in rows.reshape(-1, rules.ranks).tolist()]
    return states, first, over + no_pick + picks


def _play_on(
    states: States, chances: "sparse.csr_array[np.float64]"
) -> "sparse.csr_array[np.float64]":
    """Follow each row of chances over positions through the random picks, to one over states."""
    graph, size = states.graph, len(states.numbers)
    at = np.repeat(np.arange(size), np.diff(graph.first_move))
    moves = slice(graph.first_move[0], graph.first_move[-1])
    shares = graph.cards[moves] / np.bincount(at, graph.cards[moves])[at]
    random, stops = states.numbers[at] < 0, (states.numbers >= 0).nonzero()[0]
    step = sparse.csr_array((shares[random], (at[random], graph.to[moves][random])), (size, size))
    if states.rules.reorder == "trick":  # The other only gains cards until the learner picks.
        visits = chances
        while (chances := chances @ step).nnz:
            visits = visits + chances
    else:  # Shuffles can go round in circles, so the sum has no last term.
        factors = splu(sparse.csc_array((sparse.eye_array(size) - step).T), "MMD_AT_PLUS_A")
        solved = (factors.solve(row.toarray()) * (states.numbers >= 0) for row in chances)
        visits = sparse.vstack([sparse.csr_array(row[None]) for row in solved])
    stop = sparse.csr_array(
        (np.ones(len(stops)), (stops, states.numbers[stops])), (size, states.count)
    )
    return sparse.csr_array(visits @ stop).sorted_indices()
