"""The chance of each next state, with all random picks in between summed out."""

import functools
import itertools
from typing import NamedTuple, TypeAlias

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
Chances: TypeAlias = "sparse.csr_array[np.float64]"
"""Each row has a chance for every position, or for every state."""


class Model(NamedTuple):
    """A small game as a Markov decision process."""

    states: States
    first_states: NDArray[np.float64]
    """The chance of each state as the first of an episode."""
    transitions: list[list[list[Transition]]]
    """All that can follow, by state and action."""


@functools.lru_cache(maxsize=1)
def model_of(rules: Rules) -> Model:
    """List every transition of a small game, against a random opponent."""
    if count_between_tricks(rules) > MAX_BETWEEN_TRICKS:
        raise ValueError(
            f"{rules.ranks} ranks × {rules.suits} suits are too many to list every transition: "
            "the tabular env takes up to 4 × 2, 2 × 4 or 6 × 1"
        )
    states = states_of(rules)
    graph = states.graph
    positions = len(graph.keys)

    # Follow each position that an action leads to, and in a last row the deal, to the next state.
    led_to, row_of_action = np.unique(graph.to[states.moves], return_inverse=True)
    after_actions = sparse.eye_array(positions, format="csr")[led_to]
    after_deal = np.bincount(graph.after_deals, minlength=positions) / len(graph.after_deals)
    starts = sparse.vstack([after_actions, sparse.csr_array([after_deal])])
    chances = _next_states(states, sparse.csr_array(starts))

    first_states = chances[[len(led_to)]].toarray()[0]
    # A game that ends with no pick starts in the state that leads to that ending.
    first_states[ENDINGS:FIRST_PICK] = first_states[:ENDINGS]
    first_states[:ENDINGS] = 0

    by_row = _listed(chances)
    transitions = _transitions_without_pick(rules.ranks)
    for rows in row_of_action.reshape(-1, rules.ranks).tolist():
        transitions.append([by_row[row] for row in rows])
    return Model(states, first_states, transitions)


def _transitions_without_pick(actions: int) -> list[list[list[Transition]]]:
    """Those of the states before `FIRST_PICK`, in which all actions do the same."""
    stay_over = [(1.0, ending, 0.0, True) for ending in range(ENDINGS)]
    end_at_once = [(1.0, ending, REWARDS[ending], True) for ending in range(ENDINGS)]
    return [[[transition]] * actions for transition in stay_over + end_at_once]


def _listed(chances: Chances) -> list[list[Transition]]:
    """For each row, a transition to every state that it can lead to."""
    transitions: list[Transition] = []
    for chance, state in zip(chances.data.tolist(), chances.indices.tolist(), strict=True):
        is_over = state < ENDINGS
        reward = REWARDS[state] if is_over else 0.0
        transitions.append((chance, state, reward, is_over))
    return [transitions[start:stop] for start, stop in itertools.pairwise(chances.indptr)]


def _next_states(states: States, starts: Chances) -> Chances:
    """Follow each row of chances over positions through the random picks, to one over states."""
    is_state = states.numbers >= 0
    step = _one_random_pick(states)
    if states.rules.reorder == "trick":
        # The other only gains cards until the learner picks, so no position comes up twice.
        visits = _visits_by_steps(starts, step)
    else:
        # Shuffles can go round in circles, so that sum would have no last term.
        visits = _visits_by_solving(starts, step, is_state)
    positions = np.flatnonzero(is_state)
    position_to_state = sparse.csr_array(
        (np.ones(len(positions)), (positions, states.numbers[positions])),
        shape=(len(is_state), states.count),
    )
    return sparse.csr_array(visits @ position_to_state).sorted_indices()


def _one_random_pick(states: States) -> Chances:
    """From each position to the next. Where the learner picks or the game is over, all are 0."""
    graph = states.graph
    positions = len(graph.keys)
    moves = slice(graph.first_move[0], graph.move_count)
    sources = np.repeat(np.arange(positions), np.diff(graph.first_move))
    targets = graph.to[moves]
    cards_on_offer = np.bincount(sources, weights=graph.cards[moves])
    chances = graph.cards[moves] / cards_on_offer[sources]
    is_random = states.numbers[sources] < 0
    return sparse.csr_array(
        (chances[is_random], (sources[is_random], targets[is_random])),
        shape=(positions, positions),
    )


def _visits_by_steps(starts: Chances, step: Chances) -> Chances:
    """The expected visits to each position: starts + starts @ step + starts @ step @ step + ..."""
    visits = starts
    reached = starts @ step
    while reached.nnz:
        visits = visits + reached
        reached = reached @ step
    return visits


def _visits_by_solving(starts: Chances, step: Chances, is_wanted: NDArray[np.bool_]) -> Chances:
    """The same for the wanted positions, from the equation visits = starts + visits @ step."""
    equations = sparse.csc_array((sparse.eye_array(len(is_wanted)) - step).T)
    factors = splu(equations, permc_spec="MMD_AT_PLUS_A")
    rows = []
    for start in starts:
        visits = factors.solve(start.toarray()) * is_wanted
        rows.append(sparse.csr_array(visits[None]))
    return sparse.csr_array(sparse.vstack(rows))
