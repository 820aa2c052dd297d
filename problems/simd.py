"""`Lanes`: two vector registers of float64, for the few loops that LLVM cannot arrange well by itself.

Lanes take +, − and × with other Lanes, or with a float on their left. The functions here work only in kernels.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

from .jit import inlined

LANES = 16 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_MASK = ir.VectorType(ir.IntType(1), LANES)
_SUFFIX = f"v{LANES}f64"  # of the names of LLVM's functions on them
_I32 = ir.IntType(32)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def intrinsic(function: Any) -> Any:
    """`function` takes types, and returns a signature and a generator of LLVM code. Kernels call it with values."""
    return extending.intrinsic(prefer_literal=True)(function)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(first, _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, row: Any, index: Any) -> Any:
    """`row[index : index + LANES]`, which must lie within the row's buffer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, row, *arguments), typ=_VECTOR, align=8)

    return _lanes(row, types.intp), generate


@intrinsic
def store(typing: Any, row: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, row, *arguments[:2]), align=8)

    return types.none(row, types.intp, _lanes), generate


def _call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments, **flags
    )


def _leading(context: Any, builder: Any, kind: Any, row: Any) -> tuple[Any, Any, Any]:
    """The address of a row, the lanes that lie within it, and their values."""
    address = _address(context, builder, kind, row, _I32(0))
    length = builder.extract_value(context.make_array(kind)(context, builder, row).shape, 0)
    mask = _call(builder, f"get.active.lane.mask.v{LANES}i1.i64", _MASK, length.type(0), length)
    values = _call(builder, f"masked.load.{_SUFFIX}.p0", _VECTOR, address, _I32(8), mask, _VECTOR(None))
    return address, mask, values


@intrinsic
def load_some(typing: Any, row: Any) -> Any:
    """The start of a contiguous row, padded with zeros if it is short."""
    return _lanes(row), lambda context, builder, _, arguments: _leading(context, builder, row, *arguments)[2]


@intrinsic
def _add_masked(typing: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, mask, former = _leading(context, builder, row, arguments[0])
        sums = builder.fadd(former, arguments[1])
        _call(builder, f"masked.store.{_SUFFIX}.p0", ir.VoidType(), sums, address, _I32(8), mask)

    return types.none(row, _lanes), generate


@inlined
def add_into(row: Any, value: Any) -> None:
    """Add to the start of a contiguous row as many lanes as fit."""
    if len(row) >= LANES:  # a masked store is slow on some processors
        store(row, 0, load(row, 0) + value)
    else:
        _add_masked(row, value)


@intrinsic
def total(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = _VECTOR.element
        return _call(
            builder, f"vector.reduce.fadd.{_SUFFIX}", number, number(-0.0), *arguments, fastmath=["reassoc"]
        )

    return types.float64(_lanes), generate


@intrinsic
def prefetch(typing: Any, row: Any, index: Any) -> Any:
    """Start fetching `row[index]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(row)(context, builder, arguments[0])
        address = cgutils.get_item_pointer(context, builder, row, array, arguments[1:])
        to_read, second_level, as_data = _I32(0), _I32(2), _I32(1)
        _call(builder, "prefetch.p0", ir.VoidType(), address, to_read, second_level, as_data)

    return types.none(row, types.intp), generate


@intrinsic
def bits(typing: Any, x: Any) -> Any:
    """A float's bits as an integer, or the reverse."""
    other = types.int64 if x == types.float64 else types.float64
    return other(x), lambda context, builder, _, values: builder.bitcast(
        *values, context.get_value_type(other)
    )


@inlined
def larger(size: float, other: float) -> float:
    """Of two that are not negative. They are ordered as their bits are, and a maximum of integers vectorises."""
    return bits(max(bits(size), bits(other)))  # type: ignore[no-any-return]


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, LANES)(None))


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    return _lanes(types.float64), lambda context, builder, signature, arguments: _spread(builder, *arguments)


@intrinsic
def stack_panel(typing: Any, rows: Any) -> Any:
    """An aligned (rows, LANES) array that lasts until the calling kernel returns. `rows` is a constant."""
    kind = types.Array(types.float64, 2, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        buffer = cgutils.alloca_once(builder, ir.ArrayType(_VECTOR, rows.literal_value))
        buffer.align = 64
        array = context.make_array(kind)(context, builder)
        data = builder.bitcast(buffer, _VECTOR.element.as_pointer())
        shape = [cgutils.intp_t(rows.literal_value), cgutils.intp_t(LANES)]
        strides = [cgutils.intp_t(8 * LANES), cgutils.intp_t(8)]
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=8, meminfo=None)
        return array._getvalue()

    return (kind(rows), generate) if isinstance(rows, types.IntegerLiteral) else None


def _define(function: Any, instruction: str) -> None:
    @type_callable(function)
    def result_type(typing: Any) -> Any:
        return lambda left, right: _lanes if right == _lanes and left in (_lanes, types.float64) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left = arguments[0] if signature.args[0] == _lanes else _spread(builder, arguments[0])
        return getattr(builder, instruction)(left, arguments[1], flags=["contract"])

    for left in _LanesType, types.float64:
        lower_builtin(function, left, _LanesType)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
