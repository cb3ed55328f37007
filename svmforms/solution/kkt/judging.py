"""Evaluate each KKT condition at an answer, in fractions if that can be done."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ..._util.arrays import Array
from ..._util.notation import Number, simplest
from ...errors import InputError
from .algebra import NotRational, Point, Symbol, fractions
from .completion import Answer, Values, with_multipliers, with_other_variables
from .formulae import Formulae
from .lagrangian import Lagrangian
from .report import KKT, Condition, Value

NEARNESS = (1e-13, 1e-11, 1e-9, 1e-7, 1e-5)  # relative: from a polished answer's error to an interior-point method's
LEAST_SHARE = 1e-3  # of the largest entry's terms: a solver's error spreads from that entry to the others
CANCELLED = 1e-4  # of terms that cancel: the usual tol times this is the accuracy of the multipliers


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
        if point.subgradients:
            self.formulae.notes["kink"] = "at 0, a norm's gradient stands for a subgradient, of length at most 1"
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
            if (
                lagrangian.scores is not None and symbol is lagrangian.w
            ):  # against Σαᵢyᵢφ(xᵢ) itself, whose terms cancel
                by_score = gradient[lagrangian.scores].astype(float)
                size = np.abs(lagrangian.features.T.times(by_score)) + CANCELLED * size
            size = np.maximum(size, LEAST_SHARE * size.max())
            yield self._condition("stationarity", f"{formulae.derivative(symbol)} = 0", symbol, residuals, size)

        typical = np.abs(rounded.values[lagrangian.scores or lagrangian.variables[0]]).mean()
        if lagrangian.b is not None:  # for one class, every score may be 0
            typical = max(typical, LEAST_SHARE * abs(rounded.values[lagrangian.b][0]))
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
