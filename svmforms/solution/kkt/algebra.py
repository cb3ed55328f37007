"""A cvxpy expression that can be evaluated and differentiated in floats or in fractions.

It is read as an affine function of *leaves*: variables, and curved atoms whose arguments are read in the same way.
A vector is exact if its dtype is `object`.
"""

from dataclasses import dataclass, field
from fractions import Fraction

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.elementwise.power import Power
from cvxpy.atoms.quad_form import QuadForm
from scipy import sparse

from ..._util.arrays import Array, Matrix
from ..._util.caching import cached_property
from ..._util.notation import as_meant

AT_KINK = 1e-7  # relative to the point's largest entry: what an interior-point method leaves of a norm that is 0


class NotRational(Exception):
    """A number is no simple fraction, or a function does not keep fractions."""


def fractions(values: Array) -> Array:
    """The fractions that some floats were rounded from."""
    distinct, places = np.unique(values, return_inverse=True)
    meant = np.empty(len(distinct), object)
    for place, value in enumerate(distinct.tolist()):
        meant[place] = as_meant(value)
        if not isinstance(meant[place], Fraction):
            raise NotRational
    return meant[places]


class Block:
    """A matrix of the problem's constants. It multiplies floats, fractions and cvxpy's expressions."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix

    @cached_property
    def T(self) -> "Block":
        return Block(self.matrix.T)

    @cached_property
    def _exact(self) -> tuple[Array, Array, Array]:
        entries = sparse.coo_array(self.matrix)
        return entries.row, entries.col, fractions(entries.data)

    def times(self, vector: Array, absolute: bool = False) -> Array:
        """The product or, if `absolute`, the sum of the sizes of its terms."""
        if absolute:
            return abs(self.matrix) @ np.abs(vector)
        if isinstance(vector, cp.Expression) or vector.dtype != object:
            return self.matrix @ vector
        rows, columns, entries = self._exact
        product = np.full(self.matrix.shape[0], Fraction(0))
        np.add.at(product, rows, entries * vector[columns])
        return product


@dataclass(eq=False)
class Symbol:
    """A variable or a multiplier. `name` is what a caller types, and `index` is ᵢ over the rows, ⱼ or nothing."""

    name: str
    letter: str
    size: int
    index: str


@dataclass
class Point:
    """A value for each symbol. With a kernel, w is Σcᵢφ(xᵢ), its value here is c, and `metric` has K for it."""

    values: dict[Symbol, Array]
    metric: dict[Symbol, Block]
    subgradients: dict["Curved", cp.Expression] = field(
        default_factory=dict
    )  # of each norm at its kink, once found as numbers
    limits: list[cp.Constraint] = field(default_factory=list)  # on those, while they are being sought

    @property
    def exact(self) -> bool:
        return next(iter(self.values.values())).dtype == object

    @property
    def one(self) -> Array:
        return np.array([Fraction(1) if self.exact else 1.0])


Gradient = dict[Symbol, Array]


@dataclass(eq=False)
class Affine:
    """constant + Σ block·leaf, as a vector."""

    constant: Block
    terms: list[tuple["Symbol | Curved", Block]]

    @classmethod
    def of(cls, expression: cp.Expression, symbols: dict[int, Symbol]) -> "Affine":
        """Read an expression, given a symbol for the id of each of its variables."""
        leaves: list[tuple[Symbol | Curved, cp.Variable]] = []
        stand_ins: dict[int, cp.Variable] = {}

        def flattened(node: cp.Expression) -> cp.Expression:
            if not node.variables():
                return node
            if isinstance(node, AffAtom):
                return node.copy([flattened(child) for child in node.args])
            if id(node) not in stand_ins:
                stand_ins[id(node)] = cp.Variable(node.shape, value=np.zeros(node.shape))
                leaf = symbols[node.id] if isinstance(node, cp.Variable) else Curved.of(node, symbols)
                leaves.append((leaf, stand_ins[id(node)]))
            return stand_ins[id(node)]

        flat = flattened(expression)
        slopes = flat.grad
        terms = [(leaf, Block(_jacobian(slopes[stand_in], stand_in.size))) for leaf, stand_in in leaves]
        value = flat.value.toarray() if sparse.issparse(flat.value) else flat.value
        constant = np.reshape(np.asarray(value, float), (-1, 1), order="F")
        return cls(Block(constant), [(leaf, block) for leaf, block in terms if block.matrix.count_nonzero()])

    @property
    def size(self) -> int:
        return self.constant.matrix.shape[0]

    @property
    def symbols(self) -> set[Symbol]:
        """The variables that it depends on."""
        return {one for leaf, _ in self.terms for one in ({leaf} if isinstance(leaf, Symbol) else leaf.symbols)}

    def value(self, point: Point, absolute: bool = False) -> Array:
        total = self.constant.times(point.one, absolute)
        for leaf, block in self.terms:
            total = total + block.times(point.values[leaf] if isinstance(leaf, Symbol) else leaf.value(point), absolute)
        return total

    def differentiate(self, point: Point, factors: Array, gradient: Gradient, absolute: bool = False) -> None:
        """Add the gradient of factors·self to `gradient`, by the chain rule."""
        for leaf, block in self.terms:
            inner = block.T.times(factors, absolute)
            if isinstance(leaf, Symbol):
                gradient[leaf] = gradient.get(leaf, 0) + inner
            else:
                for argument, slope in zip(leaf.arguments, leaf.slopes(point, inner), strict=True):
                    argument.differentiate(point, slope, gradient, absolute)


@dataclass(eq=False)
class Curved:
    """An atom that is not affine. cvxpy evaluates it, in floats, unless a subclass knows it better."""

    atom: cp.Expression
    arguments: list[Affine]

    @staticmethod
    def of(atom: cp.Expression, symbols: dict[int, Symbol]) -> "Curved":
        kind = Curved
        whole = getattr(atom, "axis", None) is None
        if isinstance(atom, Power) and atom.p.value == 2:
            kind = Square
        elif isinstance(atom, cp.quad_over_lin) and whole and atom.args[1].is_constant() and atom.args[1].value == 1:
            kind = SquaredNorm
        elif isinstance(atom, cp.Pnorm) and whole and atom.p == 2:
            kind = Norm
        elif isinstance(atom, QuadForm):
            kind = Quadratic
        return kind(atom, [Affine.of(part, symbols) for part in (atom.args if kind is Curved else atom.args[:1])])

    @property
    def symbols(self) -> set[Symbol]:
        return set().union(*(argument.symbols for argument in self.arguments))

    def value(self, point: Point) -> Array:
        return np.ravel(self._at(point).value, order="F")

    def slopes(self, point: Point, factors: Array) -> list[Array]:
        """The gradient of factors·self with respect to each argument."""
        atom = self._at(point)
        slopes = atom.grad
        return [
            _jacobian(slopes[part], part.size).T @ factors if isinstance(part, cp.Variable) else np.zeros(part.size)
            for part in atom.args
        ]

    def _at(self, point: Point) -> cp.Expression:
        if point.exact:
            raise NotRational
        parts = [
            cp.Variable(part.shape, value=argument.value(point).reshape(part.shape, order="F"))
            if argument.terms
            else part
            for part, argument in zip(self.atom.args, self.arguments, strict=True)
        ]
        return self.atom.copy(parts)

    def _metric(self, point: Point) -> Block | None:
        return next((point.metric[symbol] for symbol in self.symbols if symbol in point.metric), None)

    def _squares(self, point: Point) -> Array:
        """The terms of the first argument's squared length."""
        inner = self.arguments[0].value(point)
        metric = self._metric(point)
        return inner * (inner if metric is None else metric.times(inner))


