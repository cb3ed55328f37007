"""Judge an answer by the objective of the formulation's own cvxpy problem, which Clarabel evaluates.

This serves any formulation that is stated in w and b, and any solver that cannot be held to the KKT conditions.
"""

import math
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from .._util.arrays import Array
from ..errors import SVMError, Unsupported
from .cases import FIXED, Case
from .families import CannotJudge, Family
from .hinges import Fault

if TYPE_CHECKING:
    import cvxpy as cp

CLARABEL = {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-10, "tol_feas": 1e-10}  # so that its error is far below NOISE
NOISE = 1e-8  # times 1 + |optimum|: a gap that Clarabel's own error could explain
AGREEMENT = 2e-6  # relative: Clarabel's optimum is trusted if it is this near to ours, which is proved to 1e-6
NO_EIGENVALUE = 1e-13  # of the largest: a smaller one is K's rounding


class Reference(NamedTuple):
    """A case's plain problem on explicit features, and an optimum of it."""

    problem: "cp.Problem"
    features: Array
    value: float
    w: Array
    b: float


_REFERENCES: WeakKeyDictionary[Case, Reference | None] = WeakKeyDictionary()


def takes_kernels(family: Family) -> bool:
    """Whether the problem sees w only by its length. Raises `CannotJudge` if it has no w at all."""
    from ..kernels.numeric import RBF
    from ..solving import program

    plain = FIXED[2]
    y = None if family.learns == "one-class" else plain.y
    try:
        formulation = family.build(family.settings(C=1.0, budget=1.0, nu=0.5, mu=0.5, epsilon=0.1))
        variables = program(formulation, plain.X, y).var_dict
    except SVMError as error:
        raise CannotJudge(f"{family.name} cannot be posed on the verifier's cases: {error}") from None
    if "w" not in variables and not family.is_a("KernelDual"):
        raise CannotJudge(f"{family.name} is stated in α, which does not say what b should be: give its primal instead")
    try:
        program(formulation, plain.X, y, kernel=RBF())
    except Unsupported:
        return False
    return True


def reference_of(case: Case) -> Reference | None:
    """None if the case has no optimum, or if Clarabel and our own solver differ on it."""
    if case not in _REFERENCES:
        _REFERENCES[case] = _solved_reference(case)
    return _REFERENCES[case]


def _solved_reference(case: Case) -> Reference | None:
    from ..solving import program

    if case.solution is None or not case.solution.certificate:
        return None
    features = case.X
    if case.kernel != "linear":
        values, vectors = np.linalg.eigh(case.K)
        kept = values > NO_EIGENVALUE * values.max()
        features = vectors[:, kept] * np.sqrt(values[kept])
    formulation = case.formulation
    stated = formulation.primal_form if case.family.is_a("KernelDual") else formulation  # type: ignore[attr-defined]
    problem = program(stated, features, None if case.family.learns == "one-class" else case.y)
    value = _optimum(problem)
    if value is None or not abs(value - case.solution.objective) <= AGREEMENT * abs(value) + NOISE < math.inf:
        return None
    b = problem.var_dict.get("b")
    return Reference(problem, features, value, problem.var_dict["w"].value, 0.0 if b is None else float(b.value))


def _optimum(problem: "cp.Problem") -> float | None:
    """Its value, which is infinite if it is infeasible, or None if Clarabel cannot say."""
    import cvxpy as cp

    for settings in (CLARABEL, {}):
        try:
            with warnings.catch_warnings(action="ignore"):
                problem.solve(cp.CLARABEL, warm_start=False, **settings)
        except cp.SolverError:
            continue
        return None if problem.value is None else float(problem.value)
    return None


