import collections
import functools
import itertools
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from scipy.stats import chi2

from drunkard_agents import solve
from drunkard_env import Agent, Game, Rules
from drunkard_env.agent import worlds_of
from drunkard_env.tabular.states import states_of
from drunkard_training import evaluate

ID = "DrunkardTabular-v0"
SMALL_GAMES = [
    {"ranks": 3},
    {"ranks": 3, "variant": "tie", "mode": "first_out"},
    {"ranks": 2, "suits": 4, "face_down_cards": 2, "six_beats_ace": False},
    {"ranks": 4, "suits": 1},
    {"ranks": 3, "variant": "classic"},
]


@functools.cache
def usual():
    env = gym.make(ID).unwrapped
    return env, solve(env.rules)


def iterate(env, table=None):
    """Q by value iteration on `P`: the best there is, or that of a table."""
    actions = env.action_space.n
    rows = [(s * actions + a, *each) for s in env.P for a in env.P[s] for each in env.P[s][a]]
    pair, chance, after, reward, over = map(np.array, zip(*rows, strict=True))
    values, change = np.zeros(len(env.P)), 1
    chances = np.eye(actions)[table] if np.ndim(table) == 1 else table
    while change > 1e-11:
        q = np.bincount(pair, chance * (reward + ~over * values[after])).reshape(-1, actions)
        new = q.max(axis=1) if table is None else (q * chances).sum(axis=1)
        change, values = abs(new - values).max(), new
    return q, (1 - env.initial_state_distrib @ values) / 2


def assert_drawn_from_p(env, steps):
    """A chi-squared test of (state, action, next state), where state None stands for the deal."""
    seen = collections.defaultdict(collections.Counter)
    for state, action, after in steps:
        seen[state, action][after] += 1
    statistic = freedom = 0
    for (state, action), counts in seen.items():
        listed = env.P[state][action] if state is not None else ()
        chances = {after: chance for chance, after, *_ in listed}
        chances = chances or {s: p for s, p in enumerate(env.initial_state_distrib) if p}
        assert set(counts) <= set(chances)
        expected = {after: chance * counts.total() for after, chance in chances.items()}
        if min(expected.values()) >= 3:
            statistic += sum((counts[s] - mean) ** 2 / mean for s, mean in expected.items())
            freedom += len(expected) - 1
    assert freedom > 100
    assert chi2.sf(statistic, freedom) > 0.001


def test_value_iteration_on_p_gives_the_solvers_values():
    env, solution = usual()
    q, loser_rate = iterate(env)
    assert f"{loser_rate:.3%}" == f"{solution.optimal_loser_rate:.3%}" == "25.934%"
    np.testing.assert_allclose(solution.Q, q, atol=1e-7)
    np.testing.assert_allclose(solution.V, q.max(axis=1), atol=1e-7)
    assert solution.loser_rate(q.argmax(axis=1)) == pytest.approx(loser_rate)


@pytest.mark.bounds
@pytest.mark.parametrize("options", SMALL_GAMES, ids=str)
def test_p_the_solver_and_real_games_agree_on_a_table(options):
    env = gym.make(ID, **options).unwrapped
    solution = solve(env.rules)
    assert env.initial_state_distrib.sum() == pytest.approx(1)
    totals = [sum(each[0] for each in listed) for s in env.P for listed in env.P[s].values()]
    np.testing.assert_allclose(totals, 1)
    np.testing.assert_allclose(solution.Q, iterate(env)[0], atol=1e-7)
    table = np.random.default_rng(0).integers(env.action_space.n, size=len(env.P))
    exact = solution.loser_rate(table)
    assert exact == pytest.approx(iterate(env, table)[1])
    played = evaluate(table, env.rules, 9600, threads=1)
    assert played.loser_rate == pytest.approx(exact, abs=0.015)


