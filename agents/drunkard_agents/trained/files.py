"""Policy files: a NumPy `.npz` of float32 layers and a JSON header. Nothing in one is pickled."""

import dataclasses
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.inputs import RankInputs
from drunkard_agents.trained.layers import LSTM_GATES, Activation, Layer
from drunkard_agents.trained.network import Kind, Network
from drunkard_env import Rules
from drunkard_env.checks import one_of, true_or_false, whole_number
from drunkard_env.files import check_format_version, read_bytes
from drunkard_env.layout import VIEWS, observation_size
from drunkard_env.policies.names import POLICY_FILE

FORMAT_VERSION = 2
_SINCE_VERSION_2 = {"kind": "plain", "samples": False, "recurrent": False}
"""What a header of version 1 lacks, with the values that all policies had then."""
MAX_BYTES = 256 * 2**20
MAX_LAYERS = 16
_LSTM = "lstm"
"""The name of that layer in a file. The others are named by their numbers."""


def policy_bytes(network: Network) -> bytes:
    """The content of the network's policy file."""
    header = {
        "format_version": FORMAT_VERSION,
        "rules": dataclasses.asdict(network.rules),
        "view": network.view,
        "activation": network.activation,
        "masked": network.masked,
        "layers": len(network.layers),
        "kind": network.kind,
        "samples": network.samples,
        "recurrent": network.lstm is not None,
    }
    arrays: dict[str, Any] = {"header": np.array(json.dumps(header))}
    if network.lstm:
        arrays |= _arrays_of_layer(network.lstm, _LSTM)
    for number, layer in enumerate(network.layers):
        arrays |= _arrays_of_layer(layer, str(number))
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return content.getvalue()


def load_policy(path: Path) -> Network:
    """Read a policy file, or the policy of a run folder."""
    if path.is_dir():
        if not (path / POLICY_FILE).exists():
            raise ValueError(f"{path} has no {POLICY_FILE}: it is not the folder of a finished run")
        path /= POLICY_FILE
    content = read_bytes(path, MAX_BYTES)
    if path.suffix.lower() != ".npz" and b"header.npy" not in content:
        # Opening it could run code that it holds, and would not tell what its outputs mean.
        raise ValueError(
            f"{path} is no policy file of this package. Load it yourself, and give a function:\n"
            + _lines_that_play(path)
        )
    return parse_policy(content, str(path))


def _lines_that_play(path: Path) -> str:
    """Python for the user to copy, which evaluates a file of another library."""
    suffix = path.suffix.lower()
    if suffix in (".pt", ".pth"):
        load = f"network.load_state_dict(torch.load({str(path)!r}))  # into your own network"
        scores = "network(torch.as_tensor(seen))"
    elif suffix == ".onnx":
        load = f"session = onnxruntime.InferenceSession({str(path)!r})"
        scores = "session.run(None, {session.get_inputs()[0].name: seen[None]})[0]"
    else:
        load = f"model = ...  # load {path.name} as you saved it"
        scores = "model(seen)"
    return f"    {load}\n    policy = lambda seen: int({scores}.argmax())\n    evaluate(policy)"


def parse_policy(content: bytes, name: str) -> Network:
    """The network that a policy file holds. Errors call the file by this `name`."""
    try:
        return _network_from(read_arrays(content, MAX_BYTES))
    except KeyError as missing:
        raise ValueError(f"{name} is not a usable policy: a part is missing ({missing})") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{name} is not a usable policy: {error}") from None


def read_arrays(content: bytes, limit: int | None = None) -> dict[str, NDArray[Any]]:
    """All the arrays of an `.npz` file that unpacks to `limit` bytes at most, or a ValueError."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_archive(archive, limit)
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return dict(arrays)
    except ValueError:
        raise
    except Exception as error:  # Each decompressor and NumPy's header parser have their own kinds.
        raise ValueError(f"it is damaged, or no .npz file ({error})") from None


def _check_archive(archive: zipfile.ZipFile, limit: int | None) -> None:
    entries = archive.infolist()
    if "policy.pth" in archive.namelist():
        raise ValueError("it is an SB3 model: give evaluate its name, ending in .zip")
    if limit and sum(entry.file_size for entry in entries) > limit:
        raise ValueError(f"it unpacks to more than {limit // 2**20} MB")
    if not entries or any(map(_hides_an_array, entries)) or archive.testzip():
        raise ValueError("it is damaged")


def _hides_an_array(entry: zipfile.ZipInfo) -> bool:
    """If a length in a zip is damaged, `zipfile` takes the next entries for notes on this one."""
    return b".npy" in entry.extra + entry.comment


def _network_from(arrays: Mapping[str, NDArray[Any]]) -> Network:
    header = json.loads(str(arrays["header"]))
    if header.get("format_version") == 1:
        header |= _SINCE_VERSION_2
    else:
        check_format_version(header, FORMAT_VERSION)
    layer_count = whole_number("layers", header["layers"], 1, MAX_LAYERS)
    kinds = get_args(Kind)
    lstm = None
    if true_or_false("recurrent", header["recurrent"]):
        kinds = ("plain",)
        lstm = _layer_from(arrays, _LSTM)
    network = Network(
        rules=Rules.from_options(header["rules"]),
        layers=[_layer_from(arrays, str(number)) for number in range(layer_count)],
        activation=one_of("activation", header["activation"], get_args(Activation)),
        masked=true_or_false("masked", header["masked"]),
        view=one_of("view", header["view"], VIEWS),
        kind=one_of("kind", header["kind"], kinds),
        samples=true_or_false("samples", header["samples"]),
        lstm=lstm,
    )
    _check_layers(network)
    return network


def _arrays_of_layer(layer: Layer, name: str) -> dict[str, NDArray[np.float32]]:
    return {f"weights_{name}": layer.weights, f"biases_{name}": layer.biases}


def _layer_from(arrays: Mapping[str, NDArray[Any]], name: str) -> Layer:
    return Layer(
        weights=np.ascontiguousarray(arrays[f"weights_{name}"], np.float32),
        biases=np.ascontiguousarray(arrays[f"biases_{name}"], np.float32),
    )


def _check_layers(network: Network) -> None:
    """Each layer must fit the one before it, since compiled code checks no shapes."""
    if network.kind == "plain":
        width = observation_size(network.rules, network.view)
        scores = network.rules.ranks
    else:
        width = RankInputs(network.rules, network.view, forecast=network.kind == "forecast").width
        scores = 1
    if network.lstm:
        units = network.lstm_units
        # The gates get the observation, and the LSTM's own output at the pick before.
        _check_layer(network, _LSTM, network.lstm, inputs=width + units, outputs=LSTM_GATES * units)
        width = units
    for number, layer in enumerate(network.layers):
        _check_layer(network, str(number), layer, inputs=width, outputs=len(layer.biases))
        width = len(layer.biases)
    if width != scores:
        raise ValueError(f"it has {width} outputs, not {scores}")


def _check_layer(network: Network, name: str, layer: Layer, inputs: int, outputs: int) -> None:
    if layer.weights.shape != (inputs, outputs) or layer.biases.shape != (outputs,):
        raise ValueError(
            f"layer {name} has the shape {layer.weights.shape}, but gets {inputs} inputs "
            f"with {network.rules.players} players and the {network.view} view"
        )
    if not (np.isfinite(layer.weights).all() and np.isfinite(layer.biases).all()):
        raise ValueError(f"layer {name} has weights that are not finite")