class Square(Curved):
    def value(self, point: Point) -> Array:
        return self._squares(point)

    def slopes(self, point: Point, factors: Array) -> list[Array]:
        return [_multiply(2 * self.arguments[0].value(point), factors)]


class SquaredNorm(Square):
    def value(self, point: Point) -> Array:
        return self._squares(point).sum(keepdims=True)


class Quadratic(Curved):
    @cached_property
    def matrix(self) -> Block:
        return Block(self.atom.args[1].value)

    def value(self, point: Point) -> Array:
        inner = self.arguments[0].value(point)
        return (inner * self.matrix.times(inner)).sum(keepdims=True)

    def slopes(self, point: Point, factors: Array) -> list[Array]:
        return [_multiply(2 * self.matrix.times(self.arguments[0].value(point)), factors)]


class Norm(Curved):
    """At 0 it has no gradient, and any vector of length at most 1 is a subgradient."""

    def value(self, point: Point) -> Array:
        if point.exact:
            raise NotRational
        return np.sqrt(np.maximum(0, self._squares(point).sum(keepdims=True)))

    def slopes(self, point: Point, factors: Array) -> list[Array]:
        length = self.value(point)
        if length > AT_KINK * max(np.abs(values).max() for values in point.values.values()):
            return [_multiply(self.arguments[0].value(point) / length, factors)]
        if isinstance(factors, cp.Expression):
            measured = point.subgradients[self] = cp.Variable(self.arguments[0].size)
            if (metric := self._metric(point)) is not None:
                eigenvalues, basis = np.linalg.eigh(metric.matrix)
                measured = (basis * np.sqrt(np.maximum(eigenvalues, 0))).T @ measured
            point.limits.append(cp.norm(measured) <= factors)
        return [point.subgradients[self]]


def _multiply(values: Array, factors: Array) -> Array:
    return cp.multiply(values, factors) if isinstance(factors, cp.Expression) else values * factors


def _jacobian(slopes: Matrix | None, size: int) -> Matrix:
    """cvxpy gives the transpose, a bare number for a scalar, and None outside the function's domain."""
    if slopes is None:
        raise FloatingPointError
    return sparse.csr_array((slopes if sparse.issparse(slopes) else np.reshape(slopes, (size, -1))).T)