def test_probabilities_q_values_and_functions_get_their_exact_rates():
    env = gym.make(ID, ranks=3, opponent="random").unwrapped
    solution, chance = solve(env.rules), np.random.default_rng(0)
    best = np.eye(3)[solution.Q.argmax(axis=1)]
    soft = 0.4 * best + 0.6 * chance.dirichlet([1, 1, 1], len(best))
    exact = iterate(env, soft)[1]
    assert exact > solution.loser_rate(soft.argmax(axis=1)) + 0.04
    for policy in (soft, dict(enumerate(soft)), lambda state: soft[state]):
        assert solution.loser_rate(policy) == pytest.approx(exact)
    played = evaluate(soft, env.rules, 20_000, threads=1)
    assert played.loser_rate == pytest.approx(exact, abs=0.01)
    masked = np.where(states_of(env.rules).masks, solution.Q, -np.inf)
    for policy in (solution.Q, solution.Q + 1, masked, lambda s: best[s].argmax(), "optimal"):
        assert solution.loser_rate(policy) == pytest.approx(solution.optimal_loser_rate)
    with pytest.raises(ValueError, match="picks at random"):
        solution.loser_rate(lambda state: chance.integers(3))


def test_a_simple_agents_exact_rate_is_the_one_that_it_plays():
    _, solution = usual()
    assert solution.loser_rate("random") == pytest.approx(0.5)
    for name in ("low", "High", "uniform"):
        played = evaluate(name, solution.rules, 20_000, threads=1).loser_rate
        assert solution.loser_rate(name) == pytest.approx(played, abs=0.01)
    with pytest.raises(ValueError, match=r"measure 'counter' with evaluate"):
        solution.loser_rate("counter")


def test_a_solution_shows_itself_in_a_notebook():
    _, solution = usual()
    assert "loses 25.934%" in repr(solution)
    assert solution._repr_png_().startswith(b"\x89PNG")


def test_sampled_steps_agree_with_p():
    env, steps = gym.make(ID, ranks=3), []
    env.reset(seed=0), env.action_space.seed(0)
    for _ in range(5000):
        state, over = env.reset()[0], False
        steps.append((None, None, state))
        while not over:
            action = int(env.action_space.sample())
            after, reward, over, _, info = env.step(action)
            assert (info["prob"], after, reward, over) in env.unwrapped.P[state][action]
            steps.append((state, action, after))
            state = after
    assert_drawn_from_p(env.unwrapped, steps)


def test_the_engines_own_games_agree_with_p():
    env, picks = gym.make(ID, ranks=3).unwrapped, collections.defaultdict(list)

    class Noting(Agent):
        view, plans, slow = "open", True, False

        def bind(self, rules):
            return self.pick

        def pick(self, decisions):
            states, actions = (
                states_of(env.rules).of_games(worlds := worlds_of(decisions), worlds.rows),
                decisions.seeds % 3,
            )
            for game, *pick in zip(decisions.game_seeds, states, actions, strict=True):
                picks[game].append(tuple(map(int, pick)))
            return actions

    shares, steps = evaluate(Noting(), env.rules, 6000, threads=1).outcomes.loser_share, []
    for game in picks.values():
        states = [state for state, _ in game]
        steps += [(*pick, after) for pick, after in zip(game, [*states[1:], 0], strict=True)]
        steps.append((None, None, states[0]))
    steps += [(None, None, 3)] * (len(shares) - len(picks))
    # The agent is not told how a game ends, so all endings count as one.
    for listed in (listed for actions in env.P.values() for listed in actions.values()):
        ending = sum(chance for chance, *_, over in listed if over)
        listed[:] = [each for each in listed if not each[3]] + [(ending, 0)] * (ending > 0)
    env.initial_state_distrib[3:6] = env.initial_state_distrib[3:6].sum(), 0, 0
    assert_drawn_from_p(env, steps)


def test_endless_play_is_cut_short_and_counts_as_half_a_loss():
    env = gym.make(ID, ranks=6, suits=1, six_beats_ace=False)
    model, table = env.unwrapped, np.random.default_rng(0).integers(6, size=len(env.unwrapped.P))
    # Keep to states in which the learner can stay for ever.
    stays = set(model.P) - set(range(6))
    while True:
        safe = {(s, a) for s in stays for a in range(6) if {t[1] for t in model.P[s][a]} <= stays}
        if stays == (stays := {state for state, _ in safe}):
            break
    for state, action in sorted(safe):
        table[state] = action
    assert solve(model.rules).loser_rate(table) == pytest.approx(iterate(model, table)[1])
    env.reset(seed=0)
    model.s = min(stays)
    steps = [env.step(table[model.s])[1:4] for _ in range(1000)]
    assert steps == [(0, False, False)] * 999 + [(0, False, True)]


