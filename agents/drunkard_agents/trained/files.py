"""Policy files: a NumPy `.npz` of float32 layers and a JSON header. Nothing in one is pickled."""

import dataclasses
import io
import json
import zipfile
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.network import Activation, Network
from drunkard_env import Rules
from drunkard_env.checks import one_of, true_or_false, whole_number
from drunkard_env.files import check_format_version, read_bytes
from drunkard_env.layout import VIEWS, observation_size

FORMAT_VERSION = 1
POLICY_FILE = "policy.npz"
MAX_BYTES = 256 * 2**20
MAX_LAYERS = 16
_DIRECTORY_END = b"PK\x05\x06"


def policy_bytes(network: Network) -> bytes:
    header = {
        "format_version": FORMAT_VERSION,
        "rules": dataclasses.asdict(network.rules),
        "view": network.view,
        "activation": network.activation,
        "masked": network.masked,
        "layers": len(network.weights),
    }
    arrays: dict[str, Any] = {"header": np.array(json.dumps(header))}
    for layer, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True)):
        arrays |= {f"weights_{layer}": weights, f"biases_{layer}": biases}
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return content.getvalue()


def load_policy(path: Path) -> Network:
    """Read a policy file, or the policy of a run folder."""
    if path.is_dir():
        if not (path / POLICY_FILE).exists():
            raise ValueError(f"{path} has no {POLICY_FILE}: it is not the folder of a finished run")
        path /= POLICY_FILE
    return parse_policy(read_bytes(path, MAX_BYTES), str(path))


def parse_policy(content: bytes, name: str) -> Network:
    try:
        return _network_from(read_arrays(content, MAX_BYTES))
    except KeyError as missing:
        raise ValueError(f"{name} is not a usable policy: a part is missing ({missing})") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{name} is not a usable policy: {error}") from None


def read_arrays(content: bytes, limit: int | None = None) -> dict[str, NDArray[Any]]:
    """All the arrays of an `.npz` file, or a ValueError."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "policy.pth" in archive.namelist():
                raise ValueError(f"it is an SB3 model; use the {POLICY_FILE} beside it")
            if limit and sum(entry.file_size for entry in archive.infolist()) > limit:
                raise ValueError(f"it unpacks to more than {limit // 2**20} MB")
            # `zipfile` ends a damaged directory early without a word, so compare its own count.
            count_at = content.rindex(_DIRECTORY_END) + 10
            count = int.from_bytes(content[count_at : count_at + 2], "little")
            if count != len(archive.infolist()) or archive.testzip():
                raise ValueError("it is damaged")
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return dict(arrays)
    except ValueError:
        raise
    except Exception as error:  # Each decompressor and NumPy's header parser have their own kinds.
        raise ValueError(f"it is damaged, or no .npz file ({error})") from None


def _network_from(arrays: Any) -> Network:
    header = json.loads(str(arrays["header"]))
    check_format_version(header, FORMAT_VERSION)
    layers = range(whole_number("layers", header["layers"], 1, MAX_LAYERS))
    network = Network(
        rules=Rules.from_options(header["rules"]),
        weights=[np.ascontiguousarray(arrays[f"weights_{n}"], np.float32) for n in layers],
        biases=[np.ascontiguousarray(arrays[f"biases_{n}"], np.float32) for n in layers],
        activation=one_of("activation", header["activation"], get_args(Activation)),
        masked=true_or_false("masked", header["masked"]),
        view=one_of("view", header["view"], VIEWS),
    )
    width = observation_size(network.rules, network.view)
    for layer, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True)):
        if biases.ndim != 1 or weights.shape != (width, len(biases)):
            raise ValueError(
                f"layer {layer} has the shape {weights.shape}, but gets {width} inputs "
                f"with {network.rules.players} players and the {network.view} view"
            )
        if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
            raise ValueError(f"layer {layer} has weights that are not finite")
        width = len(biases)
    if width != network.rules.ranks:
        raise ValueError(f"it has {width} outputs for {network.rules.ranks} ranks")
    return network
