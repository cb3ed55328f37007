"""The polish in as many bits as the problem needs, for when float64 runs out.

With digits to spare, the method is the plain one. A ridge far below any tolerance makes every free block invertible.
Each step solves for the free rows and stops at the first bound, and the worst violator comes in after a full step.
"""

import math

import numpy as np
from flint import arb_mat

from ..._util.arrays import Array
from ..._util.balls import Ball, working_precision
from ..._util.interrupts import checkpoint, seconds_left
from ...certificates.precise import PreciseAnswer, examine_precisely
from ...certificates.verdict import Verdict
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ...core.functions import MOST_BITS
from ...core.pieces import middle
from ...core.search import Search
from ...core.tolerances import MARGIN_TOLERANCE
from ..base import Stalled, Task
from ..search import search

MOST_PIECES = 3000  # beyond this, the columns that it holds would not fit in `MOST_HELD` anyway
MOST_HELD = 3_000_000  # kernel values, at about 150 bytes each
MOST_WORK = 1.5e9  # multiplications, at about 40 nanoseconds each: a minute
STEP_OVERHEAD = 10_000  # what Python adds to a step, in multiplications
NEGLIGIBLE_BITS = 80  # the added ridge moves a score by no more than 2⁻⁸⁰ of its scale
VIOLATION_BITS = 70  # and a violation below 2⁻⁷⁰ of that scale is none
SPARE_BITS = 64
FIRST_SLOTS = 8


def polish_precisely(task: Task, start: Candidate | None) -> Verdict | None:
    """The verdict on the best answer that the limits on time and memory allow, or None if the problem is past them."""
    form = task.form
    if form is None or task.derived is None or not task.derived.exact_targets or len(task.samples) > MOST_PIECES:
        return None
    solver = _Solver()
    try:
        if isinstance(form, Search):
            found = search(task, form, solver, start, 0.0)
            form = form.box(form.first_value(found))
        solver(form, start, 0.0)
    except Stalled:
        return None
    return examine_precisely(task.box_judge, solver.answer)


class _Solver:
    """A box solver that keeps its own β, kernel columns and inverse from one box of a search to the next."""

    answer: PreciseAnswer

    def __init__(self) -> None:
        self.state: _ActiveSet | None = None
        self.work = 0.0

    def __call__(self, box: BoxDual, start: Candidate | None, accuracy: float) -> Candidate:
        bits = _bits_for(box)
        last = self.state
        with working_precision(max(bits, last.bits if last else 0)):
            state = _ActiveSet(box, max(bits, last.bits if last else 0), last, start)
            self.state = state
            while state.step():
                checkpoint()
                self.work += STEP_OVERHEAD + state.slots * (len(state.beta) + 5 * state.slots) + 10 * len(state.beta)
                if (
                    self.work > MOST_WORK
                    or len(state.columns) * len(state.beta) > MOST_HELD
                    or bits > MOST_BITS
                    or not seconds_left()
                ):
                    raise Stalled(Candidate(np.zeros(len(box.y))))
            self.answer, scores = state.answer()
        return Candidate(box.y * np.array([float(value) for value in self.answer.beta]) + 0.0, None, None, scores)


def _bits_for(box: BoxDual) -> int:
    """Twice the digits of the condition number, which updating an inverse can lose. In steps, to keep columns."""
    size = box.gram.uncentred().diagonal.max() * box.multiplier_scale * len(box.y) / box.score_scale
    return SPARE_BITS * math.ceil(1 + 2 * (NEGLIGIBLE_BITS + max(0.0, math.log2(size or 1))) / SPARE_BITS)


