"""Agents of every form, and the plain `gym.make` loop that they are held against.

Code defines `policy`, and `per_game()`, which gives what a student's own loop would call. Its
picks depend on the view, the rules, the info, and on its own state or generator.
"""

import gymnasium as gym

from drunkard_env import Rules

RULES = Rules(ranks=5, suits=2, mode="first_out")

_PICKS = """
import threading
import numpy as np

def by_view(seen):
    return int(seen.sum() * 100 + seen.size) % RANKS

def by_info(seen, info):
    return int(pick(seen) + info["tricks"] + info["seat"] + info["events"].sum()) % RANKS

def pick(seen):
    return (by_view(seen) + remembered()) % RANKS

class Counts:
    def __init__(self):
        self.picks = remembered()
    def act(self, seen, eps=0.0):
        self.picks += 1
        return (pick(seen) + self.picks + int(eps)) % RANKS

def per_game():
    return lambda seen, info: policy(seen)
"""

MEMORIES = {
    "none": "def remembered(): return 0",
    "a_global": "calls = 0\ndef remembered():\n    global calls\n    calls += 1\n    return calls",
    "generator": "chance = np.random.default_rng(1)\ndef remembered(): return chance.integers(9)",
}
"""What the code keeps from one pick to the next, and from one game to the next."""

_WITH_INFO = "\ndef per_game(): return lambda seen, info: policy(seen, info=info)"
_BY_ACT = "\ndef per_game(): return lambda seen, info: policy.act(seen)"
CODE_FORMS = {
    "function": "policy = pick",
    "info": "policy = by_info" + _WITH_INFO,
    "optional_info": "def policy(seen, info=None): return by_info(seen, info) if info else 0"
    + _WITH_INFO,
    "info_by_name": "def policy(seen, shift=0, *, info): return by_info(seen, info)" + _WITH_INFO,
    "array": "policy = lambda seen: np.array([pick(seen)])"
    "\ndef per_game(): return lambda seen, info: pick(seen)",
    "factory": "def policy(): return pick\ndef per_game(): return lambda seen, info: pick(seen)",
    "a_class": "policy = Counts"
    "\ndef per_game(): return lambda seen, info, new=Counts(): new.act(seen)",
    "an_object": "policy = Counts()" + _BY_ACT,
    "holds_a_lock": "policy = Counts()\npolicy.lock = threading.Lock()" + _BY_ACT,
    "bound_method": "policy = Counts().act",
    "callable_object": "class Calls(Counts): __call__ = Counts.act\n"
    "del Counts.act\npolicy = Calls()",
    "new_game": "class Forgets(Counts):\n    games = 0\n    def new_game(self):\n"
    "        self.games += 1\n        self.picks = self.games\npolicy = Forgets()\n"
    "def per_game(): return policy.new_game() or (lambda seen, info: policy.act(seen))",
    "batch_agent": "class policy:\n    view = 'events'\n    def bind(self, rules):\n"
    "        return lambda decisions: list(map(by_view, decisions.observations))\n"
    "def per_game(): return lambda seen, info: by_view(seen)",
}
_NAMES_ITS_VIEW = {"factory": "pick", "bound_method": "Counts.act"}
"""What gets the attribute `view`, where that is not `policy`."""


def source(form, memory="none", view=None, ranks=RULES.ranks):
    parts = [f"RANKS = {ranks}", _PICKS, MEMORIES[memory], CODE_FORMS[form]]
    if view:
        parts.append(f"{_NAMES_ITS_VIEW.get(form, 'policy')}.view = {view!r}")
    return "\n".join(parts) + "\n"


def fresh(form, *options):
    """Its variables, as if its file had just been run. The options are those of `source`."""
    variables = {"__name__": "student"}
    exec(compile(source(form, *options), f"{form}.py", "exec"), variables)
    return variables


def plain_loop(per_game, games, seed, rules, view, wrap, opponent):
    """Each game's share of the loss and its tricks. `seed` is that of the deals.

    An env has one seat, so there is one for each, and all deal every game. `per_game(env)` gives
    the learner's function for one game, and `opponent()` that game's opponents.
    """
    envs = [
        wrap(gym.make("Drunkard-v0", rules=rules, view=view, seat=seat, history=True))
        for seat in range(rules.players)
    ]
    outcomes = []
    for number in range(games):
        in_use = envs[number % rules.players]
        act = per_game(in_use)
        for env in envs:
            env.unwrapped.opponent = opponent() if env is in_use else None
            start = env.reset(seed=None if number else seed)
            if env is in_use:
                seen, info = start
        done = False
        while not done:
            seen, _, done, _, info = in_use.step(int(act(seen, info)))
        outcomes.append((info["loser_share"], info["tricks"]))
    return outcomes


def outcomes_of(result):
    return list(zip(result.outcomes.loser_share, result.outcomes.tricks, strict=True))