def judge_objective(case: Case, vector: Array, b: float, is_dual: bool, tol: float, gap: float | None) -> Fault | None:
    """With a `gap`, the objective must be within that share of the optimum, and the scores within it of being feasible.

    Without one, some classifier whose scores are within `tol` of these must be within a share `tol`² of the optimum.
    """
    reference = reference_of(case)
    assert reference is not None
    allowed = (tol**2 if gap is None else gap) * abs(reference.value) + NOISE * (1 + abs(reference.value))

    def value_at(w: Array, b: float | None) -> tuple[float, float]:
        """The objective and b. A gap is measured at the very answer, unless that is infeasible."""
        value, b_found = _best_near(reference, w, b, tol if gap is None else 0.0)
        return _best_near(reference, w, b, gap) if gap is not None and math.isinf(value) else (value, b_found)

    def shortfall(value: float) -> float:
        return (value - reference.value) * (1 if reference.problem.objective.NAME == "minimize" else -1)

    given = reference.features.T @ (case.signs * vector) if is_dual else vector
    readings = list(_readings(case, reference, given, b))
    values = []
    for w, level, _ in readings:
        values.append(value_at(w, level)[0])
        if shortfall(values[-1]) <= allowed:
            return None
    nearest = min(range(len(values)), key=lambda i: shortfall(values[i]))
    w, level, factor = readings[nearest]
    value = _best_near(reference, w, level, 0.0)[0]
    value = values[nearest] if math.isinf(value) else value
    detail = f"the objective is {value:.8g}, and the optimum is {reference.value:.8g}"
    if math.isinf(value):
        detail = "no values of the problem's other variables meet its constraints with this w and b"
    elif abs(reference.value) > NOISE:
        detail += f": a gap of {shortfall(value) / abs(reference.value):.2g}"
    if case.family.intercept:
        with_best_b, best = value_at(w, None)
        if shortfall(with_best_b) <= allowed:
            exact, best_exactly = _best_near(reference, w, None, 0.0)
            best = best if math.isinf(exact) else best_exactly
            name, best = ("R²", 2 * best + w @ w) if case.family.is_a("SVDD") else ("b", best / factor)
            advice = f"{'α' if is_dual else 'w'} passes, and needs {name} = {best:.6g}"
            return Fault("b", f"{name} is wrong", f"{advice}. With this {name}, {detail}")
    if math.isinf(value):
        return Fault("infeasible", "breaks a constraint", detail)
    return Fault("not optimal", "stops early" if is_dual else "w is not optimal", detail)


def _readings(case: Case, reference: Reference, w: Array, b: float) -> Iterator[tuple[Array, float, float]]:
    """w and b in the printed problem's scale, for each scale that they may be in, with the factor on b."""
    yield w, b, 1.0
    if case.family.is_a("Nu", "MaxMargin") and w.any():  # with the margin at 1
        factor = float(np.linalg.norm(reference.w) / np.linalg.norm(w))
        yield w * factor, b * factor, factor
        if case.family.is_a("MaxMargin"):  # whose printed α give M·β
            yield w * factor, b, 1.0
    if case.family.is_a("OneClass"):  # as in LIBSVM
        factor = 1 / (case.settings["nu"] * len(case.y))
        yield w * factor, b * factor, factor
    if case.family.is_a("SVDD"):  # R² in place of b
        yield w, (b - w @ w) / 2, 1.0


def _best_near(reference: Reference, w: Array, b: float | None, distance: float) -> tuple[float, float]:
    """The best objective, and its b, among classifiers whose scores are within `distance`. A b of None is free."""
    import cvxpy as cp

    features = reference.features
    reach = distance * (np.linalg.norm(w) + 1 / (np.linalg.norm(features, axis=1).max() or 1))  # of each weight
    if b is not None:
        moved = np.abs(features @ (reference.w - w) + reference.b - b).max()
        if moved <= distance and np.abs(reference.w - w).max() <= reach:
            return reference.value, reference.b
    problem = reference.problem
    weights = problem.var_dict["w"]
    intercept = problem.var_dict.get("b", cp.Constant(0.0))
    level = cp.Variable() if b is None else b
    near = [weights == w, intercept == level]
    if distance:
        near = [cp.abs(weights - w) <= reach, cp.abs(features @ (weights - w) + intercept - level) <= distance]
    value = _optimum(cp.Problem(problem.objective, [*problem.constraints, *near]))
    if value is None:  # Clarabel fails on an answer of absurd size, and on one that is only just infeasible
        value = math.inf if problem.objective.NAME == "minimize" else -math.inf
    return value, math.nan if math.isinf(value) else float(intercept.value)
