"""Compile kernels with Numba, through a disk cache that is never stale and never fatal.

Write kernels as plain loops: slice assignment and most NumPy functions add seconds to the first
run's compilation.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache

_DEFAULT_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}


def compile_kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate ``function`` to be compiled on its first call, and to run without the GIL.

    Parameters
    ----------
    function
        The kernel, or None to return a decorator with ``options``.
    **options
        Options of `numba.njit`. ``fastmath`` is true by default.
    """
    if function is None:
        return partial(compile_kernel, **options)
    options = _DEFAULT_OPTIONS | options
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError):  # Numba found no writable cache directory
        dispatcher._cache = _KernelCache(function, options)
    return dispatcher


class _KernelCache(FunctionCache):
    """Numba's cache, also keyed by what a kernel uses of other files. An error is a miss."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function)
        self._options = options

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise any type
            self._clear_index()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            self._clear_index()  # it may name a data file that holds an older kernel

    def _clear_index(self) -> None:
        with suppress(OSError):
            self.flush()

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        function = self._py_func
        inlined = b"".join(_serialize_code(function.__code__, function.__globals__))
        digest = hashlib.sha256(repr(self._options).encode() + inlined).hexdigest()
        return (*super()._index_key(sig, codegen), digest)


def _serialize_code(code: CodeType, namespace: dict[str, Any]) -> Iterator[bytes]:
    """Yield the bytecode of ``code``, and the constants and kernels that Numba compiles into it."""
    yield code.co_code + repr(code.co_names).encode()
    values = [*code.co_consts, *(namespace.get(name) for name in code.co_names)]
    for value in values:
        if isinstance(value, ModuleType) and not value.__name__.startswith(("numpy", "math")):
            values += [
                member
                for name in code.co_names
                if not isinstance(member := vars(value).get(name), ModuleType)
            ]
        elif isinstance(value, CodeType):
            yield from _serialize_code(value, namespace)
        elif callee := getattr(value, "py_func", None):
            yield from _serialize_code(callee.__code__, callee.__globals__)
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype} {value.shape}".encode() + value.tobytes()
        elif isinstance(value, tuple):
            values += value
        elif isinstance(value, int | float | complex | str | np.generic):
            yield f"{value!r},".encode()
