"""Other environments, for scale. They are other games, so this compares overheads, not rules.

Each function sets a peer up and returns a trial. It raises ImportError if the peer is missing.
"""

import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from timing import Trial, rate_of


def rlcard_leduc() -> Trial:
    """Steps a second of one game of RLCard's Leduc poker."""
    import rlcard

    env = rlcard.make("leduc-holdem", config={"seed": 0})

    def work(steps: int = 10_000) -> int:
        state, _ = env.reset()
        for _ in range(steps):
            state, _ = env.step(random.choice(list(state["legal_actions"])))
            if env.is_over():
                state, _ = env.reset()
        return steps

    return rate_of(work)


def openspiel_leduc() -> Trial:
    """Steps a second of one game of OpenSpiel's Leduc poker."""
    import pyspiel

    game = pyspiel.load_game("leduc_poker")

    def work(steps: int = 50_000) -> int:
        state = game.new_initial_state()
        for _ in range(steps):
            while state.is_terminal() or state.is_chance_node():
                if state.is_terminal():
                    state = game.new_initial_state()
                state.apply_action(random.choice(state.legal_actions()))
            state.observation_tensor()
            state.apply_action(random.choice(state.legal_actions()))
        return steps

    return rate_of(work)


def pgx_leduc(count: int) -> Trial:
    """Steps a second of `count` games of pgx's Leduc poker at once."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make("leduc_holdem")
    step = jax.vmap(auto_reset(env.step, env.init))

    def advance(state: object, key: object) -> tuple[object, object]:
        key, for_actions, for_deals = jax.random.split(key, 3)
        actions = act_randomly(for_actions, state.legal_action_mask)  # type: ignore[attr-defined]
        return step(state, actions, jax.random.split(for_deals, count)), key

    compiled = jax.jit(advance)
    start = jax.vmap(env.init)(jax.random.split(jax.random.PRNGKey(0), count))

    def work(steps: int = 100) -> int:
        state = start
        key = jax.random.PRNGKey(1)
        for _ in range(steps):
            state, key = compiled(state, key)
        jax.block_until_ready(state)
        return steps * count

    return rate_of(work)


def envpool_blackjack(count: int) -> Trial:
    """Steps a second of `count` games of EnvPool's Blackjack at once."""
    import envpool

    envs = envpool.make_gymnasium("Blackjack-v1", num_envs=count)
    envs.reset()
    actions = np.random.default_rng(0).integers(2, size=(50, count))

    def work() -> int:
        for step in actions:
            envs.step(step)
        return actions.size

    return rate_of(work)


def c_loop(players: int) -> Trial:
    """Tricks a second of the book game in classic.c."""
    compiler = shutil.which("cc")
    if compiler is None:
        raise ImportError("no C compiler")
    folder = tempfile.TemporaryDirectory()
    source = Path(__file__).with_name("classic.c")
    subprocess.run(
        [compiler, "-O3", "-march=native", source, "-o", f"{folder.name}/classic"], check=True
    )

    def trial() -> float:
        tricks, seconds = subprocess.check_output(
            [f"{folder.name}/classic", str(players), "60000"]
        ).split()
        return int(tricks) / float(seconds)

    return trial
