"""Separate random streams from one seed, so that no deal serves two purposes."""

from typing import Literal, get_args

import numpy as np

from drunkard_env.checks import whole_number

Purpose = Literal["evaluation", "training", "network", "fitting", "benchmark"]


def stream(seed: int, purpose: Purpose, *keys: int) -> int:
    """Envs seed game `i` with `seed + i`, so nearby seeds would share deals. These never do."""
    sequence = np.random.SeedSequence(
        whole_number("seed", seed, 0), spawn_key=(get_args(Purpose).index(purpose), *keys)
    )
    return int(sequence.generate_state(1, np.uint64)[0]) >> 1
