"""The Numba decorator for all compiled kernels."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

lazy import numba


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on its first call, and cache it on disk if a directory is writable.

    There is no fastmath: reordered arithmetic would make scores depend on the processor.
    """
    compile_function = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return cast(Function, compile_function(cache=True))
    except RuntimeError:
        # NUMBA_CACHE_DIR, __pycache__ and the user's cache directory are all unwritable. The shared
        # temporary directory is no substitute: loading a cache file executes its contents.
        return cast(Function, compile_function(cache=False))