class _ActiveSet:
    """β, the residuals target − (K + ridge)β, and the inverse of the free rows' block, bordered by the equality.

    The border has slot 0, and each free piece another. A slot that is not in use is zero in every matrix.
    """

    def __init__(self, box: BoxDual, bits: int, last: "_ActiveSet | None", start: Candidate | None) -> None:
        self.box = box
        self.bits = bits
        self.pieces = box.pieces if box.balanced else box.pieces.with_origin(float(box.penalises_b))
        self.columns: dict[int, list[Ball]] = last.columns if last and last.bits == bits else {}
        small = Ball(box.score_scale / box.multiplier_scale) / 2**NEGLIGIBLE_BITS + box.gram.indefiniteness
        self.ridge = [(small + ridge).mid() for ridge in self.pieces.ridge.tolist()]
        self.beta = self._first_beta(last, start)
        rounded = np.array([float(value) for value in self.beta])
        self.can_rise = np.array([value < upper for value, upper in zip(self.beta, self.pieces.upper, strict=True)])
        self.can_fall = np.array([value > lower for value, lower in zip(self.beta, self.pieces.lower, strict=True)])
        free = (self.can_rise & self.can_fall).nonzero()[0].tolist()
        if len(free) ** 3 > MOST_WORK:
            raise Stalled(Candidate(np.zeros(len(box.y))))

        # A target that was rounded is aimed past, on the side where its piece costs nothing.
        side = (box.pieces.lower == 0) * 1.0 - (box.pieces.upper == 0)
        target = np.zeros(len(self.beta))
        target[: len(side)] = box.pieces.target + 4 * side * box.pieces.target_error
        self.target = arb_mat(len(target), 1, target.tolist())
        self.residual = self.target
        for j in rounded.nonzero()[0].tolist():
            self._check_time()
            self.residual -= arb_mat(len(target), 1, self._column(j)) * self.beta[j]

        self.slots = 0
        self.held = arb_mat(len(target), 0)  # the free pieces' columns
        self.inverse = arb_mat(0, 0)
        self.piece_at: dict[int, int] = {}
        self._widen(FIRST_SLOTS)
        for j in free or [int(self.can_rise.argmax())]:
            self._check_time()
            self._add(j)

    def _check_time(self) -> None:
        checkpoint()
        if not seconds_left():
            raise Stalled(Candidate(np.zeros(len(self.box.y))))

    def _first_beta(self, last: "_ActiveSet | None", start: Candidate | None) -> list[Ball]:
        """The last box's β in proportion, or the start's, and then moved until it is exactly feasible."""
        box = self.box
        rounded = np.zeros(len(box.y)) if start is None else box.beta(start.alpha)
        if last is not None:
            rounded = np.array([float(value) for value in last.beta[: len(box.y)]])
            if last.box.pieces.upper.any() and (last.can_rise & last.can_fall)[
                rounded.nonzero()[0]
            ].sum() < np.count_nonzero(rounded):
                rounded *= box.multiplier_scale / last.box.multiplier_scale
        rounded = box.snap_to_bounds(rounded)
        beta = [Ball(value) for value in rounded.tolist()] + [Ball(0)] * (not box.balanced)
        excess = sum(beta, Ball(0)) - (box.total or 0)
        is_free = np.append((rounded > box.pieces.lower) & (rounded < box.pieces.upper), [True] * (not box.balanced))
        for j in np.argsort(~is_free.astype(bool), kind="stable"):
            moved = min(max(beta[j] - excess, Ball(self.pieces.lower[j])), Ball(self.pieces.upper[j])).mid()
            excess = (excess + moved - beta[j]).mid()
            beta[j] = moved
        return beta

    def _column(self, j: int) -> list[Ball]:
        """Piece j's column of K + ridge."""
        row = int(self.pieces.row[j])
        if row not in self.columns:
            gram = self.box.gram
            values = gram.balls(np.arange(len(gram)), np.array([row])).mid().entries() if row >= 0 else []
            self.columns[row] = [values[i] if min(i, row) >= 0 else Ball(0) for i in self.pieces.row.tolist()]
        column = self.columns[row].copy()
        column[j] += self.ridge[j]
        return column

    def _widen(self, slots: int) -> None:
        padding = [0] * (slots - self.slots)
        self.held = arb_mat([row + padding for row in self.held.tolist()])
        self.inverse = arb_mat([row + padding for row in self.inverse.tolist()] + [[0] * slots] * len(padding))
        self.slots = slots

    def _gathered(self, border: float, values: list[Ball]) -> arb_mat:
        entries = [values[self.piece_at[slot]] if slot in self.piece_at else 0 for slot in range(1, self.slots)]
        return arb_mat(self.slots, 1, [border, *entries])

    def _add(self, j: int) -> None:
        if len(self.piece_at) + 1 == self.slots:
            self._widen(self.slots + max(FIRST_SLOTS, self.slots // 4))
        slot = next(slot for slot in range(1, self.slots) if slot not in self.piece_at)
        column = self._column(j)
        for i, value in enumerate(column):
            self.held[i, slot] = value
        if self.piece_at:
            border = self._gathered(1, column)
            solved = (self.inverse * border).mid()
            curvature = (column[j] - (border.transpose() * solved)[0, 0]).mid()
            solved[slot, 0] = -1
            self.inverse = (self.inverse + solved * (solved.transpose() * (1 / curvature))).mid()
        else:
            self.inverse[0, 0] = -column[j]
            self.inverse[0, slot] = self.inverse[slot, 0] = 1
        self.piece_at[slot] = j

    def _drop(self, slot: int) -> None:
        column = arb_mat(self.slots, 1, [self.inverse[k, slot] for k in range(self.slots)])
        self.inverse = (self.inverse - column * (column.transpose() * (1 / column[slot, 0]))).mid()
        for k in range(self.slots):
            self.inverse[k, slot] = self.inverse[slot, k] = 0
        del self.piece_at[slot]

    def step(self) -> bool:
        """One step. False at the optimum."""
        residuals = self.residual.entries()
        move = (self.inverse * self._gathered(0, residuals)).mid()
        self.b = move[0, 0]
        length = Ball(1)
        blocker = None
        for slot, j in self.piece_at.items() if len(self.piece_at) > 1 else ():
            bound = self.pieces.upper[j] if move[slot, 0] > 0 else self.pieces.lower[j]
            if math.isfinite(bound) and abs(bound - self.beta[j]) < length * abs(move[slot, 0]):
                length = ((bound - self.beta[j]) / move[slot, 0]).mid()
                blocker = slot, Ball(bound)
        if len(self.piece_at) > 1:
            move[0, 0] = 0
            move = (move * length).mid()
            self.residual = (self.residual - self.held * move).mid()
            for slot, j in self.piece_at.items():
                self._set(j, blocker[1] if blocker and blocker[0] == slot else (self.beta[j] + move[slot, 0]).mid())
        if blocker:
            self._drop(blocker[0])
            return True

        above = np.array([float(value - self.b) for value in self.residual.entries()])
        violations = np.maximum(above * self.can_rise, -above * self.can_fall)
        violations[list(self.piece_at.values())] = 0
        if violations.max() <= self.box.score_scale * 2.0**-VIOLATION_BITS:
            return False
        self._add(int(violations.argmax()))
        return True

    def _set(self, j: int, value: Ball) -> None:
        self.can_rise[j] = value < self.pieces.upper[j]
        self.can_fall[j] = value > self.pieces.lower[j]
        self.beta[j] = min(max(value, Ball(self.pieces.lower[j])), Ball(self.pieces.upper[j]))

    def answer(self) -> tuple[PreciseAnswer, Array]:
        """b, in the middle of any room it has, and the scores, from one of their own so that tiny ones keep digits."""
        box = self.box
        count = len(box.pieces)
        b = self.b if box.balanced or box.penalises_b else Ball(0)
        fitted = (self.target - self.residual).entries()
        scores = [fitted[i] - self.ridge[i] * self.beta[i] + b for i in range(len(box.gram))]
        rounded = np.array([float(value) for value in scores])
        low, high = box.best_intercepts(rounded)
        shift = middle(low, high) if high - low > MARGIN_TOLERANCE * box.score_scale else 0.0
        level = sorted(scores, key=abs)[0] if box.balanced else b
        scores_from_zero = np.array([float(value - level) for value in scores])
        return PreciseAnswer(self.beta[:count], b + shift, self.bits), scores_from_zero
