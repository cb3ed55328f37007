"""The KKT report on a solution, or on someone's candidate for it, and what is wrong with that."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..._util.arrays import Array, as_floats
from ..._util.notation import Number, number, simplest
from ..._util.parameters import require_number
from ...errors import InputError
from ...formulations.derived import known_dual
from .algebra import Symbol
from .completion import Answer, Values
from .judging import Judge
from .lagrangian import Lagrangian
from .report import KKT

if TYPE_CHECKING:
    from ..base import Solution

LARGEST_VALUE = 1e15  # HiGHS takes no larger coefficient
SAME_LINE = 1e-5  # relative: a solution's own w may be this far from the optimum
SAME_SCALE = 1e-7  # relative: how far the solution's own error can move a candidate's scale from a fraction
USUAL_TOL = 1e-6  # as for `solve`
PROVED_ANYWAY = " The certificate, which allows for rounding, still proves that the objective is within its tolerance."


def check(solution: "Solution", candidate: dict[str, ArrayLike], tol: float | None) -> KKT:
    """The report on the candidate or, if that is empty, on the solution itself."""
    if tol is not None:
        require_number("tol", tol, zero=True)
    lagrangian = Lagrangian(solution.formulation, solution.data)
    unit = float(np.abs(solution.alpha).max() * _level(solution)) if solution.margin < np.inf else 0.0
    judge = Judge(lagrangian, USUAL_TOL if tol is None else float(tol), unit)
    own = _own(lagrangian, solution, solution.w, solution.coef, solution.alpha)
    if candidate:
        return _on_candidate(judge, solution, own, candidate)
    report = _on_solution(judge, solution, own)
    if not report.holds and solution.certificate.optimal and tol is None:  # a gap is of second order in the residuals
        judge.tol = max(USUAL_TOL, solution.certificate.tol**0.5)
        report = _on_solution(judge, solution, own)
    proved = solution.certificate.optimal and not report.holds
    return replace(report, verdict=_verdict(report, judge.tol) + PROVED_ANYWAY * proved)


def _on_solution(judge: Judge, solution: "Solution", own: Answer) -> KKT:
    lagrangian = judge.lagrangian
    report = judge(own, is_typed=False)
    if not report.holds and solution.margin == np.inf:  # where α is not always reported
        report = judge(own._replace(coef=None), is_typed=False) or report
    if report.holds and not report.exact and lagrangian.model.rational is not None:
        others = (judge(other, is_typed=False) for other in _vertices(lagrangian, solution, own))
        report = next((other for other in others if other.exact), report)
    return report


def _on_candidate(judge: Judge, solution: "Solution", own: Answer, typed: dict[str, ArrayLike]) -> KKT:
    lagrangian = judge.lagrangian
    answer = _candidate(lagrangian, solution, typed)
    report = judge(answer, is_typed=True)
    if not report.holds and answer.coef is None and lagrangian.is_primal:  # any optimum goes with the optimal α
        report = judge(own._replace(given=answer.given), is_typed=True) or report
    verdict = _verdict(report, judge.tol)
    if report.holds or solution.formulation.learns != "classification" or not solution.certificate.optimal:
        return replace(report, verdict=verdict)
    scale, diagnosis = _diagnosis(lagrangian, solution, own.given, report, answer.given, typed)
    return replace(report, verdict=f"{verdict} {diagnosis}".strip(), scale=scale)


def _level(solution: "Solution") -> float:
    """What a solution's w and b are multiplied by in the problem as it is printed."""
    return solution.rho if solution.formulation.learns == "classification" else 1.0


def _own(lagrangian: Lagrangian, solution: "Solution", w: Array | None, coef: Array, alpha: Array) -> Answer:
    samples = lagrangian.model.samples
    rows = samples.map.rows
    level = _level(solution)
    if not lagrangian.is_primal:
        return Answer({lagrangian.variables[0]: level * alpha[rows]}, None, False)
    given = {lagrangian.w: level * (coef[rows] if w is None else w)}
    if lagrangian.b is not None:
        given[lagrangian.b] = np.array([level * solution.b])
    if known_dual(solution.formulation) is not None:  # where these are not unique, keep the solution's choice
        named = (symbol for symbol in lagrangian.variables if symbol.name in ("rho", "epsilon"))
        given |= {symbol: np.array([getattr(solution, symbol.name)]) for symbol in named}
    return Answer(given, samples.signs * alpha[rows], True)


def _vertices(lagrangian: Lagrangian, solution: "Solution", own: Answer) -> Iterator[Answer]:
    """Where α is not unique, a solver's may be no simple fraction, though a vertex of the optimal set is."""
    if lagrangian.is_primal and lagrangian.model.explicit:
        yield own._replace(coef=None)
    elif not solution.support_is_unique:
        with suppress(InputError):
            alpha = np.array(solution.exact().alpha, float)
            yield _own(lagrangian, solution, None, alpha * solution.data.signs, alpha)


