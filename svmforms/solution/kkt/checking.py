"""Evaluate the KKT conditions at a solution, or at someone's candidate for it."""

from collections.abc import Iterator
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
from .algebra import NotRational, Point, Symbol, fractions
from .completion import Answer, Values, with_multipliers, with_other_variables
from .formulae import Formulae
from .lagrangian import Lagrangian
from .report import KKT, Condition, Value

if TYPE_CHECKING:
    from ..base import Solution

NEARNESS = (1e-13, 1e-11, 1e-9, 1e-7, 1e-5)  # relative: from a polished answer's error to an interior-point method's
LEAST_SHARE = 1e-3  # of the largest entry's terms: a solver's error spreads from that entry to the others
LARGEST_VALUE = 1e15  # HiGHS takes no larger coefficient
SAME_LINE = 1e-5  # relative: a solution's own w may be this far from the optimum


def check(solution: "Solution", candidate: dict[str, ArrayLike], tol: float) -> KKT:
    """The report on the candidate or, if that is empty, on the solution itself."""
    require_number("tol", tol, zero=True)
    lagrangian = Lagrangian(solution.formulation, solution.data)
    unit = float(np.abs(solution.alpha).max() * _level(solution)) if solution.margin < np.inf else 0.0
    judge = Judge(lagrangian, tol, unit)
    own = _own(lagrangian, solution, solution.w, solution.coef, solution.alpha)
    if not candidate:
        report = judge(own, is_typed=False)
        if not report.holds and lagrangian.is_primal:  # α is not always reported where w = 0
            report = judge(own._replace(coef=None), is_typed=False) or report
        if report.holds and not report.exact and lagrangian.model.rational is not None:
            others = (judge(other, is_typed=False) for other in _vertices(lagrangian, solution, own))
            report = next((other for other in others if other.exact), report)
        return replace(report, verdict=_verdict(report, tol))
    answer = _candidate(lagrangian, solution, candidate)
    report = judge(answer, is_typed=True)
    if not report.holds and answer.coef is None and lagrangian.is_primal:  # any optimum goes with the optimal α
        report = judge(own._replace(given=answer.given), is_typed=True) or report
    if report.holds or solution.formulation.learns != "classification" or not solution.certificate.optimal:
        return replace(report, verdict=_verdict(report, tol))
    scale, diagnosis = _diagnosis(lagrangian, solution, own.given, report, answer.given)
    return replace(report, verdict=f"{_verdict(report, tol)} {diagnosis}".strip(), scale=scale)


