"""How the walk's functions are compiled."""

from typing import Any

import numba
from numba.extending import intrinsic

from gazeforage.code_cache import cached_jit

# No NaN or infinity ever enters these loops, which is what lets them run in vector registers.
compiled = cached_jit(fastmath=True, nogil=True, error_model="numpy")
inlined = numba.njit(fastmath=True, forceinline=True, error_model="numpy", no_cpython_wrapper=True)


@intrinsic
def dot(_typing: Any, first: Any, second: Any) -> Any:
    """The dot product of two tuples as straight-line code: a loop would stop vectorisation."""

    def emit(_context: Any, builder: Any, _signature: Any, pair: Any) -> Any:
        sums: list[Any] = []
        for index in range(len(first)):
            product = builder.fmul(*(builder.extract_value(t, index) for t in pair), flags=["fast"])
            sums = [builder.fadd(sums[0], product, flags=["fast"]) if sums else product]
        return sums[0]

    return first.dtype(first, second), emit


@intrinsic
def times(_typing: Any, first: Any, second: Any) -> Any:
    """Two tuples multiplied entry by entry, as straight-line code in which zeros cost nothing."""

    def emit(_context: Any, builder: Any, _signature: Any, pair: Any) -> Any:
        result = pair[0]
        for index in range(len(first)):
            product = builder.fmul(*(builder.extract_value(t, index) for t in pair), flags=["fast"])
            result = builder.insert_value(result, product, index)
        return result

    return first(first, second), emit
