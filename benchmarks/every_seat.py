"""Picks a second in `Games`, beside the vector env on one thread.

python benchmarks/every_seat.py
"""

import functools

import throughput
from timing import Trial, medians, rate_of

from drunkard_env import Games


def games_picks(count: int) -> Trial:
    """A self-play loop: observe, pick the lowest rank on offer, and deal finished games anew."""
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


def main() -> None:
    for count in (128, 1024, 4096):
        setups = {
            "Games": functools.partial(games_picks, count),
            "vector env": functools.partial(throughput.vector, "Drunkard-v0", count, threads=1),
        }
        rates = medians(dict(setups), repeats=5)
        print(f"{count:,} games:", ", ".join(f"{name} {rate:,.0f}" for name, rate in rates.items()))


if __name__ == "__main__":
    main()