class Judge:
    """Completes an answer and evaluates each condition, in fractions if it can."""

    def __init__(self, lagrangian: Lagrangian, tol: float, unit: float) -> None:
        self.lagrangian = lagrangian
        self.unit = unit or 1.0
        self.tol = tol
        self.formulae = Formulae(lagrangian)
        self.rows = lagrangian.model.samples.map.rows

    def __call__(self, answer: Answer, is_typed: bool) -> KKT:
        """Typed numbers mean what they say. A solver's become fractions only if those meet the conditions exactly."""
        lagrangian = self.lagrangian
        point = lagrangian.point(with_other_variables(lagrangian, answer.given))
        try:
            point.values |= with_multipliers(lagrangian, point, answer, self.unit)
        except FloatingPointError:
            raise InputError("the problem's functions have no gradient at this answer") from None
        rounded = self._report(point, point)
        for nearness in NEARNESS if lagrangian.model.rational is not None else ():
            with suppress(NotRational):
                values = _near_fractions(point.values, nearness)
                if is_typed and not rounded.holds:
                    values |= {symbol: fractions(given) for symbol, given in answer.given.items()}
                report = self._report(lagrangian.point(values), point)
                if not any(condition.residual for condition in report.conditions):
                    if not is_typed or nearness == NEARNESS[0] or _unchanged(values, answer):
                        return report
                elif is_typed and not rounded.holds and not report.holds and _unchanged(values, answer):
                    return report
        return rounded

    def _report(self, point: Point, rounded: Point) -> KKT:
        lagrangian = self.lagrangian
        multipliers = [constraint.multiplier for constraint in lagrangian.constraints]
        letters = {symbol.name: symbol.letter for symbol in [*lagrangian.variables, *multipliers]}
        variables = {symbol.name: self._value(symbol, point.values[symbol]) for symbol in lagrangian.variables}
        if point.metric:
            self.formulae.notes["w"] = "w = Σcoefᵢφ(xᵢ)"
            letters["coef"] = "coef"
            del variables["w"]
            variables = {"coef": self._spread(point.values[lagrangian.w])} | variables
        conditions = tuple(self._conditions(point, rounded))
        return KKT(
            verdict="",
            lagrangian=self.formulae.whole(),
            notes=tuple(self.formulae.notes.values()),
            variables=variables,
            multipliers={symbol.name: self._value(symbol, point.values[symbol]) for symbol in multipliers},
            objective=lagrangian.objective.value(point).tolist()[0] * (-1 if lagrangian.maximises else 1),
            conditions=conditions,
            exact=point.exact,
            scale=None,
            letters=letters,
        )

    def _conditions(self, point: Point, rounded: Point) -> Iterator[Condition]:
        """Each residual is measured against the largest of the terms that make it, which `rounded` gives."""
        lagrangian = self.lagrangian
        formulae = self.formulae
        gradient = lagrangian.gradient(point, point.values, point.one)
        sizes = lagrangian.gradient(rounded, rounded.values, rounded.one, absolute=True)
        for symbol in lagrangian.variables:
            residuals = gradient[symbol]
            size = sizes[symbol]
            if symbol in point.metric:  # a vector in feature space is 0 if its product with each φ(xᵢ) is
                residuals = point.metric[symbol].times(residuals)
                size = point.metric[symbol].times(size, absolute=True)
            size = np.maximum(size, LEAST_SHARE * size.max())
            yield self._condition("stationarity", f"{formulae.derivative(symbol)} = 0", symbol, residuals, size)

        typical = np.abs(rounded.values[lagrangian.scores or lagrangian.variables[0]]).mean()
        values = {one: one.function.value(point) for one in lagrangian.constraints}
        spans = {one: np.maximum(typical, one.function.value(rounded, absolute=True)) for one in values}
        for one, value in values.items():
            formula = f"{formulae.constraint(one)} {'=' if one.is_equality else '≤'} 0"
            excess = value if one.is_equality else np.maximum(value, 0 * value)
            yield self._condition("primal feasibility", formula, one.multiplier, excess, spans[one])

        own = {one: np.abs(rounded.values[one.multiplier]).max() for one in values}
        usual = sizes[lagrangian.scores or lagrangian.variables[0]].max()  # α's size, for one that is rounding error
        largest = {one: max(size, usual) for one, size in own.items()}
        inequalities = {one: point.values[one.multiplier] for one in values if not one.is_equality}
        for one, multiplier in inequalities.items():
            formula = f"{one.multiplier.letter}{one.multiplier.index} ≥ 0"
            negative = np.minimum(multiplier, 0 * multiplier)
            yield self._condition("dual feasibility", formula, one.multiplier, negative, largest[one])
        for one, multiplier in inequalities.items():
            formula = f"{formulae.product(one)} = 0"
            products = multiplier * values[one]
            size = largest[one] * spans[one]
            yield self._condition("complementary slackness", formula, one.multiplier, products, size)

    def _condition(self, kind: str, formula: str, symbol: Symbol, residuals: Array, size: Array | float) -> Condition:
        fails = ~(np.abs(residuals).astype(float) <= self.tol * size)
        by_row = symbol.index == "ᵢ"
        shown = self._spread(residuals) if by_row else tuple(residuals.tolist())
        return Condition(kind, formula, shown, not fails.any(), tuple(self.rows[fails].tolist()) if by_row else ())

    def _spread(self, values: Array) -> tuple[Number, ...]:
        """An entry for each input row, which is 0 for a row of no weight."""
        spread = np.full(len(self.lagrangian.model.samples.data.weights), abs(0 * values[0]))
        spread[self.rows] = values
        return tuple(spread.tolist())

    def _value(self, symbol: Symbol, values: Array) -> Value:
        if symbol.index == "ᵢ":
            return self._spread(values)
        return tuple(values.tolist()) if symbol.index else values.tolist()[0]


def _near_fractions(values: Values, nearness: float) -> Values:
    """Beside each vector's largest entry, or beside the typical one if the whole vector is rounding error."""
    sizes = {symbol: float(np.abs(vector).max()) for symbol, vector in values.items()}
    typical = float(np.median([size for size in sizes.values() if size] or [0]))
    near = {}
    for symbol, vector in values.items():
        entries = [simplest(entry, nearness * max(sizes[symbol], typical)) for entry in vector.tolist()]
        if None in entries:
            raise NotRational
        near[symbol] = np.array(entries, object)
    return near


def _unchanged(values: Values, answer: Answer) -> bool:
    """Whether the fractions are the numbers that were typed."""
    return all(np.allclose(values[one].astype(float), given, NEARNESS[0], 0) for one, given in answer.given.items())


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
    if lagrangian.b is None and given.pop(symbols["b"], 0):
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
        how = "exactly" if report.exact else f"to within {number(float(tol))} of the size of their terms"
        return f"The KKT conditions hold {how}, so this is optimal."
    *kinds, last = dict.fromkeys(condition.kind for condition in report.conditions if not condition.holds)
    return f"The KKT conditions do not hold: {', '.join(kinds)}{' and ' * bool(kinds)}{last} fail{'s' * (not kinds)}."


def _diagnosis(
    lagrangian: Lagrangian, solution: "Solution", best: Values, report: KKT, given: Values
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
    scale = (report.exact and simplest(k, NEARNESS[-2] * abs(k))) or k
    if abs(k - 1) <= SAME_LINE:
        return scale, "Its w is right, to five digits, so the fault is in the last digits or in the other values."
    what = "w and b" if lagrangian.is_primal else "α"
    facing = ", and it faces the wrong way" * (k < 0)
    return scale, f"It is the right line at the wrong scale{facing}: multiply {what} by {number(1 / scale)}."
