"""The `@kernel` decorator, which owns the Numba options."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.typing.templates import make_concrete_template

from c45jit.errors import C45Error
from c45jit.kernels.compiler.cache import KERNELS, DiskCache
from c45jit.kernels.compiler.spans import numba_type

Function = TypeVar("Function", bound=Callable[..., Any])


def compile_function(function: Any, signature: Any, cache_key: str | None, **options: Any) -> Any:
    """Compile for one signature and return the dispatcher. A `cache_key` of None skips the disk."""
    if numba.config.DISABLE_JIT:
        raise C45Error(
            "NUMBA_DISABLE_JIT is set, but c45jit's kernels run only as machine code. Unset it."
        )
    dispatcher = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)
    if cache_key is not None:
        dispatcher._cache = DiskCache(function, cache_key)
    dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


class _LinkedOnly(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only linked into other kernels.

    Numba would optimise it and make machine code anew at each level of calls, which doubles the
    time of a first run.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


# With one override and not the other, a Numba that has renamed either might not link the code.
_CAN_SKIP = all(hasattr(JITCodeLibrary, name) for name in vars(_LinkedOnly) if "final" in name)


class _Kernel:
    """A function that is compiled at its first use, for the types in its annotations."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        update_wrapper(self, function)
        self._function, self._inline = function, inline

    @cached_property
    def _signature(self) -> Any:
        *parameters, result = map(numba_type, self._function.__annotations__.values())
        return result(*parameters)

    @cached_property
    def _numba_type_(self) -> Any:
        """Makes it callable from other kernels, whose machine code will include it."""
        flags, signature, name = Flags(), self._signature, self._function.__name__
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.no_rewrites, flags.forceinline = False, True, self._inline
        flags.error_model = "numpy"
        typing, target = cpu_target.typing_context, cpu_target.target_context
        part = (_LinkedOnly if _CAN_SKIP else JITCodeLibrary)(target.codegen(), name)
        result = compile_extra(
            typing, target, self._function, signature.args, signature.return_type, flags, {}, part
        )
        target.insert_user_function(self, result.fndesc, [part])
        return numba.types.Function(make_concrete_template(name, self, [signature]))

    @cached_property
    def _entry_point(self) -> Any:
        # The cache notices edits to this package's kernels only.
        key = "" if KERNELS in Path(self._function.__code__.co_filename).parents else None
        # Without its runtime, Numba neither allocates nor counts references.
        self._outer = compile_function(
            self._function, self._signature, key, nogil=True, _nrt=False, no_rewrites=True
        )
        return self._outer.overloads[self._signature.args].entry_point

    @cached_property
    def _checks(self) -> list[tuple[int, Any, str]]:
        parameters = enumerate(
            zip(self._signature.args, self._function.__annotations__, strict=False)
        )
        return [(at, kind.check, name) for at, (kind, name) in parameters if hasattr(kind, "check")]

    def __call__(self, *args: Any) -> Any:
        for at, check, name in self._checks:
            check(args[at], name)
        return self._entry_point(*args)


def kernel(function: Function) -> Function:
    """Compile a function without the GIL, cached on disk. It must not allocate or recurse."""
    return cast(Function, _Kernel(function, inline=False))


def inlined(function: Function) -> Function:
    """Like `kernel`, for a small function that belongs inside its callers' loops."""
    return cast(Function, _Kernel(function, inline=True))
