"""A player whose code runs in another process. Each call of that code is passed on to it."""

import dataclasses
import functools
import itertools
import pickle
import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from drunkard_env.policies.code import Code
from drunkard_env.policies.failures import AgentError, blaming
from drunkard_env.policies.player import BatchPlayer, MixedPlayer, Player
from drunkard_env.policies.processes.worker import Worker, WorkerDiedError


class CodeProcess:
    """The process of one agent's code. The arguments are those of `load_in_new_process`."""

    def __init__(self, code: Code, load: Callable[[], Player], seed: int, key: str) -> None:
        self.code = code
        self._arguments_to_reload = (code, load, seed, key)
        self._worker = Worker(seed)
        self._dropped: list[int] = []
        """The numbers of its functions that nobody can call any more."""

    def how_to_reload(self) -> tuple[Any, ...]:
        """For pickle."""
        return load_in_new_process, self._arguments_to_reload

    def call(
        self,
        function: Callable[..., Any],
        *arguments: object,
        on_news: Callable[..., None] | None = None,
    ) -> Any:
        """`Worker.call`. If the process dies, that is the code's fault."""
        try:
            return self._worker.call(function, *arguments, on_news=on_news)
        except WorkerDiedError as death:
            raise AgentError(self.code.name, str(death)) from None

    def call_kept(self, number: int, arguments: tuple[object, ...]) -> Any:
        """Call a function that is kept there. One that it returns is kept there too."""
        dropped = [self._dropped.pop() for _ in range(len(self._dropped))]
        # This runs for each pick, and plain pickle is much faster than cloudpickle.
        request = pickle.dumps(_request(number, arguments, dropped), pickle.HIGHEST_PROTOCOL)
        try:
            answer = self._worker.call_pickled(request)
        except WorkerDiedError as death:
            raise AgentError(self.code.name, str(death)) from None
        if isinstance(answer, _Number):
            return _RemoteFunction(self, answer.number)
        return answer

    def drop(self, number: int) -> None:
        """The next call tells the process that it need not keep this function."""
        self._dropped.append(number)


def load_in_new_process(
    code: Code, load: Callable[[], Player], seed: int, key: str | None = None
) -> Player:
    """A player of the same kind as the one that `load` gives there.

    Args:
        code: The code that `load` runs.
        load: It is called in the new process.
        seed: For that process's global generators.
        key: A copy has the key of its original. A copy that arrives in the original's own process
            becomes the real player, which is how whole games can be sent to the code.
    """
    if key in _loaded:
        return _loaded[key]
    key = key or secrets.token_hex()
    process = CodeProcess(code, load, seed, key)
    described: Player = process.call(_load, load, key)

    def linked(placeholder: Callable[..., Any]) -> Callable[..., Any]:
        assert isinstance(placeholder, _Number)
        return _RemoteFunction(process, placeholder.number)

    player = described.with_code_wrapped(linked)
    return dataclasses.replace(player, source=player.name, process=process)


def process_of(player: Player) -> CodeProcess | None:
    """None if its code runs in this process."""
    return player.process if isinstance(player.process, CodeProcess) else None


def _request(number: int, arguments: tuple[object, ...], dropped: list[int]) -> tuple[Any, ...]:
    """A function to call in the code's process, and its arguments."""
    match arguments:
        case (np.ndarray(dtype=np.float32, ndim=1) as observation, None):
            # This is the usual pick. Pickling the array itself would be a sixth of its time.
            return _call_with_bytes, (number, observation.tobytes(), dropped)
    return _call, (number, arguments, dropped)


class _RemoteFunction:
    """Stands for a function in the code's process."""

    def __init__(self, process: CodeProcess, number: int) -> None:
        self._process = process
        self._number = number

    def __call__(self, *arguments: object) -> Any:
        return self._process.call_kept(self._number, arguments)

    def __del__(self) -> None:
        self._process.drop(self._number)


@dataclasses.dataclass(frozen=True)
class _Number:
    """Travels in place of a function, which stays in the code's process under this number."""

    number: int

    def __call__(self, *_arguments: object) -> None:
        raise TypeError("this function is in another process")


# All below runs in the code's process.


class _Kept(NamedTuple):
    function: Callable[..., Any]
    agent_name: str
    refusal: type[Exception]
    """See `blaming`."""


_loaded: dict[str, Player] = {}
_kept: dict[int, _Kept] = {}
_numbers = itertools.count()


def _load(load: Callable[[], Player], key: str) -> Player:
    player = load()
    _loaded[key] = player
    # By a ValueError, an agent says that it cannot play the rules.
    keep = functools.partial(_keep, agent_name=player.name, refusal=ValueError)
    return _without_objects(player).with_code_wrapped(keep)


def _without_objects(player: Player) -> Player:
    """The user's objects stay here. And one connection cannot serve several threads."""
    if isinstance(player, MixedPlayer):
        player = dataclasses.replace(player, members=tuple(map(_without_objects, player.members)))
    if isinstance(player, BatchPlayer):
        player = dataclasses.replace(player, thread_safe=False)
    return dataclasses.replace(player, given=None, process=None)


def _keep(function: Callable[..., Any], agent_name: str, refusal: type[Exception]) -> _Number:
    number = next(_numbers)
    _kept[number] = _Kept(function, agent_name, refusal)
    return _Number(number)


def _call_with_bytes(number: int, observation: bytes, dropped: list[int]) -> object:
    writable = bytearray(observation)
    return _call(number, (np.frombuffer(writable, np.float32), None), dropped)


def _call(number: int, arguments: tuple[object, ...], dropped: list[int]) -> object:
    for each in dropped:
        del _kept[each]
    function, agent_name, refusal = _kept[number]
    with blaming(agent_name, refusal):  # Only here is the line known.
        answer = function(*arguments)
    if callable(answer):
        return _keep(answer, agent_name, refusal=AgentError)
    return answer