def _candidate(lagrangian: Lagrangian, solution: "Solution", typed: dict[str, ArrayLike]) -> Answer:
    model = lagrangian.model
    rows = model.samples.map.rows
    symbols = {one.name: one for one in [*lagrangian.variables, *(one.multiplier for one in lagrangian.constraints)]}
    if lagrangian.is_primal:
        symbols["alpha"] = Symbol("alpha", "α", len(rows), "ᵢ")  # signed, where a row has several multipliers
        symbols.setdefault("b", Symbol("b", "b", 1, ""))
        if not model.explicit:
            symbols["coef"] = symbols.pop("w")
    given = {}
    for spelt, value in typed.items():
        name = spelt.removesuffix("_")  # `lambda` is a keyword
        if name not in symbols:
            raise InputError(
                f"{solution.formulation!r} with {solution.kernel!r} has no {name}: give {', '.join(symbols)}"
            )
        by_row = symbols[name].index == "ᵢ" or name == "coef"
        size = len(solution.alpha) if by_row else symbols[name].size
        vector = as_floats(value, name).ravel(order="F")
        if len(vector) != size:
            raise InputError(f"{name} has {len(vector)} entries, but {size} are expected")
        if not np.abs(vector).max() < LARGEST_VALUE:
            raise InputError(f"each entry of {name} must be below {LARGEST_VALUE:g} in size")
        if by_row and np.delete(vector, rows).any():
            raise InputError(f"{name} is not 0 on a row whose sample weight is 0")
        given[symbols[name]] = vector[rows] if by_row else vector
    if not lagrangian.is_primal:
        if lagrangian.variables[0] not in given:
            raise InputError(f"the problem of {solution.formulation!r} is in α: give alpha")
        return Answer(given, None, False)
    if lagrangian.b is None and given.pop(symbols["b"], np.zeros(1)).any():
        raise InputError(f"{solution.formulation!r} has no intercept, so b must be 0")
    coef = model.samples.signs * given.pop(symbols["alpha"]) if symbols["alpha"] in given else None
    if coef is not None and symbols.get("alpha_star") in given:
        coef = coef - given[symbols["alpha_star"]]
    if lagrangian.w not in given:
        if coef is None or not getattr(solution.formulation, "rotate", True):
            raise InputError(
                "give the candidate's " + ("w" if coef is not None else "alpha" + " or w" * model.explicit)
            )
        given[lagrangian.w] = lagrangian.weighted_sum(coef)
    return Answer(given, coef, False)


def _verdict(report: KKT, tol: float) -> str:
    if report.holds:
        if report.exact:
            return "The KKT conditions hold exactly, so this is optimal."
        return f"The KKT conditions hold to within {number(tol)} of the size of their terms."
    *kinds, last = dict.fromkeys(condition.kind for condition in report.conditions if not condition.holds)
    return f"The KKT conditions do not hold: {', '.join(kinds)}{' and ' * bool(kinds)}{last} fail{'s' * (not kinds)}."


def _diagnosis(
    lagrangian: Lagrangian, solution: "Solution", best: Values, report: KKT, given: Values, typed: Collection[str]
) -> tuple[Number | None, str]:
    """How a candidate that failed stands to the optimum: k if it is k times that, and a sentence."""
    first = lagrangian.variables[0]
    ours = best[first]
    theirs = given[first]
    if lagrangian.is_primal and not lagrangian.model.explicit:
        ours = lagrangian.features.times(ours)
        theirs = lagrangian.features.times(theirs)
    k = float(theirs @ ours / (ours @ ours)) if ours.any() else 0.0
    if not k or np.abs(theirs / k - ours).max() > SAME_LINE * np.abs(ours).max():
        return None, ""
    if lagrangian.is_primal and lagrangian.b is not None:
        low, high = _level(solution) * np.array(solution.b_interval)
        room = SAME_LINE * _level(solution)
        if lagrangian.b in given and not low - room <= given[lagrangian.b][0] / k <= high + room:
            return None, "Its boundary is parallel to the right one, but b puts it in the wrong place."
    scale = (report.exact and simplest(k, SAME_SCALE * abs(k))) or k
    if abs(k - 1) <= SAME_LINE:
        return scale, "Its w is right, to five digits, so the fault is in the last digits or in the other values."
    what = " and ".join(
        name for name in (next(one for one in ("w", "coef", "alpha") if one in typed), "b") if name in typed
    )
    facing = ", and it faces the wrong way" * (k < 0)
    return scale, f"It is the right line at the wrong scale{facing}: multiply {what} by {number(1 / scale)}."
