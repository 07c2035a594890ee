"""Opening a Stable-Baselines3 `.zip` without unpickling anything in it.

Its `data` is JSON with a readable twin of each pickled entry, and `policy.pth` is plain tensors.
"""

import base64
import io
import json
import os
import pickle
import pickletools
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy

from drunkard_env.files import read_bytes

MAX_BYTES = 256 * 2**20
_POLICIES = (ActorCriticPolicy, MaskableActorCriticPolicy, DQNPolicy)
_PLAIN_OPTIONS = {
    *(":type:", ":serialized:", "net_arch", "activation_fn", "ortho_init", "normalize_images"),
    *("optimizer_class", "optimizer_kwargs", "share_features_extractor", "log_std_init"),
}
_OTHER_ALGORITHMS = {"recurrent": "RecurrentPPO", "qrdqn": "QRDQN", "maskable": "MaskablePPO"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, pickle.UnpicklingError, EOFError, RuntimeError)


class _NotPlainError(Exception):
    """Its text says what the file does not hold in plain form."""


def open_model(name: str | os.PathLike[str], **options: Any) -> Any:
    """The policy of a plain MlpPolicy model of PPO, A2C, DQN or MaskablePPO. It has `predict`."""
    if options:
        raise ValueError(f"{name} has no option {next(iter(options))!r}")
    content, data = read_bytes(Path(name).expanduser(), MAX_BYTES), {}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES // 2**20} MB")
            data = json.loads(archive.read("data"))
            return _policy_from(data, archive.read("policy.pth"))
    except _NotPlainError as reason:
        raise ValueError(
            f"{name} was trained with {reason}, so it cannot be opened safely. If you trust the "
            f"file, run in Python: {_python_line(os.fspath(name), data, str(reason))}"
        ) from None
    except (ValueError, LookupError, TypeError, AttributeError, *_DAMAGE) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{name} is not a usable Stable-Baselines3 model: {cause}") from None


def _policy_from(data: dict[str, Any], tensors: bytes) -> Any:
    described, options = data["policy_class"], data["policy_kwargs"]
    made_by = described["__module__"], described.get("__init__", "").split(" at ")[0]
    known = {(kind.__module__, f"<function {kind.__name__}.__init__"): kind for kind in _POLICIES}
    if made_by not in known or set(options) - _PLAIN_OPTIONS:
        raise _NotPlainError("a policy other than a plain MlpPolicy")
    flat = len(data["observation_space"].get("_shape") or ()) == 1
    scaled = (_floats_in(data.get("_last_obs")) < 0).any()  # The env gives no such number.
    if scaled and data.get("_last_original_obs"):
        raise _NotPlainError("VecNormalize")
    if scaled or not flat or not data["action_space"][":type:"].endswith(".Discrete'>"):
        raise _NotPlainError("wrappers that change its observations or actions")
    arguments: dict[str, Any] = {}
    if "activation_fn" in options:
        own = re.fullmatch(
            r"<class 'torch\.nn\.modules\.activation\.(\w+)'>", options["activation_fn"]
        )
        if not own:
            raise _NotPlainError("an activation that is not torch's")
        arguments["activation_fn"] = getattr(torch.nn, own[1])
    weights = torch.load(io.BytesIO(tensors), map_location="cpu", weights_only=True)

    def widths(network: str) -> list[int]:
        layers = [layer for key, layer in weights.items() if key.startswith(network)]
        return [len(layer) for layer in layers if layer.ndim == 2]

    kind = known[made_by]
    arguments["net_arch"] = {
        "pi": widths("mlp_extractor.policy"),
        "vf": widths("mlp_extractor.value"),
    }
    last = weights["action_net.bias"] if kind is not DQNPolicy else None
    if last is None:
        *arguments["net_arch"], ranks = widths("q_net.")
    else:
        ranks = len(last)
    inputs = next(layer for layer in weights.values() if layer.ndim == 2).shape[1]
    with torch.random.fork_rng():  # Opening a file leaves the caller's random numbers alone.
        policy = kind(
            spaces.Box(0, 1, (inputs,)), spaces.Discrete(ranks), lambda _: 0.0, **arguments
        )
    policy.load_state_dict(weights)
    return policy


def _floats_in(entry: dict[str, str] | None) -> Any:
    """The numbers of a pickled array, read from its opcodes, which are never run."""
    operands = (
        [each for _, each, _ in pickletools.genops(base64.b64decode(entry[":serialized:"]))]
        if entry
        else []
    )
    raw = max(
        (each for each in operands if isinstance(each, bytes | bytearray)), key=len, default=b""
    )
    return np.frombuffer(raw[: len(raw) // 4 * 4], np.float32)


def _python_line(name: str, data: dict[str, Any], reason: str) -> str:
    module = data["policy_class"]["__module__"]
    usual = "DQN" if "dqn" in module else "PPO" if "clip_range" in data else "A2C"
    algorithm = next((each for word, each in _OTHER_ALGORITHMS.items() if word in module), usual)
    env = ", env=VecNormalize.load(statistics, env)" if reason == "VecNormalize" else ""
    wrappers = ", wrappers=[...]" if "wrappers" in reason else ""
    return f"drunkard_training.evaluate({algorithm}.load({name!r}{env}){wrappers})"
