"""The least total slack in rational arithmetic, by the dual simplex method with long steps (Barrodale and Roberts).

With A = diag(y)·[φ 1], it minimises Σ weightᵢ·max(0, 1 − (Aθ)ᵢ) over θ. A basis is a set of independent rows, as
many as A has rank, which θ puts on the margin. Each other row has u = its weight if it is inside the margin and u = 0
if it is outside, and Aᵀu = 0 then gives the basis's own u. When those lie within their limits too, Σu is the minimum.
"""

import numpy as np
from flint import fmpq, fmpq_mat, nmod_mat

from ..._util.arrays import Array
from ..._util.interrupts import seconds_left

# Rows that are independent modulo a prime are independent. The converse fails once in about this many times.
PRIME = 2**61 - 1
MOST_RANK = 400  # one exact solve of this order takes some seconds
MOST_WORK = 5e7  # entries of A that are multiplied, over all the steps: about a minute
MOST_STEPS = 500  # from the float answer a handful are needed, so this many mean cycling


def independent_rows(A: fmpq_mat, order: Array) -> tuple[list[int], list[int]]:
    """As many independent rows as there are, taken in this order of preference, and columns that make them square."""
    residues = np.array(list(map(int, nmod_mat(A.numer_denom()[0], PRIME).entries())), object).reshape(A.nrows(), -1)
    rows = order[_pivots(residues[order].T)]
    return rows.tolist(), _pivots(residues[rows]) if len(rows) else []


def _pivots(residues: Array) -> list[int]:
    reduced, rank = nmod_mat(len(residues), residues.shape[1], residues.ravel().tolist(), PRIME).rref()
    pivots: list[int] = []
    for column in range(residues.shape[1]):
        if len(pivots) < rank and reduced[len(pivots), column] != 0:
            pivots.append(column)
    return pivots


def most_weight(
    A: fmpq_mat, weights: list[fmpq], basis: list[int], columns: list[int], inside: Array
) -> list[fmpq] | None:
    """The u in [0, weights] with Aᵀu = 0 whose sum is greatest, or None if it takes too long.

    `inside` is a guess at the rows whose u is their weight. It settles ties, which is what spares most of the steps.
    """
    n = A.nrows()
    rank = len(basis)
    if rank > MOST_RANK:
        return None
    inside = inside.copy()

    def margins(square: fmpq_mat, on_basis: list[int]) -> list[fmpq]:
        theta = fmpq_mat(A.ncols(), 1)
        for column, value in zip(columns, square.solve(fmpq_mat(rank, 1, on_basis)).entries(), strict=True):
            theta[column, 0] = value
        return (A * theta).entries()

    for _ in range(min(MOST_STEPS, 3 + int(MOST_WORK / (n * A.ncols() + rank**3)))):
        if not seconds_left():
            return None
        square = fmpq_mat(rank, rank, [A[i, k] for i in basis for k in columns])
        slack = [1 - margin for margin in margins(square, [1] * rank)]
        inside = np.array([value > 0 if value else tied for value, tied in zip(slack, inside, strict=True)])
        inside[basis] = False
        u = [weight if full else fmpq(0) for weight, full in zip(weights, inside, strict=True)]
        pushed = fmpq_mat(1, n, u) * A
        balance = square.transpose().solve(fmpq_mat(rank, 1, [-pushed[0, k] for k in columns])).entries()
        for i, value in zip(basis, balance, strict=True):
            u[i] = value
        leaving = min((i for i in basis if not 0 <= u[i] <= weights[i]), default=None)
        if leaving is None:
            return None if any((fmpq_mat(1, n, u) * A).entries()) else u

        # Move that row off the margin, and past other rows' kinks for as long as the total slack falls.
        inwards = u[leaving] > 0
        rates = margins(square, [(i == leaving) * (-1 if inwards else 1) for i in basis])
        gain = u[leaving] - weights[leaving] if inwards else -u[leaving]
        met = (i for i in range(n) if rates[i] and i != leaving and (rates[i] > 0) == inside[i])
        for entering in sorted(met, key=lambda i: slack[i] / rates[i]):
            gain -= weights[entering] * abs(rates[entering])
            if gain <= 0:
                break
            inside[entering] = not inside[entering]
        basis[basis.index(leaving)] = entering
        inside[leaving] = inwards
    return None
