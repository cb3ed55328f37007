"""What an answer leaves unsaid: its slack and other variables, and its multipliers. Each is chosen in its favour."""

import warnings
from typing import NamedTuple

import cvxpy as cp
import numpy as np

from ..._util.arrays import Array
from ...errors import NotCertified
from .algebra import Point, Symbol
from .lagrangian import Constraint, Lagrangian

ACCURACY = 1e-10  # the finest that HiGHS accepts
PRIORITY = 1e4  # the weight of a condition that is met first, beside one that then shows the fault
ROWS_FIRST = 10.0  # the weight of each row's own stationarity, so that a wrong line shows in that of w and b
MOST_STEPS = 100_000  # of OSQP, on a problem that falls apart into one for each row

Values = dict[Symbol, Array]


class Answer(NamedTuple):
    """What is known before completion. `coef` is yα, and `any_scale` says that it is known only up to a factor."""

    given: Values
    coef: Array | None
    any_scale: bool


def with_other_variables(lagrangian: Lagrangian, given: Values) -> Values:
    """The variables that are not given break the constraints least, and then make the objective least.

    A constraint on each row is met before one on a total, so that ξ is the row's shortfall even beyond a budget.
    """
    free = {symbol: cp.Variable(symbol.size) for symbol in lagrangian.variables if symbol not in given}
    if not free:
        return given
    stand_ins = free | {symbol: cp.Constant(given[symbol]) for symbol in lagrangian.variables if symbol in given}
    if lagrangian.scores is not None:
        w = given[lagrangian.w]
        scores = lagrangian.features.times(w)
        stand_ins[lagrangian.scores] = cp.Constant(scores) + (0 if lagrangian.b is None else stand_ins[lagrangian.b])
        if not lagrangian.model.explicit:  # only its length can matter
            stand_ins[lagrangian.w] = cp.Constant(np.eye(1, len(w))[0] * max(0.0, float(w @ scores)) ** 0.5)
    by_id = {part.id: cp.reshape(stand_ins[one], part.shape, order="F") for one, part in lagrangian.cvxpy.items()}

    def held(node: cp.Expression) -> cp.Expression:
        node = by_id[node.id] if isinstance(node, cp.Variable) else node.copy([held(part) for part in node.args])
        return node if node.variables() else cp.Constant(node.value)

    functions = {one: held(one.expression) for one in lagrangian.constraints}
    functions = {one: function for one, function in functions.items() if function.variables()}
    goal = held(lagrangian.goal)
    if not goal.variables():
        goal = sum(cp.norm1(part) for symbol, part in free.items() if symbol is not lagrangian.b or len(free) == 1)

    def best(excess: dict[Constraint, Array]) -> bool:
        limits = [
            function == excess.get(one, 0) if one.is_equality else function <= np.maximum(0, excess.get(one, 0))
            for one, function in functions.items()
        ]
        return _solved(goal, limits)

    if not best({}):
        heaviest = max(1.0, lagrangian.model.weights.max())
        breaches = (
            cp.sum(cp.abs(function) if one.is_equality else cp.pos(function))
            * (PRIORITY * heaviest if one.multiplier.index else 1)
            for one, function in functions.items()
        )
        if not _solved(sum(breaches, cp.Constant(0)), []):
            raise NotCertified("kkt() found no values for the variables that were not given: give them by name")
        nearest = _read(free)
        if not best({one: function.value for one, function in functions.items()}):
            return given | nearest
    return given | _read(free)


def with_multipliers(lagrangian: Lagrangian, point: Point, answer: Answer, unit: float) -> Values:
    """The multipliers that are not given come as near to the KKT conditions as they can. `unit` is α's likely size.

    If α is known, stationarity gives the rest, as in μ = C − α, and their signs show any fault. If not, all are kept
    non-negative and complementary, and stationarity shows it.
    """
    given, coef, any_scale = answer
    if not lagrangian.is_primal:  # the multipliers are then the size of the objective's slope
        slope: Values = {}
        lagrangian.objective.differentiate(point, point.one, slope, absolute=True)
        unit = max((float(part.max()) for part in slope.values()), default=0) or 1.0
    symbols = [constraint.multiplier for constraint in lagrangian.constraints]
    free = {symbol: cp.Variable(symbol.size) for symbol in symbols if symbol not in given}
    multipliers = free | {symbol: cp.Constant(given[symbol] / unit) for symbol in symbols if symbol in given}
    gradient = lagrangian.gradient(point, multipliers, cp.Constant(point.one / unit))
    reach = float(abs(lagrangian.features.matrix).max() or 1) if lagrangian.is_primal and not point.metric else 1.0
    weights = {one: ROWS_FIRST if one.index == "ᵢ" else 1.0 for one in lagrangian.variables}
    weights[lagrangian.variables[0]] = 1 / reach
    stationarity = sum(weight * cp.norm1(gradient[one]) for one, weight in weights.items())
    signs = cp.Constant(0)
    for constraint in lagrangian.constraints:
        if not constraint.is_equality:
            multiplier = multipliers[constraint.multiplier]
            room = np.abs(constraint.function.value(point))
            signs += cp.sum(cp.neg(multiplier)) + (room / max(1, room.max())) @ cp.abs(multiplier)
    attempts: list[tuple[cp.Expression, list[cp.Constraint]]] = [(stationarity + PRIORITY * signs, [])]
    if lagrangian.scores is None:
        attempts = [(PRIORITY * stationarity + signs, [])]
    elif coef is not None and isinstance(by_score := gradient[lagrangian.scores], cp.Expression):
        if any_scale:
            scaled = cp.Variable(nonneg=True) * (coef / (np.abs(coef).max() or 1))
            attempts.insert(0, (stationarity + signs, [by_score + scaled == 0]))
        else:
            attempts.insert(
                0, (PRIORITY * stationarity + signs, [by_score + lagrangian.score_factor * coef / unit == 0])
            )
    if not any(not cost.variables() or _solved(cost, point.limits + pins) for cost, pins in attempts):
        raise NotCertified("kkt() found no values for the multipliers that were not given: give them by name")
    point.subgradients = {norm: unit * part.value for norm, part in point.subgradients.items()}
    return given | {symbol: unit * value for symbol, value in _read(free).items()}


def _read(free: dict[Symbol, cp.Variable]) -> Values:
    return {symbol: np.zeros(symbol.size) if part.value is None else part.value for symbol, part in free.items()}


def _solved(cost: cp.Expression, limits: list[cp.Constraint]) -> bool:
    """The simplex method gives a vertex, and OSQP's polish solves for one face, so both keep simple fractions."""
    problem = cp.Problem(cp.Minimize(cost), limits)
    settings: dict[str, object]
    if problem.is_qp() and cost.is_pwl():
        settings = {
            "solver": cp.HIGHS,
            "primal_feasibility_tolerance": ACCURACY,
            "dual_feasibility_tolerance": ACCURACY,
        }
    elif problem.is_qp():
        settings = {"solver": cp.OSQP, "eps_abs": ACCURACY, "eps_rel": ACCURACY, "max_iter": MOST_STEPS}
    else:
        settings = {"solver": cp.CLARABEL, "tol_gap_abs": ACCURACY, "tol_gap_rel": ACCURACY, "tol_feas": ACCURACY}
    try:
        with warnings.catch_warnings(action="ignore"):  # of inaccuracy, which the residuals will show
            problem.solve(**settings)
    except (cp.SolverError, ValueError):  # the second is cvxpy's answer to an unknown status
        return False
    return problem.status in cp.settings.SOLUTION_PRESENT
