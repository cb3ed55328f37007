"""The innermost loops of the kernel sweep, in LLVM's vector type, which keeps their sums in registers.

One piece of code serves every processor: its shapes follow from the width and the number of the host's vector
registers. A *line* is `LINE_VECTORS` registers' worth of numbers, one for each sample of a panel. Arrays are addresses.
numba's cache does not see an edit to this file: clear it after making one.
"""

import math
from collections.abc import Callable

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

_Built = tuple[Signature, Callable[..., None]]


def _host_registers() -> tuple[int, int]:
    """The bytes in a vector register, and how many there are, for the processor that numba compiles for."""
    features = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
    if "+avx512f" in features:
        return 64, 32
    if "+avx" in features:
        return 32, 16
    return 16, 16 if binding.get_process_triple().startswith("x86") else 32


VECTOR_BYTES, REGISTERS = _host_registers()
LINE_VECTORS = 8  # so many independent sums hide the latency of a multiply-add
LINE_BYTES = LINE_VECTORS * VECTOR_BYTES
BLOCK_SAMPLES = 6  # times BLOCK_VECTORS sums take three quarters of the registers, and leave room for the operands
BLOCK_VECTORS = REGISTERS // 8

EXPONENTIAL = 0  # in place of a degree
FLOOR = -600.0  # the least exponent, which keeps clear of slow subnormal numbers
SINGLE_FLOOR = -60.0  # the same for float32
REDUCED = math.log(2) / 2  # the largest argument of the series
# exp(r) from the highest power down. In float64 it is Taylor's, and in float32 Chebyshev's, which needs a term less.
SERIES = {
    64: [1 / math.factorial(power) for power in range(12, -1, -1)],
    32: [*np.polyfit(nodes := REDUCED * np.cos(np.pi * (np.arange(12) + 0.5) / 12), np.expm1(nodes) / nodes, 4), 1.0],
}
# The absolute error of exp(t) in float64, in roundoffs u. Reducing t by a one-word ln 2 moves it by 1.4u|t|, which is
# under 1 once multiplied by exp(t). The series' remainder is under 2.2, and Horner's rule adds under 3.9.
EXPONENTIAL_ROUNDINGS = 8


