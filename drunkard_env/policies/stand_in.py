"""A `Player` that stands in for code in another process, and passes each call on to it."""

import dataclasses
import functools
import itertools
import secrets
from collections.abc import Callable
from typing import Any

from drunkard_env.policies.code import Code
from drunkard_env.policies.failures import AgentError, blaming
from drunkard_env.policies.player import Player
from drunkard_env.policies.processes import Worker

_loaded: dict[str, Player] = {}
_functions: dict[int, tuple[Callable[..., Any], str, type[Exception]]] = {}
"""In the code's process: its player, and by number what the stand-in may call."""
_numbers = itertools.count()


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class StandIn(Player):
    """A copy starts a new process. Only in the code's own process is it the real player."""

    code: Code
    worker: Worker
    recipe: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return stand_in, self.recipe


def stand_in(code: Code, load: Callable[[], Player], seed: int, key: str | None = None) -> Player:
    """`load` gets a new process. A copy has the `key` of its original."""
    if key in _loaded:
        return _loaded[key]
    worker, key = Worker(functools.partial(AgentError, code.name)), key or secrets.token_hex()
    fields = _linked(worker.call(_load, load, key), worker)
    return StandIn(**fields, code=code, worker=worker, recipe=(code, load, seed, key))


def _linked(fields: dict[str, Any], worker: Worker) -> dict[str, Any]:
    members = tuple(Player(**_linked(member, worker)) for member in fields["members"])
    return fields | {"members": members, "bind": _Remote(worker, fields["bind"], [])}


@dataclasses.dataclass(eq=False)
class _Remote:
    """A function over there. One that it returns stays there too, as one game's `act` does."""

    worker: Worker
    number: int
    dropped: list[int]
    """Those that nobody can call any more, which the next call tells."""

    def __call__(self, *arguments: Any) -> Any:
        dropped = [self.dropped.pop() for _ in range(len(self.dropped))]
        number, answer = self.worker.call(_call, self.number, arguments, dropped)
        return answer if number is None else _Remote(self.worker, number, self.dropped)

    def __del__(self) -> None:
        self.dropped.append(self.number)


# All below runs in the code's process.


def _load(load: Callable[[], Player], key: str) -> dict[str, Any]:
    _loaded[key] = load()
    return _fields(_loaded[key]) | {"source": _loaded[key].name}


def _fields(player: Player) -> dict[str, Any]:
    fields = {field.name: getattr(player, field.name) for field in dataclasses.fields(Player)}
    fields |= {"given": None, "thread_safe": False, "members": list(map(_fields, player.members))}
    return fields | {"bind": _keep(player.bind, player.name, refusal=ValueError)}


def _keep(function: Callable[..., Any], name: str, refusal: type[Exception] = AgentError) -> int:
    _functions[number := next(_numbers)] = function, name, refusal
    return number


def _call(number: int, arguments: tuple[Any, ...], dropped: list[int]) -> tuple[int | None, Any]:
    for each in dropped:
        del _functions[each]
    function, name, refusal = _functions[number]
    with blaming(name, refusal):  # Only here is the line known.
        answer = function(*arguments)
    return (_keep(answer, name), None) if callable(answer) else (None, answer)
