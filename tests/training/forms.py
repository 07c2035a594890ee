"""Agents of every form, as source code, and the plain loop that each is held against.

Each defines `policy`, and `per_game()`, which gives what a student's own loop would call.
Their picks depend on the view, the rules, the info, their own state or their own generator.
"""

import gymnasium as gym

from drunkard_env import Rules

RULES = Rules(ranks=5, suits=2, mode="first_out")

_TOP = """
import itertools, numpy as np

def by_view(seen):
    return int(seen.sum() * 100 + len(seen)) % 5

def by_info(seen, info):
    return int(by_view(seen) + info["tricks"] + info["seat"] + info["events"].sum()) % 5

class Counts:
    def __init__(self):
        self.picks = 0
    def act(self, seen, eps=0.0):
        self.picks += 1
        return (by_view(seen) + self.picks + int(eps)) % 5
"""
_SAME = "\ndef per_game(): return lambda seen, info: policy(seen)"
_WITH_INFO = "\ndef per_game(): return lambda seen, info: policy(seen, info=info)"
_NEW = "\ndef per_game(): return lambda seen, info, new=Counts(): new.act(seen)"

_FORMS = {
    "function": "policy = by_view" + _SAME,
    "shape_1": "policy = lambda seen: np.array([by_view(seen)])"
    "\ndef per_game(): return lambda seen, info: by_view(seen)",
    "info": "policy = by_info" + _WITH_INFO,
    "optional_info": "def policy(seen, info=None): return by_info(seen, info) if info else 0"
    + _WITH_INFO,
    "info_by_name": "def policy(seen, shift=1, *, info): return (by_info(seen, info) + shift) % 5"
    + _WITH_INFO,
    "factory": "def policy(): return by_view\ndef per_game(): return lambda seen, _: by_view(seen)",
    "a_class": "policy = Counts" + _NEW,
    "an_object": "policy = Counts()\ndef per_game(): return lambda seen, info: policy.act(seen)",
    "new_game": "class Forgets(Counts):\n    games = 0\n    def new_game(self):\n"
    "        self.games += 1\n        self.picks = self.games\npolicy = Forgets()\n"
    "def per_game(): return policy.new_game() or (lambda seen, info: policy.act(seen))",
    "holds_a_lock": "import threading\npolicy = Counts()\npolicy.lock = threading.Lock()\n"
    "def per_game(): return lambda seen, info: policy.act(seen)",
    "bound_method": "policy = Counts().act" + _SAME,
    "callable_object": "class Calls(Counts): __call__ = Counts.act\n"
    "del Counts.act\npolicy = Calls()" + _SAME,
    "closure": "def make(turns): return lambda seen: (by_view(seen) + next(turns)) % 5\n"
    "policy = make(turn for turn in itertools.count())" + _SAME,
    "a_global": "picks = 0\ndef policy(seen):\n    global picks\n    picks += 1\n"
    "    return (by_view(seen) + picks) % 5" + _SAME,
    "class_attribute": "class policy:\n    seen = []\n    def act(self, seen, info):\n"
    "        self.seen.append(0)\n        return (by_view(seen) + len(self.seen)) % 5\n"
    "def per_game(): return policy().act",
    "batch_agent": "class policy:\n    view = 'events'\n    def bind(self, rules):\n"
    "        return lambda decisions: list(map(by_view, decisions.observations))\n"
    "def per_game(): return lambda seen, info: by_view(seen)",
    "generator": "chance = np.random.default_rng(1)\ndef policy(seen): return chance.integers(5)"
    + _SAME,
    "coin": "chance = np.random.default_rng(1)\nclass policy:\n    def __init__(self):\n"
    "        self.chance, self.rank = chance, chance.choice([0, 4])\n"
    "    def act(self, seen, info): return self.rank\ndef per_game(): return policy().act",
}
FORMS = {name: f"{_TOP}\n{code}\n" for name, code in _FORMS.items()}


def fresh(form):
    """Its variables, as if its file had just been run."""
    variables = {"__name__": "student"}
    exec(compile(FORMS[form], f"{form}.py", "exec"), variables)
    return variables


def plain_loop(per_game, games, seed, view="events", rules=RULES, opponent=None, per_rival=None):
    """Each game's share of the loss and its tricks. `seed` is that of the deals.

    An env has one seat, so there is one for each, and all deal every game. `per_rival` gives a
    function to oppose it, which only the env in use may call.
    """
    in_use = {}

    def rival_for(seat):
        return lambda seen, info: in_use[seat](seen, info) if seat in in_use else 0

    envs = [
        gym.make(
            "Drunkard-v0",
            rules=rules,
            view=view,
            seat=seat,
            history=True,
            opponent=rival_for(seat) if per_rival else opponent,
        )
        for seat in range(rules.players)
    ]
    outcomes = []
    for number in range(games):
        seat, act, done = number % rules.players, per_game(), False
        in_use.clear()
        in_use.update({seat: per_rival()} if per_rival else {})
        seen, info = [env.reset(seed=None if number else seed) for env in envs][seat]
        while not done:
            seen, _, terminated, truncated, info = envs[seat].step(int(act(seen, info)))
            done = terminated or truncated
        outcomes.append((info["loser_share"], info["tricks"]))
    return outcomes


def outcomes_of(result):
    return list(zip(result.outcomes.loser_share, result.outcomes.tricks, strict=True))