def test_it_has_frozen_lakes_form():
    env, _ = usual()
    assert list(env.P) == list(range(env.observation_space.n)) == list(range(9374))
    assert all(list(actions) == [0, 1, 2, 3] for actions in env.P.values())
    assert [type(part) for part in env.P[100][0][0]] == [float, int, float, bool]
    assert [env.P[s][1] for s in range(3)] == [[(1, s, 0, True)] for s in range(3)]
    assert [env.P[3 + s][1] for s in range(3)] == [[(1, s, 1 - s, True)] for s in range(3)]
    assert not env.initial_state_distrib[:3].any()


def test_a_state_keeps_its_number_and_shows_its_cards():
    env = gym.make(ID, render_mode="ansi").unwrapped
    with pytest.raises(ResetNeeded):
        env.render()
    env.s = 13
    assert env.render().splitlines() == [
        "Your deck:  -",
        "Other deck: K J",
        "Pot:        J Q Q K A A",
        "Pick the next card to go under the deck: J Q Q K A A",
    ]
    assert env.step(1)[4]["action_mask"].tolist() == [1, 1, 1, 1]
    assert env.render().startswith("Your deck:  Q\n")
    assert env.describe(2) == "The game is over: you lose"


def test_the_cards_of_a_state_are_those_of_the_game():
    env, _ = usual()
    game = Game(env.rules, hands=[["K", "A", "J", "Q"], ["K", "Q", "A", "J"]])
    cards = "Your deck:  A J Q\nOther deck: Q A J\nPot:        K K\n"
    [state] = [s for s in env.P if env.describe(s).startswith(cards + "Tie")]
    assert env.describe(state).endswith("face up: A J")
    env.s = state
    assert env.action_masks().tolist() == [True, False, False, True]
    assert [game.ask(3 * (np.arange(len(env.P)) == s)) for s in (state, state + 1)] == [3, 0]
    assert [env.P[state][action] == env.P[state][0] for action in range(4)] == [1, 1, 0, 0]


def test_gymnasiums_tools_take_it(capsys):
    env = gym.make(ID, ranks=3, render_mode="human")
    check_env(env.unwrapped)
    assert "Your deck:" in capsys.readouterr().out
    env.reset(seed=1)
    assert pickle.loads(pickle.dumps(env)).step(0)[:4] == env.step(0)[:4]
    envs = gym.make_vec(ID, 3, rules=Rules(ranks=3, suits=2))
    envs.reset(seed=0)
    assert envs.step(envs.action_space.sample())[4]["action_mask"].shape == (3, 3)


def test_evaluate_takes_a_table_and_says_that_it_cheats():
    _, solution = usual()
    result = evaluate(solution.Q.argmax(axis=1).tolist(), games=9600, threads=1)
    assert result.loser_rate == pytest.approx(solution.optimal_loser_rate, abs=0.015)
    assert "the action table (cheats)" in repr(result)


BY_TURNS = itertools.cycle([0, 1])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([0] * 5, "each of the 9,374 states"),
        (np.zeros((9374, 3)), "a row of 4"),
        (np.full((9374, 4), np.nan), "state 6 has the row"),
        (np.full((9374, 4), 0.25) * (np.arange(9374) != 9)[:, None], "state 9 has the row"),
        (collections.defaultdict(int, {7: 4}), "state 7 has 4"),
        (dict.fromkeys(range(40), 0), r"lacks state 40.*give its rules.*defaultdict\(int, table"),
        ({"6": [0.0] * 4}, r"as JSON gives. Write \{int\(state\)"),
        (
            type("Draws", (dict,), {"__missing__": lambda *_: next(BY_TURNS)})(),
            "not pick at random",
        ),
        (np.full(9374, 0.5), "whole numbers"),
        (np.full(9374, np.nan), "whole numbers"),
        (np.arange(9374), "state 4 has 4"),
        (np.full(9374, -1.0), "state 0 has -1"),
    ],
)
def test_a_bad_table_is_refused(table, message):
    for measure in (evaluate, usual()[1].loser_rate):
        with pytest.raises(ValueError, match=message):
            measure(table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ranks": 5}, "up to 4 × 2"),
        ({"players": 4}, "2 players"),
        ({"view": "open"}, "unknown"),
        ({"opponent": "low"}, "opponent is random play"),
    ],
)
def test_a_game_that_it_cannot_list_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, **options)
