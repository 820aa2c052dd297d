"""exp and log without branches or library calls, so that a loop over rows vectorises. Good to a few ulp."""

import math

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import types
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature

from ..jit import inlined
from ..simd import Code, Values, from_bits, intrinsic, to_bits

LARGEST_EXPONENT = 700.0
_LN2 = math.log(2)
_LN2_REST = 2.3190468138462996e-17  # what `_LN2` lacks
_MANTISSA_BITS = 52
_BIASED = 2.0**_MANTISSA_BITS + 1023  # adding this leaves a whole number's biased exponent in the low bits
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13))
_ATANH_SERIES = tuple(2 / power for power in range(1, 20, 2))


@intrinsic
def _multiply_add(typing: object, a: types.Type, b: types.Type, c: types.Type) -> Code[float]:
    """a·b + c, which the compiler does not reorder."""

    def generate(context: BaseContext, builder: IRBuilder, _: Signature, values: Values) -> Value:
        kind = values[0].type
        shape = ir.FunctionType(kind, [kind] * 3)
        return builder.call(builder.module.declare_intrinsic("llvm.fmuladd", [kind], shape), values)

    return Code(a(a, a, a), generate)


@intrinsic
def _polynomial(typing: object, coefficients: types.UniTuple, x: types.Type) -> Code[float]:
    """Estrin's scheme, unrolled, from the constant term up. Horner's would make each step wait for the last."""

    def generate(context: BaseContext, builder: IRBuilder, _: Signature, values: Values) -> Value:
        terms, power = [builder.extract_value(values[0], i) for i in range(len(coefficients))], values[1]
        while len(terms) > 1:
            for i in range(len(terms) // 2):
                product = builder.fmul(terms.pop(i + 1), power, flags=["contract"])
                terms[i] = builder.fadd(product, terms[i], flags=["contract"])
            power = builder.fmul(power, power)
        return terms[0]

    return Code(x(coefficients, x), generate)


@inlined
def exp(x: float) -> float:
    """e^x = 2^k·e^r. Beyond ±LARGEST_EXPONENT it is zero below, and stays level above."""
    clipped = LARGEST_EXPONENT if x > LARGEST_EXPONENT else x
    k = np.rint(clipped * (1 / _LN2))
    r = _multiply_add(k, -_LN2_REST, _multiply_add(k, -_LN2, clipped))
    power = _polynomial(_EXP_SERIES, r) * from_bits(to_bits(k + _BIASED) << _MANTISSA_BITS)
    return 0.0 if x < -LARGEST_EXPONENT else power


@inlined
def log(x: float) -> float:
    """For a positive, finite and normal x."""
    return _log(x, x - 1)


@inlined
def log1p(x: float) -> float:
    return _log(1 + x, x)


@inlined
def _log(x: float, less_one: float) -> float:
    """x = 2^k·(1 + f) with f near zero, and log(1 + f) = 2·atanh(f ÷ (2 + f))."""
    k = (to_bits(x) - _ROOT_HALF) >> _MANTISSA_BITS
    f = from_bits(to_bits(x) - (k << _MANTISSA_BITS)) - 1 if k else less_one
    s = f / (2 + f)
    return float(np.int32(k)) * _LN2 + s * _polynomial(_ATANH_SERIES, s * s)
