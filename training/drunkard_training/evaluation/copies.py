"""Copies of an opponent. It may learn as it plays, and no agent may meet what another taught it."""

import io
import pickle
from typing import Any, TypeVar, cast

import cloudpickle

Copied = TypeVar("Copied")


def copy_of(opponents: Copied) -> Copied:
    """Unlike `copy.deepcopy`, it also copies what a function's closure and globals hold."""
    pickled = io.BytesIO()
    try:
        _Copier(pickled).dump(opponents)
    except (TypeError, RuntimeError, pickle.PicklingError) as error:
        raise ValueError(f"the opponent cannot be copied ({error}): name its file") from None
    return cast(Copied, pickle.loads(pickled.getvalue()))


class _Copier(cloudpickle.Pickler):  # type: ignore[misc]
    """Makes a new copy of a class from a script or a notebook.

    Cloudpickle gives such a class an id. Loading it in the same process would find the user's own
    class by that id, and overwrite its methods.
    """

    def reducer_override(self, value: object) -> Any:
        reduced = super().reducer_override(value)
        is_class_with_its_code = (
            isinstance(value, type) and reduced is not NotImplemented and len(reduced) > 2
        )
        if not is_class_with_its_code:
            return reduced
        make_class, arguments, *contents = reduced
        *definition, _class_id, extra = arguments
        return make_class, (*definition, None, extra), *contents
