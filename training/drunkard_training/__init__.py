"""Training, evaluation, benchmarks and the `drunkard` command.

The public interface is the command and the names in `__init__.pyi`. They load on first use, so
that `drunkard --help` waits for neither Numba nor torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
