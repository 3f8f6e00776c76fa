"""Vectors for Numba kernels, where the compiler does not find them itself.

These are LLVM's generic vectors, which it maps to whatever the processor has. They work with +, - and *,
and are quick only if their width is a power of two.
Numba's disk cache does not notice edits here: touch the modules that use them.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

# For the helpers of kernels: a call would pass arrays and vectors through memory.
inlined = njit(inline="always")


class Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"{dtype}x{width}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width))


def _address(context: Any, builder: Any, array_type: Any, values: Any, vector_type: Any) -> Any:
    array, start = values[:2]
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), vector_type.as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, start: Any, width: Any) -> Any:
    """``array.ravel()[start : start + width]`` of a contiguous array. The width is a constant, or a vector's."""
    lanes = Lanes(array.dtype, width.width if isinstance(width, Lanes) else width.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, context.get_value_type(lanes)), align=1)

    return lanes(array, types.intp, width), emit


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, values[2].type), align=1)

    return types.none(array, types.intp, lanes), emit


@intrinsic(prefer_literal=True)
def spread(_: Any, value: Any, width: Any) -> Any:
    """One value in every lane."""
    lanes = Lanes(value, width.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        empty = context.get_value_type(lanes)(None)
        one = builder.insert_element(empty, values[0], cgutils.int32_t(0))
        return builder.shuffle_vector(one, empty, ir.VectorType(cgutils.int32_t, lanes.width)(None))

    return lanes(value, width), emit


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    """The smaller of two vectors of unsigned integers, lane by lane."""
    return a(a, b), lambda context, builder, _, pair: builder.select(builder.icmp_unsigned("<", *pair), *pair)


@intrinsic
def smallest(_: Any, lanes: Any) -> Any:
    """The least value in a vector of unsigned integers."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind, name = values[0].type, f"llvm.vector.reduce.umin.v{lanes.width}i{lanes.dtype.bitwidth}"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind.element, [kind]), name)
        return builder.call(function, values)

    return lanes.dtype(lanes), emit


@intrinsic
def bits_at_most(_: Any, a: Any, b: Any) -> Any:
    """An integer whose bit k says whether a[k] <= b[k], for unsigned lanes."""

    def emit(context: Any, builder: Any, _: Any, pair: Any) -> Any:
        bits = builder.bitcast(builder.icmp_unsigned("<=", *pair), ir.IntType(a.width))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(a, b), emit


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, _, values: builder.cttz(values[0], cgutils.false_bit)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        name = f"f{instruction}" if isinstance(a.dtype, types.Float) else instruction
        return a(a, b), lambda context, builder, _, pair: getattr(builder, name)(*pair)

    @overload(operation)
    def _(a, b):  # type: ignore[no-untyped-def]  # Numba wants the same signature inside and out
        if isinstance(a, Lanes) and a == b:
            return lambda a, b: apply(a, b)
        return None


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
