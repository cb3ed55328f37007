"""The judge of a formulation whose dual is known. It recomputes both bounds from the data, and believes no solver."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .._util.arrays import EPSILON, Array
from .._util.balls import Ball, dot, upper_end
from .._util.reductions import greatest, largest_size
from ..core.box import BoxDual
from ..core.candidate import Candidate
from ..core.pieces import middle, shortfalls
from ..core.samples import Samples
from ..core.search import Search
from ..core.tolerances import LAST_DIGITS, RANGE_TOLERANCE
from ..formulations.derived import DerivedFormulation
from ..formulations.points import DualPoint, PrimalPoint
from .certificate import Certificate, interval
from .multipliers import distance_moved, feasible_terms
from .rounding import BoundedRuler, CarefulRuler, Measured, Ruler, widened
from .verdict import Classifier, Verdict, better

# The classifier may be scaled up a little, so that rows which are just inside the margin do not each cost C times that.
LONGEST_STRETCH = 1e-6  # beyond this, the answer is a different one and not a rounded one
STRETCHES = np.array([1e-12, 1e-9, LONGEST_STRETCH])  # one is tried for the rows that are within each of these
SLACK_STRETCH = 10  # times the overrun of a budget that only rounding passes: stretching lessens the slack too
WORTH_STRETCHING = 1e-11  # a gap below this is mostly the rounding bound, which no stretch removes

CANCELLED = 1e-11  # scores this small beside the terms of their sums are what rounding left of w = 0
SMALL_SCORE = 1e-6  # and it is not worth asking, unless they are also this small beside the targets
ZERO_OPTIMUM = CANCELLED**2  # a dual bound this small beside its terms is what rounding left of 0
OPEN_W = 0.1  # a relative error in w from which the certificate says that the predictions are not settled


class _Trial(NamedTuple):
    """The bounds for one classifier."""

    point: PrimalPoint
    measured: Measured
    stretch: float
    intercepts: tuple[float, float]
    objective: Ball
    low: float
    high: float
    gap: float
    violation: float
    feasible: bool  # proved to be, so that its objective is a bound
    overrun: float  # as computed, with no allowance for rounding

    @property
    def badness(self) -> tuple[bool, float]:
        return not self.feasible, self.gap + 2 * self.violation


@dataclass(eq=False)
class BoxJudge:
    formulation: DerivedFormulation
    samples: Samples
    form: BoxDual | Search | None
    tol: float

    def examine(self, candidate: Candidate, as_given: bool = False) -> Verdict:
        """Judge a candidate from its α, w and b alone. Unless `as_given`, the verdict may be for w = 0, if no worse."""
        gram = self.samples.gram
        verdict = self._judged(BoundedRuler(gram), candidate, as_given)
        if verdict.accepted and math.isfinite(verdict.certificate.primal):
            return verdict
        in_float64 = replace(candidate, scores=verdict.candidate.scores)
        unrounded = self.estimate(replace(in_float64, w=verdict.candidate.w), as_given)
        is_far = unrounded.error > 10 * self.tol or (bool(unrounded.certificate) and not unrounded.accepted)
        if is_far or (verdict.error - unrounded.error < self.tol / 4 and not verdict.certificate):
            return verdict  # it is not the bound on rounding that stands in the way
        careful = self._judged(CarefulRuler(gram), in_float64, as_given)
        if gram.indefiniteness and not careful.accepted:
            careful = self._if_definite(careful, candidate, as_given)
        return careful if careful.accepted and math.isfinite(careful.certificate.primal) else better(verdict, careful)

    def estimate(self, candidate: Candidate, as_given: bool = False) -> Verdict:
        """The verdict if there were no rounding, and the candidate's own scores were right. Solvers steer by it."""
        return self._judged(Ruler(self.samples.gram), candidate, as_given)

    def box_for(self, alpha: Array) -> BoxDual:
        return self.form if isinstance(self.form, BoxDual) else self.formulation.box(self.samples, alpha)

    def _if_definite(self, verdict: Verdict, candidate: Candidate, as_given: bool) -> Verdict:
        """A matrix that is definite only to its own precision determines the optimum no more closely than that.

        The interval stays wide enough for its definite neighbours, but the gap is that of the matrix as it was given.
        """
        gram = self.samples.gram
        as_it_is = self._judged(CarefulRuler(gram, definite=True), replace(candidate, scores=None), as_given)
        caveat = (
            f"The kernel matrix is definite only to within {gram.indefiniteness:.1e}. The gap is for the matrix as "
            "given, and the bounds allow for adding up to that to its diagonal"
        )
        wide = verdict.certificate
        certificate = replace(
            as_it_is.certificate, primal=wide.primal, dual=wide.dual, w_error=wide.w_error, caveat=caveat
        )
        return replace(as_it_is, certificate=certificate)

    @np.errstate(all="ignore")
    def _judged(self, ruler: Ruler, candidate: Candidate, as_given: bool) -> Verdict:
        box = self.box_for(candidate.alpha)
        beta = box.beta(candidate.alpha)
        coef = box.by_row(beta)
        measured, quadratic, weights = ruler.measure(coef, candidate.w, candidate.scores)

        # Only a feasible β proves a bound. One that is very near need not be measured again.
        feasible = self.formulation.repaired(self.samples, box, box.make_feasible(beta))
        moved, outside, size = distance_moved(beta, feasible)
        if moved and moved > ruler.unmeasured * size:
            _, quadratic, weights = ruler.measure(box.by_row(feasible), None, None)
            moved = 0.0
        sums = dot(feasible, np.ones(len(feasible))), dot(feasible, box.pieces.target)
        drift, linear, total = feasible_terms(box, feasible, *sums, self.samples.rounding)
        quadratic, weights = ruler.drifted(quadratic, weights, drift + 2 * moved)
        dual = DualPoint(self.samples, box, feasible, linear, quadratic, total, drift, ruler.longest, weights)

        alpha = candidate.alpha if len(candidate.alpha) == len(beta) else box.y * beta
        seen = Candidate(alpha, measured.w, None, measured.scores)
        may_vanish = not as_given and candidate.b is None
        if may_vanish and (self.formulation.shrinks_to_zero(dual) or _cancelled(ruler, coef, measured.scores, box)):
            return self.weigh(ruler, seen, dual, measured, candidate.b, outside, ruler.zero())
        is_zero = candidate.w is None and not np.count_nonzero(coef)
        return self.weigh(ruler, seen, dual, ruler.zero() if is_zero else measured, candidate.b, outside)

    def weigh(
        self,
        ruler: Ruler,
        candidate: Candidate,
        dual: DualPoint,
        measured: Measured,
        b: float | None,
        outside: float = 0.0,
        zero: Measured | None = None,
    ) -> Verdict:
        """The verdict on a measured classifier and multipliers. `zero` is w = 0, if that is to be tried."""
        bound = self.formulation.dual(dual)
        best = self._best_trial(ruler, dual, bound, measured, b)
        if zero is not None:
            vanished = self._best_trial(ruler, dual, bound, zero, b)._replace(stretch=0.0)
            best = vanished if vanished.gap <= best.gap + LAST_DIGITS and vanished.feasible else best

        box = dual.box
        beta = box.y * candidate.alpha
        row, kkt = box.pieces.worst_kkt(beta, self.formulation.kkt_residuals(best.point))
        certificate = self._certificate(best, outside, kkt, int(self.samples.map.rows[row]))
        stretch = best.stretch
        coef = box.by_row(beta) * stretch
        alpha = box.by_row(candidate.alpha)
        if stretch > 1 and ((box.pieces.lower <= beta * stretch) & (beta * stretch <= box.pieces.upper)).all():
            alpha = alpha * stretch  # which has room to stretch with w
            stretch = 1.0
        point = best.point
        classifier = Classifier(
            point.scores,
            point.b,
            best.intercepts,
            max(0.0, float(point.norm2)),
            point.w,
            alpha,
            coef,
            partial(best.measured.function, best.stretch, point.b),
            stretch,
        )
        accepted = certificate.optimal and best.overrun <= RANGE_TOLERANCE
        return Verdict(certificate, accepted, float(best.objective), candidate, classifier, point)

    def _certificate(self, trial: _Trial, outside: float, kkt: float, row: int) -> Certificate:
        above = self.formulation.classifier_bounds_above
        primal, dual = (trial.high, trial.low) if above else (trial.low, trial.high)
        point = trial.point
        w_error = math.inf
        if trial.feasible and math.isfinite(trial.gap):
            w_error = self.formulation.w_error(point, trial.low, trial.high)
        elif not trial.feasible:
            primal = math.inf if above else -math.inf
        caveat = ""
        if OPEN_W <= w_error < math.inf and trial.gap <= self.tol:
            caveat = f"The gap allows w an error of {w_error:.2g} times its length, which leaves the predictions open"
        return Certificate(primal, dual, trial.gap, max(trial.violation, outside), kkt, row, self.tol, w_error, caveat)

    def _best_trial(self, ruler: Ruler, dual: DualPoint, bound: Ball, measured: Measured, b: float | None) -> _Trial:
        """The classifier as it is, or scaled up by a factor just over 1, which leaves its boundary where it was."""
        box = dual.box
        pieces = box.pieces
        scores = box.by_piece(measured.scores)
        at_zero = pieces.target - scores if measured.residuals is None else measured.residuals
        ends = self.formulation.intercepts(dual, measured.scores, at_zero)
        if measured.offset is not None and box.total is None:
            ends = 0.0, 0.0
        b = middle(*ends) if b is None else b
        error = box.by_piece(measured.error) + (pieces.target_error + measured.b_rounding * abs(b))
        if measured.b_rounding:
            error += EPSILON * np.abs(at_zero)
        intercept = Ball(b) if measured.offset is None else measured.offset + b
        point = PrimalPoint(dual, measured.scores, b, at_zero - b, error, measured.norm2, intercept, measured.w)
        best = self._trial(point, measured, 1.0, ends, bound)
        sound = best.feasible and best.violation == 0
        if (sound and best.gap <= min(self.tol, WORTH_STRETCHING)) or measured.norm2 == 0 or not box.can_stretch:
            return best

        error = error + measured.rescaling * box.by_piece(ruler.lengths)
        longest = min(self.tol, LONGEST_STRETCH)
        if sound and best.gap <= self.tol:  # then only rounding is worth clearing
            longest = max(STRETCHES[0], min(2 * greatest(error), STRETCHES[1]))
        to_clear = error + 2 * EPSILON * abs(b)  # since stretching rounds b too
        shares = set(shortfalls(point.residuals, to_clear, pieces.target, pieces.ridge, np.minimum(STRETCHES, longest)))
        if not best.feasible and SLACK_STRETCH * best.violation <= min(longest, STRETCHES[1]):
            shares.add(SLACK_STRETCH * best.violation)
        for share in shares:
            if share > 0:
                t = stretch_for(share)
                stretched = _stretched(point, error, t, measured.rescaling)
                trial = self._trial(stretched, measured, t, (t * ends[0], t * ends[1]), bound)
                best = min(best, trial, key=lambda one: one.badness)
        return best

    def _trial(
        self, point: PrimalPoint, measured: Measured, t: float, ends: tuple[float, float], bound: Ball
    ) -> _Trial:
        formulation = self.formulation
        objective = formulation.primal(point)
        below, above = (bound, objective) if formulation.classifier_bounds_above else (objective, bound)
        low, high, gap = interval(below, above, _scale_of_zero(point, objective, bound))
        overrun = formulation.overrun(point)
        at_most = 0.0 if overrun is None else upper_end(overrun)
        violation = max(formulation.violation(point), at_most)
        nominal = 0.0 if overrun is None else float(overrun)
        return _Trial(point, measured, t, ends, objective, low, high, gap, violation, at_most <= 0, nominal)


