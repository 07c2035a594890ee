"""Policy files: a NumPy `.npz` of float32 layers and a JSON header. Nothing in one is pickled."""

import dataclasses
import io
import json
import zipfile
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
        "layers": len(network.layers),
        "kind": network.kind,
        "samples": network.samples,
        "recurrent": network.lstm is not None,
    }
    arrays: dict[str, Any] = {"header": np.array(json.dumps(header))}
    for name, layer in _named_layers(network).items():
        arrays |= layer.arrays(name)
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
        raise ValueError(
            f"{path} is no policy file of this package. Load it yourself, and give a function:\n"
            + _how_to_wrap(path)
        )
    return parse_policy(content, str(path))


def _how_to_wrap(path: Path) -> str:
    """Opening it could run code that it holds, and would not tell what its outputs mean."""
    load, scores = f"model = ...  # load {path.name} as you saved it", "model(seen)"
    if path.suffix.lower() in (".pt", ".pth"):
        load = f"network.load_state_dict(torch.load({str(path)!r}))  # into your own network"
        scores = "network(torch.as_tensor(seen))"
    elif path.suffix.lower() == ".onnx":
        load = f"session = onnxruntime.InferenceSession({str(path)!r})"
        scores = "session.run(None, {session.get_inputs()[0].name: seen[None]})[0]"
    return f"    {load}\n    policy = lambda seen: int({scores}.argmax())\n    evaluate(policy)"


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
                raise ValueError("it is an SB3 model: give evaluate its name, ending in .zip")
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
    if header.get("format_version") == 1:
        header |= _SINCE_VERSION_2
    else:
        check_format_version(header, FORMAT_VERSION)
    layers = range(whole_number("layers", header["layers"], 1, MAX_LAYERS))
    recurrent = true_or_false("recurrent", header["recurrent"])
    network = Network(
        rules=Rules.from_options(header["rules"]),
        layers=[Layer.read(arrays, number) for number in layers],
        activation=one_of("activation", header["activation"], get_args(Activation)),
        masked=true_or_false("masked", header["masked"]),
        view=one_of("view", header["view"], VIEWS),
        kind=one_of("kind", header["kind"], ["plain"] if recurrent else get_args(Kind)),
        samples=true_or_false("samples", header["samples"]),
        lstm=Layer.read(arrays, "lstm") if recurrent else None,
    )
    _check_shapes(network)
    return network


def _named_layers(network: Network) -> dict[object, Layer]:
    first: dict[object, Layer] = {"lstm": network.lstm} if network.lstm else {}
    return first | dict(enumerate(network.layers))


def _check_shapes(network: Network) -> None:
    """Compiled code checks none."""
    rules, view = network.rules, network.view
    width, outputs = observation_size(rules, view), rules.ranks
    if network.kind != "plain":
        width, outputs = RankInputs(rules, view, network.kind == "forecast").width, 1
    for name, (weights, biases) in _named_layers(network).items():
        gates = LSTM_GATES if name == "lstm" else 1
        units = len(biases) // gates
        inputs = width + units if name == "lstm" else width
        if biases.ndim != 1 or weights.shape != (inputs, gates * units) or len(biases) % gates:
            raise ValueError(
                f"layer {name} has the shape {weights.shape}, but gets {inputs} inputs "
                f"with {rules.players} players and the {view} view"
            )
        if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
            raise ValueError(f"layer {name} has weights that are not finite")
        width = units
    if width != outputs:
        raise ValueError(f"it has {width} outputs, not {outputs}")
