"""Refusing a class whose games would all draw the same numbers, since `__init__` seeds them.

A seed alone does no harm: SB3's `load` sets one, and a model that never draws is not affected.
"""

import gc
import pickle
import random
import sys
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from drunkard_env.policies.failures import AgentError, place_of

_OBJECTS_CHECKED = 20
_DEPTH = 6


class NewObjects:
    """Each call gives a new object of the class."""

    def __init__(self, kind: Any, name: str) -> None:
        self._kind = kind
        self._name = name
        self._made = 0
        self._latest: object = None
        self._latest_start: set[tuple[int, bytes]] = set()
        """The generators' ids and states, right after the latest object was made."""
        self._drawn_from: set[bytes] = set()
        """States that a game began in, and drew from. Only a seed leads back to one of them."""

    def __call__(self) -> Any:
        """Only the first objects are checked, since a look at the generators is slow."""
        self._made += 1
        if self._made > _OBJECTS_CHECKED:
            return self._kind()
        after_game = self._states(self._latest)
        self._drawn_from |= {state for _, state in self._latest_start - after_game}
        new = self._kind()
        start = self._states(new)
        if any(state in self._drawn_from for _, state in start - after_game):
            raise AgentError(
                self._name,
                "its __init__ seeds a generator, so every game would draw the same numbers. Seed "
                "it, or load the model, outside the class. Or give the object "
                f"{self._kind.__name__}()",
                place_of(self._kind.__init__),
            )
        self._latest = new
        self._latest_start = start
        return new

    def _states(self, agent: object) -> set[tuple[int, bytes]]:
        """The id and state of each generator: the object's, its module's and the global ones."""
        module = getattr(self._kind.__init__, "__globals__", {}).values()
        states: dict[int, Any] = {0: random.getstate(), 1: np.random.get_state()}
        if torch := sys.modules.get("torch"):
            states[2] = torch.get_rng_state().numpy()
        for each in [*module, *_parts_of(agent)]:
            if isinstance(each, np.random.Generator):
                states[id(each)] = each.bit_generator.state
            elif type(each) is random.Random:
                states[id(each)] = each.getstate()
            elif isinstance(each, np.random.RandomState):
                states[id(each)] = each.get_state(legacy=False)
            elif torch and isinstance(each, torch.Generator):
                states[id(each)] = each.get_state().numpy()
        return {(key, pickle.dumps(state)) for key, state in states.items()}


def _parts_of(agent: object) -> list[Any]:
    """What it holds, what that holds, and so on. It stops at code, which leads to everything."""
    parts: dict[int, Any] = {}
    level = [agent]
    for _ in range(_DEPTH):
        level = [
            each
            for each in gc.get_referents(*level)
            if id(each) not in parts and not isinstance(each, type | ModuleType | FunctionType)
        ]
        parts |= {id(each): each for each in level}
    return list(parts.values())
