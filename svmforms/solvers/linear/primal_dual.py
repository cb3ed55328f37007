"""The 1-norm SVM as a saddle point: min over w and b, max over β = yα in its box, of ‖w‖₁ + βᵀ(y − Xw − b).

A step is Chambolle and Pock's: w climbs Xᵀβ and is soft-thresholded, which leaves exact zeros, and then β climbs the
residuals and is clipped. Steps are reflected, and drawn back towards the point where their round began, which is
Halpern's iteration. A round reads only the rows near the margin, and the features that are in use or nearly so.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._util.arrays import Array, Matrix
from ..._util.interrupts import checkpoint, seconds_left
from ..._util.machine import compiled
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ...formulations.classification.l1 import L1
from ...kernels.compiled.rows import Rows, add_row, row_dot
from ..base import Solver, Task

FIRST_STEPS = 40  # in a round: fewer would take less time than choosing its rows and features
GROWTH = 1.25  # of each round over the last, so that rounds become as long as the problem's conditioning needs
PATIENCE = 10  # it gives up when the steps have grown by this factor since the gap last halved
LEAST_STEPS = 50_000  # but not before this many, since the gap can stand still while w crosses a flat stretch
FIRST_FEATURES = 200  # a round has at most this many more than twice those in use
REACH = 1 / 3  # the power of the gap within which a constraint may yet bind. The root leaves out too many that do
POWER_STEPS = 15  # of the power method, for the norm that limits the step
NORM_SAFETY = 1.05  # since that method approaches the norm from below
MOST_REBALANCING = 4.0  # in one round, whose evidence is noisy
ENTRIES_A_CALL = 3e7  # that are read between looks at the clock and at Ctrl-C: some hundredths of a second
NEGLIGIBLE = (1e-3, 1e-5, 0.0)  # parts of a score: weights that add no more are set to 0, if the proof survives it

Pair = tuple[Array, Array]  # a round's w, which ends with b, and its β


class _Point(NamedTuple):
    w: Array
    b: float
    beta: Array
    residuals: Array  # y − Xw − b
    pull: Array  # Xᵀβ


@dataclass
class PrimalDual(Solver):
    """Restarted primal-dual steps, for `L1`. Nothing is factorised, so its memory follows the stored entries."""

    name = "primal-dual"
    polish_within = (0, 0)  # its zeros are exact already, and the simplex method would start again from nothing

    def takes(self, task: Task) -> bool:
        return isinstance(task.derived, L1)

    @np.errstate(all="ignore")
    def solve(self, task: Task) -> Candidate:
        problem = _Problem(task.box_judge.box_for(np.zeros(len(task.samples))))
        point = best = problem.start()
        gap = least_gap = to_beat = 1.0
        steps = 0
        count = FIRST_STEPS
        most_steps = LEAST_STEPS
        while steps < most_steps and seconds_left() and math.isfinite(gap):
            point = problem.after_round(point, gap, count)
            gap = problem.gap(point)
            steps += count
            count = int(GROWTH * count)
            if gap <= least_gap:
                best = point
                least_gap = gap
            if gap < to_beat:
                to_beat = gap / 2
                most_steps = max(most_steps, PATIENCE * steps)
            if gap <= task.tol:
                parts = np.abs(point.w) * problem.typical
                for kept in {np.count_nonzero(parts > least): parts > least for least in NEGLIGIBLE}.values():
                    answer = Candidate(np.abs(point.beta), np.where(kept, point.w, 0.0))
                    if task.judge(answer).accepted:
                        return answer
        return Candidate(np.abs(best.beta), best.w)


class _Problem:
    """The data, and the `balance` that lengthens β's steps and shortens w's, which each round estimates afresh."""

    def __init__(self, box: BoxDual) -> None:
        features = box.gram.features
        self.X = features if isinstance(features, np.ndarray) else sparse.csr_array(features)
        self.y = box.y
        self.lower = box.pieces.lower
        self.upper = box.pieces.upper
        self.has_intercept = box.balanced
        self.lengths = np.sqrt((self.X**2).sum(axis=0))
        self.typical = self.lengths / np.sqrt(np.maximum((self.X != 0).sum(axis=0), 1))  # each feature's usual entry
        self.balance = min(np.mean(self.upper - self.lower), 1 / self.typical.max())  # the size that β can reach

    def at(self, w: Array, b: float, beta: Array) -> _Point:
        return _Point(w, b, beta, self.y - self.X @ w - b, self.X.T @ beta)

    def start(self) -> _Point:
        """w = 0, and β as near its limits as the features' constraints allow."""
        limits = self.lower + self.upper
        return self.at(np.zeros(self.X.shape[1]), 0.0, limits / max(1.0, np.abs(self.X.T @ limits).max()))

    def losses(self, point: _Point) -> Array:
        return np.maximum(self.lower * point.residuals, self.upper * point.residuals)

    def objective(self, point: _Point) -> float:
        return float(np.abs(point.w).sum() + self.losses(point).sum())

    def gap(self, point: _Point) -> float:
        """An estimate of the relative gap, once β is scaled down to meet the features' constraints."""
        excess = abs(point.beta.sum()) if self.has_intercept else 0.0
        bound = (self.y @ point.beta - excess) / max(1.0, np.abs(point.pull).max())
        return abs(1 - bound / self.objective(point))

    def working_rows(self, point: _Point, reach: float) -> Array:
        is_settled = point.beta == np.where(point.residuals > 0, self.upper, self.lower)
        return ~is_settled | (np.abs(point.residuals) <= reach)

    def working_features(self, point: _Point, reach: float) -> Array:
        """Those in use, and those whose constraint |Xᵀβ| ≤ 1 is broken, or is the nearest to β."""
        distances = np.where(point.w != 0, -np.inf, (1 - np.abs(point.pull)) / self.lengths)
        usual_beta = np.abs(point.beta).sum() / max(1, np.count_nonzero(point.beta))
        near = (distances < reach * usual_beta / 2).nonzero()[0]
        most = FIRST_FEATURES + 2 * np.count_nonzero(point.w)
        return np.sort(near[np.argsort(distances[near])[:most]])

    def after_round(self, point: _Point, gap: float, count: int) -> _Point:
        """A round on the working set. If the rows left out then add more than the gap, it is run again with them."""
        reach = gap**REACH
        features = self.working_features(point, reach)
        is_working = self.working_rows(point, reach)
        while True:
            after, rebalancing = self.stepped(point, is_working.nonzero()[0], features, count)
            overlooked = (self.losses(after) - after.beta * after.residuals)[~is_working].sum()
            if not overlooked > gap * self.objective(point):
                self.balance *= rebalancing
                return after
            is_working |= self.working_rows(after, reach)

    def stepped(self, point: _Point, rows: Array, features: Array, count: int) -> tuple[_Point, float]:
        """The point after these steps, and a factor that takes the balance half-way to how far β and w moved."""
        block = self.X[rows][:, features]
        means, w_rates, beta_rates = _rates(block, self.typical[features], self.has_intercept)
        outside = np.append(point.pull[features] - block.T @ point.beta[rows], np.delete(point.beta, rows).sum())
        columns = Rows.of(block.T if isinstance(block, np.ndarray) else block.T.tocsr())
        box = self.y[rows], self.lower[rows], self.upper[rows]
        rates = w_rates / self.balance, beta_rates * self.balance
        first = np.append(point.w[features], point.b + means @ point.w[features]), point.beta[rows]
        moving, last = ((first[0].copy(), first[1].copy()) for _ in range(2))
        at_once = 1 + int(ENTRIES_A_CALL / (block.size + sum(block.shape) + 1))
        for done in range(0, count, at_once):
            checkpoint()
            if not seconds_left():
                break
            _steps(columns, means, outside, box, rates, first, moving, last, done, min(count, done + at_once))
        w_moved, beta_moved = (np.sqrt(np.nansum((last[k] - first[k]) ** 2 / rates[k])) for k in range(2))
        rebalancing = np.sqrt(beta_moved / w_moved) if w_moved or beta_moved else 1.0
        w = point.w.copy()
        w[features] = last[0][:-1]
        beta = point.beta.copy()
        beta[rows] = last[1]
        b = last[0][-1] - means @ w[features]
        return self.at(w, b, beta), np.clip(rebalancing, 1 / MOST_REBALANCING, MOST_REBALANCING)


