"""Feasibility and the KKT conditions of a sum of hinges, row by row, and the words for each way to break them.

`certify` asks for a small duality gap, which a correct solver that stops at a KKT violation of 1e-3 need not have:
each such row costs it C·1e-3. So the tolerance here is in the solver's own unit, the margin yf(x).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._util.arrays import EPSILON, Array
from .cases import STRICT_DIFFICULTY, Case

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
USUAL_TOL = 3e-3  # suits solvers that stop at 1e-3. However loose the verdict, a diagnosis is made to this
BOUND_SHARE = 100  # α is held to its bounds this many times more tightly than a margin is held to 1
SCORE_ROUNDING = 4 * EPSILON  # of Σⱼ|Kᵢⱼαⱼ|: from forming K and from summing, by the solver and again here
WEIGHT_ROUNDING = 100 * EPSILON  # of Σαᵢ‖xᵢ‖: from summing w over a case's rows, of which there are up to 200
LEAST_WIDTH = 1e-9  # of an unknown's range, since `lsq_linear` refuses bounds that are equal
FIT_TOLERANCE = 1e-14  # near rounding, so that `lsq_linear` stopping early is not taken for the solver's fault
FIT_STEPS_PER_ROW = 20  # its default of one is too few where rows tie
WHOLE = 1e-9  # a count such as νn that is this near to a whole number is that number, rounded
ESTIMATE_RANGE = 2  # an estimated limit may be out by this factor either way: far more than a sound answer needs


class Fault(NamedTuple):
    condition: str  # a short fixed name, which shrinking preserves
    message: str
    detail: str = ""


@dataclass(frozen=True, eq=False)
class Hinges:
    """minimise ½‖w‖² + total·b + limit·Σ max(0, −excess), where a hinge's excess is sign·(f[row] − target).

    Each hinge has a multiplier a in [0, limit], with w = Σ a·sign·φ[row] and Σ a·sign = total. Where a > 0 the excess
    is at most 0, and where a < limit it is at least 0. A classifier has one hinge to a row, and a tube has two.
    """

    row: Array
    sign: Array
    target: Array
    limit: float
    total: float | None = 0.0  # None where there is no intercept
    unit: float = 1.0  # of the scores, in which the tolerance is measured
    limit_name: str = "C"
    spend: float | None = None  # Σa, where ν fixes it
    is_estimate: bool = False  # whether the limit, and `spend` with it, is known only roughly
    b_name: str = "b"  # the solver's second result, which is b_factor·b + b_offset
    b_factor: float = 1.0
    b_offset: float = 0.0

    def excess(self, f: Array) -> Array:
        return self.sign * (f[self.row] - self.target)

    def loss(self, f: Array) -> float:
        slack = float(np.maximum(0, -self.excess(f)).sum())
        return self.limit * slack if self.limit < math.inf else 0.0

    def best_b(self, scores: Array, near: float) -> float:
        """Of the intercepts of least objective, the nearest to `near`."""
        if self.total is None:
            return 0.0
        count = np.count_nonzero(self.sign > 0) - self.total / self.limit
        return float(np.clip(near, *quantile(self.target - scores[self.row], count)))


def quantile(values: Array, count: float) -> tuple[float, float]:
    """The ends of the interval of numbers that have `count` of the values below them."""
    ordered = np.concatenate([[-np.inf], np.sort(values), [np.inf]])
    count = min(max(count, 0), len(values))
    return float(ordered[math.ceil(count - WHOLE)]), float(ordered[math.floor(count + WHOLE) + 1])


def alpha_tol(case: Case, alpha: Array, limit: float, tol: float) -> float:
    """How far α may be from a bound and count as on it. General solvers have an absolute and a relative tolerance."""
    largest = float(np.abs(alpha).max())
    if case.family.learns == "regression":  # where every α may be 0, so they give no scale
        largest = max(largest, min(limit, 1 / (case.K.diagonal().max() or 1)))
    return tol * min(largest, (1 + largest) / BOUND_SHARE)


def dual_fault(case: Case, hinges: Hinges, alpha: Array, b: float, tol: float) -> Fault | None:
    """The first condition that α and b break, if any."""
    b = (b - hinges.b_offset) / hinges.b_factor
    return _infeasibility(case, hinges, alpha, tol) or _kkt_violation(case, hinges, alpha, b, tol)


def _infeasibility(case: Case, hinges: Hinges, alpha: Array, tol: float) -> Fault | None:
    """A breach of 0 ≤ αᵢ ≤ C or of Σαᵢyᵢ = 0, or of their counterparts."""
    bound_tol = alpha_tol(case, alpha, hinges.limit, tol)
    is_signed = case.family.learns == "regression"
    if alpha.min() < -bound_tol and not is_signed:
        i = int(alpha.argmin())
        looks_signed = (alpha * case.y).min() >= -min(bound_tol, alpha_tol(case, alpha, hinges.limit, USUAL_TOL))
        hint = ". It looks like αᵢyᵢ: return αᵢ itself" if looks_signed and alpha.max() > bound_tol else ""
        return Fault("negative", f"{_alpha(i)} is negative", f"alpha[{i}] = {alpha[i]:.6g}{hint}")
    if np.abs(alpha).max() > hinges.limit + bound_tol:
        i = int(np.abs(alpha).argmax())
        message = f"{f'|{_alpha(i)}|' if is_signed else _alpha(i)} exceeds {hinges.limit_name}"
        return Fault("above C", message, f"alpha[{i}] = {alpha[i]:.8g}, but {hinges.limit_name} = {hinges.limit:g}")
    if hinges.total is None:
        return None
    total = case.signs @ alpha
    imbalance = abs(total - hinges.total)
    tilt = imbalance * np.ptp(case.K.mean(axis=1))  # far from the origin, even a tiny imbalance moves the scores
    if imbalance <= bound_tol * np.sqrt(len(alpha)) and tilt <= tol * hinges.unit:
        return None
    if case.family.learns == "classification":
        return Fault("unbalanced", "Σαᵢyᵢ is not 0", f"alpha @ y = {total:.6g}")
    hint = ". Return the signed αᵢ − αᵢ*" if is_signed and alpha.min() >= 0 else ""
    return Fault("unbalanced", f"Σαᵢ is not {hinges.total:g}", f"alpha.sum() = {total:.6g}{hint}")


def _kkt_violation(case: Case, hinges: Hinges, alpha: Array, b: float, tol: float) -> Fault | None:
    """A breach of complementary slackness. Each hinge holds its excess to a range, and so holds b to one."""
    coef = case.signs * alpha
    scores = case.K @ coef
    held = np.maximum(0, hinges.sign * coef[hinges.row])  # each hinge's multiplier
    bound_tol = alpha_tol(case, alpha, hinges.limit, tol)
    margin_tol = (tol * hinges.unit + SCORE_ROUNDING * np.abs(case.K) @ np.abs(alpha))[hinges.row]

    def allowance(distance: Array) -> Array:
        """How far a margin may be from 1 when α is this far from the bound that would excuse it.

        Their product is the row's part of the duality gap, and may be up to tol²·Σα, as interior-point solvers need.
        """
        by_gap = tol**2 * hinges.unit * held.sum() / distance
        return np.where(distance > bound_tol, np.maximum(margin_tol, by_gap), np.inf)

    over = allowance(held)
    under = allowance(hinges.limit - held)
    wanted = hinges.target - scores[hinges.row]
    floors = wanted - np.where(hinges.sign > 0, under, over)
    ceilings = wanted + np.where(hinges.sign > 0, over, under)
    low = floors.max()
    high = ceilings.min()
    if low <= b <= high:
        return None
    detail = _broken_rule(case, hinges, int(np.maximum(floors - b, b - ceilings).argmax()), alpha, scores + b)
    best = hinges.best_b(scores, min(max(-b, low), high))
    if not low <= best <= high:
        finding = "this α is not optimal" if low <= high else "no b makes this α optimal"
        detail = f"{finding}, so it stopped too soon or solved another problem: {detail}"
        return Fault("not optimal", "stops early", detail)
    fault = _wrong_b(hinges, "α", b, hinges.best_b(scores, -b) if low <= -b <= high else best, tol, detail)
    on_bound = np.minimum(held, hinges.limit - held) <= alpha_tol(case, alpha, hinges.limit, min(tol, USUAL_TOL))
    if fault.condition == "b" and on_bound.all() and held.any():
        detail = f"every αᵢ is on a bound, so no row fixes {hinges.b_name}, and it has to suit them all. {fault.detail}"
        return Fault("b without free rows", f"{fault.message} when no support vector is free", detail)
    return fault


def _broken_rule(case: Case, hinges: Hinges, hinge: int, alpha: Array, f: Array) -> str:
    i = hinges.row[hinge]
    excess = hinges.excess(f)[hinge]
    sign = hinges.sign[hinge]
    state = "is above 0" if excess > 0 else f"is below {hinges.limit_name}" if hinges.limit < math.inf else "is finite"
    if case.family.learns == "regression":
        state = f"is {'above' if excess * sign > 0 else 'below'} {0 if excess > 0 else sign * hinges.limit:g}"
        name, level, value = "y − f(x)", case.y[i] - hinges.target[hinge], case.y[i] - f[i]
    elif case.family.learns == "one-class":
        name, level, value = "f(x)", 0, excess * (2 if case.family.is_a("SVDD") else 1)
    else:
        name, level, value = "yf(x)", hinges.unit, sign * f[i]
    rule = f"{name} should be at {'most' if value > level else 'least'} {level + 0.0:.6g}"
    return f"alpha[{i}] = {alpha[i]:.6g} {state}, so {rule} on row {i}, but it is {value + 0.0:.6g}"


def _wrong_b(hinges: Hinges, vector: str, b: float, best: float, tol: float, detail: str) -> Fault:
    """The advice is `best`, which has the least objective for this α or w, and so can never do harm."""
    name = hinges.b_name
    advice = f"{vector} passes, and needs {name} = {hinges.b_factor * best + hinges.b_offset + 0.0:.6g}"
    if name == "b" and abs(best + b) <= min(tol, USUAL_TOL) * hinges.unit < abs(b):
        return Fault("sign of b", "b has the wrong sign", f"{advice}, since f(x) = w·φ(x) + b")
    return Fault("b", f"{name} is wrong", f"{advice}. With this {name}, {detail}")


def primal_fault(case: Case, hinges: Hinges, w: Array, b: float, tol: float) -> Fault | None:
    """The first condition that w and b break, if any."""
    b = (b - hinges.b_offset) / hinges.b_factor
    scores = case.X @ w
    if _stationary(case, hinges, w, scores + b, tol):
        return None
    excess = hinges.excess(scores + b)
    is_infeasible = hinges.limit == math.inf and excess.min() < -tol
    if is_infeasible:
        detail = f"yf(x) should be at least 1 on row {excess.argmin()}, but it is {excess.min() + 1:.6g}"
    elif case.family.is_a("Penalised", "KernelDual", "EpsilonSVR"):
        detail = f"the objective ½‖w‖² + CΣξ is {w @ w / 2 + hinges.loss(scores + b):.8g}"
    else:
        detail = f"½‖w‖² is {w @ w / 2:.8g} and Σξ is {np.maximum(0, -excess).sum():.8g}"
    best = hinges.best_b(scores, -b)
    if _stationary(case, hinges, w, scores + best, tol):
        return _wrong_b(hinges, "w", b, best, tol, detail)
    if is_infeasible:
        return Fault("infeasible", "a row is inside the margin", detail)
    return Fault("not optimal", "w is not optimal", f"no α meets the KKT conditions with this w, and {detail}")


def _stationary(case: Case, hinges: Hinges, w: Array, f: Array, tol: float) -> bool:
    """Whether some multipliers that the margins allow give this w, and meet their equalities."""
    from scipy.optimize import lsq_linear

    C = hinges.limit
    X = case.X
    if hinges.total is not None:
        X = X - X[0]  # exactly 0 if all the points coincide, which X less its mean is not
        X -= X.mean(axis=0)
        w = w - hinges.total * case.X.mean(axis=0)
    radius = float(np.linalg.norm(X, axis=1).max()) or 1.0
    excess = hinges.excess(f) / hinges.unit
    total = hinges.total or (w @ w + hinges.loss(f)) / hinges.unit  # at a classifier's optimum, this is Σα
    if not np.isfinite(total + w @ w + excess.sum()) or (math.inf == C and excess.min() < -tol):
        return False
    # All the equations as Aα = wanted, to be met within `allowed`. Those on sums are scaled to the units of w.
    possible = [(hinges.sign, hinges.total), (np.ones(len(excess)), hinges.spend)]
    sums = [(factors, value) for factors, value in possible if value is not None]
    A = np.vstack([X[hinges.row].T * hinges.sign, *(factors * radius for factors, _ in sums)])
    wanted = np.append(w, [value * radius for _, value in sums])
    most = len(excess) * min(C, STRICT_DIFFICULTY / (radius / 2) ** 2)  # of Σα, so a huge α is not taken for rounding
    allowed = tol * (np.linalg.norm(w) + min(hinges.unit / radius, C * radius))
    allowed += WEIGHT_ROUNDING * min(total, most) * radius
    if hinges.total:  # a one-class w is no more exact than the origin that was taken from it
        allowed += WEIGHT_ROUNDING * total * np.abs(case.X).max()
    # The unknowns are the distances of α from its bound: C inside the margin, and 0 outside it.
    inside = (excess < 0) & (math.inf > C)
    if inside.any():
        wanted -= C * A[:, inside].sum(axis=1)
    farthest = np.where(np.abs(excess) <= tol, C, np.minimum(C, tol**2 * total / np.abs(excess)))
    A = A * np.where(inside, -1, 1) / radius
    widths = farthest * radius / allowed
    if hinges.is_estimate and w.any():  # to scale the limit is to scale w the other way, and that is one more unknown
        along = np.append(w, np.zeros(len(sums)))
        A = np.column_stack([A, -along / np.linalg.norm(w)])
        wanted -= along * (1 - 1 / ESTIMATE_RANGE)
        widths = np.append(widths, (ESTIMATE_RANGE - 1 / ESTIMATE_RANGE) * np.linalg.norm(w) / allowed)
    fit = lsq_linear(
        A,
        wanted / allowed,
        bounds=(0, widths + LEAST_WIDTH),
        method="bvls",
        tol=FIT_TOLERANCE,
        max_iter=FIT_STEPS_PER_ROW * len(widths),
    )
    return bool(np.linalg.norm(fit.fun) <= 1)


def _alpha(i: int) -> str:
    return f"α{i}".translate(SUBSCRIPTS)
