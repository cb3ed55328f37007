"""The Lagrangian and its derivatives in symbols. Each block of constants is recognised as a multiple of known data."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ..._util.arrays import Array, Matrix, dense
from ..._util.notation import Term, as_meant, simplest, total
from ...kernels.features import Linear
from ..latex import superscript
from .algebra import Affine, Curved, Norm, Quadratic, Square, SquaredNorm, Symbol
from .lagrangian import Constraint, Lagrangian

SAME = 1e-13  # relative: constants that differ by less do so only by rounding
ONE = Symbol("", "", 1, "")  # what multiplies the objective, and a constant


class Formulae:
    """`notes` explains the symbols that the formulae so far have used."""

    def __init__(self, lagrangian: Lagrangian) -> None:
        self.lagrangian = lagrangian
        model = lagrangian.model
        self._x = "x" if isinstance(model.samples.data.kernel, Linear) else "φ(x)"
        self._unnamed: list[Matrix] = []
        self.notes: dict[str, str] = {}
        if lagrangian.is_primal:
            self.notes["f"] = f"f(x) = w·{self._x}" + ("" if lagrangian.b is None else " + b")
        if lagrangian.maximises:
            self.notes["sign"] = "the objective is maximised, so it is negated"
        self._data = {"yᵢ": model.y, "sᵢ": model.weights, "[yᵢ = 1]": model.y == 1, "[yᵢ = −1]": model.y == -1}
        if "squares" in vars(model):
            self._data["k(xᵢ, xᵢ)"] = model.squares

    def whole(self) -> str:
        """L."""
        terms = self._terms(self.lagrangian.objective, "")
        for constraint in self.lagrangian.constraints:
            factor, body = self._weighted(constraint)
            terms.append((factor, "Σ" * bool(constraint.multiplier.index) + body))
        return total(terms)

    def constraint(self, constraint: Constraint) -> str:
        return total(self._terms(constraint.function, constraint.multiplier.index))

    def product(self, constraint: Constraint) -> str:
        """The multiplier times the constraint, up to its sign."""
        return self._weighted(constraint)[1]

    def derivative(self, variable: Symbol) -> str:
        """∂L/∂variable = ..."""
        lagrangian = self.lagrangian
        is_w = lagrangian.is_primal and variable is lagrangian.w
        terms = self._partial(variable)
        if lagrangian.scores is not None and (is_w or variable is lagrangian.b):
            x = self._x.replace("x", "xᵢ") * is_w
            terms += [(factor, f"Σ{body}{x}") for factor, body in self._partial(lagrangian.scores)]
        formula = f"∂L/∂{self._symbol(variable)} = {total(terms)}"
        return formula.replace("ⱼ", "") if is_w else formula  # as one equation between vectors

    def _weighted(self, constraint: Constraint) -> Term:
        multiplier = self._symbol(constraint.multiplier)
        terms = self._terms(constraint.function, constraint.multiplier.index)
        if len(terms) == 1:
            return terms[0][0], multiplier + terms[0][1]
        return 1, f"{multiplier}({total(terms)})"

    def _partial(self, variable: Symbol) -> list[Term]:
        """With the scores held fixed, unless they are the variable."""
        parts = [(ONE, self.lagrangian.objective)]
        parts += [(one.multiplier, one.function) for one in self.lagrangian.constraints]
        terms = []
        for multiplier, function in parts:
            for leaf, block in function.terms:
                if leaf is variable:
                    terms += self._product(block.matrix.T, multiplier, variable.index)
                elif isinstance(leaf, Curved) and variable in leaf.symbols:
                    scale, slope = self._slope(leaf, variable)
                    outer = self._product(block.matrix.T, multiplier, self._own_index(leaf))
                    summed = "Σ" * (self._own_index(leaf) not in ("", variable.index))
                    terms += [(scale * factor, summed + body + slope) for factor, body in outer]
        return terms

    def _slope(self, leaf: Curved, variable: Symbol) -> Term:
        name = self._symbol(variable)
        if self._inner(leaf, variable.index) == name:
            if isinstance(leaf, Square):
                return 2, name
            if isinstance(leaf, Norm):
                return 1, f"{name}/{self._leaf(leaf, '')}"
            if isinstance(leaf, Quadratic):
                return 2, f"({self._form(leaf)}{variable.letter}){variable.index}"
        return 1, f"(∂{self._leaf(leaf, self._own_index(leaf))}/∂{name})"

    def _terms(self, function: Affine, index: str) -> list[Term]:
        """The constant comes first if it is positive, as in 1 − ξᵢ, and otherwise last."""
        constant = self._product(function.constant.matrix, ONE, index)
        terms = [term for leaf, block in function.terms for term in self._product(block.matrix, leaf, index)]
        return [term for term in constant if term[0] > 0] + terms + [term for term in constant if term[0] < 0]

    def _product(self, matrix: Matrix, leaf: Symbol | Curved, index: str) -> list[Term]:
        """An entry of matrix·leaf."""
        rows, columns = matrix.shape
        own = self._own_index(leaf)
        if columns == 1:
            name = self._leaf(leaf, own)
            return [(factor, body + name) for factor, body in self._vector(dense(matrix).ravel(), index)]
        if rows == 1:
            name = self._leaf(leaf, own)
            return [(factor, f"Σ{body}{name}") for factor, body in self._vector(dense(matrix).ravel(), own)]
        if rows == columns and sparse.csr_array(matrix).count_nonzero() == np.count_nonzero(matrix.diagonal()):
            return [(factor, body + self._leaf(leaf, index)) for factor, body in self._vector(matrix.diagonal(), index)]
        return [(1, f"({self._constant(matrix, 'A')}{self._leaf(leaf, '')}){index}")]

    def _vector(self, values: Array, index: str) -> list[Term]:
        """The values as a number, a multiple of known data, or the sum of the two."""
        if not np.ptp(values):
            return [(as_meant(float(values[0])), "")] if values[0] else []
        known = {name: data.astype(float) for name, data in self._data.items() if index == "ᵢ" and np.ptp(data * 1.0)}
        noise = SAME * np.abs(values).max()
        for shifted in (False, True):
            for name, data in known.items():
                high = np.argmax(data if shifted else np.abs(data))
                low = np.argmin(data)
                slope = (values[high] - shifted * values[low]) / (data[high] - shifted * data[low])
                shift = shifted * (values[low] - slope * data[low])
                if np.abs(slope * data + shift - values).max() <= noise:
                    if name == "sᵢ":
                        self.notes[name] = "sᵢ is the row's weight"
                    slope = simplest(slope, SAME * abs(slope)) or float(slope)
                    return [(slope, name), (simplest(shift, noise) or float(shift), "")][: 1 + shifted]
        return [(1, self._constant(values[:, None], "c") + index)]

    def _constant(self, matrix: Matrix, letter: str) -> str:
        """A name for constants that only the problem's author knows."""
        self.notes["c"] = "each c and A is an array of the problem's own constants"
        matrix = sparse.csr_array(matrix)
        for count, earlier in enumerate(self._unnamed, 1):
            if earlier.shape == matrix.shape and not (earlier != matrix).nnz:
                return letter + superscript(count)
            if earlier.T.shape == matrix.shape and not (matrix != earlier.T).nnz:
                return f"({letter}{superscript(count)})ᵀ"
        self._unnamed.append(matrix)
        return letter + superscript(len(self._unnamed))

    def _own_index(self, leaf: Symbol | Curved) -> str:
        if isinstance(leaf, Symbol):
            return leaf.index
        sizes = {symbol.size: symbol.index for symbol in leaf.symbols}
        return sizes.get(leaf.atom.size, "ⱼ") if leaf.atom.shape else ""

    def _symbol(self, symbol: Symbol) -> str:
        return f"f(x{symbol.index})" if symbol is self.lagrangian.scores else symbol.letter + symbol.index

    def _inner(self, leaf: Curved, index: str) -> str:
        return ", ".join(total(self._terms(argument, index)) for argument in leaf.arguments)

    def _form(self, leaf: Quadratic) -> str:
        quadratic = vars(self.lagrangian.model).get("quadratic")
        if quadratic is None or not np.array_equal(quadratic.args[1].value, leaf.matrix.matrix):
            return self._constant(leaf.matrix.matrix, "A")
        self.notes["Q"] = "Qᵢⱼ = yᵢyⱼk(xᵢ, xⱼ)"
        return "Q"

    def _leaf(self, leaf: Symbol | Curved, index: str) -> str:
        if isinstance(leaf, Symbol):
            if leaf is self.lagrangian.scores:
                return f"f(x{index})"
            return self._symbol(replace(leaf, index=leaf.index and index))
        inner = self._inner(leaf, index if leaf.atom.shape else "")
        if isinstance(leaf, SquaredNorm | Norm):
            inner = inner if leaf.atom.shape else inner.replace("ⱼ", "")  # of a whole vector, though it have one entry
            return f"‖{inner}‖" + "²" * isinstance(leaf, SquaredNorm)
        bracketed = inner if len(inner.rstrip("ᵢⱼ")) == 1 else f"({inner})"
        if isinstance(leaf, Square):
            return f"{bracketed}²"
        if isinstance(leaf, Quadratic):
            return f"{bracketed}ᵀ{self._form(leaf)}{bracketed}"
        settings = [getattr(leaf.atom, name) for name in ("p", "M") if hasattr(leaf.atom, name)]
        inner += "".join(f", {total([(as_meant(float(getattr(one, 'value', one))), '')])}" for one in settings)
        return (
            f"{type(leaf.atom).__name__.lower().replace('_', '').removesuffix('approx').removesuffix('atom')}({inner})"
        )
