"""What a result was made with."""

import importlib.metadata
import platform

_PACKAGES = (
    *("drunkard-env", "gymnasium", "numba", "numpy"),
    *("sb3-contrib", "scipy", "stable-baselines3", "torch"),
)


def versions() -> dict[str, str]:
    """Those of Python and of the packages that a figure can depend on, and the platform."""
    found = {name: importlib.metadata.version(name) for name in _PACKAGES}
    return found | {
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }
