"""The search over one scalar, such as C, that solves a budget, ν and their like: bracket the target, then refine.

Between breakpoints the solution is linear in the scalar, so a secant step inside one piece lands exactly. Two solutions
on either side of the target are also mixed, which meets it without another solve.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..certificates.verdict import Verdict
from ..core.candidate import Candidate
from ..core.search import Search
from ..core.tolerances import MACHINE_ACCURACY, MARGIN_TOLERANCE
from .base import BoxSolver, Stalled, Task

MOST_SOLVES = 150  # a search takes about ten, and bisection to the last digit about fifty
ROUGH = 1e-3  # the accuracy of a solve that is far from the target
FINAL = 1 / 40  # of the gap that is asked for: the penalised objective dwarfs the ½‖w‖² by which a budget is judged
SIDE_IS_CLEAR = 1 / 4  # a miss whose square exceeds this share of the solve's accuracy has the right sign
NEXT_ACCURACY = 1 / 100  # times the square of the last miss, which is then still clear if the next step gains a digit
JUMP = 10  # a miss this many times the bracket's width is a jump in the balance, and says nothing of the distance
ON_TARGET = 1e-7  # a miss so small that two of them, `APART`, show a whole stretch to be on target
WITHIN_CUSHION = 1e-10  # a miss no larger than the allowance for rounding by which a search aims short of a limit
ESTIMATE_ERRS_BY = 10  # times tol, at most, where the solver's scores were updated in float32
APART = 1e-4  # relative
CLOSED = 1e-10  # the relative width of a bracket whose mixture is as good as another solve
WIDEST_RANGE = math.log(1e130)  # from the first value, beyond which the scalar is taken to have no finite solution
NEARBY = 0.2  # in logarithms: points this close are joined by a straight secant, and others on logarithmic axes
LONGEST_STEP = math.log(10)  # to begin with. Steps then lengthen by half of the last
FINE_OVERSHOOT = 10  # a start that is all but on target is passed for certain, since the mixture is then exact
SHORTEST_STEP = 1e-3
FLAT = 7.0  # in logarithms: a target that the secant puts a thousandfold further on may not be there at all
STILL_FALLING = 0.9  # or, if the target is 0, a step that leaves more than this share of the distance to it
SMALLEST = 1e-200  # stands in for 0 in a logarithm


@dataclass(frozen=True)
class _Point:
    value: float
    candidate: Candidate
    have: float
    want: float
    is_final: bool  # whether it was solved to the final accuracy

    @property
    def excess(self) -> float:
        """Positive when the value is too small."""
        return self.have - self.want

    @property
    def miss(self) -> float:
        """log(have/want), kept finite."""
        return 0.0 if self.have == self.want else math.log(max(self.have, SMALLEST) / max(self.want, SMALLEST))


def search(task: Task, form: Search, solve_box: BoxSolver, start: Candidate | None, accuracy: float) -> Candidate:
    """The best answer found, to a relative gap of `accuracy`: 0 means as far as rounding allows."""
    return _Searcher(task, form, solve_box, accuracy).run(start)


class _Searcher:
    def __init__(self, task: Task, form: Search, solve_box: BoxSolver, accuracy: float) -> None:
        self.task = task
        self.form = form
        self.solve_box = solve_box
        self.accuracy = accuracy
        self.final = accuracy * FINAL
        self.low: _Point | None = None  # the nearest trusted point whose value is too small
        self.high: _Point | None = None  # and too large
        self.is_rescored = False  # whether the errors of the rough solves have been cleared from the scores
        self.best: tuple[float, Candidate] | None = None

    def run(self, start: Candidate | None) -> Candidate:
        value = first = self.form.first_value(start)
        accuracy = max(self.final, ROUGH) if self.accuracy and start is None else self.final
        previous = None
        for _ in range(MOST_SOLVES):
            point, accuracy = self._solved(value, start, accuracy)
            is_final = accuracy == self.final
            at_least = point.value == self.form.least and point.excess <= 0
            if at_least and not is_final:
                start = point.candidate
                accuracy = self.final
                continue
            if at_least or (is_final and abs(point.miss) <= MACHINE_ACCURACY):
                return point.candidate
            if not self.accuracy and abs(point.miss) <= WITHIN_CUSHION and self._is_proved(point.candidate):
                return point.candidate
            if is_final or point.miss**2 > accuracy * SIDE_IS_CLEAR:
                self.low, self.high = (point, self.high) if point.excess > 0 else (self.low, point)
            answer = self._mixed() or point.candidate
            if is_final and self._is_good(answer, point, previous):
                return answer

            width = math.log(self.high.value / self.low.value) if self.low and self.high else math.inf
            if self.low and self.high and width <= CLOSED:
                if self.low.is_final and self.high.is_final:
                    return answer
                self.low, self.high = (end if end.is_final else None for end in (self.low, self.high))
                accuracy = self.final  # where the balance jumps, a rough answer can be on the wrong side
                start = point.candidate
                previous = None
                continue
            if self.low and self.high:
                value, start = self._refined(self.low, self.high, point, previous)
            else:
                step, flat = _bracketing_step(point, previous, self.form.usual_slope)
                value = max(point.value * math.exp(step), self.form.least)
                if (flat and self._gives_up(point)) or abs(math.log(value / first)) > WIDEST_RANGE:
                    break
                start = self.form.start_for(point.candidate, math.exp(step))
            previous = point
            accuracy = max(self.final, min(accuracy, min(abs(point.miss), JUMP * width) ** 2 * NEXT_ACCURACY))
        return self.best[1] if self.best else answer

    def _solved(self, value: float, start: Candidate | None, accuracy: float) -> tuple[_Point, float]:
        """A rough answer that has nothing left to reduce says nothing of where the target is, so it is solved fully."""
        if start is not None and self.accuracy and accuracy == self.final and not self.is_rescored:
            start = self.form.rescored(start)
            self.is_rescored = True
        answer = self.solve_box(self.form.box(value), start, accuracy)
        balance = self.form.balance(value, answer, accuracy, self.task.tol)
        if not 0 < balance.value < math.inf:  # the multipliers have overflowed, from a start that was far out
            raise Stalled(answer)
        if balance.have == 0 and accuracy > self.final:
            return self._solved(value, answer, self.final)
        return _Point(balance.value, answer, balance.have, balance.want, accuracy == self.final), accuracy

    def _is_proved(self, answer: Candidate) -> bool:
        """The certificate's stretch may put inside the limit an answer that is on it."""
        verdict = self.task.judge(answer)
        return verdict.accepted and math.isfinite(verdict.certificate.primal) and verdict.error <= WITHIN_CUSHION

    def _mixed(self) -> Candidate | None:
        if not (self.low and self.high):
            return None
        return self.low.candidate.towards(self.high.candidate, self.low.excess / (self.low.excess - self.high.excess))

    def _is_good(self, answer: Candidate, point: _Point, previous: _Point | None) -> bool:
        """Whether to end with this answer. If not, it is kept in case it proves to be the best."""
        verdict = self.task.estimate(answer)
        if self.best is None or verdict.error < self.best[0]:
            self.best = verdict.error, answer
        if not verdict.accepted:
            is_close = abs(point.miss) < self.accuracy and 1 < verdict.error / self.task.tol < ESTIMATE_ERRS_BY
            return is_close and self.form.forgives_a_miss and answer.w is None  # the certificate will decide
        if self.accuracy:
            return verdict.error < self.accuracy
        return self._is_exact(verdict, point, previous)

    def _is_exact(self, verdict: Verdict, point: _Point, previous: _Point | None) -> bool:
        """A small gap can hide an error in the scalar, so there must also be a reason to think that none is left."""
        if verdict.error > MARGIN_TOLERANCE:
            return False
        if verdict.classifier.stretch == 0 or point.have == 0:
            return verdict.error <= MACHINE_ACCURACY
        if self.low and self.high and self._same_piece(self.low, self.high):
            return True
        if previous is None or max(abs(previous.miss), abs(point.miss)) > ON_TARGET:
            return False
        return abs(math.log(point.value / previous.value)) > APART

    def _same_piece(self, low: _Point, high: _Point) -> bool:
        """Whether the same multipliers are on the same bounds at both, so that every mixture of them is a solution."""
        ends = []
        for point in (low, high):
            box = self.form.box(point.value)
            beta = box.beta(point.candidate.alpha)
            ends.append(np.append(beta <= box.pieces.lower, beta >= box.pieces.upper))
        return low.is_final and high.is_final and np.array_equal(ends[0], ends[1])

    def _refined(self, low: _Point, high: _Point, point: _Point, previous: _Point | None) -> tuple[float, Candidate]:
        """The next value inside the bracket, and a start for it: a secant step while those gain, or else the middle."""
        value = math.sqrt(low.value * high.value)
        if previous is not None and (abs(point.miss) < abs(previous.miss) / 2 or point.miss * previous.miss < 0):
            for other in (previous, high if point.excess > 0 else low):
                step = _secant(point, other) if other.value != point.value else math.nan
                if math.log(low.value / point.value) < step < math.log(high.value / point.value):
                    value = point.value * math.exp(step)
                    break
        return value, low.candidate.towards(high.candidate, (value - low.value) / (high.value - low.value))

    def _gives_up(self, point: _Point) -> bool:
        """The balance has stopped moving. That is the end if the answer is good already, or if there can be none."""
        if self.best and self.best[0] <= max(self.accuracy, 10 * MACHINE_ACCURACY) and point.excess > 0:
            return True
        if point.excess > 0:
            self.task.require_feasible()
        return False


