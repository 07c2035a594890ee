"""Seeded trajectories of the released envs. A difference here takes a new env version."""

import hashlib
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from drunkard_env import Agent
from drunkard_env.pettingzoo import env as aec_env

STORED = Path(__file__).parents[1] / "stored" / "trajectories.json"
EPISODES = 3


class Wayward(Agent):
    """An opponent whose picks follow all that it is given."""

    view = "memory"

    def bind(self, rules):
        def policy(decisions):
            seen = (decisions.observations > 0.3).sum(axis=1).astype(np.uint64)
            return (seen + decisions.seeds + decisions.game_seeds) % np.uint64(rules.ranks)

        return policy


class Digest:
    """A hash of every bit given, and each episode's result for a person to compare."""

    def __init__(self):
        self.hash, self.ends = hashlib.sha256(), []

    def add(self, *values):
        for value in values:
            if isinstance(value, dict):
                self.add(*(value[name] for name in sorted(value)))
            elif (array := np.asarray(value)).dtype == object:
                self.add(*array)
            else:
                self.hash.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())

    def end(self, info, row=()):
        self.ends.append([np.asarray(info[name])[row].item() for name in ("tricks", "loser_share")])

    def result(self):
        return {"ends": self.ends, "sha256": self.hash.hexdigest()}


def action(step, ranks):
    return (step * step + step // 3) % ranks


def ending_of(env_rules, terminated, info):
    """The digests are from when a game that stopped at `max_tricks` was truncated.

    Those who share its loss are the ones who were still in.
    """
    at_limit = (info["tricks"] == env_rules.max_tricks) & (info["loser_share"] > 0)
    truncated = terminated & at_limit & (info["loser_share"] < 1)
    return terminated ^ truncated, truncated


def without_share(info, ended):
    """They are also from when only a last info had the share."""
    if "_loser_share" in info:
        info = info | {"_loser_share": ended}
    return {name: value for name, value in info.items() if np.any(ended) or "share" not in name}


def single(digest, arguments):
    env, step = gym.make("Drunkard-v0", **arguments), 0
    for episode in range(EPISODES):
        observation, info = env.reset(seed=None if episode else 7)
        digest.add(observation, without_share(info, False))
        while len(digest.ends) == episode:
            *outcome, ended, _, info = env.step(action(step := step + 1, env.action_space.n))
            ending = ending_of(env.unwrapped.rules, ended, info)
            digest.add(*outcome, *ending, without_share(info, ended))
            if ended:
                digest.end(info)


def vector(digest, arguments):
    envs, step = gym.make_vec("Drunkard-v0", 3, **arguments), 0

    def reset(seed):
        observations, info = envs.reset(seed=seed)
        digest.add(observations, without_share(info, False))

    reset(2**64 - 2)
    while len(digest.ends) < 2 * EPISODES:
        step += 1
        *outcome, ended, _, info = envs.step(action(step + np.arange(3), envs.rules.ranks))
        digest.add(*outcome, *ending_of(envs.rules, ended, info), without_share(info, ended))
        for row in np.flatnonzero(ended):
            digest.end(info, row)
    reset(None)
    reset([5, 2**70, 5])


def sb3(digest, arguments):
    from drunkard_training import DrunkardVecEnv

    envs, step = DrunkardVecEnv(3, **arguments), 0
    envs.seed(11)
    digest.add(envs.reset())
    while len(digest.ends) < 2 * EPISODES:
        step += 1
        *outcome, infos = envs.step(action(step + np.arange(3), envs.action_space.n))
        digest.add(*outcome, envs.action_masks())
        for row in np.flatnonzero(outcome[2]):
            infos[row]["TimeLimit.truncated"] = ending_of(envs.rules, True, infos[row])[1]
            names = ("terminal_observation", "TimeLimit.truncated", "seat", "events")
            digest.add(*(infos[row].get(name, 0) for name in names))
            digest.end(infos[row])
    digest.add(envs.reset())


def pettingzoo(digest, arguments):
    own = ("opponent", "seat", "history")
    arguments = {name: value for name, value in arguments.items() if name not in own}
    env = aec_env(mask_in_observation=False, **arguments)
    for episode in range(EPISODES):
        env.reset(seed=None if episode else 13)
        for step, agent in enumerate(env.agent_iter()):
            *outcome, done, _, info = env.last()
            told = without_share(info, done)
            told["action_mask"] = told["action_mask"] | done  # It was all 1 at the end.
            digest.add(agent, *outcome, *ending_of(env.rules, done, info), told)
            if done:
                digest.end(info)
            env.step(None if done else action(step, env.action_space(agent).n))


SETTINGS = {
    "default": {},
    "classic": {"variant": "classic", "history": True},
    "tie": {"variant": "tie", "players": 3, "put_back": "winner_last", "max_tricks": 60},
    "reorder": {"variant": "reorder", "mode": "first_out", "view": "open", "max_tricks": 40},
    "deck": {"variant": "deck", "players": 4, "mode": "first_out", "history": True, "seat": 2},
    "tied": {"players": 4, "tie_players": "tied", "face_down_cards": 3, "ranks": 13},
    "small": {"ranks": 4, "suits": 3, "tie_break": "face_up", "view": "table"},
    "sorted": {"variant": "tie", "put_back": "high_first", "six_beats_ace": False, "ranks": 5},
    "opponents": {"players": 3, "opponent": [Wayward(), None], "history": True, "ranks": 6},
}


def played(play, setting):
    digest = Digest()
    play(digest, SETTINGS[setting])
    return digest.result()


@pytest.mark.bounds
@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize(
    "play", [pytest.param(single, marks=pytest.mark.fast), vector, sb3, pettingzoo]
)
def test_a_seed_still_gives_the_released_trajectory(play, setting):
    stored = json.loads(STORED.read_text(encoding="utf-8"))
    assert played(play, setting) == stored[f"{play.__name__}/{setting}"]