def _rates(block: Matrix, typical: Array, has_intercept: bool) -> tuple[Array, Array, Array]:
    """The columns' means, and the step lengths for (w, b) and for β that even out the block's columns and rows.

    The block's norm limits the steps. Most of it comes from the means, so b takes those over where there is a b.
    """
    squares = block**2
    transposed = block.T
    w_rates = 1 / (squares.sum(axis=0) + typical**2)
    beta_rates = 1 / (squares @ w_rates + 1 / max(1, block.shape[0]))
    b_rate = has_intercept / (beta_rates.sum() or 1.0)
    means = b_rate * (transposed @ beta_rates)
    beta = np.random.default_rng(0).standard_normal(block.shape[0])
    for _ in range(POWER_STEPS):
        w = w_rates * (transposed @ beta - means * beta.sum())
        beta = beta_rates * (block @ w - means @ w + b_rate * beta.sum())
        square_norm = math.sqrt(beta @ (beta / beta_rates)) or 1.0
        beta /= square_norm
    norm = NORM_SAFETY * math.sqrt(max(square_norm, has_intercept))  # b's own direction has a norm of exactly 1
    return means, np.append(w_rates, b_rate) / norm, beta_rates / norm


@compiled
def _steps(
    columns: Rows,
    means: Array,
    outside: Array,
    box: tuple[Array, Array, Array],
    rates: Pair,
    first: Pair,
    moving: Pair,
    last: Pair,
    start: int,
    stop: int,
) -> None:
    """Change `moving` in place, drawing it back towards `first`, and leave the last plain step in `last`.

    b is measured from the columns' `means`. `outside` is [X 1]ᵀβ over the rows that are left out.
    """
    y, lower, upper = box
    w_rates, beta_rates = rates
    first_w, first_beta = first
    w, beta = moving
    last_w, last_beta = last
    scores = np.empty(len(y))
    for step in range(start, stop):
        back = 1 / (step + 2)
        total = outside[-1] + beta.sum()
        last_w[-1] = w[-1] + w_rates[-1] * total
        b = 2 * last_w[-1] - w[-1]
        w[-1] = b + back * (first_w[-1] - b)
        scores[:] = 0
        for j in range(len(means)):
            moved = w[j] + w_rates[j] * (outside[j] + row_dot(columns, j, beta) - means[j] * total)
            last_w[j] = moved - min(max(moved, -w_rates[j]), w_rates[j])
            reflected = 2 * last_w[j] - w[j]
            w[j] = reflected + back * (first_w[j] - reflected)
            if reflected != 0:
                add_row(scores, reflected, columns, j)
                b -= means[j] * reflected
        for i in range(len(y)):
            last_beta[i] = min(max(beta[i] + beta_rates[i] * (y[i] - scores[i] - b), lower[i]), upper[i])
        for i in range(len(y)):  # apart from the loop above, so that each is simple enough to use vectors
            reflected = 2 * last_beta[i] - beta[i]
            beta[i] = reflected + back * (first_beta[i] - reflected)
