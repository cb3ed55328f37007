"""A formulation's problem as: minimise an objective subject to g ≤ 0 and h = 0, with a multiplier for each."""

from collections import Counter
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from cvxpy.constraints import Equality, Inequality, NonNeg, Zero
from cvxpy.reductions.canonicalization import Canonicalization
from cvxpy.reductions.eliminate_pwl.canonicalizers import CANON_METHODS

from ..._util.arrays import Array, dense
from ..._util.caching import cached_property
from ...certificates.exact.reading import ExactRows
from ...core.data import TrainingData
from ...core.samples import Samples
from ...errors import InputError, Unsupported
from ...formulations.base import Formulation
from ...formulations.declared import checked_problem
from ...formulations.derived import known_dual
from ...formulations.variables import Variables, variable
from ...kernels.features import FeatureKernel
from ..latex import LETTERS, letter_for, superscript
from .algebra import Affine, Block, Gradient, Point, Symbol


class Model(Variables):
    """The scores are a variable, so that the data stay out of the problem. With a kernel, w is known by Σcᵢφ(xᵢ)."""

    @cached_property
    def explicit(self) -> bool:
        return isinstance(self.samples.data.kernel, FeatureKernel)

    @cached_property
    def rational(self) -> ExactRows | None:
        """The rows, if they are few enough for fractions and the kernel's values are rational."""
        try:
            return ExactRows.of(self.samples.data)
        except InputError:
            return None

    @cached_property
    def K(self) -> Array:
        if self.rational is None:
            return self.samples.gram.uncentred().whole()
        return np.array([[int(entry.p) / int(entry.q) for entry in row] for row in self.rational.K.tolist()])

    @cached_property
    def w(self) -> cp.Expression:
        return variable("w", self.features.shape[1] if self.explicit else len(self.y))

    @cached_property
    def scores(self) -> cp.Expression:
        return variable("scores", len(self.y))

    @cached_property
    def squares(self) -> Array:
        return Variables.squares.compute(self) if self.explicit and self.rational is None else self.K.diagonal()

    @cached_property
    def quadratic(self) -> cp.Expression:
        signs = self.samples.signs
        return cp.quad_form(self.alpha, cp.psd_wrap(self.K * signs * signs[:, None]))


@dataclass(eq=False)
class Constraint:
    """function ≤ 0, or function = 0. `expression` is the same function in cvxpy."""

    expression: cp.Expression
    function: Affine
    is_equality: bool
    multiplier: Symbol


