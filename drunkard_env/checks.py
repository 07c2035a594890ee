"""Checks on what callers pass in. Compiled code checks nothing, so everything goes through here."""

import difflib
import hashlib
import secrets
import unicodedata
from collections.abc import Iterable
from numbers import Real
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_THREADS = 256

Word = TypeVar("Word", bound=str)


def whole_number(name: str, value: object, lowest: int, highest: int | None = None) -> int:
    """The value as an int, if it is a whole number within these bounds. `name` is for the error."""
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        number = int(value)
        if lowest <= number and (highest is None or number <= highest):
            return number
    allowed = f"{lowest:,} or more" if highest is None else f"from {lowest:,} to {highest:,}"
    raise ValueError(f"{name} must be a whole number {allowed}, not {value!r}")


def seconds(name: str, value: object) -> float | None:
    """The value as a float, if it is above 0. None, for no limit, stays None."""
    if value is None:
        return None
    if isinstance(value, Real) and not isinstance(value, bool) and float(value) > 0:
        return float(value)
    raise ValueError(f"{name} must be a number of seconds above 0, not {value!r}")


def true_or_false(name: str, value: object) -> bool:
    """The value as a bool, if it is one."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: object, allowed: Iterable[Word]) -> Word:
    """The allowed word that equals the value. So NumPy's strings become plain ones."""
    words = list(allowed)
    if not isinstance(value, str) or value not in words:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, words))}, not {value!r}")
    return next(word for word in words if word == value)


def check_ranks(what: str, given: ArrayLike, games: int, ranks: int) -> NDArray[np.int64]:
    """A rank for each of so many games, as a new array that the kernels can take."""
    try:
        array = np.asarray(given)
    except (ValueError, RuntimeError):  # It is ragged, or a tensor that is no whole number.
        array = np.empty(0)
    if array.shape != (games,) or array.dtype.kind not in "iu":
        are_scores = array.shape == (games, ranks)
        hint = ": for scores, return scores.argmax(axis=1)" if are_scores else ""
        raise ValueError(
            f"{what} must be whole numbers, one for each of {games} games, "
            f"not {array.dtype} in the shape {array.shape}{hint}"
        )
    picks = array.astype(np.int64)
    # Read as unsigned, a negative number is huge. So one quick pass checks both bounds.
    if picks.view(np.uint64).max() >= ranks:
        wrong = array[(array < 0) | (array >= ranks)][0]
        raise ValueError(f"{what} must be ranks from 0 to {ranks - 1}, not {wrong}")
    return picks


def seed_bits(seed: object) -> int:
    """A seed as the 64 bits that the engine takes. `None` draws a fresh one."""
    if seed is None:
        return secrets.randbits(63)
    number = whole_number("seed", seed, 0)
    if number < 2**64:
        return number
    return int.from_bytes(hashlib.blake2b(hex(number).encode(), digest_size=8).digest())


def thread_count(threads: object, name: str = "threads") -> int:
    """`None` means every core that this process may use, within a container's CPU quota."""
    if threads is not None:
        return whole_number(name, threads, 1, MAX_THREADS)
    import joblib  # Not at the top, so that a single env never waits for it.

    return min(int(joblib.cpu_count()), MAX_THREADS)


def printable(text: str) -> str:
    """Users' text with each control character spelled out, so that it can only be read."""
    return "".join(letter if _is_text(letter) else _spelled_out(letter) for letter in text)


def _spelled_out(letter: str) -> str:
    return repr(letter).strip("'")


def _is_text(letter: str) -> bool:
    """Names have spaces of all kinds, and the joiners and direction marks of Persian or Hindi."""
    is_control = unicodedata.category(letter) in ("Cc", "Cf", "Cs", "Zl", "Zp")
    return not is_control or letter in "\u200c\u200d\u200e\u200f"


def did_you_mean(name: object, valid: Iterable[str]) -> str:
    """A sentence with a space before it, or nothing if no valid name is spelled much like it."""
    typed = str(name).lower()
    words = list(valid)
    swapped = [word for word in words if sorted(word) == sorted(typed)]
    close = swapped + difflib.get_close_matches(typed, words, n=1, cutoff=0.8)
    return f" Did you mean {close[0]!r}?" if close else ""
