"""SMO on many small problems in one compiled call, for when each would take less time than Python's share of it."""

import numpy as np

from ..._util.arrays import EPSILON, Array
from ..._util.interrupts import checkpoint, seconds_left
from ..._util.machine import LONGEST_CALL, compiled
from ...core.batch import Batch
from ...core.pieces import move_to_total
from ...kernels.compiled.stored import add_rows, gather
from ..active_set.block import polish_block
from ..base import QUICK_POLISH
from .descent import FIRST_STEPS, LEVEL_GAIN, NOISE_MARGIN, STEPS_FOR_EACH_ROW
from .shrinking import unsettled_rows
from .steps import measure, optimise, step_nanoseconds

FEWEST_KEPT = 64  # rows, by shrinking
SETTLING = 0.03  # of the margin: below this violation the rows that shrinking keeps are nearly always the right ones
POLISHES = 3  # one is usual, but it sees only the rows that shrinking kept
MOST_ROUNDS = 50  # four are usual
PATIENCE = 4  # times the usual number of steps
FEW_STALLS = 2  # one may be a hard case among easy ones
FOR_ROUNDING = 0.9  # of the gap that is asked for. The rest is left for the certificate's bound on rounding


def solve_batch(batch: Batch, tol: float, start: Array | None = None) -> tuple[Array, Array]:
    """β for every piece, from 0 or near `start`, and each problem's steps.

    A problem that takes too many steps is left there. So is the whole batch, if most do or if time runs out.
    """
    pieces = batch.pieces
    beta = np.zeros(len(pieces)) if start is None else np.clip(start, pieces.lower, pieces.upper)
    boxes = pieces.target, pieces.lower, pieces.upper, pieces.ridge
    steps = np.zeros(len(batch.starts) - 1, np.int64)
    done = stalled = 0
    while done < len(steps) and seconds_left() and not (stalled >= FEW_STALLS and 2 * stalled > done):
        checkpoint()
        done, more = _solve_some(batch.K, batch.starts, pieces.row, beta, *boxes, FOR_ROUNDING * tol, steps, done)
        stalled += more
    return beta, steps


@compiled
def _solve_some(
    K: Array,
    starts: Array,
    row: Array,
    beta: Array,
    target: Array,
    lower: Array,
    upper: Array,
    ridge: Array,
    accuracy: float,
    steps: Array,
    problem: int,
) -> tuple[int, int]:
    """From this problem on, for as long as one call should last. Returns the next, and 1 if the last one stalled."""
    room = np.empty(len(K) ** 2)
    nanoseconds = 0.0
    while problem < len(steps) and nanoseconds < LONGEST_CALL:
        own = slice(starts[problem], starts[problem + 1])
        n = len(row[own])
        most = FIRST_STEPS + PATIENCE * STEPS_FOR_EACH_ROW * n
        move_to_total(beta[own], lower[own], upper[own], 0.0)
        taken = _solve(K, row[own], beta[own], target[own], lower[own], upper[own], ridge[own], accuracy, most, room)
        move_to_total(beta[own], lower[own], upper[own], 0.0)
        steps[problem] = taken
        problem += 1
        if taken >= most:
            return problem, 1
        nanoseconds += n * n + taken * step_nanoseconds(n)
    return problem, 0


@compiled
def _solve(
    K: Array,
    row: Array,
    beta: Array,
    target: Array,
    lower: Array,
    upper: Array,
    ridge: Array,
    accuracy: float,
    most_steps: int,
    room: Array,
) -> int:
    """Take steps among the unsettled rows, update every residual, and repeat. `room` is for their block of K.

    As when it is solved by itself, a small problem that has reached its gap then goes on to the last digits: by the
    polish or, if too many rows are free for that, by more steps.
    """
    n = len(beta)
    diagonal = np.empty(n)
    residual = target.copy()
    before = np.zeros(n)
    change = np.empty(n)
    present = 0
    largest = 0.0
    for k in range(n):
        diagonal[k] = K[row[k], row[k]]
        present += lower[k] < upper[k]
        largest = max(largest, diagonal[k])
    most_rows, most_free = QUICK_POLISH
    polishes = POLISHES if present <= most_rows else 0
    steps = 0
    for _ in range(MOST_ROUNDS):
        for k in range(n):
            change[k] = before[k] - beta[k]
            before[k] = beta[k]
            residual[k] += ridge[k] * change[k]
        add_rows(K, row, row, change, residual)
        top, bottom, excess = measure(beta, residual, lower, upper, target, ridge, diagonal, 0.0, False, accuracy)
        violation = top - bottom
        free = 0
        squares = 0.0
        for k in range(n):
            free += lower[k] < beta[k] < upper[k]
            squares += beta[k] * beta[k]
        noise = 2 * EPSILON * (largest * np.sqrt(squares) + 1)
        if steps >= most_steps or not (excess > 1 or polishes) or not violation > NOISE_MARGIN * noise:
            break
        kept = unsettled_rows(beta, residual, lower, upper, FEWEST_KEPT)
        in_K = np.empty(len(kept), np.int64)
        for k in range(len(kept)):
            in_K[k] = row[kept[k]]
        block = room[: len(kept) ** 2].reshape(len(kept), len(kept))
        gather(K, in_K, in_K, block)
        for k in range(len(kept)):
            block[k, k] += ridge[kept[k]]
        if excess > 1:
            gain = 2 * excess if violation < SETTLING else min(2 * excess, LEVEL_GAIN)
            goal = max(violation / gain, noise)
            steps += optimise(block, kept, beta, residual, lower, upper, goal, most_steps - steps)
            continue
        if free <= most_free:
            polish_block(block, kept, beta, residual, lower, upper, noise)
        else:
            steps += optimise(block, kept, beta, residual, lower, upper, noise, STEPS_FOR_EACH_ROW * len(kept))
        polishes -= 1
    return steps
