import os
import signal

from hypothesis import HealthCheck, settings

# The suite tests the machine code, in the processes that it starts too. See test_plain_start.py.
os.environ["DRUNKARD_COMPILE_AT_ONCE"] = "1"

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
