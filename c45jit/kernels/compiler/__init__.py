"""What makes a Python function a kernel. Only this package uses Numba's private interfaces."""

from c45jit.kernels.compiler.decorators import inlined, kernel, on_demand
from c45jit.kernels.compiler.structs import UNSET, Struct, address_of

__all__ = ["UNSET", "Struct", "address_of", "inlined", "kernel", "on_demand"]
