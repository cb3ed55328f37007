"""A quadratic program as the five arrays that OSQP takes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from .._util.arrays import Array, Matrix, dense
from .._util.notation import as_meant, number
from ..errors import InputError, Unsupported
from ..formulations.statement import subscript
from ..solution.latex import letter_for, typeset

if TYPE_CHECKING:
    import cvxpy as cp

MOST_SHOWN = 40  # rows or columns: a larger matrix is shown by its shape alone
GOAL = "minimise ½xᵀPx + qᵀx + r"
LIMITS = "l ≤ Ax ≤ u"


@dataclass(frozen=True, eq=False, repr=False)
class OSQPForm:
    """minimise ½xᵀPx + qᵀx + r subject to l ≤ Ax ≤ u.

    Attributes
    ----------
    P, q, A, l, u : OSQP's arguments. P and A are sparse. The equalities, where l = u, come first.
    r : the objective's constant, which OSQP is not told.
    x : the name of each entry of x. A t is a variable that cvxpy has added.
    negated : whether the problem maximises, so that its value is minus this one's.
    """

    P: sparse.csc_matrix
    q: Array
    A: sparse.csc_matrix
    l: Array  # noqa: E741  (OSQP's own name)
    u: Array
    r: float
    x: tuple[str, ...]
    negated: bool

    def __repr__(self) -> str:
        lines = [f"{self._goal()}  subject to  {LIMITS}", f"x = {self._names()}"]
        for name, array in self._arrays().items():
            cells = _cells(array)
            if cells is None:
                lines.append(f"{name} has the shape {array.shape}")
            elif array.ndim == 1:
                lines.append(f"{name} = ({', '.join(cells[0])})")
            else:
                width = max((len(cell) for row in cells for cell in row), default=0)
                lines += [f"{name} =", *("  " + " ".join(cell.rjust(width) for cell in row) for row in cells)]
        return "\n".join(lines)

    def to_latex(self) -> str:
        """The same as displayed formulae, for a document that uses amsmath."""
        return "\n".join(rf"\[ {formula} \]" for formula in self._formulae())

    def _repr_latex_(self) -> str:
        return "\n".join(f"$${formula}$$" for formula in self._formulae())

    def _goal(self) -> str:
        return GOAL.replace(
            "+ r", f"{'+' if self.r > 0 else '−'} {number(as_meant(abs(self.r)))}" * bool(self.r)
        ).strip()

    def _names(self) -> str:
        return f"({', '.join([*self.x[:MOST_SHOWN], *['…'] * (len(self.x) > MOST_SHOWN)])})"

    def _arrays(self) -> dict[str, Matrix]:
        return {"P": self.P, "q": self.q, "A": self.A, "l": self.l, "u": self.u}

    def _formulae(self) -> list[str]:
        formulae = [rf"{typeset(self._goal())} \quad\text{{subject to}}\quad {typeset(LIMITS)}"]
        formulae.append(typeset(f"x = {self._names()}"))
        for name, array in self._arrays().items():
            cells = _cells(array)
            if cells is None:
                formulae.append(rf"{name} \text{{ has the shape }} {array.shape}")
            elif array.ndim == 1:
                formulae.append(typeset(f"{name} = ({', '.join(cells[0])})"))
            else:
                rows = " \\\\\n".join(" & ".join(map(typeset, row)) for row in cells)
                columns = "r" * array.shape[1]
                formulae.append(f"{name} = \\left[\\begin{{array}}{{{columns}}}\n{rows}\n\\end{{array}}\\right]")
        return formulae


def osqp_form(problem: "cp.Problem") -> OSQPForm:
    """The P, q, A, l and u that cvxpy hands to OSQP for: minimise ½xᵀPx + qᵀx subject to l ≤ Ax ≤ u.

    Parameters
    ----------
    problem : a linear or quadratic program, as `program` returns.

    Returns
    -------
    An `OSQPForm`, which prints the arrays in fractions and has `to_latex()`.
    """
    import cvxpy as cp

    if not isinstance(problem, cp.Problem):
        raise InputError(f"osqp_form takes a cvxpy Problem, as `program` returns, not a {type(problem).__name__}")
    try:
        data, _, undoing = problem.get_problem_data(cp.OSQP)
    except (cp.SolverError, cp.DCPError):
        raise Unsupported("this is no convex linear or quadratic program, so OSQP cannot take it") from None
    stuffed = data[cp.settings.PARAM_PROB]
    own = {part.id for part in problem.variables()}
    names: list[str] = []
    added = 0
    for part in sorted(stuffed.variables, key=lambda part: stuffed.var_id_to_col[part.id]):
        if part.id in own and (letter := letter_for(part.name())):
            names += [letter + subscript(place + 1) * bool(part.shape) for place in range(part.size)]
        else:
            names += [f"t{subscript(added + place + 1)}" for place in range(part.size)]
            added += part.size
    return OSQPForm(
        P=sparse.csc_matrix(data["P"]),
        q=data["q"],
        A=sparse.csc_matrix(sparse.vstack([data["A"], data["F"]])),
        l=np.r_[data["b"], np.full(len(data["G"]), -np.inf)],
        u=np.r_[data["b"], data["G"]],
        r=float(undoing[-1][cp.settings.OFFSET]),
        x=tuple(names),
        negated=isinstance(problem.objective, cp.Maximize),
    )


def _cells(array: Matrix) -> list[list[str]] | None:
    if max(array.shape) > MOST_SHOWN:
        return None
    return [[number(as_meant(entry)) for entry in row] for row in np.atleast_2d(dense(array)).tolist()]