class Lagrangian:
    """L = objective + Σ multiplier·constraint. A maximised objective is negated.

    Each |·|, max and min becomes a variable t with linear constraints, so that L has a gradient.
    """

    def __init__(self, formulation: Formulation, data: TrainingData) -> None:
        known = known_dual(formulation)
        stated = formulation if known is None else known.primal_form
        self.model = model = Model(Samples.of(data, merge=False), stated.intercept)
        problem = Canonicalization(CANON_METHODS).apply(checked_problem(stated, model))[0]
        used = {part.id: part for part in problem.variables()}
        self.is_primal = model.scores.id in used or model.w.id in used
        first = [model.w, *model.b.variables(), model.scores] if self.is_primal else [model.alpha]
        self.cvxpy = self._named(list(({part.id: part for part in first} | used).values()))
        self._by_id = {part.id: symbol for symbol, part in self.cvxpy.items()}

        self.maximises = isinstance(problem.objective, cp.Maximize)
        self.goal = -problem.objective.expr if self.maximises else problem.objective.expr
        self.objective = Affine.of(self.goal, self._by_id)
        signs = [limit for part in used.values() for limit in part.domain]
        self.constraints = [self._read(one, formulation) for one in [*problem.constraints, *signs]]
        _tell_apart([one.multiplier for one in self.constraints], {symbol.name for symbol in self.cvxpy})

    @property
    def w(self) -> Symbol:
        return self._by_id[self.model.w.id]

    @property
    def b(self) -> Symbol | None:
        return self._by_id.get(self.model.b.id) if self.is_primal and self.model.intercept else None

    @property
    def scores(self) -> Symbol | None:
        return self._by_id.get(self.model.scores.id)

    @property
    def variables(self) -> list[Symbol]:
        """The problem's own, which the scores are not."""
        return [symbol for symbol in self.cvxpy if symbol is not self.scores]

    @cached_property
    def features(self) -> Block:
        """What turns the value of w into w·φ(xᵢ)."""
        return Block(self.model.features if self.model.explicit else self.model.K)

    def point(self, values: dict[Symbol, Array]) -> Point:
        """These values, with the scores that follow from them."""
        if self.scores is None:
            return Point(values, {})
        scores = self.features.times(values[self.w]) + (0 if self.b is None else values[self.b])
        return Point(values | {self.scores: scores}, {} if self.model.explicit else {self.w: self.features})

    def gradient(self, point: Point, multipliers: dict[Symbol, Array], one: Array, absolute: bool = False) -> Gradient:
        """∂L/∂(each symbol), where `one` multiplies the objective. With a kernel, that for w is its c in Σcᵢφ(xᵢ)."""
        gradient: Gradient = {symbol: 0 * point.values[symbol] for symbol in self.cvxpy}
        self.objective.differentiate(point, one, gradient, absolute)
        for constraint in self.constraints:
            constraint.function.differentiate(point, multipliers[constraint.multiplier], gradient, absolute)
        if self.scores is not None:
            by_score = gradient[self.scores]
            through = self.features.T.times(by_score, absolute) if self.model.explicit else by_score
            gradient[self.w] = gradient[self.w] + through
            if self.b is not None:
                gradient[self.b] = gradient[self.b] + Block(np.ones((1, self.scores.size))).times(by_score)
        return gradient

    @cached_property
    def score_factor(self) -> float:
        """|∂g/∂f| in the first constraint on the scores, which is 1 in all but a sphere's: −∂L/∂f is that times yα."""
        blocks = (block for one in self.constraints for leaf, block in one.function.terms if leaf is self.scores)
        return next((float(abs(block.matrix).max()) for block in blocks), 1.0)

    def weighted_sum(self, coef: Array) -> Array:
        """The value of w = Σcoefᵢφ(xᵢ)."""
        return dense(self.model.features).T @ coef if self.model.explicit else coef

    def _index(self, shape: tuple[int, ...]) -> str:
        return "ᵢ" if shape == self.model.y.shape else "ⱼ" if shape else ""

    def _named(self, parts: list[cp.Variable]) -> dict[Symbol, cp.Variable]:
        """A variable with no usable name becomes t."""
        symbols = {}
        for part in parts:
            letter = letter_for(part.name())
            index = "ⱼ" if part is self.model.w else self._index(part.shape)
            symbols[Symbol(part.name() if letter else "t", letter or "t", part.size, index)] = part
        _tell_apart(list(symbols), set())
        return symbols

    def _read(self, constraint: cp.Constraint, formulation: Formulation) -> Constraint:
        if not isinstance(constraint, Equality | Inequality | NonNeg | Zero):
            raise Unsupported(
                f"kkt() takes constraints written with <=, >= or ==, but {formulation!r} has a "
                f"{type(constraint).__name__}. The solution's certificate covers that"
            )
        expression = -constraint.expr if isinstance(constraint, NonNeg) else constraint.expr
        function = Affine.of(expression, self._by_id)
        is_equality = isinstance(constraint, Equality | Zero)
        leaves = [leaf for leaf, _ in function.terms]
        on_w = self.is_primal and self.w in leaves and expression.shape == (self.w.size,)
        index = "ⱼ" if on_w else self._index(expression.shape)
        name = "eta" if is_equality else "lambda"
        if self.scores in function.symbols and index == "ᵢ":
            name = "alpha"
        elif len(leaves) == 1 and isinstance(leaves[0], Symbol) and not is_equality:
            is_sign = leaves[0].size == function.size and not function.constant.matrix.any()
            name = name if not is_sign else "mu" if index else "delta"
        return Constraint(expression, function, is_equality, Symbol(name, LETTERS[name], function.size, index))


def _tell_apart(symbols: list[Symbol], taken: set[str]) -> None:
    """Number the symbols that share a name. A pair of α, as for a tube's two edges, become α and α*."""
    counts = Counter(symbol.name for symbol in symbols) + Counter(taken)
    seen: Counter[str] = Counter()
    for symbol in symbols:
        name = symbol.name
        seen[name] += 1
        if name == "alpha" and counts[name] == 2 and name not in taken:
            if seen[name] == 2:
                symbol.name = "alpha_star"
                symbol.letter = "α*"
        elif counts[name] > 1:
            symbol.name = f"{name}_{seen[name]}"
            symbol.letter = symbol.letter.partition("⁽")[0] + superscript(seen[name])
