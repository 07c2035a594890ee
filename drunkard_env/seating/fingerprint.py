"""Telling whether a user's policy has changed anything that it can reach."""

import contextlib
import pickle
import random
import sys
import zlib
from types import CodeType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from drunkard_env.seating.failures import is_users_code


class Fingerprint(NamedTuple):
    state: int
    """A checksum of the thing, of its closure and of the globals that its code names."""
    chance: int
    """The same for the random generators among those, and for the global ones."""
    size: int
    """Roughly its bytes."""
    generators: list[Any]


def fingerprint(thing: object) -> Fingerprint:
    state, chance = _Checksum(), _Checksum()
    walker = _Walker(state, finds_generators=True)
    with contextlib.suppress(RecursionError):  # What was reached so far still tells something.
        walker.dump(thing)
    generators = [*walker.generators, random.getstate(), np.random.get_state()]
    if torch := sys.modules.get("torch"):
        generators.append(torch.get_rng_state().numpy())
    _Walker(chance, finds_generators=False).dump(generators)
    return Fingerprint(state.checksum, chance.checksum, state.size, walker.generators)


class _Checksum:
    """A file that keeps only the checksum and the size of what is written to it."""

    checksum = size = 0

    def write(self, data: Any) -> None:
        raw = pickle.PickleBuffer(data).raw()
        self.checksum, self.size = zlib.crc32(raw, self.checksum), self.size + len(raw)


class _Walker(pickle.Pickler):
    """Pickle's walk through all that a thing holds, taken on into users' code. Nobody loads it."""

    def __init__(self, file: _Checksum, finds_generators: bool) -> None:
        super().__init__(file, protocol=5)
        self._finds_generators = finds_generators
        self.generators: list[Any] = []

    def reducer_override(self, thing: Any) -> Any:
        if thing is list:
            return NotImplemented
        if self._finds_generators and _is_generator(thing):
            self.generators.append(thing)
            return list, ()
        return list, (), _contents(thing)  # As the state, it may lead back to the thing itself.


def _is_generator(thing: object) -> bool:
    kinds = np.random.Generator, np.random.BitGenerator, np.random.RandomState, random.Random
    return isinstance(thing, kinds) or type(thing).__name__ == "Generator"  # That is torch's.


def _contents(thing: Any) -> Any:
    if isinstance(thing, FunctionType):
        cells = []
        for cell in thing.__closure__ or ():
            with contextlib.suppress(ValueError):  # It is still empty.
                cells.append(cell.cell_contents)
        theirs = is_users_code(thing.__code__.co_filename, thing.__module__)
        names = _names(thing.__code__) if theirs else []  # Those that it imports are among them.
        named = [thing.__globals__.get(name, sys.modules.get(name)) for name in names]
        return [cells, named, thing.__defaults__, thing.__kwdefaults__, vars(thing)]
    if isinstance(thing, ModuleType | type):
        name = thing.__module__ if isinstance(thing, type) else thing.__name__
        home = thing if isinstance(thing, ModuleType) else sys.modules.get(name)
        # A notebook's module has no file, and neither has one that is out of sight.
        is_builtin = name in sys.builtin_module_names
        if is_builtin or not is_users_code(
            getattr(home, "__dict__", {}).get("__file__", "?"), name
        ):
            return None
        own = [value for key, value in vars(thing).items() if key == "__call__" or key[:2] != "__"]
        return [own, getattr(thing, "__bases__", None)]
    if isinstance(thing, MethodType):
        return [thing.__self__, thing.__func__]
    if isinstance(thing, GeneratorType):
        return thing.gi_frame and [thing.gi_frame.f_lasti, dict(thing.gi_frame.f_locals)]
    try:
        parts = thing.__reduce_ex__(5)
    except Exception:  # A lock or an open file, say.
        return None
    return [*parts[:3], *(list(items or ()) for items in parts[3:5])]


def _names(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names(each))]
