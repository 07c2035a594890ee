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
from typing import Any, TypeAlias

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.dqn.policies import DQNPolicy

from drunkard_agents.trained.files import load_policy
from drunkard_env import Rules
from drunkard_env.checks import printable
from drunkard_env.files import read_bytes
from drunkard_env.policies.names import MODEL_FILE, POLICY_FILE
from drunkard_env.stamps import ATTRIBUTE, stamped
from drunkard_training.evaluation.zip_policy import ZipPolicy, zip_policy

Description: TypeAlias = dict[str, Any]
"""A zip's `data`, or one entry of it."""
Weights: TypeAlias = dict[str, torch.Tensor]

MAX_BYTES = 256 * 2**20
_POLICIES = (ActorCriticPolicy, MaskableActorCriticPolicy, DQNPolicy)
_PLAIN_OPTIONS = {
    *(":type:", ":serialized:", "net_arch", "activation_fn", "ortho_init", "normalize_images"),
    *("optimizer_class", "optimizer_kwargs", "share_features_extractor", "log_std_init"),
}
_ALGORITHMS_BY_MODULE = {
    "recurrent": "RecurrentPPO",
    "maskable": "MaskablePPO",
    "qrdqn": "QRDQN",
    "dqn": "DQN",
    ".ars": "ARS",
}
"""By a part of the name of their policy's module. The first that fits counts."""
_ALGORITHMS_BY_OPTION = {"cg_max_steps": "TRPO", "clip_range": "PPO", "normalize_advantage": "A2C"}
"""These share one policy, so an option tells them apart. The first that fits counts."""
_ACTIVATION = re.compile(r"<class 'torch\.nn\.modules\.(?:activation\.(\w+)|linear\.(Identity))'>")
_DAMAGE = (zipfile.BadZipFile, zlib.error, pickle.UnpicklingError, EOFError, RuntimeError)


class _NotPlainError(Exception):
    """Its text says what the file does not hold in plain form."""


def open_model(name: str | os.PathLike[str], **options: object) -> ZipPolicy:
    """Open as much of a saved model as playing takes.

    Args:
        name: The path of a zip with a plain `MlpPolicy` of PPO, A2C, DQN or MaskablePPO.
        **options: A zip takes none, so any is an error.

    Raises:
        ValueError: The file is damaged, or cannot be opened without unpickling.
    """
    if options:
        raise ValueError(f"{name} has no option {next(iter(options))!r}")
    path = Path(name).expanduser()
    content = read_bytes(path, MAX_BYTES)
    data: Description = {}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES // 2**20} MB")
            data = json.loads(archive.read("data"))
            policy_class = _policy_class_of(data)
            tensors = archive.read("policy.pth")
        policy = zip_policy(_rebuilt(policy_class, data, tensors))
        _stamp_spaces(policy, data, path)
        for last in ("_last_obs", "_last_original_obs"):  # They may show a missing wrapper.
            setattr(policy, last, _array_in(data.get(last), policy.observation_space.shape))
    except _NotPlainError as reason:
        raise ValueError(
            f"{name} has {reason}, so it cannot be opened safely. If you trust the file, run in "
            f"Python: drunkard_training.evaluate({_class_to_load(data)}.load({os.fspath(name)!r}))"
        ) from None
    except (ValueError, LookupError, TypeError, AttributeError, *_DAMAGE) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{name} is not a usable Stable-Baselines3 model: {cause}") from None
    return policy


def _policy_class_of(data: Description) -> type[BasePolicy]:
    """The class of its policy, if that is one that can be built from plain data."""
    if not _is_space(data["action_space"], "Discrete"):
        raise ValueError("it has other spaces than this game, whose actions are Discrete")
    if _is_from_sbx(data):
        raise _NotPlainError("a policy of SBX, whose weights are pickled")
    # The class is pickled. Its readable twin has its module and its methods, but not its name.
    module = data["policy_class"]["__module__"]
    constructor = data["policy_class"].get("__init__", "")
    has_plain_options = set(data["policy_kwargs"]) <= _PLAIN_OPTIONS
    for known in _POLICIES:
        has_its_name = constructor.startswith(f"<function {known.__name__}.__init__ at ")
        if module == known.__module__ and has_its_name and has_plain_options:
            return known
    raise _NotPlainError("a policy other than a plain MlpPolicy")


