"""`Lanes`: two vector registers of float64, for the few loops that LLVM cannot arrange well by itself.

Lanes take +, − and × with other Lanes, or with a float on their left. The functions here work only in kernels.
"""

import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, cast

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import extending
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.registry import cpu_target
from numba.core.typing.context import Context
from numba.core.typing.templates import Signature
from numba.extending import lower_builtin, models, register_model, type_callable

from .arrays import Floats
from .jit import inlined

LANES = 16 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_MASK = ir.VectorType(ir.IntType(1), LANES)
_SUFFIX = f"v{LANES}f64"  # of the names of LLVM's functions on them
_I32 = ir.IntType(32)


type Values = Sequence[Value]


class Lanes(Protocol):
    def __add__(self, other: Lanes) -> Lanes: ...

    def __sub__(self, other: Lanes) -> Lanes: ...

    def __mul__(self, other: Lanes) -> Lanes: ...

    def __rmul__(self, other: float) -> Lanes: ...


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


class Code[Result](NamedTuple):
    """How to compile a call that gives a `Result`."""

    signature: Signature
    generate: Callable[[BaseContext, IRBuilder, Signature, Values], Value | None]


def intrinsic[Result](function: Callable[..., Code[Result] | None]) -> Callable[..., Result]:
    """`function` takes numba's types, and says how to compile a call. Kernels call it with values."""
    return cast(Callable[..., Result], extending.intrinsic(prefer_literal=True)(function))


def address_of(
    context: BaseContext, builder: IRBuilder, kind: types.Array, vector: ir.Type, place: Values
) -> Value:
    """Of the vector at a place: an array and an index."""
    array, index = place
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(first, vector.as_pointer())


@intrinsic
def load(typing: object, row: types.Array, index: types.Type) -> Code[Lanes]:
    """`row[index : index + LANES]`, which must lie within the row's buffer."""

    def generate(context: BaseContext, builder: IRBuilder, _: Signature, arguments: Values) -> Value:
        return builder.load(address_of(context, builder, row, _VECTOR, arguments), typ=_VECTOR, align=8)

    return Code(_lanes(row, types.intp), generate)


@intrinsic
def store(typing: object, row: types.Array, index: types.Type, value: types.Type) -> Code[None]:
    def generate(context: BaseContext, builder: IRBuilder, _: Signature, arguments: Values) -> None:
        builder.store(arguments[2], address_of(context, builder, row, _VECTOR, arguments[:2]), align=8)

    return Code(types.none(row, types.intp, _lanes), generate)


def call_llvm(builder: IRBuilder, name: str, result: ir.Type, *arguments: Value, **flags: list[str]) -> Value:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments, **flags
    )


def _leading(
    context: BaseContext, builder: IRBuilder, kind: types.Array, row: Value
) -> tuple[Value, Value, Value]:
    """The address of a row, the lanes that lie within it, and their values."""
    address = address_of(context, builder, kind, _VECTOR, (row, _I32(0)))
    length = builder.extract_value(context.make_array(kind)(context, builder, row).shape, 0)
    mask = call_llvm(builder, f"get.active.lane.mask.v{LANES}i1.i64", _MASK, length.type(0), length)
    values = call_llvm(builder, f"masked.load.{_SUFFIX}.p0", _VECTOR, address, _I32(8), mask, _VECTOR(None))
    return address, mask, values


@intrinsic
def load_some(typing: object, row: types.Array) -> Code[Lanes]:
    """The start of a contiguous row, padded with zeros if it is short."""
    return Code(_lanes(row), lambda context, builder, _, values: _leading(context, builder, row, *values)[2])


@intrinsic
def _add_masked(typing: object, row: types.Array, value: types.Type) -> Code[None]:
    def generate(context: BaseContext, builder: IRBuilder, _: Signature, arguments: Values) -> None:
        address, mask, former = _leading(context, builder, row, arguments[0])
        sums = builder.fadd(former, arguments[1])
        call_llvm(builder, f"masked.store.{_SUFFIX}.p0", ir.VoidType(), sums, address, _I32(8), mask)

    return Code(types.none(row, _lanes), generate)


