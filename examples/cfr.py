"""Solve a tiny deck with OpenSpiel's CFR+, and see exactly how far each agent can be exploited.

python examples/cfr.py [ITERATIONS]     (it needs the extra [openspiel])
"""

import sys

import pyspiel
from open_spiel.python.algorithms import cfr, expected_game_score, exploitability
from open_spiel.python.policy import TabularPolicy

import drunkard_env.open_spiel  # noqa: F401 (registers the game)
from drunkard_agents import make_agent
from drunkard_training import evaluate

RULES = {"ranks": 3, "suits": 2, "max_tricks": 6}
game = pyspiel.load_game("python_drunkard", RULES)


def policy_of(agent):
    """A table of the agent's pick in each information state. The agent must not pick at random."""
    policy = TabularPolicy(game)
    policy.action_probability_array[:] = 0
    for row, state in enumerate(policy.states):
        played = state.as_game()  # If the deal alone has ended it, the only action is 0.
        policy.action_probability_array[row, 0 if played.over else played.ask(agent)] = 1
    return policy


solver = cfr.CFRPlusSolver(game)
for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 50):
    solver.evaluate_and_update_policy()
low = policy_of(make_agent("low"))
counter = policy_of(make_agent("counter"))

# A return is 1 - 2 × the share of the loss, so a return of 0.02 is one point of loser rate.
points = {}
for name, policy in {"low": low, "counter": counter, "CFR+": solver.average_policy()}.items():
    points[name] = 50 * exploitability.exploitability(game, policy)
    print(f"A best response to {name} loses {points[name]:.2f} points less than the fair 50%.")

# The same figure twice: summed over the whole tree, and measured by playing. Seats take turns.
first = expected_game_score.policy_value(game.new_initial_state(), [counter, low])[0]
second = expected_game_score.policy_value(game.new_initial_state(), [low, counter])[1]
exact = (1 - (first + second) / 2) / 2
played = evaluate("counter", RULES, games=200_000, opponent="low")
print(f"\nAgainst low, counter's exact loser rate is {exact:.2%}.\n{played}")
