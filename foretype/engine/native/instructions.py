"""What three functions of `views` are once compiled: a single instruction each, or none."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from foretype.engine import views


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, view: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = context.make_array(view)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(items, [arguments[1]]), ir.IntType(8).as_pointer())
        given = [address, *map(ir.IntType(32), (0, 3, 1))]  # to read, into every cache, as data
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in given])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), given)
        return context.get_dummy_value()

    return numba.void(view, numba.int64), emit


INSTRUCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {
    views.prefetch: lambda view, index: _prefetch(view, index),
    views.lowest_bit: lambda bits: trailing_zeros(bits),
    views.unsigned: lambda number: np.uint64(number),
}
