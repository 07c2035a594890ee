"""Opening a Stable-Baselines3 `.zip` without unpickling anything in it.

Its `data` is JSON with a readable twin of each pickled entry, and `policy.pth` is plain tensors.
"""

import base64
import io
import json
import math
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

from drunkard_agents.trained.files import load_policy
from drunkard_env import Rules
from drunkard_env.checks import printable
from drunkard_env.files import read_bytes
from drunkard_env.policies.evidence import ATTRIBUTE, stamped
from drunkard_env.policies.names import MODEL_FILE, POLICY_FILE
from drunkard_training.evaluation.zip_policy import ZipPolicy, zip_policy

MAX_BYTES = 256 * 2**20
_POLICIES = (ActorCriticPolicy, MaskableActorCriticPolicy, DQNPolicy)
_PLAIN_OPTIONS = {
    *(":type:", ":serialized:", "net_arch", "activation_fn", "ortho_init", "normalize_images"),
    *("optimizer_class", "optimizer_kwargs", "share_features_extractor", "log_std_init"),
}
_ALGORITHMS = {
    "recurrent": "RecurrentPPO",
    "maskable": "MaskablePPO",
    "qrdqn": "QRDQN",
    "dqn": "DQN",
    ".ars": "ARS",
}
"""By a part of the name of their policy's module."""
_ACTIVATION = re.compile(r"<class 'torch\.nn\.modules\.(?:activation\.(\w+)|linear\.(Identity))'>")
_DAMAGE = (zipfile.BadZipFile, zlib.error, pickle.UnpicklingError, EOFError, RuntimeError)


class _NotPlainError(Exception):
    """Its text says what the file does not hold in plain form."""


def open_model(name: str | os.PathLike[str], **options: Any) -> ZipPolicy:
    """A plain MlpPolicy model of PPO, A2C, DQN or MaskablePPO, as much of it as playing takes."""
    if options:
        raise ValueError(f"{name} has no option {next(iter(options))!r}")
    path = Path(name).expanduser()
    content = read_bytes(path, MAX_BYTES)
    data: dict[str, Any] = {}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES // 2**20} MB")
            data = json.loads(archive.read("data"))
            kind = _kind_of_policy(data)
            policy = zip_policy(_policy_from(kind, data, archive.read("policy.pth")))
            _stamp_spaces(policy, data, path)
            for last in ("_last_obs", "_last_original_obs"):  # They may show a missing wrapper.
                setattr(policy, last, _array_in(data.get(last), policy.observation_space.shape))
    except _NotPlainError as reason:
        raise ValueError(
            f"{name} has {reason}, so it cannot be opened safely. If you trust the file, run in "
            f"Python: drunkard_training.evaluate({_algorithm(data)}.load({os.fspath(name)!r}))"
        ) from None
    except (ValueError, LookupError, TypeError, AttributeError, *_DAMAGE) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{name} is not a usable Stable-Baselines3 model: {cause}") from None
    return policy


def _stamp_spaces(policy: Any, data: dict[str, Any], path: Path) -> None:
    """With the zip's own stamps. A run's model that has none takes its game from the run."""
    stamps = {name: data[name].get(ATTRIBUTE) for name in ("observation_space", "action_space")}
    for name, stamp in stamps.items():
        if stamp:
            stamped(getattr(policy, name), Rules.from_options(stamp["rules"]), stamp["view"])
    run_policy = path.with_name(POLICY_FILE)
    if not any(stamps.values()) and path.name == MODEL_FILE and run_policy.exists():
        network = load_policy(run_policy)
        stamped(policy.action_space, network.rules, network.view)


def _kind_of_policy(data: dict[str, Any]) -> Any:
    """The class of its policy, if that is one that can be built from plain data."""
    if not data["action_space"][":type:"].endswith(".Discrete'>"):
        raise ValueError("it has other spaces than this game, whose actions are Discrete")
    if _is_from_sbx(data):
        raise _NotPlainError("a policy of SBX, whose weights are pickled")
    described = data["policy_class"]
    made_by = described["__module__"], described.get("__init__", "").split(" at ")[0]
    known = {(kind.__module__, f"<function {kind.__name__}.__init__"): kind for kind in _POLICIES}
    if made_by not in known or set(data["policy_kwargs"]) - _PLAIN_OPTIONS:
        raise _NotPlainError("a policy other than a plain MlpPolicy")
    return known[made_by]


def _is_from_sbx(data: dict[str, Any]) -> bool:
    """SBX is Stable-Baselines3 in JAX."""
    return bool(data["policy_class"]["__module__"].startswith("sbx."))


def _policy_from(kind: Any, data: dict[str, Any], tensors: bytes) -> Any:
    options = data["policy_kwargs"]
    arguments: dict[str, Any] = {}
    if "activation_fn" in options:
        if not (own := _ACTIVATION.fullmatch(options["activation_fn"])):
            raise _NotPlainError(f"the activation {printable(options['activation_fn']):.80}")
        arguments["activation_fn"] = getattr(torch.nn, own[1] or own[2])
    weights = torch.load(io.BytesIO(tensors), map_location="cpu", weights_only=True)

    def widths(network: str) -> list[int]:
        layers = [layer for key, layer in weights.items() if key.startswith(network)]
        return [len(layer) for layer in layers if layer.ndim == 2]

    if kind is DQNPolicy:
        *arguments["net_arch"], ranks = widths("q_net.")
    else:
        actor = widths("mlp_extractor.policy")
        critic = widths("mlp_extractor.value")
        arguments["net_arch"] = {"pi": actor, "vf": critic}
        ranks = len(weights["action_net.bias"])
    inputs = next(layer for layer in weights.values() if layer.ndim == 2).shape[1]
    space = _space_of(data["observation_space"], inputs)
    with torch.random.fork_rng(devices=[]):  # Opening a file leaves the caller's numbers alone.
        policy = kind(space, spaces.Discrete(ranks), lambda _: 0.0, **arguments)
    policy.load_state_dict(weights)
    return policy


def _space_of(described: dict[str, Any], inputs: int) -> Any:
    if described[":type:"].endswith(".Discrete'>"):
        return spaces.Discrete(inputs)
    if not described[":type:"].endswith(".Box'>") or math.prod(described["_shape"]) != inputs:
        raise _NotPlainError("observations that are neither a Box nor Discrete")
    return spaces.Box(0, 1, tuple(described["_shape"]))


def _array_in(entry: dict[str, str] | None, shape: tuple[int, ...]) -> Any:
    """A pickled array of floats, read from its opcodes, which are never run."""
    opcodes = pickletools.genops(base64.b64decode(entry[":serialized:"])) if entry else ()
    operands = [operand for _, operand, _ in opcodes]
    kind = next((each for each in operands if each in ("f4", "f8")), None)
    raws = [each for each in operands if isinstance(each, bytes | bytearray)]
    return np.frombuffer(max(raws, key=len), kind).reshape(-1, *shape) if kind and raws else None


def _algorithm(data: dict[str, Any]) -> str:
    by_options = {"cg_max_steps": "TRPO", "clip_range": "PPO", "normalize_advantage": "A2C"}
    names = [
        name for part, name in _ALGORITHMS.items() if part in data["policy_class"]["__module__"]
    ]
    names += [name for option, name in by_options.items() if option in data]
    name = names[0] if names else "ALGORITHM"
    return f"sbx.{name}" if _is_from_sbx(data) else name
