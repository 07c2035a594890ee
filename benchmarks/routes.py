"""Trials of users' own agents, as `evaluate` and `compare` take them."""

import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
from timing import Trial, rate_of

from drunkard_training import evaluate


def lowest(observation: Any) -> int:
    """A policy that takes no time, so that only the route to it is measured."""
    return 0


class Lowest:
    """The same as a class that takes the info."""

    def act(self, observation: Any, info: Any) -> int:
        """Always the lowest card on offer."""
        return 0


def model() -> Trial:
    """Games a second that `evaluate` plays of an SB3 model."""
    from stable_baselines3 import PPO

    untrained = PPO("MlpPolicy", gym.make("drunkard_env:Drunkard-v0"), seed=0)
    return rate_of(lambda: evaluate(untrained, games=10_000).games)


def a_class() -> Trial:
    """Games a second that `evaluate` plays of a class."""
    return rate_of(lambda: evaluate(Lowest, games=2000).games)


def function(opponent: str = "random") -> Trial:
    """Games a second that `evaluate` plays of a function."""
    return rate_of(lambda: evaluate(lowest, games=2000, opponent=opponent).games)


def own_loop(opponent: str = "random") -> Trial:
    """What `evaluate` of a function takes the place of."""
    env = gym.make("drunkard_env:Drunkard-v0", opponent=opponent)

    def work(games: int = 2000) -> int:
        for _ in range(games):
            (observation, _) = env.reset()
            done = False
            while not done:
                observation, _, terminated, truncated, _ = env.step(lowest(observation))
                done = terminated or truncated
        return games

    return rate_of(work)


def wrapped_function() -> Trial:
    """The same for a function behind a Gymnasium wrapper."""
    stack = [lambda env: gym.wrappers.FrameStackObservation(env, 4)]
    return rate_of(lambda: evaluate(lowest, games=1000, wrappers=stack).games)


def review_of_a_game() -> Trial:
    """Seconds to review one game, another in each trial."""
    from drunkard_training import review

    played = evaluate(lowest, games=100)
    numbers = itertools.count()

    def trial() -> float:
        start = time.perf_counter()
        number = next(numbers)
        review(played.game(number), seat=number % 2)
        return time.perf_counter() - start

    return trial


def review_of_a_function(games: int) -> Trial:
    """Seconds to review a function over so many games."""
    from drunkard_training import review

    def trial() -> float:
        start = time.perf_counter()
        review(lowest, games=games)
        return time.perf_counter() - start

    return trial


def marking(students: int, measure: str) -> Trial:
    """Plain functions with 2,000 games each: the seconds, or the MB of the largest process."""
    if sys.platform != "linux":
        raise ImportError("measuring a command's memory needs Linux")
    # A process inherits its parent's peak, so a small one must start the command.
    starter = "import resource as r, subprocess as s, sys\n"
    starter += "s.run(sys.argv[1:], check=True, capture_output=True)\n"
    starter += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss / 1024)"

    def trial() -> float:
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, f"student_{number}.py") for number in range(students)]
            for number, file in enumerate(files):
                file.write_text(f"policy = lambda seen: 0 if seen[0] else {number % 9}")
            code = "from drunkard_training.cli.app import main; main()"
            command = [sys.executable, "-c", code, "compare", "--games", "2000", *map(str, files)]
            start = time.perf_counter()
            megabytes = float(subprocess.check_output([sys.executable, "-c", starter, *command]))
        return time.perf_counter() - start if measure == "seconds" else megabytes

    return trial
