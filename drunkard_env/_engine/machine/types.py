"""Types for compiled code, which mypy checks, and the NumPy dtype of a struct of them."""

from collections.abc import Callable
from typing import (
    Annotated,
    Any,
    Protocol,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")

# To mypy these are plain numbers. The second part says how they are stored.
Int8: TypeAlias = Annotated[int, np.int8]
Int16: TypeAlias = Annotated[int, np.int16]
Int32: TypeAlias = Annotated[int, np.int32]
Int64: TypeAlias = Annotated[int, np.int64]
UInt8: TypeAlias = Annotated[int, np.uint8]
UInt16: TypeAlias = Annotated[int, np.uint16]
Float32: TypeAlias = Annotated[float, np.float32]

float32 = cast(Callable[[float], Float32], np.float32)
"""Makes a `Float32`. Sums and products keep 32 bits only while all their numbers have 32."""

Floats: TypeAlias = NDArray[np.float32]
"""An array of any shape, such as an observation or many of them."""

Fields: TypeAlias = tuple[Any, ...]
"""A named tuple's fields, as a plain tuple. Numba takes that from Python far faster."""


class Array(Protocol[Item]):
    """A row of items, as compiled code reads and writes it. A NumPy array is one."""

    def __len__(self) -> int:
        """The number of items."""

    def __getitem__(self, index: SupportsIndex, /) -> Item:
        """The item at an index, which compiled code does not check."""

    def __setitem__(self, index: SupportsIndex, item: Item, /) -> None:
        """Overwrite the item at an index."""


class Struct:
    """A class that only lists fields. Its objects are the items of an array of its `dtype_of`."""


def dtype_of(kind: Any) -> np.dtype[Any]:
    """The dtype of a `Struct`, or of a field's type. An array is `Annotated[Array[T], length]`."""
    if get_origin(kind) is Annotated:
        plain_kind, detail = get_args(kind)
        if get_origin(plain_kind) is Array:
            item = dtype_of(*get_args(plain_kind))
            return np.dtype((item.base, (detail, *item.shape)))
        return dtype_of(detail)
    if issubclass(kind, Struct):
        fields = get_type_hints(kind, include_extras=True)
        return np.dtype([(name, dtype_of(field)) for name, field in fields.items()], align=True)
    scalar: np.dtype[Any] = np.dtype(kind)
    return scalar
