"""Each textbook formulation's optimality conditions, as those of a sum of hinges and at most one more.

An answer can be read in several ways: in the printed problem's scale or in LIBSVM's, and with whichever ρ or ε suits
it. It passes if any reading does. Nothing here uses the certificate, so that each is a check on the other.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .._util.arrays import Array
from .cases import LARGEST_DIAGONAL, Case
from .families import Family
from .hinges import Fault, Hinges, alpha_tol, dual_fault, primal_fault, quantile

ABOUT_B = ("b without free rows", "b", "sign of b")  # the conditions that leave α or w in the clear
PROGRESS = ("negative", "above C", "unbalanced", "spend", "infeasible", "not optimal", *ABOUT_B)  # from worst to best


@dataclass(frozen=True, eq=False)
class _Answer:
    case: Case
    vector: Array
    b: float
    is_dual: bool
    tol: float

    @property
    def scores(self) -> Array:
        """w·φ(x) on each row."""
        return self.case.K @ (self.case.signs * self.vector) if self.is_dual else self.case.X @ self.vector

    @property
    def norm2(self) -> float:
        return float(self.scores @ (self.case.signs * self.vector) if self.is_dual else self.vector @ self.vector)

    def fault(self, hinges: Hinges) -> Fault | None:
        return (dual_fault if self.is_dual else primal_fault)(self.case, hinges, self.vector, self.b, self.tol)


def has_conditions(family: Family) -> bool:
    """Whether its conditions are written out here. Any other formulation is judged by its objective."""
    return family.is_a(*_READINGS)


def judge_dual(case: Case, alpha: Array, b: float, tol: float) -> Fault | None:
    """The first condition that α and b break, if any."""
    return _judge(_Answer(case, alpha, b, True, tol))


def judge_primal(case: Case, w: Array, b: float, tol: float) -> Fault | None:
    """The first condition that w and b break, if any."""
    return _judge(_Answer(case, w, b, False, tol))


@np.errstate(all="ignore")
def _judge(answer: _Answer) -> Fault | None:
    """None if some reading has no fault, and otherwise the fault of the one that gets farthest."""
    if not np.isfinite(answer.norm2):
        return Fault("not optimal", "is far from optimal", "‖w‖² overflows")
    faults = []
    for fault in _READINGS[answer.case.family.name](answer):
        if fault is None:
            return None
        faults.append(fault)
    return max(faults, key=lambda fault: PROGRESS.index(fault.condition))


def _margin(case: Case, limit: float, rho: float = 1.0) -> Hinges:
    """A classifier's hinges, with the margin at yf = ρ."""
    return Hinges(np.arange(len(case.y)), case.y, rho * case.y, limit, 0.0 if case.family.intercept else None, rho)


def _tube(case: Case, epsilon: float) -> Hinges:
    """A hinge for each row above the tube, and one for each below it."""
    rows = len(case.y)
    sign = np.repeat([1.0, -1.0], rows)
    row = np.tile(np.arange(rows), 2)
    return Hinges(row, sign, case.y[row] - sign * epsilon, case.C, 0.0 if case.family.intercept else None)


def _middle(values: Array, count: float) -> float:
    """The middle of the numbers that have `count` of the values below them, or the one end that is finite."""
    return float(np.mean([end for end in quantile(values, count) if math.isfinite(end)]))


def _penalised(answer: _Answer) -> Iterator[Fault | None]:
    yield answer.fault(_margin(answer.case, answer.case.settings.get("C", math.inf)))


def _budget(answer: _Answer) -> Iterator[Fault | None]:
    """The penalised conditions at C = max α, and Σξ = budget. Only w = 0 may leave some of the budget unspent."""
    case = answer.case
    budget = case.settings["budget"]
    scores = answer.scores

    def misspent(b: float, may_save: bool) -> Fault | None:
        margins = case.y * (scores + b)
        slack = np.maximum(0, 1 - margins).sum()
        allowed = answer.tol * max(1, int(np.count_nonzero(margins < 1 + answer.tol)))
        detail = f"Σξ = {slack:.6g}, and the budget is {budget:g}"
        if slack > budget + allowed:
            return Fault("spend", "overspends the budget", detail)
        if slack < budget - allowed and not may_save:
            return Fault("spend", "leaves some of the budget unspent", f"{detail}, so a shorter w would do")
        return None

    if budget >= len(case.y) - abs(case.y.sum()):
        if answer.norm2 * case.K.diagonal().max() <= answer.tol**2:
            fault = misspent(answer.b, may_save=True)
            advice = f"w = 0 is right, and needs b = {np.sign(case.y.sum()):g}"
            yield fault and Fault("b", "b is wrong", f"{advice}. With this b, {fault.detail}")
        else:
            yield Fault("not optimal", "w is not 0", f"a budget of {budget:g} is enough for w = 0")
        return
    if answer.is_dual and not answer.vector.any():
        yield Fault("not optimal", "stops early", f"every α is 0, and a budget of {budget:g} is too small for w = 0")
        return
    assert case.solution is not None  # its C is only where the search for multipliers starts
    limit = np.abs(answer.vector).max() if answer.is_dual else case.solution.alpha.max()
    hinges = replace(_margin(case, limit), limit_name="max α", is_estimate=True)
    fault = answer.fault(hinges)
    if fault and fault.condition in ABOUT_B:  # which it is only if the budget is then met
        yield misspent(hinges.best_b(scores, answer.b), may_save=False) or fault
    else:
        yield fault or misspent(answer.b, may_save=False)


