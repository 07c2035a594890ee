"""What the compiled code is built from. Nothing here knows the rules."""

from drunkard_env._engine.machine import vectors  # noqa: F401  (it registers its machine code)
