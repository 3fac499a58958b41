"""Quinlan's C4.5 decision trees, compiled with Numba."""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi load on first use, so that `c45jit --help` does not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
