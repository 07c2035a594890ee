import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

# The first example may wait for the compiler, so nothing is timed.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A test run started in the background ignores Ctrl-C, and the processes that it starts would too.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config):
    """Left alone, all workers would compile the same kernels at the same time."""
    command = [sys.executable, "-m", "tests.warm_up"]
    for process in [subprocess.Popen([*command, n], cwd=config.rootpath) for n in "234"]:
        process.wait()
