"""`Sums`: a vector register of int32, which gathers products of bytes with int16s, two to a lane.

x86 and Arm both have an instruction for that, which LLVM picks only if the loop is spelt out as it is here.
The functions work only in kernels.
"""

from typing import NewType

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import types
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.extending import models, register_model

from ...problems.simd import LANES, Code, Values, address_of, call_llvm, intrinsic

Sums = NewType("Sums", object)
_I32 = ir.IntType(32)
_VECTOR = ir.VectorType(_I32, LANES)


class _SumsType(types.Type):
    pass


_sums = _SumsType("Sums")
register_model(_SumsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _load(
    context: BaseContext, builder: IRBuilder, kind: types.Array, bits: int, count: int, place: Values
) -> Value:
    vector = ir.VectorType(ir.IntType(bits), count)
    return builder.load(address_of(context, builder, kind, vector, place), typ=vector, align=1)


@intrinsic
def no_sums(typing: object) -> Code[Sums]:
    return Code(_sums(), lambda *_: _VECTOR(None))


@intrinsic
def add_pairs(
    typing: object, sums: types.Type, codes: types.Array, at: types.Type, shorts: types.Array, to: types.Type
) -> Code[Sums]:
    """Lane k gains the products of entries 2k and 2k + 1 of `codes[at:]` with those of `shorts[to:]`."""

    def generate(context: BaseContext, builder: IRBuilder, _: Signature, values: Values) -> Value:
        wide = ir.VectorType(_I32, 2 * LANES)
        left = builder.sext(_load(context, builder, codes, 8, 2 * LANES, values[1:3]), wide)
        right = builder.sext(_load(context, builder, shorts, 16, 2 * LANES, values[3:]), wide)
        products = builder.mul(left, right)
        even, odd = (
            builder.shuffle_vector(products, products, _VECTOR(list(range(first, 2 * LANES, 2))))
            for first in (0, 1)
        )
        return builder.add(values[0], builder.add(even, odd))

    return Code(_sums(_sums, codes, types.intp, shorts, types.intp), generate)


@intrinsic
def total_of(typing: object, sums: types.Type) -> Code[int]:
    def generate(context: BaseContext, builder: IRBuilder, _: Signature, values: Values) -> Value:
        return call_llvm(builder, f"vector.reduce.add.v{LANES}i32", _I32, *values)

    return Code(types.int32(_sums), generate)


@intrinsic
def add_sums(typing: object, row: types.Array, index: types.Type, sums: types.Type) -> Code[None]:
    """Add the lanes to `row[index : index + LANES]`, of int32."""

    def generate(context: BaseContext, builder: IRBuilder, _: Signature, values: Values) -> None:
        added = builder.add(_load(context, builder, row, 32, LANES, values[:2]), values[2])
        builder.store(added, address_of(context, builder, row, _VECTOR, values[:2]), align=1)

    return Code(types.none(row, types.intp, _sums), generate)