def _nu(answer: _Answer) -> Iterator[Fault | None]:
    """The penalised conditions at C = Σα/(νn). Either ρ is 1, or C is 1/n as printed, or C is 1 as inside LIBSVM."""
    case = answer.case
    rows = len(case.y)
    count = case.settings["nu"] * rows
    margins = case.y * answer.scores
    with_b = _middle(margins + case.y * answer.b, count)
    with_best_b = (_middle(margins[case.y > 0], count / 2) + _middle(margins[case.y < 0], count / 2)) / 2
    if not answer.norm2 > 0:
        yield Fault("not optimal", "stops early" if answer.is_dual else "w is not optimal", "w = 0 is not the optimum")
        return
    total = np.abs(answer.vector).sum()
    for limit, name in ((1 / rows, "1/n"), (1.0, "1")):
        if (
            answer.is_dual
            and abs(total - limit * count) > alpha_tol(case, answer.vector, limit, answer.tol) * rows**0.5
        ):
            continue
        for rho in (level for level in (with_b, with_best_b) if level > 0):
            yield answer.fault(replace(_margin(case, limit, rho), limit_name=name, spend=limit * count))
    if answer.is_dual:
        limit = total / count
    else:  # at the optimum, Σα = ‖w‖² + CΣξ
        best = _margin(case, 1).best_b(answer.scores, answer.b)
        gain = count - _margin(case, 1).loss(answer.scores + best)
        limit = answer.norm2 / gain if gain > 0 else 1.0
    hinges = replace(_margin(case, limit), limit_name="Σα/(νn)", spend=limit * count, is_estimate=True)
    fault = answer.fault(hinges)
    if fault and answer.is_dual and fault.condition not in ("negative", "unbalanced", *ABOUT_B):
        scale = f"The margin was taken to be at 1, since the printed scale has Σα = ν, and Σα is {total:.6g}"
        fault = fault if math.isclose(total * rows, count, rel_tol=answer.tol) else _with_note(fault, scale)
    yield fault


def _with_note(fault: Fault, note: str) -> Fault:
    return fault._replace(detail=f"{fault.detail}. {note}")


def _epsilon_svr(answer: _Answer) -> Iterator[Fault | None]:
    yield answer.fault(_tube(answer.case, answer.case.settings["epsilon"]))


def _nu_svr(answer: _Answer) -> Iterator[Fault | None]:
    """ε-SVR's conditions at the best ε, and Σ|α| = Cνn unless that ε is 0."""
    case = answer.case
    rows = len(case.y)
    count = case.settings["nu"] * rows
    residuals = case.y - answer.scores
    with_b = max(0.0, quantile(np.abs(residuals - answer.b), rows - count)[0])
    with_best_b = (_middle(residuals, rows - count / 2) - _middle(residuals, count / 2)) / 2
    epsilons = [with_b, with_best_b]
    if answer.is_dual:
        spent = np.abs(answer.vector).sum()
        allowed = alpha_tol(case, answer.vector, case.C, answer.tol) * rows
        detail = f"abs(alpha).sum() = {spent:.6g}, and Cνn = {case.C * count:.6g}"
        if spent > case.C * count + allowed:
            yield Fault("spend", "Σ|αᵢ| exceeds Cνn", detail)
            return
        if spent < case.C * count - allowed:
            fault = answer.fault(_tube(case, 0.0))
            if fault and fault.condition == "not optimal":
                fault = _with_note(fault, f"The tube must have no width, since {detail}")
            yield fault
            return
    for epsilon in epsilons:
        yield answer.fault(replace(_tube(case, epsilon), spend=case.C * count))


def _one_class(answer: _Answer) -> Iterator[Fault | None]:
    """Σα is 1 as printed, or νn as in LIBSVM."""
    case = answer.case
    rows = len(case.y)
    count = case.settings["nu"] * rows
    unit = max(1.0, case.K.diagonal().max() / LARGEST_DIAGONAL)
    printed = Hinges(np.arange(rows), np.ones(rows), np.zeros(rows), 1 / count, 1.0, unit, "1/(νn)")
    libsvm = replace(printed, limit=1.0, total=count, unit=unit * max(1.0, count), limit_name="1")
    yield answer.fault(printed)
    if not answer.is_dual or math.isclose(answer.vector.sum(), count, rel_tol=answer.tol):
        yield answer.fault(libsvm)


def _svdd(answer: _Answer) -> Iterator[Fault | None]:
    """The second result is R² as printed, or our own b = (R² − ‖c‖²)/2."""
    case = answer.case
    rows = len(case.y)
    squares = case.K.diagonal()
    unit = max(1.0, (squares - 2 * case.K.mean(axis=1) + case.K.mean()).max() / LARGEST_DIAGONAL)
    ours = Hinges(np.arange(rows), np.ones(rows), squares / 2, case.C, 1.0, unit)
    yield answer.fault(replace(ours, b_name="R²", b_factor=2.0, b_offset=answer.norm2))
    if answer.fault(ours) is None:
        yield None


_READINGS: dict[str, Callable[[_Answer], Iterator[Fault | None]]] = {
    "Penalised": _penalised,
    "KernelDual": _penalised,
    "HardMargin": _penalised,
    "Budget": _budget,
    "Nu": _nu,
    "EpsilonSVR": _epsilon_svr,
    "NuSVR": _nu_svr,
    "OneClass": _one_class,
    "SVDD": _svdd,
}
