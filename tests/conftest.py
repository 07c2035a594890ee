import signal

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
