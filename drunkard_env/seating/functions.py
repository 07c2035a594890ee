"""Policies that take one game at a time: a function, or a class with `act`."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

from drunkard_env.agent import Agent, Decisions, Policy
from drunkard_env.layout import View
from drunkard_env.rules import Rules
from drunkard_env.seating.blame import blaming, place_of


def required_parameters(function: Callable[..., Any]) -> int:
    """The arguments that a call needs. `*args` counts as one, as in a torch module."""
    parameters = inspect.signature(function).parameters.values()
    return sum(each.default is each.empty and each.kind < each.KEYWORD_ONLY for each in parameters)


class FunctionAgent(Agent):
    """`function(observation)`, or `function(observation, info)`."""

    adapted = True

    def __init__(self, function: Callable[..., Any], name: str, view: View) -> None:
        self._function, self.name, self.view = function, name, view
        self.history, self.place = required_parameters(function) > 1, place_of(function)

    def bind(self, rules: Rules) -> Policy:
        def policy(decisions: Decisions) -> list[Any]:
            infos = [decisions.infos] if self.history else []
            with blaming(self.name):
                return list(map(self._function, decisions.observations, *infos))

        return policy


class StatefulAgent(Agent):
    """Each game gets a new object of the class, or a copy of the object."""

    history = keeps_state = adapted = True

    def __init__(self, original: Any, name: str, view: View) -> None:
        self._original, self.name, self.view = original, name, view
        self.place = place_of(original.act)

    def bind(self, rules: Rules) -> Policy:
        original, playing = self._original, {}

        def policy(decisions: Decisions) -> list[Any]:
            with blaming(self.name):
                for game in decisions.games[decisions.starts].tolist():
                    is_class = isinstance(original, type)
                    playing[game] = original() if is_class else copy.deepcopy(original)
                rows = zip(decisions.games, decisions.observations, decisions.infos, strict=True)
                return [playing[game].act(observation, info) for game, observation, info in rows]

        return policy
