"""The compiled loop behind the polynomial and Gaussian kernels.

A panel is a few samples, transposed, so that one vector register holds one feature of many of them. The other
samples stream past it a tile at a time: products first, then the kernel's function and the weighted sum while the
tile is still in the fastest cache. The same code is compiled for float32 and for float64.
"""

import math
import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ..._util.arrays import Array, Matrix
from ..._util.double_double import two_sum
from ..._util.machine import compiled, compiled_in_place, compiled_part
from .rows import CACHE_LINE, Rows
from .vectors import BLOCK_SAMPLES, LINE_BYTES, apply_to_lines, block_of_products, line_of_products

ROOMS = 8  # working memories that are kept: one for each thread and shape in use
LARGEST_KEPT = 2**23  # bytes. The sweep that needs a larger one takes far longer than making it
TILE_ROWS = 4 * BLOCK_SAMPLES  # with a panel, a tile of this height fits the fastest cache
TRANSPOSED = 8  # dense samples that are read side by side: few enough for the processor to follow each
COUNTING = np.arange(TILE_ROWS, dtype=np.int32)
ZEROS, OFFSETS, FIRST_FEATURE = range(3)  # the lines of a panel


class PackedSamples(NamedTuple):
    """The fields of `Rows`, and each sample's offset."""

    values: Array
    indices: Array
    starts: Array
    width: int
    dense: bool
    offsets: Array

    @classmethod
    def of(cls, X: Matrix, offsets: Array) -> "PackedSamples":
        return cls(*Rows.of(X), offsets)


@compiled
def apply_function(products: Array, degree: int) -> None:
    """Turn a flat array of products into kernel values, in place."""
    lanes = LINE_BYTES // products.itemsize
    whole = len(products) // lanes
    last = np.zeros(lanes, products.dtype)
    for k in range(len(products) - whole * lanes):
        last[k] = products[whole * lanes + k]
    apply_to_lines(products.ctypes.data, whole, degree, last[0])
    apply_to_lines(last.ctypes.data, 1, degree, last[0])
    for k in range(len(products) - whole * lanes):
        products[whole * lanes + k] = last[k]


@compiled_part
def fill_panel(panel: Array, place: Array, features: Array, A: PackedSamples, rows: Array, starts: Array) -> int:
    """Transpose the samples into the panel, and return how many of its lines they use. `starts` is working memory.

    Each feature that occurs gets a line: `features` lists them, and `place` is its inverse, ZEROS for the rest.
    """
    for lane in range(panel.shape[1]):
        row = rows[min(lane, len(rows) - 1)]
        panel[OFFSETS, lane] = A.offsets[row]
        starts[lane] = A.starts[row]
    if A.dense:
        for first in range(0, len(rows), TRANSPOSED):
            some = starts[first:]
            for feature in range(A.width):
                line = panel[FIRST_FEATURE + feature, first:]
                for lane in range(TRANSPOSED):
                    line[lane] = A.values[np.uint64(some[lane] + feature)]
        for feature in range(A.width):
            place[feature] = FIRST_FEATURE + feature
            features[FIRST_FEATURE + feature] = feature
        return FIRST_FEATURE + A.width
    used = FIRST_FEATURE
    for lane in range(len(rows)):
        for at in range(np.uint64(starts[lane]), np.uint64(A.starts[rows[lane] + 1])):
            column = np.uint32(A.indices[at])
            if place[column] == ZEROS:
                place[column] = used
                features[used] = column
                for other in range(panel.shape[1]):
                    panel[used, other] = 0
                used += 1
            panel[np.uint32(place[column]), lane] = A.values[at]
    return used


@compiled_part
def fill_tile(
    tile: Array, panel: Array, place: Array, B: PackedSamples, columns: Array, offsets: Array, addresses: Array
) -> None:
    """A line of x·z + offset(x) + offset(z) for each of these samples z of B, over the panel's samples x.

    `offsets` and `addresses` are working memory.
    """
    size = panel.itemsize
    base = panel.ctypes.data + OFFSETS * LINE_BYTES
    if not B.dense:
        for k, j in enumerate(columns):
            values = B.values.ctypes.data + size * B.starts[j]
            indices = B.indices.ctypes.data + 4 * B.starts[j]
            count = B.starts[j + 1] - B.starts[j]
            out = tile.ctypes.data + k * LINE_BYTES
            line_of_products(out, base, B.offsets[j], values, panel.ctypes.data, place.ctypes.data, indices, count)
        return
    for k in range(TILE_ROWS):  # the last sample also fills what is left of its block
        j = columns[min(k, len(columns) - 1)]
        offsets[k] = B.offsets[j]
        addresses[k] = np.intp(B.values.ctypes.data) + size * B.starts[j]
    for top in range(0, len(columns), BLOCK_SAMPLES):
        out = tile.ctypes.data + top * LINE_BYTES
        block_of_products(
            out, base, base + LINE_BYTES, offsets[top:].ctypes.data, addresses[top:].ctypes.data, B.width, offsets[0]
        )