class _Vectors:
    """Writes instructions on `count` registers of one type of float, as if they were one long register."""

    def __init__(self, builder: ir.IRBuilder, real: ir.Type, count: int) -> None:
        self.builder = builder
        self.real = real
        self.bits = 32 if real == ir.FloatType() else 64
        self.bytes = count * VECTOR_BYTES
        self.type = ir.VectorType(real, self.bytes * 8 // self.bits)

    def _pointer(self, address: ir.Value, offset: int, kind: ir.Type) -> ir.Value:
        return self.builder.inttoptr(self.builder.add(address, address.type(offset)), kind.as_pointer())

    def entry(self, address: ir.Value, index: ir.Value, kind: ir.Type | None = None) -> ir.Value:
        """One number of an array."""
        return self.builder.load(self.builder.gep(self._pointer(address, 0, kind or self.real), [index]))

    def load(self, address: ir.Value, offset: int = 0) -> ir.Value:
        return self.builder.load(self._pointer(address, offset, self.type), align=4)

    def store(self, value: ir.Value, address: ir.Value, offset: int = 0) -> None:
        self.builder.store(value, self._pointer(address, offset, self.type), align=4)

    def spread(self, scalar: ir.Value) -> ir.Value:
        one = self.builder.insert_element(self.type(None), scalar, cgutils.int32_t(0))
        return self.builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, self.type.count)(None))

    def constant(self, value: float) -> ir.Value:
        return self.spread(self.real(float(value)))

    def multiply_add(self, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
        """The flags also keep numba from adding its own, which would let the sums be reordered."""
        return self.builder.fadd(self.builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    def exponential(self, t: ir.Value) -> ir.Value:
        """exp(t) = 2ᵏ·exp(t − k ln 2), for t up to about 0. Adding `rounder` leaves k in the sum's lowest bits."""
        builder = self.builder
        mantissa = int(np.finfo(f"float{self.bits}").nmant)
        rounder = self.constant(1.5 * 2.0**mantissa)
        floor = self.constant(SINGLE_FLOOR if self.bits == 32 else FLOOR)
        t = builder.select(builder.fcmp_ordered(">", t, floor), t, floor)
        rounded = self.multiply_add(t, self.constant(1 / math.log(2)), rounder)
        reduced = self.multiply_add(builder.fsub(rounded, rounder, flags=["nsz"]), self.constant(-math.log(2)), t)
        value, *terms = map(self.constant, SERIES[self.bits])
        for term in terms:
            value = self.multiply_add(value, reduced, term)
        whole = ir.VectorType(ir.IntType(self.bits), self.type.count)
        octaves = builder.shl(builder.bitcast(rounded, whole), whole([mantissa] * whole.count))
        return builder.bitcast(builder.add(builder.bitcast(value, whole), octaves), self.type)


@intrinsic
def block_of_products(
    _: object,
    out: types.Integer,
    base: types.Integer,
    panel: types.Integer,
    offsets: types.Integer,
    samples: types.Integer,
    count: types.Integer,
    like: types.Float,
) -> _Built:
    """For each of a few dense samples, a line of out = base + its offset + Σ sample[k]·panel[k] over k < count.

    Each part of the panel that is loaded serves all of the samples. `samples` holds their addresses, and the numbers
    have the type of `like`.
    """

    def build(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: list[ir.Value]) -> None:
        out, base, panel, offsets_at, samples_at, count, like = arguments
        vectors = _Vectors(builder, like.type, BLOCK_VECTORS)
        offsets = [vectors.entry(offsets_at, count.type(k)) for k in range(BLOCK_SAMPLES)]
        samples = [vectors.entry(samples_at, count.type(k), count.type) for k in range(BLOCK_SAMPLES)]
        with cgutils.for_range(builder, count.type(LINE_BYTES // vectors.bytes)) as part:
            across = builder.mul(part.index, count.type(vectors.bytes))
            first = vectors.load(builder.add(base, across))
            sums = [cgutils.alloca_once_value(builder, builder.fadd(first, vectors.spread(one))) for one in offsets]
            with cgutils.for_range(builder, count) as loop:
                down = builder.mul(loop.index, count.type(LINE_BYTES))
                feature = vectors.load(builder.add(builder.add(panel, across), down))
                for total, sample in zip(sums, samples, strict=True):
                    value = vectors.spread(vectors.entry(sample, loop.index))
                    builder.store(vectors.multiply_add(value, feature, builder.load(total)), total)
            for line, total in enumerate(sums):
                vectors.store(builder.load(total), builder.add(out, across), line * LINE_BYTES)

    return types.void(*[types.intp] * 6, like), build


@intrinsic
def line_of_products(
    _: object,
    out: types.Integer,
    base: types.Integer,
    offset: types.Float,
    values: types.Integer,
    panel: types.Integer,
    place: types.Integer,
    indices: types.Integer,
    count: types.Integer,
) -> _Built:
    """For one sparse sample, the line out = base + offset + Σ values[k]·panel[place[indices[k]]] over k < count."""

    def build(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: list[ir.Value]) -> None:
        out, base, offset, values, panel, place, indices, count = arguments
        vectors = _Vectors(builder, offset.type, LINE_VECTORS)
        total = cgutils.alloca_once_value(builder, builder.fadd(vectors.load(base), vectors.spread(offset)))
        with cgutils.for_range(builder, count) as loop:
            line = vectors.entry(place, vectors.entry(indices, loop.index, cgutils.int32_t), cgutils.int32_t)
            down = builder.mul(builder.zext(line, count.type), count.type(LINE_BYTES))
            value = vectors.spread(vectors.entry(values, loop.index))
            feature = vectors.load(builder.add(panel, down))
            builder.store(vectors.multiply_add(value, feature, builder.load(total)), total)
        vectors.store(builder.load(total), out)

    return types.void(types.intp, types.intp, offset, *[types.intp] * 5), build


@intrinsic
def apply_to_lines(
    _: object, lines: types.Integer, count: types.Integer, degree: types.Integer, like: types.Float
) -> _Built:
    """Turn products into kernel values, in place: their power, or their exponential. They have the type of `like`."""

    def build(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: list[ir.Value]) -> None:
        lines, count, degree, like = arguments
        vectors = _Vectors(builder, like.type, BLOCK_VECTORS)
        stop = builder.add(lines, builder.mul(count, count.type(LINE_BYTES)))
        with builder.if_else(builder.icmp_signed("==", degree, degree.type(EXPONENTIAL))) as (exponential, power):
            with exponential, cgutils.for_range_slice(builder, lines, stop, count.type(vectors.bytes)) as (at, _):
                vectors.store(vectors.exponential(vectors.load(at)), at)
            with power, cgutils.for_range_slice(builder, lines, stop, count.type(vectors.bytes)) as (at, _):
                factor = vectors.load(at)
                value = cgutils.alloca_once_value(builder, factor)
                with cgutils.for_range(builder, builder.sub(degree, degree.type(1))):
                    builder.store(builder.fmul(builder.load(value), factor, flags=["nsz"]), value)
                vectors.store(builder.load(value), at)

    return types.void(types.intp, types.intp, types.intp, like), build
