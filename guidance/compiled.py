"""How the walk's functions are compiled."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numba
from numba.extending import intrinsic

from gazeforage.code_cache import cached_jit

SUMS = 4  # that a dot product keeps apart
# No NaN or infinity ever enters these loops, which is what lets them run in vector registers.
compiled = cached_jit(fastmath=True, nogil=True, error_model="numpy")
inlined = numba.njit(fastmath=True, forceinline=True, error_model="numpy", no_cpython_wrapper=True)


def dot_over(subsets: Sequence[Sequence[int]]) -> Any:
    """A dot product of two tuples as straight-line code, since a loop would stop vectorisation.

    Its third argument is a tuple of length n, which picks the entries `subsets[n - 1]` when the
    code is compiled. The other entries are then never computed.
    """

    @intrinsic
    def dot(_typing: Any, first: Any, second: Any, subset: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, tuples: Any) -> Any:
            # One long sum would wait on itself, and "fast" would let the compiler make one.
            add, multiply = (partial(f, flags=["contract"]) for f in (builder.fadd, builder.fmul))
            products = [
                multiply(*(builder.extract_value(values, index) for values in tuples[:2]))
                for index in subsets[len(subset) - 1]
            ]
            return reduce(add, [reduce(add, products[n::SUMS]) for n in range(SUMS)])

        return first.dtype(first, second, subset), emit

    return dot


@intrinsic
def float_of_bits(_typing: Any, bits: Any) -> Any:
    """The float32 that has the bits of an int32."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(numba.float32))

    return numba.float32(numba.int32), emit