def _secant(a: _Point, b: _Point) -> float:
    """log(root/a.value), for the line through two points."""
    span = math.log(b.value / a.value)
    if abs(span) < NEARBY or min(a.have, a.want, b.have, b.want) == 0:
        ratio = 1 + (b.value / a.value - 1) * a.excess / (a.excess - b.excess) if a.excess != b.excess else 0
        return math.log(ratio) if ratio > 0 else math.nan
    return span * a.miss / (a.miss - b.miss) if a.miss != b.miss else math.nan


def _bracketing_step(point: _Point, previous: _Point | None, usual_slope: float) -> tuple[float, bool]:
    """The next step in the logarithm towards a target not yet bracketed, and whether the balance has gone flat."""
    direction = float(np.copysign(1, point.excess))
    last = abs(math.log(point.value / previous.value)) if previous else 0
    if previous is None or last == 0:
        overshoot = FINE_OVERSHOOT if abs(point.miss) < APART else 1
        return direction * min(overshoot * abs(point.miss) / usual_slope, LONGEST_STEP), False
    longest = LONGEST_STEP + last / 2
    if point.want == 0:
        return longest, point.have > STILL_FALLING * previous.have
    needed = direction * _secant(point, previous)
    if not needed > 0:
        needed = math.inf
    return direction * min(needed, max(10 * last, SHORTEST_STEP), longest), needed > FLAT and last > 1
