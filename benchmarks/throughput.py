"""Trials of how much work gets done in a second."""

import time
from typing import Any

import gymnasium as gym
import numpy as np
from timing import Trial, rate_of

from drunkard_agents import make_agent
from drunkard_env import Agent, Decisions, Rules, simulate
from drunkard_env.agent import Policy
from drunkard_training import evaluate


def single(name: str, steps: int, **arguments: Any) -> Trial:
    """Steps a second of one env with random actions, its resets included."""
    env: Any = gym.make(name, **arguments)
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()

    def work() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps

    return rate_of(work)


def vector(name: str, count: int, **arguments: Any) -> Trial:
    """Steps that only reset a game count too, for every contender."""
    envs: Any = gym.make_vec(name, count, **arguments)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).integers(
        envs.single_action_space.n, size=(min(2_000_000 // count, 10_000), count)
    )

    def work() -> int:
        for step in actions:
            envs.step(step)
        return actions.size

    return rate_of(work)


def every_seat(count: int) -> Trial:
    """A self-play loop: observe, pick the lowest rank on offer, and deal finished games anew."""
    from drunkard_env import Games  # A checkout given as --beside may lack it.

    games = Games(count, seed=0)

    def work() -> int:
        picks = 0
        for _ in range(1_000_000 // count):
            games.observe()
            picks += count - int(games.over.sum())
            games.choose((games.offers > 0).argmax(axis=1))
            games.deal_finished()
        return picks

    return rate_of(work)


def simulated_tricks(players: int, threads: int) -> Trial:
    """Tricks a second of the book game in `simulate`."""
    rules = Rules.from_options({"variant": "classic", "players": players})
    return rate_of(lambda: int(simulate(rules, 196_608, threads=threads).tricks.sum()))


def evaluated_games(agent: str, games: int, threads: int) -> Trial:
    """Games a second that `evaluate` plays of a bundled agent."""
    return rate_of(lambda: evaluate(make_agent(agent), Rules(), games, threads=threads).games)


def counter_decisions() -> Trial:
    """The agent alone, on decisions recorded from its own games."""
    policy = make_agent("counter").bind(Rules())
    recorded = []

    class Recorder(Agent):
        view = "memory"

        def bind(self, rules: Rules) -> Policy:
            def record(decisions: Decisions) -> Any:
                recorded.append(decisions)
                return policy(decisions)

            return record

    evaluate(Recorder(), Rules(), 9216, threads=1)
    return rate_of(lambda: sum(np.size(policy(decisions)) for decisions in recorded))


def ppo(native: bool, measure: str) -> Trial:
    """Three updates with ppo.yaml: steps a second, or the env's share of the time."""
    from stable_baselines3.common.vec_env import DummyVecEnv

    from drunkard_training.config.reading import find_config
    from drunkard_training.config.training import load_training_config
    from drunkard_training.learning.models import build_model, torch_on_one_thread
    from drunkard_training.learning.training_env import training_env

    config = load_training_config(find_config("ppo.yaml"))
    env: Any = training_env(config)
    if not native:
        arguments = {"view": config.view, "reward": env.get_attr("reward", 0)[0]}
        env = DummyVecEnv([lambda: gym.make("Drunkard-v0", **arguments)] * config.envs)
    model = build_model(config, env)
    step = env.step
    in_env = [0.0]

    def timed_step(actions: Any) -> Any:
        start = time.perf_counter()
        outcome = step(actions)
        in_env[0] += time.perf_counter() - start
        return outcome

    env.step = timed_step

    def trial() -> float:
        steps = 3 * config.envs * config.n_steps
        in_env[0] = 0.0
        start = time.perf_counter()
        with torch_on_one_thread():
            model.learn(steps, reset_num_timesteps=False, log_interval=None)
        seconds = time.perf_counter() - start
        return steps / seconds if measure == "rate" else 100 * in_env[0] / seconds

    return trial
