"""A `Player` that stands in for code in another process, and passes each call on to it."""

import dataclasses
import itertools
import pickle
import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

from drunkard_env.policies.code import Code
from drunkard_env.policies.failures import AgentError, blaming
from drunkard_env.policies.player import Player
from drunkard_env.policies.processes.worker import Worker, WorkerDiedError


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class StandIn(Player):
    """A copy starts a new process. Only in the code's own process is it the real player."""

    code: Code
    worker: Worker
    recipe: tuple[Any, ...]
    """The arguments of `stand_in` that make a copy."""

    def __reduce__(self) -> tuple[Any, ...]:
        return stand_in, self.recipe

    def call(
        self,
        function: Callable[..., Any],
        *arguments: object,
        on_news: Callable[..., None] | None = None,
    ) -> Any:
        """Call a function in the code's process. If that dies, it is the code's fault."""
        try:
            return self.worker.call(function, *arguments, on_news=on_news)
        except WorkerDiedError as death:
            raise AgentError(self.name, str(death)) from None


def stand_in(code: Code, load: Callable[[], Player], seed: int, key: str | None = None) -> Player:
    """`load` gets a new process, with this seed. A copy has the `key` of its original."""
    if key in _loaded:
        return _loaded[key]
    key = key or secrets.token_hex()
    worker = Worker(seed)
    try:
        fields = worker.call(_load, load, key)
    except WorkerDiedError as death:
        raise AgentError(code.name, str(death)) from None
    linked = _linked(fields, _Link(code.name, worker, []))
    return StandIn(**linked, code=code, worker=worker, recipe=(code, load, seed, key))


class _Link(NamedTuple):
    """What all remote functions of one process share."""

    name: str
    worker: Worker
    dropped: list[int]
    """The numbers of the functions that nobody can call any more. The next call passes them on."""


def _linked(fields: dict[str, Any], link: _Link) -> dict[str, Any]:
    members = tuple(Player(**_linked(member, link)) for member in fields["members"])
    return fields | {"members": members, "bind": _RemoteFunction(link, fields["bind"])}


class _RemoteFunction:
    """A function over there. One that it returns stays there too, as one game's `act` does."""

    def __init__(self, link: _Link, number: int) -> None:
        self._link = link
        self._number = number

    def __call__(self, *arguments: object) -> Any:
        link = self._link
        dropped = [link.dropped.pop() for _ in range(len(link.dropped))]
        # This runs for each pick, and plain pickle is much faster than cloudpickle.
        request = pickle.dumps((_call, (self._number, arguments, dropped)), pickle.HIGHEST_PROTOCOL)
        try:
            number, answer = link.worker.call_pickled(request)
        except WorkerDiedError as death:
            raise AgentError(link.name, str(death)) from None
        if number is None:
            return answer
        return _RemoteFunction(link, number)

    def __del__(self) -> None:
        self._link.dropped.append(self._number)


# All below runs in the code's process.


class _Kept(NamedTuple):
    """A function that the stand-in may call."""

    function: Callable[..., Any]
    agent_name: str
    refusal: type[Exception]


_loaded: dict[str, Player] = {}
_kept: dict[int, _Kept] = {}
_numbers = itertools.count()


def _load(load: Callable[[], Player], key: str) -> dict[str, Any]:
    player = load()
    _loaded[key] = player
    return _fields(player) | {"source": player.name}


def _fields(player: Player) -> dict[str, Any]:
    fields = {field.name: getattr(player, field.name) for field in dataclasses.fields(Player)}
    fields["given"] = None
    fields["thread_safe"] = False
    fields["members"] = [_fields(member) for member in player.members]
    fields["bind"] = _keep(_Kept(player.bind, player.name, refusal=ValueError))
    return fields


def _keep(kept: _Kept) -> int:
    number = next(_numbers)
    _kept[number] = kept
    return number


def _call(number: int, arguments: tuple[Any, ...], dropped: list[int]) -> tuple[int | None, Any]:
    """Returns the number of the function that the call gave, or else None and what it gave."""
    for each in dropped:
        del _kept[each]
    function, name, refusal = _kept[number]
    with blaming(name, refusal):  # Only here is the line known.
        answer = function(*arguments)
    if callable(answer):
        return _keep(_Kept(answer, name, refusal=AgentError)), None
    return None, answer