def _rebuilt(policy_class: type[BasePolicy], data: Description, tensors: bytes) -> BasePolicy:
    """A new policy with the saved weights. Their shapes tell the size of each layer."""
    options: dict[str, Any] = {}
    if "activation_fn" in data["policy_kwargs"]:
        options["activation_fn"] = _activation_named(data["policy_kwargs"]["activation_fn"])
    weights: Weights = torch.load(io.BytesIO(tensors), map_location="cpu", weights_only=True)
    if policy_class is DQNPolicy:
        *hidden_widths, actions = _widths_of(weights, "q_net.")
        options["net_arch"] = hidden_widths
    else:
        actions = len(weights["action_net.bias"])
        options["net_arch"] = {
            "pi": _widths_of(weights, "mlp_extractor.policy"),
            "vf": _widths_of(weights, "mlp_extractor.value"),
        }
    matrices = [tensor for tensor in weights.values() if tensor.ndim == 2]
    observations = _observation_space(data["observation_space"], inputs=matrices[0].shape[1])
    with torch.random.fork_rng(devices=[]):  # Opening a file leaves the caller's numbers alone.
        policy = policy_class(
            observations, spaces.Discrete(actions), lr_schedule=lambda _: 0.0, **options
        )
    policy.load_state_dict(weights)
    return policy


def _activation_named(text: str) -> type[torch.nn.Module]:
    """One of torch's own, from text such as `<class 'torch.nn.modules.activation.ELU'>`."""
    found = _ACTIVATION.fullmatch(text)
    if not found:
        raise _NotPlainError(f"the activation {printable(text):.80}")
    activation: type[torch.nn.Module] = getattr(torch.nn, found[1] or found[2])
    return activation


def _widths_of(weights: Weights, network: str) -> list[int]:
    """The number of outputs of each layer whose name starts with `network`."""
    tensors = [tensor for name, tensor in weights.items() if name.startswith(network)]
    return [len(tensor) for tensor in tensors if tensor.ndim == 2]


def _observation_space(described: Description, inputs: int) -> spaces.Space[Any]:
    if _is_space(described, "Discrete"):
        return spaces.Discrete(inputs)
    if _is_space(described, "Box") and math.prod(described["_shape"]) == inputs:
        return spaces.Box(0, 1, tuple(described["_shape"]))
    raise _NotPlainError("observations that are neither a Box nor Discrete")


def _is_space(described: Description, class_name: str) -> bool:
    return bool(described[":type:"].endswith(f".{class_name}'>"))


def _stamp_spaces(policy: ZipPolicy, data: Description, path: Path) -> None:
    """Note its rules and view on its spaces. A run's model that lacks them takes the run's."""
    stamps = {name: data[name].get(ATTRIBUTE) for name in ("observation_space", "action_space")}
    for name, stamp in stamps.items():
        if stamp:
            stamped(getattr(policy, name), Rules.from_options(stamp["rules"]), stamp["view"])
    run_policy = path.with_name(POLICY_FILE)
    if not any(stamps.values()) and path.name == MODEL_FILE and run_policy.exists():
        network = load_policy(run_policy)
        stamped(policy.action_space, network.rules, network.view)


def _array_in(entry: Description | None, shape: tuple[int, ...]) -> NDArray[np.floating] | None:
    """A pickled array of floats, read from its opcodes, which are never run."""
    if not entry:
        return None
    opcodes = pickletools.genops(base64.b64decode(entry[":serialized:"]))
    operands = [operand for _opcode, operand, _position in opcodes]
    float_types = [each for each in operands if each in ("f4", "f8")]
    buffers = [each for each in operands if isinstance(each, bytes | bytearray)]
    if not (float_types and buffers):
        return None
    numbers = max(buffers, key=len)  # Any other is a few bytes of NumPy's own.
    return np.frombuffer(numbers, float_types[0]).reshape(-1, *shape)


def _class_to_load(data: Description) -> str:
    """The class whose `load` opens it, as a user would write it."""
    if _is_from_sbx(data):
        return f"sbx.{_algorithm_of(data)}"
    return _algorithm_of(data)


def _algorithm_of(data: Description) -> str:
    """A zip does not name its algorithm, so this goes by what it holds."""
    for part, algorithm in _ALGORITHMS_BY_MODULE.items():
        if part in data["policy_class"]["__module__"]:
            return algorithm
    for option, algorithm in _ALGORITHMS_BY_OPTION.items():
        if option in data:
            return algorithm
    return "ALGORITHM"


def _is_from_sbx(data: Description) -> bool:
    """SBX is Stable-Baselines3 in JAX."""
    return bool(data["policy_class"]["__module__"].startswith("sbx."))