def _scale_of_zero(point: PrimalPoint, objective: Ball, bound: Ball) -> float:
    """No gap is small beside an optimum of 0. Where both bounds are 0 but for rounding, this is their terms' size."""
    box = point.dual.box
    if box.can_stretch or not (box.total or point.norm2 == 0):
        return 0.0
    terms = float(point.dual.beta @ box.gram.diagonal) if box.total else 0.0
    scale = terms or box.score_scale * box.multiplier_scale
    raised_from_zero = bool(box.total) and abs(objective) < CANCELLED * scale  # with b, to put rows inside the boundary
    is_zero = objective.contains(0) or raised_from_zero
    return scale if is_zero and (bound.contains(0) or abs(bound) < ZERO_OPTIMUM * scale) else 0.0


def stretch_for(share: float) -> float:
    """The factor that lifts a margin of 1 − share clear of 1, with room for the rounding of doing so."""
    return (1 + 8 * EPSILON) / (1 - float(share)) + float(share) / 1000


def _stretched(point: PrimalPoint, error: Array, t: float, rescaling: float) -> PrimalPoint:
    """t times the classifier. `rescaling` bounds how far rounding its coefficients moves w."""
    scores = point.dual.box.by_piece(point.scores)
    residuals = point.residuals - (t - 1) * (scores + point.b)
    rounding = EPSILON * (np.abs(point.residuals) + abs(point.b) + 2 * (t - 1) * np.abs(scores))
    return PrimalPoint(
        point.dual,
        point.scores * t,
        point.b * t,
        residuals,
        (t + 4 * EPSILON) * error + rounding,
        widened(point.norm2, rescaling) * t * t,
        point.intercept * t * Ball(1, EPSILON),
        None if point.w is None else point.w * t,
    )


def _cancelled(ruler: Ruler, coef: Array, scores: Array, box: BoxDual) -> bool:
    """Whether w is all that rounding left of terms which cancel."""
    size = largest_size(scores)
    if box.total:
        return size < SMALL_SCORE * box.score_scale
    if not np.count_nonzero(coef):
        return size > 0
    if not size < SMALL_SCORE * box.score_scale:
        return False
    return size <= CANCELLED * math.sqrt(coef**2 @ ruler.gram.diagonal) * ruler.longest