@compiled_in_place
def differences(
    out: Array, panel: Array, used: int, place: Array, B: PackedSamples, j: int, z: Array, root: float
) -> None:
    """out = −½‖root·(x − z)‖² for each x of the panel, and sample j of B. Nothing is rounded before x − z."""
    scale = out.dtype.type(root * math.sqrt(0.5))
    elsewhere = 0.0
    for k in range(used):
        z[k] = 0
    for at in range(B.starts[j], B.starts[j + 1]):
        k = place[at - B.starts[j] if B.dense else B.indices[at]]
        z[k] = B.values[at]
        elsewhere += (scale * B.values[at]) ** 2 if k == ZEROS else 0.0
    for lane in range(len(out)):
        out[lane] = -elsewhere
    for k in range(FIRST_FEATURE, used):
        other = z[k]
        for lane in range(len(out)):
            step = (panel[k, lane] - other) * scale
            out[lane] -= step * step


@compiled_in_place
def sweep(
    A: PackedSamples,
    rows: Array,
    B: PackedSamples,
    columns: Array,
    degree: int,
    root: float,
    coef: Array,
    sums: Array,
    out: Array,
    room: tuple[Array, ...],
) -> None:
    """sums += coef @ k(B[columns], A[rows]) or, if `coef` has no rows, `out` gets the kernel values themselves.

    If `root` is not 0, the exponent is −½‖root·(x − z)‖², from differences. A single sum in float64 is compensated, so
    that its rounding does not grow with the number of tiles.
    """
    panel, tile, spare, z, place, features, lost, starts = room
    compensated = len(coef) == 1 and panel.itemsize == 8
    lanes = panel.shape[1]
    zero = panel[ZEROS, 0]
    counting = COUNTING.ctypes.data
    for first in range(0, len(rows), lanes):
        filled = min(lanes, len(rows) - first)
        used = fill_panel(panel, place, features, A, rows[first : first + filled], starts)
        for lane in range(filled):
            lost[lane] = 0
        for top in range(0, len(columns), TILE_ROWS):
            height = min(TILE_ROWS, len(columns) - top)
            if root:
                for k in range(height):
                    differences(tile[k], panel, used, place, B, columns[top + k], z, root)
            else:
                fill_tile(tile, panel, place, B, columns[top : top + height], spare, starts)
            apply_to_lines(tile.ctypes.data, height, degree, zero)
            for k in range(len(coef)):
                factors = coef[k, top:].ctypes.data
                lines = tile.ctypes.data
                line_of_products(spare.ctypes.data, panel.ctypes.data, zero, factors, lines, counting, counting, height)
                total = sums[k, first:]
                if compensated:
                    for lane in range(filled):
                        total[lane], error = two_sum(total[lane], np.float64(spare[lane]))
                        lost[lane] += error
                else:
                    for lane in range(filled):
                        total[lane] += spare[lane]
            for k in range(0 if len(coef) else height):
                source = tile[k]
                target = out[top + k, first:]
                for lane in range(filled):
                    target[lane] = source[lane]
        for lane in range(filled if compensated else 0):
            sums[0, first + lane] += lost[lane]
        for k in range(FIRST_FEATURE, used):
            place[features[k]] = ZEROS


def make_room(A: PackedSamples, longest: int) -> tuple[Array, ...]:
    """This thread's working memory for a sweep over samples with at most `longest` stored features."""
    height = FIRST_FEATURE + min(A.width, LINE_BYTES // A.values.itemsize * longest)
    room = _room if height * LINE_BYTES <= LARGEST_KEPT else _room.__wrapped__
    return room(threading.get_ident(), A.values.dtype, A.width, height)


@lru_cache(maxsize=ROOMS)
def _room(thread: int, dtype: DTypeLike, width: int, height: int) -> tuple[Array, ...]:
    memory = np.zeros((height + 2 * TILE_ROWS + 1) * LINE_BYTES, np.uint8)
    aligned = memory[-memory.ctypes.data % CACHE_LINE :]  # so that no vector straddles two cache lines
    lines = aligned[: len(memory) - LINE_BYTES].reshape(-1, LINE_BYTES).view(dtype)
    panel = lines[:height]
    tile = lines[height:-TILE_ROWS]
    spare = lines[-TILE_ROWS:].ravel()
    z = np.empty(height, dtype)
    place = np.zeros(width, np.int32)
    features = np.empty(height, np.int32)
    lanes = panel.shape[1]
    return panel, tile, spare, z, place, features, np.empty(lanes), np.empty(max(lanes, TILE_ROWS), np.intp)


@compiled
def compress(X: Array, values: Array, indices: Array, starts: Array) -> None:
    """Write dense rows in CSR form, without SciPy's detour through coordinates. The arrays have one place to spare."""
    at = 0
    for i in range(X.shape[0]):
        for k in range(X.shape[1]):
            values[at] = X[i, k]
            indices[at] = k
            at += X[i, k] != 0
        starts[i + 1] = at
