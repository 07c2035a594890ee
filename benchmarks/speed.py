"""Measure Drunkard and its peers in one run, and print Markdown tables.

    python benchmarks/speed.py [SECTION ...] [--beside CHECKOUT]

With --beside, each trial also runs on the code of another checkout, such as an earlier release.
The peers are optional: pip install pgx envpool open_spiel rlcard
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import footprint
import peers
import routes
import throughput
from timing import Trial, in_checkout, medians

from drunkard_env.checks import thread_count
from drunkard_training.versions import versions

ENVS = 4096
HELP = "from drunkard_training.cli.app import main; main(['--help'])"

# A section has a unit, a number of repeats, and its contenders.
SECTIONS: dict[str, tuple[str, int, dict[str, Callable[[], Trial]]]] = {
    "single": (
        "steps/s",
        7,
        {
            "Drunkard-v0": partial(throughput.single, "Drunkard-v0", 150_000),
            "… with history": partial(throughput.single, "Drunkard-v0", 50_000, history=True),
            "DrunkardEasy-v0": partial(throughput.single, "DrunkardEasy-v0", 20_000),
            "CartPole-v1": partial(throughput.single, "CartPole-v1", 50_000),
            "Blackjack-v1": partial(throughput.single, "Blackjack-v1", 5_000),
            "OpenSpiel Leduc": peers.openspiel_leduc,
            "RLCard Leduc": peers.rlcard_leduc,
        },
    ),
    "opponents": (
        "steps/s",
        7,
        {
            "CartPole-v1": partial(throughput.single, "CartPole-v1", 50_000),
            "a function": partial(throughput.single, "Drunkard-v0", 50_000, opponent=routes.lowest),
            **{
                name: partial(throughput.single, "Drunkard-v0", 20_000, opponent=name)
                for name in ("low", "heuristic", "counter", "ppo", "tracker")
            },
        },
    ),
    "vector": (
        "steps/s",
        7,
        {
            "Drunkard-v0": partial(throughput.vector, "Drunkard-v0", ENVS),
            "Drunkard-v0, table view": partial(
                throughput.vector, "Drunkard-v0", ENVS, view="table"
            ),
            "Drunkard-v0, events view": partial(
                throughput.vector, "Drunkard-v0", ENVS, view="events"
            ),
            "Drunkard-v0, 40,960 envs": partial(throughput.vector, "Drunkard-v0", 10 * ENVS),
            "CartPole-v1": partial(throughput.vector, "CartPole-v1", ENVS),
            "pgx Leduc": partial(peers.pgx_leduc, ENVS),
            "EnvPool Blackjack": partial(peers.envpool_blackjack, ENVS),
        },
    ),
    "threads": (
        "steps/s",
        9,
        {
            f"{ENVS:,} envs, {words}": partial(
                throughput.vector, "Drunkard-v0", ENVS, threads=count
            )
            for count, words in ((1, "one thread"), (2, "two threads"))
        },
    ),
    "sizes": (
        "steps/s",
        5,
        {
            f"{name}, {count:,} envs": partial(throughput.vector, name, count)
            for count in (8, 128, 1024, ENVS)
            for name in ("Drunkard-v0", "CartPole-v1")
        },
    ),
    "every-seat": (
        "picks/s",
        5,
        {
            f"{name}, {count:,} games": partial(setup, count=count)
            for count in (128, 1024, ENVS)
            for name, setup in (
                ("Games", throughput.every_seat),
                ("vector env, one thread", partial(throughput.vector, "Drunkard-v0", threads=1)),
            )
        },
    ),
    "simulate": (
        "tricks/s",
        5,
        {
            **{f"{n} players": partial(throughput.simulated_tricks, n, 1) for n in (2, 3, 4)},
            **{f"{n} players, C loop": partial(peers.c_loop, n) for n in (2, 3, 4)},
            "2 players, two threads": partial(throughput.simulated_tricks, 2, 2),
        },
    ),
    "evaluate": (
        "games/s",
        3,
        {
            f"{agent}, {words}": partial(throughput.evaluated_games, agent, games, threads)
            for agent, games in (("random", 98_304), ("counter", 49_152), ("search", 96))
            for threads, words in ((1, "one thread"), (2, "two threads"))
        },
    ),
    "routes": (
        "games/s",
        3,
        {
            "a 64 × 64 PPO": routes.model,
            "a class": routes.a_class,
            "a function": routes.function,
            "a function, against counter": partial(routes.function, "counter"),
            "your own loop": routes.own_loop,
            "your own loop, against counter": partial(routes.own_loop, "counter"),
            "a function behind FrameStackObservation": routes.wrapped_function,
        },
    ),
    "review-game": ("seconds", 51, {"one game": routes.review_of_a_game}),
    "review": (
        "seconds",
        3,
        {"300 games of a function": partial(routes.review_of_a_function, 300)},
    ),
    "marking": ("seconds", 1, {"30 files": partial(routes.marking, 30, "seconds")}),
    "marking-memory": (
        "peak MB",
        1,
        {f"{files} files": partial(routes.marking, files, "memory") for files in (3, 30)},
    ),
    "counter": ("decisions/s", 7, {"counter": throughput.counter_decisions}),
    "ppo": (
        "steps/s",
        3,
        {
            "DrunkardVecEnv": partial(throughput.ppo, True, "rate"),
            "DummyVecEnv": partial(throughput.ppo, False, "rate"),
        },
    ),
    "ppo-env": ("% of the time", 3, {"DrunkardVecEnv": partial(throughput.ppo, True, "share")}),
    "start": (
        "seconds",
        5,
        {
            "import, make, reset and step": partial(footprint.seconds_to_first_step, cold=False),
            "… with an empty cache": partial(footprint.seconds_to_first_step, cold=True),
            "drunkard --help": partial(footprint.seconds_to_run, HELP),
            "Ctrl-C to exit": footprint.seconds_to_stop,
        },
    ),
    "compile": (
        "seconds",
        1,
        {
            "each main feature once": partial(footprint.seconds_to_try_everything, False),
            "… compiling at once": partial(footprint.seconds_to_try_everything, True),
        },
    ),
    "game-memory": ("bytes", 1, {"a two-player game": footprint.bytes_per_game}),
    "evaluate-memory": (
        "peak MB",
        1,
        {
            f"{games:,} games": partial(footprint.megabytes_to_evaluate, games)
            for games in (10**6, 10**7)
        },
    ),
}


def main() -> None:
    """Measure the sections that were asked for, and print their figures."""
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sections", nargs="*", help=f"by default all: {', '.join(SECTIONS)}")
    parser.add_argument("--beside", type=Path)
    given = parser.parse_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()!r}, only {', '.join(SECTIONS)}")
    print(f"{thread_count(None)} cores; {versions()}")
    print("The peers play other games: they show what an env can cost, and nothing more.")
    for section in given.sections or SECTIONS:
        unit, repeats, setups = SECTIONS[section]
        for name, setup in list(setups.items()) if given.beside else ():
            other = partial(in_checkout, given.beside.resolve(), setup)
            setups[f"{name} ({given.beside.name})"] = other
        print(f"\n| {section} | {unit} |\n| --- | ---: |")
        for name, value in medians(setups, repeats).items():
            shown = value if isinstance(value, str) else f"{value:,.{0 if value >= 100 else 2}f}"
            print(f"| {name} | {shown} |", flush=True)


if __name__ == "__main__":
    main()