@inlined
def add_into(row: Floats, value: Lanes) -> None:
    """Add to the start of a contiguous row as many lanes as fit."""
    if len(row) >= LANES:  # a masked store is slow on some processors
        store(row, 0, load(row, 0) + value)
    else:
        _add_masked(row, value)


@intrinsic
def total(typing: object, value: types.Type) -> Code[float]:
    def generate(context: BaseContext, builder: IRBuilder, _: Signature, arguments: Values) -> Value:
        number = _VECTOR.element
        return call_llvm(
            builder, f"vector.reduce.fadd.{_SUFFIX}", number, number(-0.0), *arguments, fastmath=["reassoc"]
        )

    return Code(types.float64(_lanes), generate)


@intrinsic
def prefetch(typing: object, row: types.Array, index: types.Type) -> Code[None]:
    """Start fetching `row[index]` into the cache."""

    def generate(context: BaseContext, builder: IRBuilder, _: Signature, arguments: Values) -> None:
        array = context.make_array(row)(context, builder, arguments[0])
        address = cgutils.get_item_pointer(context, builder, row, array, arguments[1:])
        to_read, second_level, as_data = _I32(0), _I32(2), _I32(1)
        call_llvm(builder, "prefetch.p0", ir.VoidType(), address, to_read, second_level, as_data)

    return Code(types.none(row, types.intp), generate)


@intrinsic
def to_bits(typing: object, x: types.Type) -> Code[int]:
    """A float's bits, as an integer."""
    return Code(types.int64(types.float64), lambda _, builder, __, x: builder.bitcast(*x, ir.IntType(64)))


@intrinsic
def from_bits(typing: object, bits: types.Type) -> Code[float]:
    return Code(types.float64(types.int64), lambda _, builder, __, x: builder.bitcast(*x, ir.DoubleType()))


@inlined
def larger(size: float, other: float) -> float:
    """Of two that are not negative. They are ordered as their bits are, and a maximum of integers vectorises."""
    return from_bits(max(to_bits(size), to_bits(other)))


def _spread(builder: IRBuilder, value: Value) -> Value:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, LANES)(None))


@intrinsic
def splat(typing: object, value: types.Type) -> Code[Lanes]:
    return Code(_lanes(types.float64), lambda context, builder, signature, values: _spread(builder, *values))


@intrinsic
def stack_panel(typing: object, rows: types.IntegerLiteral) -> Code[Floats] | None:
    """An aligned (rows, LANES) array that lasts until the calling kernel returns. `rows` is a constant."""
    kind = types.Array(types.float64, 2, "C")

    def generate(context: BaseContext, builder: IRBuilder, _: Signature, arguments: Values) -> Value:
        buffer = cgutils.alloca_once(builder, ir.ArrayType(_VECTOR, rows.literal_value))
        buffer.align = 64
        array = context.make_array(kind)(context, builder)
        data = builder.bitcast(buffer, _VECTOR.element.as_pointer())
        shape = [cgutils.intp_t(rows.literal_value), cgutils.intp_t(LANES)]
        strides = [cgutils.intp_t(8 * LANES), cgutils.intp_t(8)]
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=8, meminfo=None)
        return array._getvalue()

    return Code(kind(rows), generate) if isinstance(rows, types.IntegerLiteral) else None


def _define(function: Callable[..., object], instruction: str) -> None:
    @type_callable(function)
    def result_type(typing: Context) -> Callable[[types.Type, types.Type], types.Type | None]:
        return lambda left, right: _lanes if right == _lanes and left in (_lanes, types.float64) else None

    def generate(context: BaseContext, builder: IRBuilder, call: Signature, arguments: Values) -> Value:
        left = arguments[0] if call.args[0] == _lanes else _spread(builder, arguments[0])
        return getattr(builder, instruction)(left, arguments[1], flags=["contract"])

    for left in _LanesType, types.float64:
        lower_builtin(function, left, _LanesType)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
